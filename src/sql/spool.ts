// A whole result does not fit in memory, so a driver writes its rows to a file: each line is a batch, as JSON.
import { appendFileSync, createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { SqlValue } from './driver.js';

export type SpooledValue = null | string | { literal: string } | { hex: string };

/** Returns the number of bytes written. */
export function appendBatch(file: string, rows: SqlValue[][]): number {
  const spooled = rows.map((row) =>
    row.map((value) => (value instanceof Uint8Array ? { hex: Buffer.from(value).toString('hex') } : value)),
  );
  const line = Buffer.from(`${JSON.stringify(spooled)}\n`);
  appendFileSync(file, line);
  return line.length;
}

export async function* readBatches(file: string, signal: AbortSignal): AsyncGenerator<SpooledValue[][]> {
  const input = createReadStream(file);
  try {
    for await (const line of createInterface({ input })) {
      signal.throwIfAborted();
      yield JSON.parse(line) as SpooledValue[][];
    }
  } finally {
    input.destroy();
  }
}
