import { createGunzip } from 'node:zlib';
import { ToolError } from '../../core/errors.js';
import { formatBytes, quote } from '../../core/text.js';
import { chunksBetween, decompress } from '../archives/gzip.js';
import { chunksOf, type ByteSource, type Cancellable } from '../byte-source.js';
import { containerOf, detectFormat } from '../registry.js';
import { decoderFor, encodingOf, type Decode } from '../text/decode.js';
import { LineEndings } from './line-endings.js';
import { readNumber } from './numbers.js';
import { filledWidth, usualWidth, type RowBatch, type RowSource } from './rows.js';
import { tokenize, type CsvDialect } from './tokenizer.js';

const TSV: CsvDialect = { delimiter: '\t', hasQuotes: true };
const SAMPLE_ROWS = 200;

/** On a tie the earlier wins, as commas are the likeliest to occur inside values. */
const DIALECTS: CsvDialect[] = [
  TSV,
  // Many programs write tab-separated values with no quoting at all.
  { delimiter: '\t', hasQuotes: false },
  ...[';', '|', ',', '; ', ', '].map((delimiter) => ({ delimiter, hasQuotes: true })),
];

/** A few milliseconds of parsing, after which other calls get to run. */
const CHUNK_BYTES = 64 * 1024;
const MAX_ROW_LENGTH = 1024 * 1024;

/** How text that is no table begins, whatever its file's name: web applications export HTML as `.xls`. */
const OTHER_FORMATS = [
  {
    name: 'JSON or JSON Lines',
    start: /^\s*(?:\{\s*["}]|\[\s*[[{"]|\[[-\d\s,.]*\]?\s*\n|\[[-\d.]+,.*\]\s*$)/,
    hint: 'query_files reads it as a table if its name ends in .json or .jsonl, and read_file shows it.',
  },
  {
    name: 'HTML',
    start: /^\s*<(?:!doctype html|!--|(?:html|head|meta|style|body|div|table)[\s>])/i,
    hint: 'read_file shows it. For figures, the user must save it as CSV or XLSX.',
  },
  { name: 'XML', start: /^\s*<\?xml/, hint: 'read_file shows it. For figures, the user must save it as CSV or XLSX.' },
];

/** Delimited text, gzipped or not. Its start decides the dialect. */
export class CsvSource implements RowSource {
  readonly #source: ByteSource;
  readonly #encoding: string | undefined;
  readonly #call: Cancellable;
  readonly #isGzip: boolean;
  #dialect: CsvDialect | undefined;
  #isUtf8 = false;
  #hasPlainLineEndings = false;

  constructor(source: ByteSource, encoding: string | undefined, call: Cancellable) {
    this.#source = source;
    this.#encoding = encoding;
    this.#call = call;
    this.#isGzip = containerOf(source.start) === 'gzip';
  }

  /** Spreadsheets separate with semicolons where the comma is taken for decimals. */
  get suggestsDecimalComma(): boolean {
    return this.#dialect?.delimiter.startsWith(';') ?? false;
  }

  get plainDelimiter(): string | undefined {
    const { delimiter, hasQuotes } = this.#dialect ?? TSV;
    const isPlain = this.#isUtf8 && this.#hasPlainLineEndings && !this.#isGzip;
    return isPlain && delimiter.length === 1 && hasQuotes ? delimiter : undefined;
  }

  async *batches(): AsyncGenerator<RowBatch> {
    let rowsBefore = 0;
    let pending = '';
    const lineEndings = new LineEndings();
    const refuse = (row: number, fault: string): never => {
      throw new ToolError('unsupported', `Row ${rowsBefore + row + 1} of ${quote(this.#source.shown)} ${fault}.`);
    };

    for await (const { text, more } of this.#decode()) {
      const added = lineEndings.normalize(text, more);
      const lacksEnding = !more && !(added || pending || '\n').endsWith('\n');
      if (!this.#dialect) this.#refuseOtherFormats(pending + added);
      // Whole lines only, as a quote at the very end could be taken for a closing one.
      const cut = more ? added.lastIndexOf('\n') + 1 : added.length;
      if (cut === 0 && more) pending += added;
      else {
        const lines = pending + added.slice(0, cut) + (lacksEnding ? '\n' : '');
        this.#dialect ??= sniffDialect(lines);
        const { batch, length, strayQuoteRow, openQuoteRow } = tokenize(lines, this.#dialect, rowsBefore + 1);
        if (strayQuoteRow !== undefined && (batch.firstCells[1] ?? 1) === 1) this.#refuseSpaces(lines);
        // Continuing would merge rows.
        const badRow = strayQuoteRow ?? (more ? undefined : openQuoteRow);
        if (badRow !== undefined)
          refuse(badRow, 'has a quoted value that is not closed, or a quote inside one that is not doubled');
        pending = lines.slice(length) + added.slice(cut);
        rowsBefore += batch.numbers.length;
        yield batch;
      }
      if (more && pending.length > MAX_ROW_LENGTH) {
        refuse(
          0,
          `is over the limit of ${formatBytes(MAX_ROW_LENGTH)} for a row, or has a quoted value that is not closed`,
        );
      }
    }
    this.#hasPlainLineEndings = lineEndings.arePlain(rowsBefore);
  }

  #refuseOtherFormats(text: string): void {
    const other = OTHER_FORMATS.find(({ start }) => start.test(text.slice(0, 1000)));
    if (other)
      throw new ToolError('unsupported', `${quote(this.#source.shown)} is ${other.name}, not CSV.`, other.hint);
  }

  /** Where spaces separate quoted values, the quotes only seem to be out of place. */
  #refuseSpaces(lines: string): void {
    const tabbed = lines.replace(/ +/g, '\t');
    const { batch, strayQuoteRow } = tokenize(tabbed, TSV, 1);
    const halfOfRows = Math.min(batch.numbers.length, SAMPLE_ROWS) / 2;
    if (strayQuoteRow !== undefined || scoreOf(TSV, tabbed) <= halfOfRows) return;
    throw new ToolError(
      'unsupported',
      `${quote(this.#source.shown)} seems to separate its values with spaces, not with commas, semicolons, tabs or bars.`,
      'read_file shows it. For figures, the user must save it with one of those.',
    );
  }

  /** Each chunk is held until the next arrives, to tell which is the last. */
  async *#decode(): AsyncGenerator<{ text: string; more: boolean }> {
    const { shown } = this.#source;
    let decode: Decode | undefined;
    let text: string | undefined;
    for await (let chunk of this.#isGzip ? this.#gunzip() : this.#bytes()) {
      this.#call.signal.throwIfAborted();
      if (!decode) {
        const encoding = encodingOf(chunk, this.#encoding);
        if (this.#isGzip && detectFormat(chunk, '', this.#encoding).kind !== 'text')
          throw new ToolError('unsupported', `${quote(shown)} unpacks to binary data, not CSV.`);
        this.#isUtf8 = encoding.name === 'utf-8';
        decode = decoderFor(encoding, () => quote(shown));
        chunk = chunk.subarray(encoding.bomBytes);
      }
      if (text !== undefined) yield { text, more: true };
      text = decode(chunk, true);
    }
    if (decode) yield { text: text + decode(new Uint8Array()), more: false };
  }

  async *#bytes(): AsyncGenerator<Buffer> {
    let position = 0;
    for await (const chunk of chunksOf(this.#source, 0, CHUNK_BYTES, this.#call)) {
      position += chunk.length;
      yield chunk;
    }
    if (position < this.#source.size)
      throw new ToolError('conflict', `${quote(this.#source.shown)} shrank while it was read.`, 'Try again.');
  }

  #gunzip(): AsyncGenerator<Buffer> {
    const source = this.#source;
    return decompress(chunksBetween(source, 0, source.size), createGunzip({ chunkSize: CHUNK_BYTES }), source.shown);
  }
}

/**
 * The dialect that splits the most rows of a file's start into the same number of cells. An average would be misled
 * by a title, or by decimal commas.
 */
export function sniffDialect(start: string): CsvDialect {
  const [first = '', ...others] = start.split('\n', SAMPLE_ROWS).filter((line) => line.trim());
  // One column of numbers such as 1,5.
  if (!first.includes(',') && others.length > 0 && others.every((line) => readNumber(line.trim()))) return TSV;
  const scores = DIALECTS.map((dialect) => scoreOf(dialect, start));
  const best = Math.max(...scores);
  return best > 0 ? DIALECTS[scores.indexOf(best)]! : TSV;
}

function scoreOf(dialect: CsvDialect, start: string): number {
  const { batch, strayQuoteRow } = tokenize(start, dialect, 1);
  const { firstCells, numbers } = batch;
  const filled = [...numbers.slice(0, SAMPLE_ROWS).keys()].filter((row) => filledWidth(batch, row) > 0);
  const widths = filled.map((row) => firstCells[row + 1]! - firstCells[row]!);
  const split = widths.filter((width) => width > 1);
  // A character in only some values of a single column is no delimiter. Rows of one cell above a table are its title.
  const fromFirstSplit = widths.length - widths.findIndex((width) => width > 1);
  if (widths[0] === 1 && (split.length < 2 || split.length * 2 <= fromFirstSplit)) return 0;
  const usual = usualWidth(split);
  // Bad quotes only break a tie.
  return split.filter((width) => width === usual).length - (strayQuoteRow === undefined ? 0 : 0.5);
}
