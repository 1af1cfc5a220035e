import { lstatSync } from 'node:fs';
import path from 'node:path';
import { attempt, ToolError } from '../../core/errors.js';
import { RefusedPath, ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import { isInside } from '../../workspace/paths.js';
import type { Workspace } from '../../workspace/workspace.js';
import { toText } from './bytes.js';
import { refuseMissing, rootOf, type Repository } from './repository.js';
import { readStatus, type Status } from './status.js';

/** What a named path means to git, which commits a link and not the file that it leads to. */
export async function namedFile(file: ResolvedPath | RefusedPath, workspace: Workspace): Promise<ResolvedPath> {
  if (file instanceof RefusedPath) throw file.error;
  await workspace.settled(file);
  const folder = await workspace.resolve(path.dirname(file.shown), 'read').catch(() => undefined);
  const entry = folder && path.join(folder.real, path.basename(file.shown));
  return entry && attempt(() => lstatSync(entry))?.isSymbolicLink()
    ? new ResolvedPath(entry, file.shown, 'entry')
    : file;
}

/** The changes in or under `files`, but for hidden ones. A path that can have none is a mistake, and is refused. */
export async function changesIn(files: ResolvedPath[], repository: Repository, workspace: Workspace): Promise<Status> {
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
    if (!view.shows(name)) return void view.withhold(name);
    const shown = (): string => quote(view.shown(name));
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
