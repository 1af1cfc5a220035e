import { pipeline, type Transform } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, messageOf } from '../../core/errors.js';
import type { ByteSource, Cancellable } from '../byte-source.js';
import { corruptError } from '../format.js';
import { withStreamedSource } from './streamed-source.js';

export const CHUNK_BYTES = 256 * 1024;

/** Gives `use` a gzip file's contents, which are unpacked only as far as they are read. */
export function withGunzipped<T>(
  packed: ByteSource,
  call: Cancellable,
  use: (source: ByteSource) => Promise<T>,
): Promise<T> {
  const open = (): AsyncGenerator<Buffer> =>
    decompress(chunksBetween(packed, 0, Infinity), createGunzip({ chunkSize: CHUNK_BYTES }), packed.shown);
  return withStreamedSource({ open, shown: packed.shown }, call, use);
}

/** Unlike those of `chunksOf`, each chunk has a buffer of its own, as streams queue them. */
export async function* chunksBetween(source: ByteSource, from: number, to: number): AsyncGenerator<Buffer> {
  for (let position = from; position < Math.min(to, source.size);) {
    const chunk = await source.read(Buffer.allocUnsafe(Math.min(CHUNK_BYTES, to - position)), position);
    if (chunk.length === 0) return;
    position += chunk.length;
    yield chunk;
  }
}

export async function* decompress(
  packed: AsyncIterable<Buffer>,
  decompressor: Transform,
  shown: string,
): AsyncGenerator<Buffer> {
  try {
    // Errors surface in the iteration, so the callback has nothing to do.
    yield* pipeline(packed, decompressor, () => {});
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    throw corruptError(shown, messageOf(error));
  }
}
