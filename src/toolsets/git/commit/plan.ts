import { lstatSync } from 'node:fs';
import path from 'node:path';
import { attempt, ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import { RefusedPath, ResolvedPath } from '../../../core/paths.js';
import { quote } from '../../../core/text.js';
import { isInside } from '../../../workspace/paths.js';
import { Workspace } from '../../../workspace/workspace.js';
import { toText, type ByteString } from '../plumbing/bytes.js';
import { withoutHooks } from '../plumbing/config.js';
import { readStatus, type GitStatus } from '../plumbing/status.js';
import { refuseFilters } from '../repository/program-guards.js';
import { operationInProgress, refuseMissing, rootOf, type Repository } from '../repository/repository.js';
import type { IndexFile } from './index-file.js';
import { rawDiff, stage, withIndexFile, type RawDiffEntry } from './staging.js';

export interface CommitPlan {
  parent: string | undefined;
  branch: string | undefined;
  files: RawDiffEntry[];
  /** What else the user has staged. */
  others: RawDiffEntry[];
}

/** Works out what to commit. Leaves the future index in the copy `next`: the user's, with the named files staged. */
export async function planCommit(
  named: ResolvedPath[],
  dryRun: boolean,
  index: IndexFile,
  repository: Repository,
  { host }: CallContext,
): Promise<CommitPlan> {
  const { git, writingGit, view, config, emptyTree } = repository;
  const operation = operationInProgress(repository);
  if (operation) {
    const message = `A ${operation} is in progress, and a commit of some paths alone would spoil it.`;
    throw new ToolError('conflict', message, 'The user must finish or abort it with git first.');
  }
  const nextIndex = await index.copy('next');
  const finding = changesIn(named, repository, host.service(Workspace));
  const [{ entries: changes, head: parent, branch }] = await Promise.all([
    finding,
    host.settings.gitHooks || refuseFilters(finding.then(namesToStore), repository),
  ]);
  await stage(withIndexFile(writingGit, nextIndex).with({ overrides: withoutHooks(config) }), changes, dryRun);
  const staged = await rawDiff(withIndexFile(git, nextIndex), ['diff-index', '--cached', parent ?? emptyTree, '--']);
  const names = new Set(changes.map(({ name }) => name));
  const files = staged.filter(({ name }) => names.has(name));
  const others = staged.filter(({ name }) => !names.has(name));
  if (files.length > 0) return { parent, branch, files, others };
  throw new ToolError('conflict', 'Nothing to commit: the named paths have no changes.', view.withheldNote[0]);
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
async function changesIn(files: ResolvedPath[], repository: Repository, workspace: Workspace): Promise<GitStatus> {
  const { root, view, writingGit } = repository;
  const stray = files.find(({ real }) => real !== root && rootOf(path.dirname(real)) !== root);
  if (stray) {
    const hint = 'Give "path" its repository. Like every path, each of "paths" starts at the first allowed folder.';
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

  const visible = changes.filter(({ kind, name }) => {
    if (!view.isVisible(name)) return void view.withhold(name);
    const shown = (): string => quote(view.displayPath(name));
    if (kind === 'conflict') {
      throw new ToolError('conflict', `${shown()} has a conflict.`, 'The user marks it as resolved with git add.');
    }
    if (name.endsWith('/')) {
      throw new ToolError('conflict', `${shown()} is a repository of its own.`, 'Name paths that leave it out.');
    }
    return true;
  });
  return { ...position, entries: visible };
}

/** The names, and every folder above them. */
function withFolders(names: string[]): Set<string> {
  const all = new Set<string>();
  for (let name of names) {
    for (; !all.has(name); name = name.slice(0, Math.max(0, name.lastIndexOf('/')))) all.add(name);
  }
  return all;
}
