import { closeSync, read, readSync, type Stats } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { CallContext } from '../core/operation.js';
import type { ResolvedPath } from '../core/paths.js';
import { fileError } from '../workspace/file-error.js';
import { openForReading } from '../workspace/open.js';
import type { Workspace } from '../workspace/workspace.js';

/** How much of a file is read at once, as it is opened. For most files, that is all. */
const START_BYTES = 64 * 1024;

const readAsync = promisify(read);

/** Bytes that can be read in any order: an open file, or the text of a document. */
export interface ByteSource {
  shown: string;
  size: number;
  start: Buffer;
  /** Fills `buffer` from `position`, and returns the part that was filled. It lets other calls run. */
  read(buffer: Buffer, position: number): Promise<Buffer>;
}

/** What long work needs of its call. */
export type Cancellable = Pick<CallContext, 'signal' | 'progress'>;

/** Keeps a file open while `use` runs, once the changes already asked of it are done. */
export async function withFile<T>(
  file: ResolvedPath,
  workspace: Workspace,
  use: (source: ByteSource, stats: Stats) => T | Promise<T>,
): Promise<T> {
  await workspace.settled(file);
  const { fd, stats } = openForReading(file, workspace);
  try {
    // Some file systems give the size of every file as 0.
    const first = Buffer.allocUnsafe(Math.min(stats.size || START_BYTES, START_BYTES));
    const start = first.subarray(0, readSync(fd, first, 0, first.length, 0));
    const source: ByteSource = {
      shown: file.shown,
      size: start.length < START_BYTES ? start.length : Math.max(start.length, stats.size),
      start,
      read: async (buffer, position) =>
        buffer.subarray(0, (await readAsync(fd, buffer, 0, buffer.length, position)).bytesRead),
    };
    return await use(source, stats);
  } catch (error) {
    throw fileError(error, file, workspace);
  } finally {
    closeSync(fd);
  }
}

export function sourceInMemory(bytes: Buffer, shown: string): ByteSource {
  return {
    shown,
    size: bytes.length,
    start: bytes.subarray(0, START_BYTES),
    read: async (buffer, position) => {
      await nextTurn();
      return buffer.subarray(0, bytes.subarray(position).copy(buffer));
    },
  };
}

export async function bytesBetween(source: ByteSource, from: number, to: number): Promise<Buffer> {
  const end = Math.min(to, source.size);
  if (end <= source.start.length || end <= from) return source.start.subarray(from, end);
  return source.read(Buffer.allocUnsafeSlow(end - from), from);
}

/** The bytes from `from` to the end, in pieces that share one buffer: each is good until the next is asked for. */
export async function* chunksOf(
  source: ByteSource,
  from: number,
  chunkBytes: number,
  call: Cancellable,
): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafeSlow(Math.min(chunkBytes, source.size));
  for (let position = from; position < source.size;) {
    call.signal.throwIfAborted();
    const chunk = await source.read(buffer.subarray(0, source.size - position), position);
    if (chunk.length === 0) return;
    yield chunk;
    position += chunk.length;
    if (position < source.size) call.progress(position, source.size);
  }
}
