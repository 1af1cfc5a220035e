import { ToolError } from '../../core/errors.js';
import type { ResolvedPath } from '../../core/paths.js';
import type { Bytes } from './bytes.js';
import { withoutHooks } from './config.js';
import type { Context } from './context.js';
import { succeeded, type Git } from './git.js';
import type { IndexFile } from './index-file.js';
import { refuseFilters } from './programs.js';
import { underWay, type Repository } from './repository.js';
import { changesIn } from './selection.js';
import { differences, setEntries, stage, type Staged } from './staging.js';
import type { Status } from './status.js';

interface Draft {
  parent: string | undefined;
  branch: string | undefined;
  files: Staged[];
  /** The index as it is to be after the commit: the user's, with `files` staged. */
  nextIndex: string;
  /** What else the user has staged. */
  others: Staged[];
}

export async function draftCommit(
  named: ResolvedPath[],
  dryRun: boolean,
  index: IndexFile,
  repository: Repository,
  { host }: Context,
): Promise<Draft> {
  const { git, writingGit, view, config, emptyTree } = repository;
  const operation = underWay(repository);
  if (operation) {
    const message = `A ${operation} is in progress, and a commit of some paths alone would spoil it.`;
    throw new ToolError('conflict', message, 'The user must finish or abort it with git first.');
  }
  const nextIndex = await index.copy('next');
  const finding = changesIn(named, repository, host.workspace);
  const [{ entries: changes, head: parent, branch }] = await Promise.all([
    finding,
    host.settings.gitHooks || refuseFilters(finding.then(namesToStore), repository),
  ]);
  await stage(onIndex(writingGit, nextIndex).with({ overrides: withoutHooks(config) }), changes, dryRun);
  const staged = await differences(onIndex(git, nextIndex), ['diff-index', '--cached', parent ?? emptyTree, '--']);
  const names = new Set(changes.map(({ name }) => name));
  const files = staged.filter(({ name }) => names.has(name));
  const others = staged.filter(({ name }) => !names.has(name));
  if (files.length > 0) return { parent, branch, files, nextIndex, others };
  throw new ToolError('conflict', 'Nothing to commit: the named paths have no changes.', view.withheldNote[0]);
}

function namesToStore({ entries }: Status): Bytes[] {
  return entries.filter(({ staged, unstaged }) => staged !== 'D' && unstaged !== 'D').map(({ name }) => name);
}

/** Commits from an index that holds the parent and the draft's files, and so nothing else that the user has staged. */
export async function makeCommit(
  { parent, files, nextIndex, others }: Draft,
  message: string,
  index: IndexFile,
  { git, writingGit, emptyTree }: Repository,
  { host }: Context,
): Promise<{ id: string; files: Staged[] }> {
  // A copy knows which files are unchanged, where a new index would have git read them all.
  const partial = others.length > 0 ? await index.copy('partial') : nextIndex;
  if (others.length > 0) await setEntries(onIndex(git, partial), files, others);

  // Without --allow-empty, git might go on to print a status, and look into submodules for it.
  const command = ['commit', '--quiet', '--allow-empty', '--cleanup=whitespace', '--file=-'];
  const committing = Promise.allSettled([onIndex(writingGit, partial).attempt(command, { stdin: message })]);

  // A commit that was made must reach the index even if the call was cancelled since.
  const finishing = onIndex(git, nextIndex).with({ signal: undefined });
  const asking = finishing.text(
    ['cat-file', '--batch-check'],
    committing.then(() => 'HEAD\n'),
  );
  await Promise.allSettled([asking]);
  const [outcome] = await committing;
  const id = /^([0-9a-f]+) commit/.exec(await asking)?.[1];
  if (!id || id === parent) {
    if (outcome.status === 'rejected') throw outcome.reason;
    succeeded(outcome.value);
    throw new ToolError('failed', 'git made no commit.');
  }
  if (host.settings.gitHooks) {
    // A hook may have changed the files, or added others.
    files = await differences(finishing, ['diff-tree', parent ?? emptyTree, id, '--']);
    await setEntries(finishing, files);
  }
  index.replaceWith(nextIndex);
  return { id, files };
}

function onIndex(git: Git, file: string): Git {
  return git.with({ env: { GIT_INDEX_FILE: file }, overrides: { 'core.splitIndex': 'false' } });
}
