import { existsSync, lstatSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { attempt, ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import { RefusedPath, ResolvedPath } from '../../../core/paths.js';
import { quote } from '../../../core/text.js';
import { isInside } from '../../../workspace/paths.js';
import { Workspace } from '../../../workspace/workspace.js';
import { toText, withFolders, type ByteString } from '../plumbing/bytes.js';
import { withoutHooks } from '../plumbing/config.js';
import type { Git } from '../plumbing/git.js';
import { readStatus, type GitStatus } from '../plumbing/status.js';
import { refuseFilters } from '../repository/program-guards.js';
import { readHead } from '../repository/refs.js';
import { operationInProgress, refuseMissing, rootOf, type Repository } from '../repository/repository.js';
import type { IndexFile } from './index-file.js';
import { refuseMarkers } from './markers.js';
import { rawDiff, stage, withIndexFile, type RawDiffEntry } from './staging.js';

export interface CommitPlan {
  parent: string | undefined;
  branch: string | undefined;
  files: RawDiffEntry[];
  /** What else the user has staged. */
  others: RawDiffEntry[];
  concludesMerge: boolean;
  /** Named files that had both staged and unstaged changes. */
  partlyStaged: ByteString[];
}

/**
 * Works out what to commit: the `named` files, or without them or in a merge, the whole index. Leaves the future index
 * in the copy `next`: the user's, with the named files staged.
 */
export async function planCommit(
  named: ResolvedPath[] | undefined,
  dryRun: boolean,
  index: IndexFile,
  repository: Repository,
  { host }: CallContext,
): Promise<CommitPlan> {
  const { writingGit, view, config, emptyTree } = repository;
  const concludesMerge = isConcludable(repository);
  const nextIndex = await index.copy('next');
  // A merge's files are read back to look for markers, so its dry run has to store them somewhere.
  const env = dryRun && concludesMerge ? scratchObjects(index, repository) : {};
  const git = withIndexFile(repository.git, nextIndex).with({ env });
  const finding: Promise<GitStatus> = named
    ? changesIn(named, concludesMerge, repository, host.service(Workspace))
    : readHead(repository).then((position) => ({ ...position, entries: [] }));
  const [{ entries: changes, head: parent, branch }] = await Promise.all([
    finding,
    !named || host.settings.gitHooks || refuseFilters(finding.then(namesToStore), repository),
  ]);
  const staging = withIndexFile(writingGit, nextIndex).with({ env, overrides: withoutHooks(config) });
  await stage(staging, changes, dryRun && !concludesMerge);
  const staged = await rawDiff(git, ['diff-index', '--cached', '--ita-invisible-in-index', parent ?? emptyTree, '--']);

  const takesAll = concludesMerge || !named;
  if (takesAll) await checkWholeIndex(staged, concludesMerge, git, repository);
  const names = new Set(changes.map(({ name }) => name));
  const files = staged.filter(({ name }) => takesAll || names.has(name));
  const others = staged.filter(({ name }) => !takesAll && !names.has(name));
  const partlyStaged = changes
    .filter(({ kind, staged, unstaged }) => kind === 'changed' && staged !== '.' && unstaged !== '.')
    .map(({ name }) => name);
  if (files.length > 0 || concludesMerge) return { parent, branch, files, others, concludesMerge, partlyStaged };
  const reason = named ? 'the named paths have no changes' : 'nothing is staged';
  throw new ToolError('conflict', `Nothing to commit: ${reason}.`, view.withheldNote[0]);
}

/** Whether a merge is in progress. Refuses any other unfinished operation. */
function isConcludable(repository: Repository): boolean {
  const operation = operationInProgress(repository);
  // After the commit, git would apply the stash to the work tree, with none of a pull's checks.
  const hasStash = operation === 'merge' && existsSync(path.join(repository.gitFolder, 'MERGE_AUTOSTASH'));
  if (!operation || (operation === 'merge' && !hasStash)) return operation === 'merge';
  const message = `A ${operation} is in progress${hasStash ? ', with changes stashed for it' : ''}.`;
  throw new ToolError('conflict', message, 'The user must finish or abort it with git first.');
}

/** The environment in which git writes new objects to the scratch folder. */
function scratchObjects(index: IndexFile, { commonFolder }: Repository): Record<string, string> {
  mkdirSync(index.pathOf('objects'));
  const objects = JSON.stringify(path.join(commonFolder, 'objects'));
  return { GIT_OBJECT_DIRECTORY: index.pathOf('objects'), GIT_ALTERNATE_OBJECT_DIRECTORIES: objects };
}

/** Refuses an index with a conflict in it, or with a hidden file's contents that no merge brought. */
async function checkWholeIndex(
  staged: RawDiffEntry[],
  isMerge: boolean,
  git: Git,
  { view }: Repository,
): Promise<void> {
  const conflicts = staged.filter(({ status }) => status === 'U').map(({ name }) => name);
  if (conflicts.length > 0) {
    const hint = isMerge
      ? view.advice(conflicts, 'Mend each, and name it in "paths".', 'mend and git add')
      : 'The user marks each as resolved with git add.';
    throw new ToolError('conflict', `Nothing was committed: there is a conflict in ${view.list(conflicts)}.`, hint);
  }

  const idOf = (entry: string): string => entry.split(' ')[1]!;
  let hidden = staged.filter(
    ({ status, name, before, after }) => status !== 'D' && idOf(before) !== idOf(after) && !view.isVisible(name),
  );
  if (isMerge) {
    const theirs = await rawDiff(git, ['diff-index', '--cached', 'MERGE_HEAD', '--']);
    await refuseMarkers(staged, theirs, git, view);
    const notTheirs = new Set(theirs.map(({ name }) => name));
    hidden = hidden.filter(({ name }) => notTheirs.has(name));
    // What is left has contents that neither parent has: git merged them only if the other side changed the file.
    const merged = hidden.length > 0 ? await changedByThem(git) : undefined;
    hidden = hidden.filter(({ name }) => !merged?.has(name));
  }
  if (hidden.length === 0) return;
  const message = `Nothing was committed: what is staged holds the contents of ${view.list(hidden.map(({ name }) => name))}.`;
  throw new ToolError(
    'denied',
    message,
    `The user can unstage or commit that with git${isMerge ? '' : ', or you can give "paths"'}.`,
  );
}

async function changedByThem(git: Git): Promise<Set<ByteString>> {
  const base = await git.text(['merge-base', 'HEAD', 'MERGE_HEAD']);
  return new Set((await rawDiff(git, ['diff-tree', base, 'MERGE_HEAD', '--'])).map(({ name }) => name));
}

function namesToStore({ entries }: GitStatus): ByteString[] {
  return entries.filter(({ staged, unstaged }) => staged !== 'D' && unstaged !== 'D').map(({ name }) => name);
}

/** Does not follow a final symbolic link: git commits the link itself, not its target. */
export async function resolveCommitPath(file: ResolvedPath | RefusedPath, workspace: Workspace): Promise<ResolvedPath> {
  if (file instanceof RefusedPath) throw file.error;
  await workspace.settled(file);
  const folder = await workspace.resolve(path.dirname(file.shown), 'read').catch(() => undefined);
  const entry = folder && path.join(folder.real, path.basename(file.shown));
  return entry && attempt(() => lstatSync(entry))?.isSymbolicLink()
    ? new ResolvedPath(entry, file.shown, 'entry')
    : file;
}

/**
 * The changes in or under `files`, without hidden files. Refuses a path that is missing, ignored or in another
 * repository.
 */
async function changesIn(
  files: ResolvedPath[],
  inMerge: boolean,
  repository: Repository,
  workspace: Workspace,
): Promise<GitStatus> {
  const { root, view, writingGit } = repository;
  const stray = files.find(({ real }) => real !== root && rootOf(path.dirname(real)) !== root);
  if (stray) {
    const hint =
      path.isAbsolute(stray.shown) || isInside(root, stray.real)
        ? 'Give "path" its repository.'
        : `Each of "paths" starts at the first allowed folder, not at "path". Did you mean ${quote(path.join(root, stray.shown))}?`;
    throw new ToolError('invalid_arguments', `${quote(stray.shown)} is not in the repository at ${root}.`, hint);
  }

  const options = ['--no-ahead-behind', '--no-renames', '--untracked-files=all', '--ignored=matching'];
  const { entries, ...position } = await readStatus(writingGit, [
    ...options,
    ...view.pathspecs(...files.map(({ real }) => real)),
  ]);
  const changes = entries.filter(({ kind }) => kind !== 'ignored');
  const changed = withFolders(changes.map(({ name }) => toText(name)));
  const ignored = entries.filter(({ kind }) => kind === 'ignored').map(({ name }) => view.realOf(name));
  for (const file of files.filter(({ real }) => !changed.has(view.nameOf(real)))) {
    refuseMissing(file, workspace);
    if (ignored.some((real) => isInside(real, file.real))) {
      throw new ToolError('denied', `${quote(file.shown)} is ignored by git.`, 'Take it out of .gitignore first.');
    }
  }

  const visible = changes.filter(({ kind, unstaged, name }) => {
    // A merge commit takes what is staged, so it is not left out.
    if (inMerge && kind === 'changed' && unstaged === '.') return false;
    if (!view.isVisible(name)) return void view.withhold(name);
    const shown = (): string => quote(view.displayPath(name));
    if (kind === 'conflict' && !inMerge) {
      throw new ToolError('conflict', `${shown()} has a conflict.`, 'The user marks it as resolved with git add.');
    }
    if (name.endsWith('/')) {
      throw new ToolError('conflict', `${shown()} is a repository of its own.`, 'Name paths that leave it out.');
    }
    return true;
  });
  return { ...position, entries: visible };
}
