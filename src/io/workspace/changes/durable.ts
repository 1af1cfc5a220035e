import * as fs from 'node:fs';
import { promisify } from 'node:util';
import { codeOf } from '../../../core/errors.js';
import { attempt } from '../attempt.js';
import { rename } from './rename.js';

/** Up to here, a trip to the thread pool costs more than the reading or writing does. */
export const SYNC_BYTES = 2 * 1024 * 1024;
const [write, fsync] = [promisify(fs.write), promisify(fs.fsync)];

/** Replaces or creates a file in one step, with no fence, turn or version: for files that no tool call names. */
export async function replaceFile(real: string, bytes: Buffer): Promise<void> {
  const staged = `${real}.${process.pid}.tmp`;
  try {
    await writeNew(staged, bytes, fs.statSync(real, { throwIfNoEntry: false }));
    await rename(staged, real);
  } finally {
    fs.rmSync(staged, { force: true });
  }
}

/** A new file on disk, with the owner and mode of `like`. */
export function writeNew(real: string, bytes: Buffer, like: fs.Stats | undefined): Promise<void> {
  return writing(fs.openSync(real, 'wx', like ? 0o600 : 0o666), (fd) => {
    if (like) takeAfter(fd, like);
    return writeAll(fd, bytes, 0);
  });
}

function takeAfter(fd: number, { uid, gid, mode }: fs.Stats): void {
  const made = fs.fstatSync(fd);
  if (made.uid !== uid || made.gid !== gid) fs.fchownSync(fd, uid, gid);
  if (made.mode !== mode) fs.fchmodSync(fd, mode);
}

/** Runs `work`, flushes the file to disk and closes it. */
export async function writing(fd: number, work: (fd: number) => Promise<void>): Promise<void> {
  try {
    await work(fd);
    await fsync(fd).catch(unlessUnflushable);
  } finally {
    fs.closeSync(fd);
  }
}

export async function flush(real: string): Promise<void> {
  try {
    await writing(fs.openSync(real, process.platform === 'win32' ? 'r+' : 'r'), async () => {});
  } catch (error) {
    unlessUnflushable(error);
  }
}

/** Some systems cannot flush a folder, and some disks nothing at all. */
function unlessUnflushable(error: unknown): void {
  if (!['EPERM', 'EISDIR', 'EINVAL', 'ENOTSUP'].includes(codeOf(error) ?? '')) throw error;
}

/** Adds all of `bytes` or none. */
export async function grow(fd: number, bytes: Buffer, position: number | null): Promise<void> {
  const { size } = fs.fstatSync(fd);
  try {
    await writeAll(fd, bytes, position);
  } catch (error) {
    attempt(() => fs.ftruncateSync(fd, size));
    throw error;
  }
}

export async function writeAll(fd: number, bytes: Buffer, position: number | null): Promise<void> {
  for (let done = 0; done < bytes.length;) {
    const args = [fd, bytes, done, bytes.length - done, position === null ? null : position + done] as const;
    done += bytes.length <= SYNC_BYTES ? fs.writeSync(...args) : (await write(...args)).bytesWritten;
  }
}
