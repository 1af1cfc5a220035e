import { lstatSync, type Stats } from 'node:fs';
import { attempt, codeOf } from '../core/errors.js';
import type { Host } from '../core/host.js';
import type { ResolvedPath } from '../core/paths.js';
import { fileError } from './file-error.js';
import { Workspace } from './workspace.js';

interface SavedVersion {
  version: string;
  size: number;
}

/** The `lstat` of a path, if it exists, once earlier changes to it have finished. */
export async function statsOf(file: ResolvedPath, workspace: Workspace): Promise<Stats | undefined> {
  await workspace.settled(file);
  try {
    return lstatSync(file.real, { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return undefined;
    throw fileError(error, file, workspace);
  }
}

export function isLink({ real }: ResolvedPath): boolean {
  return attempt(() => lstatSync(real).isSymbolicLink()) ?? false;
}

/** A slice of a path's saved versions, newest first, and their total number. */
export async function savedVersions(
  file: ResolvedPath,
  host: Host,
  start: number,
  end: number,
): Promise<[SavedVersion[], number]> {
  const [{ VersionStore }, { versionIdOf: idOf }] = await Promise.all([
    import('./store/versions.js'),
    import('./store/layout.js'),
  ]);
  const versions = host.service(VersionStore);
  // A link may have replaced the file that was saved, so the link's own path is looked up too.
  const link = await host
    .service(Workspace)
    .resolve(file.shown, 'entry')
    .catch(() => file);
  const found = await Promise.all([...new Set([file.real, link.real])].map((real) => versions.of(real)));
  const all = found
    .flat()
    .filter(({ kind }) => kind !== 'unsaved')
    .sort((a, b) => b.time - a.time);
  return [all.slice(start, end).map((version) => ({ version: idOf(version), size: version.bytes })), all.length];
}
