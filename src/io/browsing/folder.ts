import { existsSync, opendirSync, type Dirent } from 'node:fs';
import path from 'node:path';
import { codeOf, ToolError } from '../../core/errors.js';
import type { ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import { fileError, type View } from '../workspace/file-error.js';
import type { Pace } from './pace.js';

const ENTRIES_A_READ = 128;

export interface Entry {
  /**
   * The path from the folder that was asked about, with `/` between names and after a folder's.
   * Sorted as plain text, such keys put each folder right before its contents.
   */
  key: string;
  name: string;
  kind: 'file' | 'folder' | 'link' | 'special';
}

/** Shows `visit` each entry of a folder of any size, in no order. `prefix` is the folder's own key. */
export async function readFolder(
  real: string,
  prefix: string,
  pace: Pace,
  visit: (entry: Entry) => void,
): Promise<void> {
  const folder = opendirSync(real, { bufferSize: ENTRIES_A_READ });
  try {
    for (let read = 0, found; (found = folder.readSync()); read++) {
      const { name } = found;
      const kind = kindOfEntry(found);
      visit({ key: kind === 'folder' ? `${prefix}${name}/` : prefix + name, name, kind });
      if (read % ENTRIES_A_READ === 0 && pace.due) await pace.pause();
    }
  } finally {
    folder.closeSync();
  }
}

function kindOfEntry(found: Dirent): Entry['kind'] {
  if (found.isFile()) return 'file';
  if (found.isDirectory()) return 'folder';
  return found.isSymbolicLink() ? 'link' : 'special';
}

/** Why a folder that the caller named could not be read. Use: `throw folderError(…)`. */
export function folderError(error: unknown, folder: ResolvedPath, view: View): unknown {
  if (codeOf(error) !== 'ENOTDIR' || !existsSync(folder.real)) return fileError(error, folder, view);
  return new ToolError('invalid_arguments', `${quote(folder.shown)} is not a folder.`, 'read_file reads a file.');
}

/** The key of the folder that holds `key`. That of the folder asked about is empty. */
export function parentKey(key: string): string {
  return key.slice(0, key.lastIndexOf('/', key.length - 2) + 1);
}

/** A real path that names can be put straight after, which is far quicker than joining each. */
export function withSeparator(folder: string): string {
  return folder.endsWith(path.sep) ? folder : folder + path.sep;
}

/** The key of `real` as a folder under `folder`, if it is `folder` or lies in it. */
export function folderKey(folder: string, real: string): string | undefined {
  const [outer, inner] = [withSeparator(folder), withSeparator(real)];
  return inner.startsWith(outer) ? inner.slice(outer.length).replaceAll(path.sep, '/') : undefined;
}
