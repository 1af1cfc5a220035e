import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { ResolvedPath } from '../../core/paths.js';
import { count, pageOfLines } from '../../core/text.js';
import type { GitCommitArgs } from '../../generated/git.js';
import { Workspace } from '../../workspace/workspace.js';
import { IndexFile } from './commit/index-file.js';
import { planCommit, resolveCommitPath } from './commit/plan.js';
import { CommitQueue } from './commit/queue.js';
import { makeCommit } from './commit/transaction.js';
import { describeChange } from './output/patch.js';
import { openRepository } from './repository/open.js';
import { HOOKS, refuseHooks, refuseLocalConfig, UNTRUSTED_CONFIG } from './repository/program-guards.js';
import { rootOf } from './repository/repository.js';

export default function gitCommit(args: GitCommitArgs, context: CallContext): Promise<string> {
  // The first allowed folder, the default "path", often holds several repositories. Then "paths" selects one.
  const path =
    [args.path, ...args.paths].filter((one) => one instanceof ResolvedPath).find(({ real }) => rootOf(real)) ??
    args.path;
  const root = rootOf(path.real) ?? '';
  return context.host
    .service(CommitQueue)
    .run(root, context.signal, (signal) => commit({ ...args, path }, { ...context, signal }));
}

async function commit({ path, paths, message, dryRun }: GitCommitArgs, context: CallContext): Promise<string> {
  const { settings } = context.host;
  const workspace = context.host.service(Workspace);
  if (!message.trim()) throw new ToolError('invalid_arguments', '"message" is empty.');
  const files = await Promise.all(paths.map((file) => resolveCommitPath(file, workspace)));
  const repository = await openRepository(path, context);
  if (!settings.gitHooks) {
    refuseHooks(HOOKS.commit, repository);
    if (repository.config.isOn('commit.gpgsign')) refuseLocalConfig(UNTRUSTED_CONFIG.signing, repository.config);
  }

  const index = new IndexFile(repository.gitFolder);
  try {
    if (!dryRun) await index.lock(context.signal);
    const plan = await planCommit(files, dryRun, index, repository, context);
    // Git fails here, as the commit would, if it does not know who the user is.
    if (dryRun) await repository.git.text(['var', 'GIT_COMMITTER_IDENT']);
    const made = dryRun ? undefined : await makeCommit(plan, message, index, repository, context);

    const { view } = repository;
    const lines = (made?.files ?? plan.files)
      .filter(({ name }) => view.isVisible(name))
      .map(({ status, name }) => describeChange(status, [name], view));
    const target = plan.branch ?? 'a detached HEAD, which is on no branch';
    const title = `${made ? `Committed ${made.id.slice(0, 10)} with` : 'Would commit'} ${count(lines.length, 'file')}`;
    const all = [`${title} on ${target}.`, ...view.withheldNote, ...lines];
    return pageOfLines(all, context.maxBytes, (shown) => `And ${count(all.length - shown, 'more file')}.`);
  } finally {
    index.close();
  }
}
