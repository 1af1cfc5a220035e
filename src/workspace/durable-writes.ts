import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { attempt, codeOf, ToolError } from '../core/errors.js';
import { accessOf, canReadAcls, setAccess, succeeds, type FileAccess } from './access.js';

/** Up to this size, synchronous I/O costs less than a trip to the thread pool. */
export const SYNC_BYTES = 2 * 1024 * 1024;
/** Linux caches a longer write in 2 MB pages, which a virtual machine may have to get back from its host, slowly. */
const MAX_WRITE_BYTES = 1024 * 1024;
const [write, fsync] = [promisify(fs.write), promisify(fs.fsync)];

/**
 * Replaces or creates a file, atomically where that keeps its owner, mode and attributes. It uses no fence, lock or
 * saved version: it is for files that no tool call names.
 */
export async function replaceFile(real: string, bytes: Buffer): Promise<void> {
  const staged = `${real}.${process.pid}.tmp`;
  const access = fs.existsSync(real) ? await accessOf(real) : undefined;
  try {
    if (await writeNew(staged, bytes, access)) await rename(staged, real);
    else await withSyncAndClose(fs.openSync(real, 'r+'), (fd) => rewrite(fd, bytes));
  } finally {
    fs.rmSync(staged, { force: true });
  }
}

/** Bytes in memory, or the first `length` bytes of a file. */
export type WriteSource = Buffer | { file: string; length: number };

/** Makes a new file on disk. Returns false, and writes nothing, if the file cannot be given all of `access`. */
export async function writeNew(
  real: string,
  contents: WriteSource,
  access: FileAccess | undefined,
  whileFlushing?: () => unknown,
): Promise<boolean> {
  if (access && !(access.attributes && (await canReadAcls()))) return false;
  const fd = fs.openSync(real, 'wx', access ? 0o600 : 0o666);
  let isKept = true;
  async function fill(): Promise<void> {
    if (access) isKept = await setAccess(real, access);
    if (isKept) await writePart(fd, contents, 0, contents.length);
  }
  await withSyncAndClose(fd, fill, whileFlushing);
  return isKept;
}

/** Overwrites in place. The part past the old end is written first, so that a full disk leaves the old bytes intact. */
export async function rewrite(fd: number, contents: WriteSource): Promise<void> {
  const { size } = fs.fstatSync(fd);
  await truncateOnFailure(fd, () => writePart(fd, contents, size, contents.length));
  await writePart(fd, contents, 0, Math.min(size, contents.length));
  fs.ftruncateSync(fd, contents.length);
}

/** Writes a range of `contents` to the same range of the file. */
async function writePart(fd: number, contents: WriteSource, start: number, end: number): Promise<void> {
  if (!('file' in contents)) return writeAll(fd, contents.subarray(start, end), start);
  for await (const chunk of chunksOf(contents.file, start, end)) {
    await writeAll(fd, chunk, start);
    start += chunk.length;
  }
  if (start < end) throw new ToolError('conflict', 'The source became shorter during the call.', 'Look at it again.');
}

async function* chunksOf(real: string, start: number, end: number): AsyncGenerator<Buffer> {
  if (start < end) yield* fs.createReadStream(real, { start, end: end - 1, highWaterMark: SYNC_BYTES });
}

/** Whether two files begin with the same `length` bytes. */
export async function haveSamePrefix(reals: [string, string], length: number): Promise<boolean> {
  const digests = reals.map(async (real) => {
    const hash = createHash('sha256');
    for await (const chunk of chunksOf(real, 0, length)) hash.update(chunk);
    return hash.digest('hex');
  });
  return new Set(await Promise.all(digests)).size === 1;
}

/** Runs `work`, flushes the file to disk and closes it. `whileFlushing` has the time that the disk takes. */
export async function withSyncAndClose(
  fd: number,
  work: (fd: number) => Promise<void>,
  whileFlushing?: () => unknown,
): Promise<void> {
  try {
    await work(fd);
    const both = [fsync(fd).catch(ignoreUnsupportedSync), Promise.resolve().then(whileFlushing)];
    // If one fails, the other must still end before the file is closed.
    await Promise.allSettled(both);
    await Promise.all(both);
  } finally {
    fs.closeSync(fd);
  }
}

export async function flush(real: string): Promise<void> {
  try {
    await withSyncAndClose(fs.openSync(real, process.platform === 'win32' ? 'r+' : 'r'), async () => {});
  } catch (error) {
    ignoreUnsupportedSync(error);
  }
}

/** Some systems cannot fsync a folder, and some file systems cannot fsync at all. */
function ignoreUnsupportedSync(error: unknown): void {
  if (!['EPERM', 'EISDIR', 'EINVAL', 'ENOTSUP'].includes(codeOf(error) ?? '')) throw error;
}

/** If `write` fails, truncates the file to its earlier size. */
export async function truncateOnFailure(fd: number, write: () => Promise<void>): Promise<void> {
  const { size } = fs.fstatSync(fd);
  try {
    await write();
  } catch (error) {
    attempt(() => fs.ftruncateSync(fd, size));
    throw error;
  }
}

export async function writeAll(fd: number, bytes: Buffer, position: number | null): Promise<void> {
  for (let done = 0; done < bytes.length;) {
    // An append is one write, so that another program's cannot land in the middle of it.
    const length = Math.min(bytes.length - done, position === null ? Infinity : MAX_WRITE_BYTES);
    const args = [fd, bytes, done, length, position === null ? null : position + done] as const;
    done += bytes.length <= SYNC_BYTES ? fs.writeSync(...args) : (await write(...args)).bytesWritten;
  }
}

const WINDOWS_BACKOFF_MS = [10, 20, 40, 80, 160, 320, 640];

/** On Windows, a virus scanner or an indexer that has the file open fails a rename for a moment. */
export async function retryIfBusy(step: () => void, platform = process.platform): Promise<void> {
  for (const wait of platform === 'win32' ? WINDOWS_BACKOFF_MS : []) {
    try {
      return step();
    } catch (error) {
      if (!['EPERM', 'EACCES', 'EBUSY'].includes(codeOf(error) ?? '')) throw error;
      await sleep(wait);
    }
  }
  step();
}

export function rename(from: string, to: string): Promise<void> {
  return retryIfBusy(() => fs.renameSync(from, to));
}

/** Renames unless the name is taken. For a file, `link` checks and creates atomically, so there is no race. */
export function renameToNew(from: string, to: string): Promise<void> {
  return retryIfBusy(() => {
    // Not every file system has hard links. Any other cause of failure shows again in the rename.
    if (fs.lstatSync(from).isFile() && succeeds(() => fs.linkSync(from, to))) {
      try {
        return fs.unlinkSync(from);
      } catch (error) {
        fs.unlinkSync(to);
        throw error;
      }
    }
    // For a folder, `rename` itself refuses to replace anything but an empty folder.
    if (!fs.lstatSync(to, { throwIfNoEntry: false })) return fs.renameSync(from, to);
    throw Object.assign(new Error(`${to} exists.`), { code: 'EEXIST', syscall: 'rename' });
  });
}
