import Papa from 'papaparse';
import { ToolError } from '../../core/errors.js';
import { formatBytes, quote } from '../../core/text.js';
import { chunksOf, type ByteSource, type Cancellable } from '../byte-source.js';
import { decoderFor, encodingOf } from '../text/decode.js';
import { readNumber } from './numbers.js';

export interface CsvDialect {
  delimiter: string;
  quoteChar: string;
}

export const PLAIN_CSV: CsvDialect = { delimiter: ',', quoteChar: '"' };
const TSV: CsvDialect = { delimiter: '\t', quoteChar: '"' };
const SAMPLE_ROWS = 200;

/** On a tie the earlier wins, as commas are the likeliest to occur inside values. */
const DIALECTS: CsvDialect[] = [
  TSV,
  // Many programs write tab-separated values with no quoting at all.
  { delimiter: '\t', quoteChar: '\uffff' },
  ...[';', '|', ',', '; ', ', '].map((delimiter) => ({ delimiter, quoteChar: '"' })),
];

/** A few milliseconds of parsing, after which other calls get to run. */
const CHUNK_BYTES = 64 * 1024;
const MAX_ROW_LENGTH = 1024 * 1024;

/** The rows of delimited text, empty ones too, a batch at a time. Without `dialect`, the text's start decides it. */
export async function* readCsv(
  source: ByteSource,
  { encoding: asked, dialect }: { encoding?: string; dialect?: CsvDialect },
  call: Cancellable,
): AsyncGenerator<{ rows: string[][]; dialect: CsvDialect }> {
  let rowsBefore = 0;
  let pending = '';
  const refuse = (row: number, fault: string): never => {
    throw new ToolError('unsupported', `Row ${rowsBefore + row + 1} of ${quote(source.shown)} ${fault}.`);
  };

  for await (const { text, more } of decodeChunks(source, asked, call)) {
    pending += text;
    // Whole lines only, as a quote at the very end could be taken for a closing one.
    const lines = more ? pending.slice(0, pending.lastIndexOf('\n') + 1) : pending;
    if (lines) {
      dialect ??= sniffDialect(lines);
      const { data: rows, errors, meta } = parseRows(lines, dialect, more);
      // Continuing would merge rows.
      if (errors[0])
        refuse(errors[0].row ?? 0, 'has a quoted value that is not closed, or a quote inside one that is not doubled');
      pending = pending.slice(meta.cursor);
      rowsBefore += rows.length;
      yield { rows, dialect };
    }
    if (more && pending.length > MAX_ROW_LENGTH) {
      refuse(
        0,
        `is over the limit of ${formatBytes(MAX_ROW_LENGTH)} for a row, or has a quoted value that is not closed`,
      );
    }
  }
}

/** The text in chunks, with line endings normalised to LF. */
async function* decodeChunks(
  source: ByteSource,
  asked: string | undefined,
  call: Cancellable,
): AsyncGenerator<{ text: string; more: boolean }> {
  const encoding = encodingOf(source.start, asked);
  const decode = decoderFor(encoding, () => quote(source.shown));
  let endedInReturn = false;
  const normalize = (text: string): string => {
    const rest = endedInReturn && text.startsWith('\n') ? text.slice(1) : text;
    endedInReturn = text.endsWith('\r');
    return rest.replace(/\r\n?/g, '\n');
  };
  let position = encoding.bomBytes;
  for await (const chunk of chunksOf(source, position, CHUNK_BYTES, call)) {
    const more = (position += chunk.length) < source.size;
    yield { text: normalize(decode(chunk, more)), more };
  }
  if (position < source.size)
    throw new ToolError('conflict', `${quote(source.shown)} shrank while it was read.`, 'Try again.');
}

/**
 * `text` has only LF line endings. With `more`, an unfinished last row is left for the next call. `Papa.Parser` is
 * undocumented, so papaparse is pinned to an exact version.
 */
function parseRows(text: string, dialect: CsvDialect, more: boolean, preview = 0): Papa.ParseResult<string[]> {
  return new Papa.Parser({ ...dialect, newline: '\n', preview }).parse(text, 0, more) as Papa.ParseResult<string[]>;
}

/**
 * The dialect that splits the most rows of a file's start into the same number of cells. Papa Parse's own guess goes
 * by averages over ten rows, which a title or decimal commas mislead.
 */
function sniffDialect(start: string): CsvDialect {
  const [first = '', ...others] = start.split('\n', SAMPLE_ROWS).filter((line) => line.trim());
  // One column of numbers such as 1,5.
  if (!first.includes(',') && others.length > 0 && others.every((line) => readNumber(line.trim()))) return TSV;
  const scores = DIALECTS.map((dialect) => {
    const { data, errors } = parseRows(start, dialect, false, SAMPLE_ROWS);
    const widths = data.filter((row) => row.join('').trim()).map((row) => row.length);
    const split = widths.filter((width) => width > 1);
    // A character in only some values of a single column is no delimiter. Rows of one cell above a table are its title.
    const fromFirstSplit = widths.length - widths.findIndex((width) => width > 1);
    if (widths[0] === 1 && (split.length < 2 || split.length * 2 <= fromFirstSplit)) return 0;
    const usual = mode(split);
    const hasBadQuotes = errors.some(({ code }) => code === 'InvalidQuotes');
    return split.filter((width) => width === usual).length - (hasBadQuotes ? 0.5 : 0);
  });
  const best = Math.max(...scores);
  return best > 0 ? DIALECTS[scores.indexOf(best)]! : TSV;
}

/** The most frequent value, and on a tie the greater. */
export function mode(values: number[]): number {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || b - a)[0]?.[0] ?? 0;
}
