import type { Stats } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { createGunzip } from 'node:zlib';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { formatBytes, quote } from '../../../core/text.js';
import { decompress } from '../../../formats/archives/gzip.js';
import { isGzip } from '../../../formats/archives/names.js';
import { chunksOf, withFile, type ByteSource } from '../../../formats/byte-source.js';
import { readTable, sampleTable } from '../../../formats/table/read.js';
import { writeStaged } from '../../../formats/table/staging.js';
import type { Column, Table, TableOptions } from '../../../formats/table/table.js';
import { decoderFor, encodingOf, type Decode } from '../../../formats/text/decode.js';
import type { Part, StagedColumn } from '../../../sql/duckdb/instance.js';
import { Workspace } from '../../../workspace/workspace.js';

const CHUNK_BYTES = 1024 * 1024;
/** Stops a decompression bomb from filling the disk. */
const MAX_UNPACKED_BYTES = 4 * 2 ** 30;
/** Up to here a decimal takes 64 bits, and DuckDB is far quicker with it. */
const SHORT_DECIMAL_DIGITS = 18;

/** For a smaller file, loading it while it is read gains less than a wrong guess costs. */
const MIN_GUESSED_BYTES = 4 * 1024 * 1024;

const JSON_NAME = /\.(json|jsonl|ndjson|geojson)(\.gz)?$/i;
const JSON_START = /^\uFEFF?\s*(\[\s*)?\{\s*"/;

export interface StagedFile extends Pick<Table, 'variants' | 'ambiguous'> {
  part: Part;
  notes: string[];
  /** How many rows DuckDB must find, where they have been counted. */
  rowCount?: number;
}

interface StageOptions extends TableOptions {
  /** Whether a CSV that needs no cleaning is copied as it is, which is quicker than passing on its rows. */
  allowPlain: boolean;
  /** Gets the part that a large CSV's start suggests. If the full scan agrees, that same object is returned. */
  onGuess?: (part: Part) => void;
}

/** Reads a file behind the fence, and leaves what DuckDB is to load at `staged`. DuckDB never opens the user's file. */
export function stageFile(
  file: ResolvedPath,
  { allowPlain, onGuess, ...options }: StageOptions,
  staged: string,
  context: CallContext,
): Promise<StagedFile> {
  return withFile(file, context.host.service(Workspace), async (source, stats) => {
    const typed = await stageTypedFile(file, source, stats, options, staged, context);
    if (typed) return { part: typed, notes: unusedOptions(typed.format, options) };

    const partOf = ({ columns, plain }: Table): Part => ({
      file: staged,
      shown: file.shown,
      columns: columns.map(stagedColumn),
      ...(plain && allowPlain ? { format: 'csv', ...plain } : { format: 'rows' }),
    });
    const quiet = { signal: context.signal, progress() {} };
    const wantsGuess = onGuess && allowPlain && source.size >= MIN_GUESSED_BYTES;
    const sample = wantsGuess ? await sampleTable(source, options, quiet, context.host) : undefined;
    const makeGuess = async (): Promise<Part | undefined> => {
      if (!sample?.plain) return undefined;
      const guess = { ...partOf(sample), file: `${staged}-guess` };
      await writeStaged(chunksOf(source, 0, CHUNK_BYTES, quiet), guess.file);
      onGuess?.(guess);
      return guess;
    };
    const stage = { file: staged, unlessPlain: allowPlain };
    const jobs = [readTable(source, { ...options, stage }, context, context.host), makeGuess()] as const;
    // Neither may outlast the open file.
    await Promise.allSettled(jobs);
    const [table, guess] = await Promise.all(jobs);
    if (table.columns.length === 0) throw new ToolError('unsupported', `${quote(file.shown)} holds no table.`);
    const notes = [
      ...table.notes,
      ...table.columns.flatMap(({ name, notes }) => notes.map((note) => `Column ${quote(name)}: ${note}`)),
    ];
    const [part, { rowCount, variants, ambiguous }] = [partOf(table), table];
    if (guess && isDeepStrictEqual(guess, { ...part, file: guess.file })) return { part: guess, notes, rowCount };
    if (part.format === 'csv') await writeStaged(chunksOf(source, 0, CHUNK_BYTES, context), staged);
    return { part, notes, rowCount, variants, ambiguous };
  });
}

/** For the formats whose values carry their own types. Undefined for any other. */
async function stageTypedFile(
  file: ResolvedPath,
  source: ByteSource,
  { ino }: Stats,
  { sheet, encoding }: TableOptions,
  staged: string,
  context: CallContext,
): Promise<Part | undefined> {
  const named = { file: staged, shown: file.shown };
  const start = source.start.toString('utf8', 0, 200);
  if (start.startsWith('SQLite format 3\0')) {
    return { format: 'sqlite', ...named, source: { real: file.real, ino }, table: sheet };
  }
  if (start.startsWith('PAR1\x15') || /\.parquet$/i.test(file.real)) {
    await writeStaged(chunksOf(source, 0, CHUNK_BYTES, context), staged);
    return { format: 'parquet', ...named };
  }
  if (!JSON_NAME.test(file.real) && !JSON_START.test(start)) return undefined;
  const bytes = bytesOf(source, context);
  const unpacked = isGzip(source.start)
    ? decompress(bytes, createGunzip({ chunkSize: CHUNK_BYTES }), file.shown)
    : bytes;
  await writeStaged(decoded(unpacked, file, encoding), staged);
  return { format: 'json', ...named };
}

function unusedOptions(format: Part['format'], { sheet, headerRow, encoding }: TableOptions): string[] {
  const unused = {
    sheet: format === 'sqlite' ? undefined : sheet,
    headerRow,
    encoding: format === 'json' ? undefined : encoding,
  };
  return Object.entries(unused).flatMap(([name, value]) =>
    value === undefined ? [] : `"${name}" does not apply to this format, and was ignored.`,
  );
}

async function* bytesOf(source: ByteSource, context: CallContext): AsyncGenerator<Buffer> {
  // Copied, as the chunks share one buffer and a stream holds several.
  for await (const chunk of chunksOf(source, 0, CHUNK_BYTES, context)) yield Buffer.from(chunk);
}

async function* decoded(
  chunks: AsyncIterable<Buffer>,
  { shown }: ResolvedPath,
  requested?: string,
): AsyncGenerator<string> {
  let decode: Decode | undefined;
  let bytes = 0;
  for await (const chunk of chunks) {
    if ((bytes += chunk.length) > MAX_UNPACKED_BYTES) {
      const limit = formatBytes(MAX_UNPACKED_BYTES);
      throw new ToolError('too_large', `${quote(shown)} holds more than ${limit} of JSON, which is the limit.`);
    }
    const encoding = decode ? undefined : encodingOf(chunk, requested);
    decode ??= decoderFor(encoding!, () => quote(shown));
    yield decode(chunk.subarray(encoding?.bomBytes), true);
  }
  // DuckDB can lose a last line that has no line ending.
  if (decode) yield `${decode(new Uint8Array())}\n`;
}

function stagedColumn(column: Column): StagedColumn {
  return { name: column.name, type: sqlType(column), unit: column.type === 'number' ? column.unit : undefined };
}

function sqlType(column: Column): string {
  if (column.type === 'boolean') return 'BOOLEAN';
  if (column.type === 'date') return column.zoned ? 'TIMESTAMPTZ' : column.hasTime ? 'TIMESTAMP' : 'DATE';
  if (column.type !== 'number') return 'VARCHAR';
  if (!column.decimal) return 'DOUBLE';
  const { precision, scale } = column.decimal;
  if (precision > SHORT_DECIMAL_DIGITS) return `DECIMAL(38,${scale})`;
  return scale === 0 ? 'BIGINT' : `DECIMAL(${SHORT_DECIMAL_DIGITS},${scale})`;
}
