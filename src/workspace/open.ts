import { closeSync, constants, fstatSync, lstatSync, openSync, type Stats } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from '../core/errors.js';
import type { ResolvedPath } from '../core/paths.js';
import { quote } from '../core/text.js';
import { fileError, type Visibility } from './file-error.js';

/** The resolution of a file's times. One in whole seconds may be on FAT. */
const [CLOCK_TICK_MS, FAT_TICK_MS] = [20, 2000];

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

/** How much longer a write could leave the file's stamp as it is. What is read until then must not be cached. */
export function clockTickLeftMs({ mtimeMs, ctimeMs }: Stats): number {
  const leftOf = (time: number): number =>
    (time % 1000 === 0 ? FAT_TICK_MS : CLOCK_TICK_MS) - Math.abs(Date.now() - time);
  return Math.max(0, leftOf(mtimeMs), leftOf(ctimeMs));
}

/** Waits until a further write would change the file's stamp. */
export async function outwaitClockTick(stats: Stats, signal: AbortSignal): Promise<void> {
  const leftMs = clockTickLeftMs(stats);
  if (leftMs > 0) await sleep(leftMs);
  signal.throwIfAborted();
}
