import { closeSync, read, readSync, type Stats } from 'node:fs';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { CallContext } from '../core/operation.js';
import type { ResolvedPath } from '../core/paths.js';
import { quote } from '../core/text.js';
import { fileError } from '../workspace/file-error.js';
import { openForReading } from '../workspace/open.js';
import type { Workspace } from '../workspace/workspace.js';
import { gunzippedNames, isGzip } from './archives/names.js';

/** Read synchronously as a file is opened. Most files need no further read. */
export const START_BYTES = 64 * 1024;

const readAsync = promisify(read);

/** Random access to bytes: an open file, or the extracted text of a document. */
export interface ByteSource {
  /** The file's path, for messages. */
  shown: string;
  /** For a gzip file's contents, `Infinity` until a read has reached their end. See `measure`. */
  size: number;
  /** The first `START_BYTES`. */
  start: Buffer;
  /** Fills `buffer` from `position`, and returns the part that was filled. It yields to the event loop. */
  read(buffer: Buffer, position: number): Promise<Buffer>;
}

/** The part of a call's context that a long read needs. */
export type Cancellable = Pick<CallContext, 'signal' | 'progress'>;

/** Waits for pending changes to a file, then keeps it open while `use` runs. Refuses a gzipped hidden file. */
export async function withFile<T>(
  file: ResolvedPath,
  workspace: Workspace,
  use: (source: ByteSource, stats: Stats) => T | Promise<T>,
): Promise<T> {
  await workspace.settled(file);
  const { fd, stats } = openForReading(file, workspace);
  try {
    // Some file systems report the size of every file as 0.
    const first = Buffer.allocUnsafe(Math.min(stats.size || START_BYTES, START_BYTES));
    const start = first.subarray(0, readSync(fd, first, 0, first.length, 0));
    for (const name of isGzip(start) ? gunzippedNames(start, file.real) : []) {
      workspace.requireVisibleMember(file.real, name, `What ${quote(file.shown)} holds`);
    }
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

/** A view of the same memory. A `Buffer` from another thread arrives as a plain `Uint8Array`. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function sourceInMemory(contents: Uint8Array, shown: string): ByteSource {
  const bytes = asBuffer(contents);
  return {
    shown,
    size: bytes.length,
    start: bytes.subarray(0, START_BYTES),
    read: async (buffer, position) => {
      await yieldToEventLoop();
      return buffer.subarray(0, bytes.subarray(position).copy(buffer));
    },
  };
}

/** The source's size. If that is not yet known, it unpacks up to `maxBytes`, and gives `Infinity` for more. */
export async function measure(source: ByteSource, maxBytes = Number.MAX_SAFE_INTEGER): Promise<number> {
  if (source.size === Infinity) await source.read(Buffer.alloc(0), maxBytes);
  return source.size;
}

export async function bytesBetween(source: ByteSource, from: number, to: number): Promise<Buffer> {
  const end = Math.min(to, source.size);
  if (end <= source.start.length || end <= from) return source.start.subarray(from, end);
  return source.read(Buffer.allocUnsafeSlow(end - from), from);
}

/** The bytes from `from` to the end. The chunks share one buffer, so each is valid only until the next is read. */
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
    if (position < source.size && source.size < Infinity) call.progress(position, source.size);
  }
}
