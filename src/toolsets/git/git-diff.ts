import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { quote } from '../../core/text.js';
import type { GitDiffArgs } from '../../generated/git.js';
import { Workspace } from '../../workspace/workspace.js';
import { rawDiff } from './commit/staging.js';
import { LinePager } from './output/line-pager.js';
import { addPatch } from './output/patch.js';
import type { ByteString } from './plumbing/bytes.js';
import type { DiffCommand, Git } from './plumbing/git.js';
import { atHead, rangeOf } from './plumbing/revisions.js';
import { openRepository } from './repository/open.js';
import { refuseMissing, type Repository } from './repository/repository.js';

export default async function gitDiff(args: GitDiffArgs, context: CallContext): Promise<string> {
  const { path, revision, staged, summary, offset } = args;
  const repository = await openRepository(path, context);
  const { git, view, emptyTree } = repository;
  const pager = new LinePager(offset, context);
  const add = async (command: DiffCommand): Promise<void> => {
    const readsWorkTree = command[0] === 'diff-index' && !staged;
    const [patched, inIndex] = await Promise.all([
      addPatch(command, summary, repository, pager),
      readsWorkTree ? stagedNames(command.at(-1)!, repository) : [],
    ]);
    // These are as in the commit again, so the patch lacks them, but a commit of the index would have them.
    const onlyStaged = inIndex.filter((name) => !patched.has(name));
    if (onlyStaged.length > 0)
      pager.add(`[Staged, but undone in the work tree: ${view.list(onlyStaged)}. "staged": true shows that.]`);
  };
  if (revision) await add(await comparison(revision, staged, git));
  else
    await atHead(
      git,
      (head) => add(changesSince(head, staged)),
      () => add(changesSince(emptyTree, staged)),
    );
  if (pager.isEmpty && !revision) refuseMissing(path, context.host.service(Workspace));
  return pager.text(staged || revision ? 'No changes.' : 'No changes to tracked files.');
}

function changesSince(commit: string, staged: boolean): DiffCommand {
  return ['diff-index', ...(staged ? ['--cached'] : []), commit];
}

async function stagedNames(commit: string, { git, view, scope }: Repository): Promise<ByteString[]> {
  const operands = ['--cached', '--ita-invisible-in-index', commit, ...view.pathspecs(scope.real)];
  return (await rawDiff(git, ['diff-index', ...operands]))
    .filter(({ status }) => status !== 'U')
    .map(({ name }) => name);
}

async function comparison(revision: string, staged: boolean, git: Git): Promise<DiffCommand> {
  const { from, to, symmetric } = await rangeOf(revision, git);
  if (!from) return changesSince(to, staged);
  if (staged) throw new ToolError('invalid_arguments', '"staged" cannot go with a range, which compares two commits.');
  if (!symmetric) return ['diff-tree', from, to];
  const base = (await git.attempt(['merge-base', from, to])).stdout.toString().trim();
  if (!base) throw new ToolError('not_found', `The two sides of ${quote(revision)} have no commit in common.`);
  return ['diff-tree', base, to];
}
