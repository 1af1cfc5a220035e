import { setImmediate } from 'node:timers/promises';
import { ToolError } from '../../core/errors.js';
import type { Environment } from '../../core/host.js';
import type { CallContext } from '../../core/operation.js';
import { quote } from '../../core/text.js';
import type { GitPushArgs } from '../../generated/git.js';
import type { ProcessResult } from '../../system/process/run.js';
import { CommitQueue } from './commit/queue.js';
import { complaint } from './plumbing/git.js';
import { chooseRemote, guardPush, protocolOf, pushUrls } from './repository/remote.js';
import { openRepository, rootOf, type Repository } from './repository/repository.js';

const ONE_BRANCH = ['--porcelain', '--no-force', '--no-follow-tags', '--no-recurse-submodules'];

export default async function gitPush({ path, dryRun, ...asked }: GitPushArgs, context: CallContext): Promise<string> {
  const { settings, env } = context.host;
  // A push sent right after a commit means that commit too. By the next tick, that one is in line.
  await setImmediate();
  await context.host.service(CommitQueue).drained(rootOf(path.real) ?? '');
  const repository = await openRepository(path, context);
  const { writingGit, config } = repository;
  const branch = await chooseBranch(asked.branch, repository);
  const remote = chooseRemote(asked.remote, branch, repository);
  const urls = await pushUrls(remote, repository);

  const options = [
    ...ONE_BRANCH,
    ...(settings.gitHooks ? [] : await guardPush(urls, repository, context)),
    ...(dryRun ? ['--dry-run', '--no-verify'] : []),
    ...(config.get(`branch.${branch}.remote`) === undefined ? ['--set-upstream'] : []),
  ];
  const pushing = writingGit.with({
    env: {
      GIT_ALLOW_PROTOCOL: settings.gitHooks ? undefined : urls.map(protocolOf).join(':'),
      ...quietSsh(repository, env),
    },
    overrides: { [`remote.${remote}.mirror`]: 'false', 'push.negotiate': 'false' },
  });
  // A refspec with both its sides is not looked up in the config, where it could gain a "+" or another target.
  const finished = await pushing.attempt([
    'push',
    ...options,
    '--',
    remote,
    `refs/heads/${branch}:refs/heads/${branch}`,
  ]);
  return describePush(finished, `${branch} to ${remote}`, dryRun);
}

async function chooseBranch(asked: string | undefined, { git }: Repository): Promise<string> {
  if (asked) {
    const { code } = await git.attempt(['show-ref', '--verify', '--quiet', `refs/heads/${asked}`]);
    if (code === 0) return asked;
    throw new ToolError('not_found', `There is no branch ${quote(asked)}.`);
  }
  const { code, stdout } = await git.attempt(['rev-parse', '--quiet', '--verify', '--symbolic-full-name', 'HEAD']);
  if (code === 1) throw new ToolError('not_found', 'There are no commits yet.');
  const branch = /^refs\/heads\/(.+)/.exec(stdout.toString())?.[1];
  if (!branch) throw new ToolError('conflict', 'HEAD is detached, so no branch is checked out.', 'Name a "branch".');
  return branch;
}

/** On Windows ssh has a console to ask on, though no one can see it. */
function quietSsh({ config }: Repository, env: Environment): Environment {
  const isUsersOwn = env.GIT_SSH_COMMAND ?? env.GIT_SSH ?? config.get('core.sshcommand') ?? config.get('ssh.variant');
  return isUsersOwn ? {} : { GIT_SSH_COMMAND: 'ssh -o BatchMode=yes' };
}

function describePush(finished: ProcessResult, what: string, dryRun: boolean): string {
  // One for each of the remote's URLs.
  const results = [...finished.stdout.toString().matchAll(/^([ *=!])\t\S+\t(.*)$/gm)];
  const moved = results.find(([, flag]) => flag === ' ' || flag === '*')?.[2];
  if (finished.code === 0) {
    return moved
      ? `${dryRun ? 'Would push' : 'Pushed'} ${what}: ${moved}`
      : `Nothing to push from ${what}: it is up to date.`;
  }
  const partly = moved && !dryRun ? " Another of the remote's URLs did take it." : '';
  const rejection = results.find(([, flag]) => flag === '!')?.[2];
  if (rejection && /fetch first|non-fast-forward/.test(rejection)) {
    const message = `The push of ${what} was rejected: the remote has commits that this branch lacks.${partly}`;
    throw new ToolError('conflict', message, 'It is never forced. The user must pull or rebase first.');
  }
  const how = rejection ? 'was rejected' : 'failed';
  throw new ToolError(
    'failed',
    `The push of ${what} ${how}.${partly}\n${[rejection, complaint(finished)].join('\n').trim()}`,
  );
}
