import type { Stats } from 'node:fs';
import { createGunzip } from 'node:zlib';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { formatBytes, quote } from '../../../core/text.js';
import { decompress } from '../../../formats/archives/gzip.js';
import { isGzip } from '../../../formats/archives/names.js';
import { chunksOf, type ByteSource } from '../../../formats/byte-source.js';
import { STAGED_CHUNK_BYTES, stageCopy, writeStaged } from '../../../formats/table/staging.js';
import type { TableOptions } from '../../../formats/table/table.js';
import { decoderFor, encodingOf, type Decode } from '../../../formats/text/decode.js';
import type { Part } from '../../../sql/duckdb/part.js';

/** Stops a decompression bomb from filling the disk. */
const MAX_UNPACKED_BYTES = 4 * 2 ** 30;
const JSON_NAME = /\.(json|jsonl|ndjson|geojson)(\.gz)?$/i;
const JSON_START = /^\uFEFF?\s*(\[\s*)?\{\s*"/;

/** Stages SQLite, Parquet or JSON, whose values carry their own types. Undefined for any other format. */
export async function stageTypedFile(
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
    await stageCopy(source, staged, context);
    return { format: 'parquet', ...named };
  }
  if (!JSON_NAME.test(file.real) && !JSON_START.test(start)) return undefined;
  const bytes = bytesOf(source, context);
  const unpacked = isGzip(source.start)
    ? decompress(bytes, createGunzip({ chunkSize: STAGED_CHUNK_BYTES }), file.shown)
    : bytes;
  await writeStaged(decoded(unpacked, file, encoding), staged);
  return { format: 'json', ...named };
}

/** Notes on the options that such a format has no use for. */
export function unusedOptions(
  format: Part['format'],
  { sheet, headerRow, headerRows, encoding, text }: TableOptions,
): string[] {
  const unused = {
    sheet: format === 'sqlite' ? undefined : sheet,
    headerRow,
    headerRows,
    text,
    encoding: format === 'json' ? undefined : encoding,
  };
  return Object.entries(unused).flatMap(([name, value]) =>
    value === undefined ? [] : `"${name}" does not apply to this format, and was ignored.`,
  );
}

async function* bytesOf(source: ByteSource, context: CallContext): AsyncGenerator<Buffer> {
  // Copied, as the chunks share one buffer and a stream holds several.
  for await (const chunk of chunksOf(source, 0, STAGED_CHUNK_BYTES, context)) yield Buffer.from(chunk);
}

/** DuckDB reads only UTF-8 with no byte order mark. */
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
