import * as fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual, promisify } from 'node:util';
import { lazy } from '../../core/concurrency.js';
import { codeOf, ToolError } from '../../core/errors.js';
import { ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import { accessOf, noWiderThan, setAccess, type FileAccess } from '../access.js';
import {
  rewrite,
  SYNC_BYTES,
  truncateOnFailure,
  withSyncAndClose,
  writeAll,
  writeNew,
  type WriteSource,
} from '../durable-writes.js';
import { Entry, fingerprintAfter, fingerprintOf } from '../history/fingerprint.js';
import { openForReading, requireFile } from '../open.js';
import type { VersionKind } from '../store/layout.js';
import { scanTree, type Tree } from '../tree.js';
import type { Change } from './change.js';
import { replace } from './replace.js';

const { O_APPEND, O_NOFOLLOW, O_NONBLOCK, O_WRONLY, W_OK } = fs.constants;
const [read, truncate] = [promisify(fs.read), promisify(fs.ftruncate)];

/** The attribute that holds a file's ACL on Linux. With one, the mode's group bits are its mask. */
export const ACL = 'system.posix_acl_access';

interface WriteContentsOptions {
  /** Replaces the owner, mode and attributes of an existing file. */
  access?: FileAccess;
  /** Write in place, for a program that may have the file open. */
  keepsInode?: boolean;
  /** Work to get done while the disk is busy. It is not called if no new file is flushed. */
  whileFlushing?: () => void;
}

/** The file at `target`, or `undefined` if nothing is there. Throws unless it is a regular, writable file. */
export async function findWritable(change: Change, target: ResolvedPath): Promise<Tree | undefined> {
  const stats = fs.lstatSync(target.real, { throwIfNoEntry: false });
  return stats && requireWritable(change, target, stats);
}

export async function requireWritable(change: Change, target: ResolvedPath, stats: fs.Stats): Promise<Tree> {
  requireFile(target, stats);
  // Checked here, as renaming over the file would bypass its read-only mode.
  fs.accessSync(target.real, W_OK);
  if (stats.nlink > 1 && !change.dryRun && (await change.versions.dropLinkTo(target.real, stats))) stats.nlink--;
  return scanTree(target.real, stats);
}

/** As much of a file as fits in `bytes`, from `position` on. */
export async function readStart(change: Change, file: ResolvedPath, bytes: Buffer, position = 0): Promise<Buffer> {
  // Whether it may be changed is checked apart from this.
  const { fd } = openForReading(new ResolvedPath(file.real, file.shown, 'read'), change.fence);
  try {
    for (let done = 0, got; done < bytes.length; done += got) {
      const args = [fd, bytes, done, bytes.length - done, position + done] as const;
      got = bytes.length <= SYNC_BYTES ? fs.readSync(...args) : (await read(...args)).bytesRead;
      if (got === 0) return bytes.subarray(0, done);
    }
    return bytes;
  } finally {
    fs.closeSync(fd);
  }
}

/**
 * Writes a file by atomic rename where that keeps its hard links, mode, owner, ACL and extended attributes, and
 * otherwise in place: a torn write can be undone, but exposure through wider permissions cannot.
 */
export async function writeContents(
  change: Change,
  target: ResolvedPath,
  old: Tree | undefined,
  contents: WriteSource,
  options?: WriteContentsOptions,
): Promise<void> {
  const commit = await stageContents(change, target, old, contents, options);
  await commit();
}

/** The first half of `writeContents`, which leaves the file as it is. Returns the second. */
export async function stageContents(
  change: Change,
  target: ResolvedPath,
  old: Tree | undefined,
  contents: WriteSource,
  { access, keepsInode = false, whileFlushing }: WriteContentsOptions = {},
): Promise<() => Promise<void>> {
  if (old) change.checkSaving(target, old);
  else change.makeFolder(path.dirname(target.real));
  if (change.dryRun) return async () => {};
  const staged = change.tempPath(target, 'new');
  const fingerprint = lazy(() => fingerprintAfter(contents));
  const stage = (access?: FileAccess): Promise<boolean> =>
    writeNew(staged, contents, access, () => fingerprint().then(whileFlushing));
  const renameStaged = async (kind: VersionKind): Promise<void> =>
    replace(change, target, old, staged, kind, { after: await fingerprint() });
  if (!old) {
    await stage();
    return () => renameStaged('removed');
  }
  const before = await accessOf(target.real, old.stats);
  const after = access && !isDeepStrictEqual(access, before) ? access : undefined;
  const kind = after ? 'rewritten' : 'edited';
  const overwrite = async (fd: number): Promise<void> => {
    if (!after) return rewrite(fd, contents);
    try {
      await makePrivate(target, after);
      await rewrite(fd, contents);
    } catch (error) {
      await setAccess(target.real, before);
      throw error;
    }
    if (!(await setAccess(target.real, after))) change.warnOfAccess(1);
  };
  const isStaged = !keepsInode && old.stats.nlink === 1 && (await stage(after ?? before).catch(unlessRefused));
  return async () => {
    if (isStaged && (await renameStaged(kind).then(() => true, unlessRefused))) return;
    await inPlace(change, target, old, kind, await fingerprint(), overwrite);
  };
}

/** Gives false where the folder is not writable, or the file is a bind mount, so that it is written in place. */
function unlessRefused(error: unknown): false {
  if (['EPERM', 'EACCES', 'EROFS', 'EBUSY', 'ENOTSUP'].includes(codeOf(error) ?? '')) return false;
  throw error;
}

/**
 * Makes a file owner-only while it holds a mix of old and new contents. That fails for another user's file, which is
 * then refused if more users can read it than `mode` allows.
 */
async function makePrivate({ real, shown }: ResolvedPath, { mode }: FileAccess): Promise<void> {
  await setAccess(real, { ...(await accessOf(real)), mode: 0o600 });
  const now = fs.lstatSync(real).mode;
  if (noWiderThan(now, mode) === now) return;
  throw new ToolError(
    'denied',
    `${quote(shown)} can be read by more users than its new contents can, and its permissions cannot be changed.`,
    'Delete it first, or give another path.',
  );
}

/** In place, so that a program that has the file open, as a logger has, goes on writing to it. */
export async function appendContents(change: Change, target: ResolvedPath, old: Tree, bytes: Buffer): Promise<void> {
  change.signal?.throwIfAborted();
  change.checkSaving(target);
  if (change.dryRun) return;
  await withSyncAndClose(fs.openSync(target.real, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK), async (fd) => {
    // Another program may have added to it since `old` was looked at.
    const { size: offset } = fs.fstatSync(fd);
    const after = await fingerprintAfter(bytes, offset);
    const step = change.beginOverwrite({ action: 'appended', path: target.real, after, offset });
    const saved = await change.save(step, target, { ...old, bytes: offset }, 'appended');
    try {
      await truncateOnFailure(fd, () => writeAll(fd, bytes, null));
    } catch (error) {
      await change.drop(saved);
      throw error;
    }
    change.keep(saved);
    change.history.finish(step);
  });
}

/** Undoes an append. In place, like `appendContents`, as a program may have the file open. */
export async function truncateContents(change: Change, target: ResolvedPath, old: Tree, length: number): Promise<void> {
  change.checkSaving(target, old);
  if (change.dryRun) return;
  const after = await fingerprintAfter({ file: target.real, length });
  await inPlace(change, target, old, 'edited', after, (fd) => truncate(fd, length));
}

async function inPlace(
  change: Change,
  target: ResolvedPath,
  old: Tree,
  kind: VersionKind,
  after: string,
  work: (fd: number) => Promise<void>,
): Promise<void> {
  await withSyncAndClose(fs.openSync(target.real, O_WRONLY | O_NOFOLLOW | O_NONBLOCK), async (fd) => {
    const step = change.beginOverwrite({ action: 'edited', path: target.real, after });
    const saved = await change.save(step, target, old, kind);
    try {
      change.confirmUnchanged(target, old.stats);
    } catch (error) {
      await change.drop(saved);
      throw error;
    }
    change.keep(saved);
    try {
      await work(fd);
    } catch (error) {
      // The file may be torn, which an undo must be able to mend.
      change.history.finish(step, await fingerprintOf(new Entry(target.real)));
      throw error;
    }
    change.history.finish(step);
  });
}
