import { writeFile } from 'node:fs/promises';
import { codeOf, ToolError } from '../../core/errors.js';
import { stagedLines } from '../../sql/duckdb/staged-lines.js';
import { chunksOf, type ByteSource, type Cancellable } from '../byte-source.js';
import type { RowSource } from './rows.js';
import { scanTable } from './scan.js';
import type { ReadOptions, Table, Value } from './table.js';

export const STAGED_CHUNK_BYTES = 1024 * 1024;

/** Finds the table, and writes its rows to a file if `stage` asks for that. */
export async function scanAndStage(
  source: RowSource,
  { stage, ...options }: ReadOptions,
  signal: AbortSignal,
): Promise<Table> {
  const { rows, ...table } = await scanTable(source, options, signal);
  if (stage && !(stage.unlessPlain && table.plain)) await stageRows(rows(), stage.file);
  return table;
}

export async function stageRows(batches: AsyncIterable<Value[][]>, staged: string): Promise<void> {
  async function* lines(): AsyncGenerator<Buffer> {
    for await (const batch of batches) yield stagedLines(batch);
  }
  await writeStaged(lines(), staged);
}

export function stageCopy(source: ByteSource, staged: string, call: Cancellable): Promise<void> {
  return writeStaged(chunksOf(source, 0, STAGED_CHUNK_BYTES, call), staged);
}

/** Writes a temporary file. Each chunk is written before the next is asked for, so chunks may share a buffer. */
export async function writeStaged(contents: AsyncIterable<Buffer | string>, staged: string): Promise<void> {
  await writeFile(staged, contents).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOSPC') throw error;
    throw new ToolError('unavailable', 'The temporary folder is full.', 'The user must make room, or set TMPDIR.');
  });
}
