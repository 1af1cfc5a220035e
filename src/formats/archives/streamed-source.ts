import { Semaphore } from '../../core/concurrency.js';
import { START_BYTES, type ByteSource, type Cancellable } from '../byte-source.js';

/** Paging steps back by less than this, so it rarely has to unpack from the start again. */
const WINDOW_BYTES = 2 * 1024 * 1024;

/**
 * Random access to bytes that can only be produced from their start, in constant memory. `open` starts them anew.
 * Unless `size` is given, the source's is `Infinity` until a read has reached the end.
 */
export async function withStreamedSource<T>(
  { open, shown, size = Infinity }: { open: () => AsyncGenerator<Buffer>; shown: string; size?: number },
  call: Cancellable,
  use: (source: ByteSource) => Promise<T>,
): Promise<T> {
  let stream = open();
  /** The latest chunks, which hold the bytes from `windowStart` to `windowEnd`. */
  let window: Buffer[] = [];
  let [windowStart, windowEnd] = [0, 0];

  async function read(buffer: Buffer, position: number): Promise<Buffer> {
    if (position < windowStart) {
      await stream.return(undefined);
      [stream, window, windowStart, windowEnd] = [open(), [], 0, 0];
    }
    const copy = (chunk: Buffer, chunkStart: number): void => {
      const from = Math.max(position, chunkStart);
      if (from < chunkStart + chunk.length) chunk.copy(buffer, from - position, from - chunkStart);
    };
    let chunkStart = windowStart;
    for (const chunk of window) {
      copy(chunk, chunkStart);
      chunkStart += chunk.length;
    }
    // One byte further than needed, so that a read which ends at the end learns the size and verifies the checksum.
    while (windowEnd <= position + buffer.length) {
      call.signal.throwIfAborted();
      const next = await stream.next();
      if (next.done) {
        source.size = windowEnd;
        break;
      }
      copy(next.value, windowEnd);
      window.push(next.value);
      windowEnd += next.value.length;
      while (windowEnd - windowStart - window[0]!.length > WINDOW_BYTES) windowStart += window.shift()!.length;
    }
    return buffer.subarray(0, Math.max(0, windowEnd - position));
  }

  // An archive inside this one reads ahead, so reads can overlap.
  const reads = new Semaphore(1);
  const source: ByteSource = {
    shown,
    size,
    start: Buffer.alloc(0),
    read: (buffer, position) => reads.run(() => read(buffer, position)),
  };
  try {
    source.start = await source.read(Buffer.allocUnsafe(START_BYTES), 0);
    return await use(source);
  } finally {
    await reads.run(() => stream.return(undefined));
  }
}
