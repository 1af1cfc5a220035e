import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import { quote } from '../../../core/text.js';
import { expandHome, isInside } from '../../../workspace/paths.js';
import { Workspace } from '../../../workspace/workspace.js';
import { BASE_OVERRIDES, readConfig } from '../plumbing/config.js';
import { Git } from '../plumbing/git.js';
import { HOOKS, programRefusal, refuseHooks, refuseLocalConfig, UNTRUSTED_CONFIG } from './program-guards.js';
import { resolveUnnormalized, type Repository } from './repository.js';

/** A `receive-pack` command that runs no hooks and checks nothing out. Git does not pass our overrides to a remote. */
const BARE_RECEIVER = `git ${Object.entries({
  ...BASE_OVERRIDES,
  'core.hooksPath': '/dev/null',
  'receive.denyCurrentBranch': 'refuse',
})
  .map(([key, value]) => `-c ${key}=${value}`)
  .join(' ')} receive-pack`;

/** The name of a configured remote. A URL is never taken from the caller, who could send the history anywhere. */
export function chooseRemote(requested: string | undefined, branch: string, { config }: Repository): string {
  // Git ignores a remote whose name starts with a slash, and would push to the folder of that name.
  const remotes = config.namesIn('remote').filter((name) => !name.startsWith('/') && config.get(`remote.${name}.url`));
  const keys = [`branch.${branch}.pushremote`, 'remote.pushdefault', `branch.${branch}.remote`];
  const defaults = [...keys.map((key) => config.get(key)), 'origin', remotes.length === 1 ? remotes[0] : undefined];
  const chosen = (requested ? [requested] : defaults).find((name) => name !== undefined && remotes.includes(name));
  if (chosen !== undefined) return chosen;
  if (remotes.length === 0) throw new ToolError('not_found', 'The repository has no remote.');
  throw new ToolError('not_found', `"remote" must be the name of a remote: ${remotes.map(quote).join(', ')}.`);
}

/** The URLs that a push goes to. Runs git only if the config has several, a `pushurl` or a URL rewrite. */
export async function pushUrls(remote: string, { git, config }: Repository): Promise<string[]> {
  const [url, ...others] = config
    .matching(/^(remote\..*\.(push)?url|url\..*)$/s)
    .filter(({ key }) => key.startsWith('url.') || key.startsWith(`remote.${remote}.`));
  if (url?.key === `remote.${remote}.url` && url.value && others.length === 0) return [url.value];
  return (await git.text(['remote', 'get-url', '--push', '--all', '--', remote])).split('\n');
}

/** The protocol that git picks for a URL. Any but file, git, ssh, http and https runs a helper, `git-remote-NAME`. */
export function protocolOf(url: string): string {
  const [, scheme, mark] = /^([a-z\d][a-z\d+.-]*)(::|:\/\/)/i.exec(url) ?? [];
  if (scheme) return mark === '::' ? `${scheme}::` : scheme.replace(/^(git\+ssh|ssh\+git)$/, 'ssh');
  const isDrive = process.platform === 'win32' && /^[a-z]:/i.test(url);
  return /^[^/]*:/.test(url) && !isDrive ? 'ssh' : 'file';
}

/** Refuses a push that would run or skip an untrusted program. Returns the `git push` options that enforce this. */
export async function guardPush(
  urls: string[],
  repository: Repository,
  { host, signal }: CallContext,
): Promise<string[]> {
  const { config, root } = repository;
  refuseHooks(HOOKS.push, repository);
  refuseLocalConfig(UNTRUSTED_CONFIG.anyRemote, config);
  if (config.isOn('push.gpgsign')) refuseLocalConfig(UNTRUSTED_CONFIG.signing, config);
  for (const protocol of urls.map(protocolOf)) {
    if (protocol === 'ssh' || protocol === 'git') refuseLocalConfig(UNTRUSTED_CONFIG[protocol], config);
    else if (protocol === 'http' || protocol === 'https') refuseLocalConfig(UNTRUSTED_CONFIG.http, config);
    else if (protocol !== 'file')
      throw programRefusal(`the remote is reached through the helper program ${quote(protocol)}`);
  }

  // A local remote runs its hooks on this machine. One inside the repository or the workspace is as untrusted as the
  // repository. One elsewhere counts as the user's own server.
  const untrusted = urls
    .filter((url) => protocolOf(url) === 'file')
    .flatMap((url) => gitFoldersAt(url, root))
    .filter((folder) => host.service(Workspace).contains(folder) || isInside(root, folder));
  for (const folder of untrusted) {
    const git = new Git(host, { cwd: path.dirname(folder), signal, env: { GIT_DIR: folder } });
    const hooksFolder = resolveUnnormalized(folder, await git.text(['rev-parse', '--git-path', 'hooks']));
    refuseHooks(HOOKS.receive, { hooksFolder, config: await readConfig(git) }, 'the remote, a folder on this machine,');
  }
  return untrusted.length > 0 ? [`--receive-pack=${BARE_RECEIVER}`] : [];
}

/** Every git folder, or `.git` file, that git may resolve a local URL to. */
function gitFoldersAt(url: string, root: string): string[] {
  const typed = url.startsWith('file://') ? unescape(url).replace(/^file:\/\/[^/]*(\/(?=[a-z]:))?/i, '') : url;
  if (/^~[^/]/.test(typed)) throw programRefusal("the remote's path starts at a user's home by name");
  const base = resolveUnnormalized(root, expandHome(typed, homedir()).replace(/(?<=.)\/+$/, ''));
  return ['/.git', '', '.git/.git', '.git']
    .map((ending) => base + ending)
    .filter((folder) => existsSync(`${folder}/HEAD`) || (existsSync(folder) && statSync(folder).isFile()))
    .map((folder) => realpathSync.native(folder));
}
