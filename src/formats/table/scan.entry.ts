import { serveCalls } from '../../system/process/ipc.js';
import { asBuffer, type ByteSource } from '../byte-source.js';
import { CsvSource } from './csv.js';
import { scanAndStage } from './staging.js';
import type { ReadOptions, Table } from './table.js';

export interface ScanRequest extends Pick<ByteSource, 'shown' | 'size'> {
  start: Uint8Array;
  /** Shared memory. Asked for a position, the parent fills it from there and responds with how many bytes it got. */
  block: Uint8Array;
  options: ReadOptions;
}

serveCalls<ScanRequest, Table, number>(({ shown, size, start, block, options }, parent) => {
  let [blockStart, blockEnd] = [0, 0];
  const read = async (buffer: Buffer, position: number): Promise<Buffer> => {
    if (position < blockStart || position + buffer.length > blockEnd)
      [blockStart, blockEnd] = [position, position + ((await parent.ask(position)) as number)];
    return buffer.subarray(0, asBuffer(block).copy(buffer, 0, position - blockStart, blockEnd - blockStart));
  };
  // A cancel ends the thread, and the parent reports progress as it reads.
  const call = { signal: new AbortController().signal, progress() {} };
  const csv = new CsvSource({ shown, size, start: asBuffer(start), read }, options.encoding, call);
  return scanAndStage(csv, options, call.signal);
});
