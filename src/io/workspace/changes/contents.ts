import * as fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { codeOf } from '../../../core/errors.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { openForReading, requireFile } from '../open.js';
import type { Tree } from '../tree.js';
import type { Change } from './change.js';
import { grow, SYNC_BYTES, writeAll, writeNew, writing } from './durable.js';
import { replace } from './replace.js';

const { O_APPEND, O_NOFOLLOW, O_NONBLOCK, O_WRONLY, W_OK } = fs.constants;
const read = promisify(fs.read);

/** The ordinary, writable file at `target`, or nothing. */
export async function findWritable(change: Change, target: ResolvedPath): Promise<Tree | undefined> {
  const stats = fs.lstatSync(target.real, { throwIfNoEntry: false });
  if (!stats) return undefined;
  requireFile(target, stats);
  // A rename would get past a read-only mode.
  fs.accessSync(target.real, W_OK);
  if (stats.nlink > 1 && !change.dryRun) await change.versions.dropLinksTo(target.real, stats);
  return change.require(target);
}

/** As much of a file as fits in `bytes`. */
export async function readStart(change: Change, file: ResolvedPath, bytes: Buffer): Promise<Buffer> {
  const { fd } = openForReading(file, change.fence);
  try {
    for (let done = 0, got; done < bytes.length; done += got) {
      const args = [fd, bytes, done, bytes.length - done, done] as const;
      got = bytes.length <= SYNC_BYTES ? fs.readSync(...args) : (await read(...args)).bytesRead;
      if (got === 0) return bytes.subarray(0, done);
    }
    return bytes;
  } finally {
    fs.closeSync(fd);
  }
}

/** Makes `bytes` a file's contents, in one step wherever that keeps its mode, owner and hard links. */
export async function writeContents(
  change: Change,
  target: ResolvedPath,
  old: Tree | undefined,
  bytes: Buffer,
): Promise<void> {
  if (old) change.checkSaving(target, old);
  else change.makeFolder(path.dirname(target.real));
  if (change.dryRun) return;
  if (old && old.stats.nlink > 1) return overwrite(change, target, old, bytes);
  try {
    const staged = change.scratch(target, 'new');
    await writeNew(staged, bytes, old?.stats);
    await replace(change, target, old, staged);
  } catch (error) {
    // Someone else's file, one in a folder that is not ours, or one that is mounted by itself.
    if (!old || !['EPERM', 'EACCES', 'EROFS', 'EBUSY', 'ENOTSUP'].includes(codeOf(error) ?? '')) throw error;
    await overwrite(change, target, old, bytes);
  }
}

/** In place, so that a program that has the file open, as a logger has, goes on writing to it. */
export async function appendContents(change: Change, target: ResolvedPath, bytes: Buffer): Promise<void> {
  change.signal?.throwIfAborted();
  if (change.dryRun) return;
  await writing(fs.openSync(target.real, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK), (fd) => grow(fd, bytes, null));
}

async function overwrite(change: Change, target: ResolvedPath, { stats }: Tree, bytes: Buffer): Promise<void> {
  await change.saveCopy(target);
  change.confirmUnchanged(target, stats);
  await writing(fs.openSync(target.real, O_WRONLY | O_NOFOLLOW | O_NONBLOCK), async (fd) => {
    // The part that needs room goes first, so that a full disk stops it before an old byte is touched.
    await grow(fd, bytes.subarray(stats.size), stats.size);
    await writeAll(fd, bytes.subarray(0, stats.size), 0);
    fs.ftruncateSync(fd, bytes.length);
  });
}
