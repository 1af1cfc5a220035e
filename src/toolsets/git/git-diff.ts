import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { quote } from '../../core/text.js';
import type { GitDiffArgs } from '../../generated/git.js';
import { Workspace } from '../../workspace/workspace.js';
import { LinePager } from './output/line-pager.js';
import { addPatch } from './output/patch.js';
import type { DiffCommand, Git } from './plumbing/git.js';
import { atHead, rangeOf } from './plumbing/revisions.js';
import { openRepository } from './repository/open.js';
import { refuseMissing } from './repository/repository.js';

export default async function gitDiff(args: GitDiffArgs, context: CallContext): Promise<string> {
  const { path, revision, staged, summary, offset } = args;
  const repository = await openRepository(path, context);
  const { git, emptyTree } = repository;
  const pager = new LinePager(offset, context);
  const add = (command: DiffCommand): Promise<void> => addPatch(command, summary, repository, pager);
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

async function comparison(revision: string, staged: boolean, git: Git): Promise<DiffCommand> {
  const { from, to, symmetric } = await rangeOf(revision, git);
  if (!from) return changesSince(to, staged);
  if (staged) throw new ToolError('invalid_arguments', '"staged" cannot go with a range, which compares two commits.');
  if (!symmetric) return ['diff-tree', from, to];
  const base = (await git.attempt(['merge-base', from, to])).stdout.toString().trim();
  if (!base) throw new ToolError('not_found', `The two sides of ${quote(revision)} have no commit in common.`);
  return ['diff-tree', base, to];
}
