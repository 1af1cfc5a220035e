import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import { quote } from '../../../core/text.js';
import { expandHome, isInside } from '../../../workspace/paths.js';
import { Workspace } from '../../../workspace/workspace.js';
import { ALWAYS, readConfig } from '../plumbing/config.js';
import { Git } from '../plumbing/git.js';
import { startingAt } from './open.js';
import { HOOKS, refusal, refuseHooks, refuseSettings, SETTINGS } from './program-guards.js';
import type { Repository } from './repository.js';

/** Takes in a push, but runs nothing and checks nothing out. Git hands a remote none of our overrides. */
const BARE_RECEIVER = `git ${Object.entries({
  ...ALWAYS,
  'core.hooksPath': '/dev/null',
  'receive.denyCurrentBranch': 'refuse',
})
  .map(([key, value]) => `-c ${key}=${value}`)
  .join(' ')} receive-pack`;

/** The name of a configured remote. A URL is never taken from the caller, who could send the history anywhere. */
export function chooseRemote(asked: string | undefined, branch: string, { config }: Repository): string {
  // Git ignores a remote whose name starts with a slash, and would push to the folder of that name.
  const remotes = config.namesIn('remote').filter((name) => !name.startsWith('/') && config.get(`remote.${name}.url`));
  const keys = [`branch.${branch}.pushremote`, 'remote.pushdefault', `branch.${branch}.remote`];
  const usual = [...keys.map((key) => config.get(key)), 'origin', remotes.length === 1 ? remotes[0] : undefined];
  const chosen = (asked ? [asked] : usual).find((name) => name !== undefined && remotes.includes(name));
  if (chosen !== undefined) return chosen;
  if (remotes.length === 0) throw new ToolError('not_found', 'The repository has no remote.');
  throw new ToolError('not_found', `"remote" must be the name of a remote: ${remotes.map(quote).join(', ')}.`);
}

/** Git is asked only if the config rewrites URLs or overrules them. */
export async function pushUrls(remote: string, { git, config }: Repository): Promise<string[]> {
  const [url, ...others] = config
    .matching(/^(remote\..*\.(push)?url|url\..*)$/s)
    .filter(({ key }) => key.startsWith('url.') || key.startsWith(`remote.${remote}.`));
  if (url?.key === `remote.${remote}.url` && url.value && others.length === 0) return [url.value];
  return (await git.text(['remote', 'get-url', '--push', '--all', '--', remote])).split('\n');
}

/** The protocol of a remote's URL, as git picks it. Any but its own five is a program, `git-remote-NAME`. */
export function protocolOf(url: string): string {
  const [, scheme, mark] = /^([a-z\d][a-z\d+.-]*)(::|:\/\/)/i.exec(url) ?? [];
  if (scheme) return mark === '::' ? `${scheme}::` : scheme.replace(/^(git\+ssh|ssh\+git)$/, 'ssh');
  const isDrive = process.platform === 'win32' && /^[a-z]:/i.test(url);
  return /^[^/]*:/.test(url) && !isDrive ? 'ssh' : 'file';
}

/** Refuses a push that would run or skip a program that is not the user's. Returns the options that hold it to that. */
export async function guardPush(
  urls: string[],
  repository: Repository,
  { host, signal }: CallContext,
): Promise<string[]> {
  const { config, root } = repository;
  refuseHooks(HOOKS.push, repository);
  refuseSettings(SETTINGS.anyRemote, config);
  if (config.isOn('push.gpgsign')) refuseSettings(SETTINGS.signing, config);
  for (const protocol of urls.map(protocolOf)) {
    if (protocol === 'ssh' || protocol === 'git') refuseSettings(SETTINGS[protocol], config);
    else if (protocol === 'http' || protocol === 'https') refuseSettings(SETTINGS.http, config);
    else if (protocol !== 'file') throw refusal(`the remote is reached through the helper program ${quote(protocol)}`);
  }

  // A remote that is a folder runs its hooks here. One that came with the repository, or that a caller can reach, is no
  // more to be trusted than the repository. One elsewhere is the user's own server.
  const nearby = urls
    .filter((url) => protocolOf(url) === 'file')
    .flatMap((url) => gitFoldersAt(url, root))
    .filter((folder) => host.service(Workspace).contains(folder) || isInside(root, folder));
  for (const folder of nearby) {
    const git = new Git(host, { cwd: path.dirname(folder), signal, env: { GIT_DIR: folder } });
    const hooksFolder = startingAt(folder, await git.text(['rev-parse', '--git-path', 'hooks']));
    refuseHooks(HOOKS.receive, { hooksFolder, config: await readConfig(git) }, 'the remote, a folder on this machine,');
  }
  return nearby.length > 0 ? [`--receive-pack=${BARE_RECEIVER}`] : [];
}

/** Each folder, or file that points to one, that git may take a local URL to mean. */
function gitFoldersAt(url: string, root: string): string[] {
  const typed = url.startsWith('file://') ? unescape(url).replace(/^file:\/\/[^/]*(\/(?=[a-z]:))?/i, '') : url;
  if (/^~[^/]/.test(typed)) throw refusal("the remote's path starts at a user's home by name");
  const place = startingAt(root, expandHome(typed, homedir()).replace(/(?<=.)\/+$/, ''));
  return ['/.git', '', '.git/.git', '.git']
    .map((ending) => place + ending)
    .filter((folder) => existsSync(`${folder}/HEAD`) || (existsSync(folder) && statSync(folder).isFile()))
    .map((folder) => realpathSync.native(folder));
}
