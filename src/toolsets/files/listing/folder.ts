import { existsSync, lstatSync, opendirSync, readdirSync, statSync, type Dirent, type Stats } from 'node:fs';
import path from 'node:path';
import type { Pacer } from '../../../core/concurrency.js';
import { attempt, codeOf, ToolError } from '../../../core/errors.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { formatBytes, quote } from '../../../core/text.js';
import { fileError, type Visibility } from '../../../workspace/file-error.js';
import { realPath } from '../../../workspace/paths.js';
import type { Workspace } from '../../../workspace/workspace.js';
import { TopK } from './top-k.js';

/** About 6,000 entries, which take a few milliseconds to read at once. */
const SMALL_FOLDER_BYTES = 192 * 1024;
const BATCH_SIZE = 128;

export interface FolderEntry {
  /**
   * The path from the folder that was asked about, with `/` between names and after a folder's.
   * Sorted as plain text, such keys put each folder right before its contents.
   */
  key: string;
  name: string;
  kind: 'file' | 'folder' | 'link' | 'special';
}

/** Calls `visit` for each entry of a folder of any size, in no order. `prefix` is the folder's own key. */
export async function readFolder(
  real: string,
  prefix: string,
  pacer: Pacer,
  visit: (entry: FolderEntry) => void,
): Promise<void> {
  // `readdirSync` is faster, but blocks until it is done. A folder size of 0 means that the size is unknown.
  const { size } = statSync(real);
  const entries =
    size > 0 && size <= SMALL_FOLDER_BYTES ? readdirSync(real, { withFileTypes: true }) : streamFolder(real);
  let read = 0;
  for (const found of entries) {
    const { name } = found;
    const kind = kindOfEntry(found, real);
    visit({ key: kind === 'folder' ? `${prefix}${name}/` : prefix + name, name, kind });
    if (++read % BATCH_SIZE === 0 && pacer.isDue) await pacer.pause();
  }
  if (pacer.isDue) await pacer.pause();
}

function* streamFolder(real: string): Generator<Dirent> {
  const folder = opendirSync(real, { bufferSize: BATCH_SIZE });
  try {
    for (let found; (found = folder.readSync());) yield found;
  } finally {
    folder.closeSync();
  }
}

function kindOfEntry(found: Dirent, folder: string): FolderEntry['kind'] {
  if (found.isFile()) return 'file';
  if (found.isDirectory()) return process.platform === 'win32' && isJunctionOrLink(folder, found) ? 'link' : 'folder';
  return found.isSymbolicLink() ? 'link' : 'special';
}

/** On Windows, Node 20's `opendir` reports a junction or a link to a folder as a folder (nodejs/node#48799). */
function isJunctionOrLink(folder: string, { name }: Dirent): boolean {
  const entry = path.join(folder, name);
  return realPath(entry) !== entry;
}

/** Like `fileError`, for a folder that the caller named. */
export function folderError(error: unknown, folder: ResolvedPath, view: Visibility): unknown {
  if (codeOf(error) !== 'ENOTDIR' || !existsSync(folder.real)) return fileError(error, folder, view);
  return new ToolError('invalid_arguments', `${quote(folder.shown)} is not a folder.`, 'read_file reads a file.');
}

/** The key of the folder that holds `key`. That of the folder asked about is empty. */
export function parentKey(key: string): string {
  return key.slice(0, key.lastIndexOf('/', key.length - 2) + 1);
}

/** With a trailing separator, names can be concatenated, which is far faster than `path.join` for each. */
export function withSeparator(folder: string): string {
  return folder.endsWith(path.sep) ? folder : folder + path.sep;
}

/** The key of `real` as a folder under `folder`, if it is `folder` or lies in it. */
export function folderKey(folder: string, real: string): string | undefined {
  const [outer, inner] = [withSeparator(folder), withSeparator(real)];
  return inner.startsWith(outer) ? inner.slice(outer.length).replaceAll(path.sep, '/') : undefined;
}

/**
 * Larger than any size in bytes or time in milliseconds. Subtracting either leaves 16 digits, so ranks sort as text.
 */
const TOP_RANK = 5e15;

interface ListFolderOptions {
  limit: number;
  after?: string;
  sortBy?: 'name' | 'size' | 'modified';
  wanted?: (entry: FolderEntry) => boolean;
}

/** The first entries of one folder that are not hidden, and how many there are in all, counting from `after`. */
export async function listFolder(
  workspace: Workspace,
  folder: ResolvedPath,
  pacer: Pacer,
  { limit, after = '', sortBy = 'name', wanted }: ListFolderOptions,
): Promise<{ entries: FolderEntry[]; total: number }> {
  await workspace.settled(folder);
  const hides = workspace.hidesIn(folder.real);
  const first = new TopK<FolderEntry>(limit);
  await readFolder(folder.real, '', pacer, (entry) => {
    if (wanted?.(entry) === false || hides(entry.name)) return;
    if (sortBy !== 'name') entry.key = rankedKey(entry.key, statsOf(folder, entry), sortBy);
    if (entry.key > after) first.add(entry);
  }).catch((error: unknown) => {
    throw folderError(error, folder, workspace);
  });
  return { entries: first.items(), total: first.total };
}

/** A file's size, and when the entry last changed, in UTC. Each comes after a tab. */
export function detailsOf(folder: ResolvedPath, entry: FolderEntry): string {
  const stats = statsOf(folder, entry);
  if (!stats) return '';
  return `\t${stats.isFile() ? formatBytes(stats.size) : '-'}\t${stats.mtime.toJSON()?.replace(/:[\d.]+Z/, 'Z')}`;
}

/** Does not follow links. The entry may have gone since it was listed. */
function statsOf(folder: ResolvedPath, { name }: FolderEntry): Stats | undefined {
  return attempt(() => lstatSync(withSeparator(folder.real) + name));
}

/** Prefixed with its rank, a key sorts the largest or newest first, and serves as a cursor for that order. */
export function rankedKey(key: string, stats: Stats | undefined, sortBy: 'size' | 'modified'): string {
  const size = stats?.isFile() ? stats.size : -1;
  return `${TOP_RANK - (sortBy === 'size' ? size : Math.floor(stats?.mtimeMs ?? 0))}/${key}`;
}
