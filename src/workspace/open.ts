import { closeSync, constants, fstatSync, lstatSync, openSync, type Stats } from 'node:fs';
import { ToolError } from '../core/errors.js';
import type { ResolvedPath } from '../core/paths.js';
import { quote } from '../core/text.js';
import { fileError, type Visibility } from './file-error.js';

interface OpenFile {
  /** The caller closes it. */
  fd: number;
  stats: Stats;
}

/** Opens an ordinary file, or throws a `ToolError`. To see earlier writes, await `workspace.settled(file)` first. */
export function openForReading(file: ResolvedPath, view: Visibility & { confirm(file: ResolvedPath): void }): OpenFile {
  let fd: number | undefined;
  try {
    // Checked before opening too, as opening alone can activate a device or unblock a FIFO's writer.
    requireFile(file, lstatSync(file.real));
    fd = openSync(file.real, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    const stats = fstatSync(fd);
    requireFile(file, stats);
    view.confirm(file);
    return { fd, stats };
  } catch (error) {
    if (fd !== undefined) closeSync(fd);
    throw fileError(error, file, view);
  }
}

export function requireFile({ shown }: ResolvedPath, stats: Stats): void {
  if (stats.isFile()) return;
  const hint = stats.isDirectory() ? 'list_directory shows what it holds.' : undefined;
  throw new ToolError('unsupported', `${quote(shown)} is a ${typeOf(stats)}, not an ordinary file.`, hint);
}

export function typeOf(stats: Stats): 'file' | 'folder' | 'link' | 'FIFO' | 'socket' | 'device' {
  if (stats.isFile()) return 'file';
  if (stats.isDirectory()) return 'folder';
  if (stats.isSymbolicLink()) return 'link';
  if (stats.isFIFO()) return 'FIFO';
  return stats.isSocket() ? 'socket' : 'device';
}

/** Differs whenever the file has been written or replaced, to the resolution of its times. */
export function stampOf({ dev, ino, size, mtimeMs, ctimeMs }: Stats): string {
  return [dev, ino, size, mtimeMs, ctimeMs].join();
}
