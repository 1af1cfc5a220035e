import { writeXlsxStream } from 'hucre/xlsx';
import { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import { count, quote, significantDigits } from '../../core/text.js';
import { MAX_CELL_LENGTH, MAX_COLUMNS, MAX_DIGITS, MAX_ROWS } from '../sheets/sheet.js';
import { encodeXstring } from '../xlsx/cells.js';

/** Excel has no dates before 1900, and miscounts the days until this one. */
const FIRST_DATE = Date.UTC(1900, 2, 1);
/** A smaller number with too many digits is a long fraction, such as an average. A larger one may be an id, or money. */
const MAX_ROUNDED_NUMBER = 1e12;
/** In characters. */
const [MIN_COLUMN_WIDTH, MAX_COLUMN_WIDTH] = [8, 60];
/** How many rows the columns' widths are fitted to. */
const SAMPLED_ROWS = 2000;

export const DATE_FORMATS = { date: 'yyyy-mm-dd', timestamp: 'yyyy-mm-dd hh:mm:ss' };

type Row = (string | null)[];
type Cell = string | number | boolean | Date | null;

export interface NewColumn {
  name: string;
  /** Any kind but `number`, `boolean`, `date` and `timestamp` is written as text, and text is never a formula. */
  kindOf: (value: string) => string;
  numberFormat?: string;
  /** The format of one cell, in a column without a `numberFormat`. */
  formatOf?: (value: string) => string | undefined;
}

export interface NewSheet {
  name: string;
  columns: NewColumn[];
  /** Whether the columns' names make a first, frozen row. */
  hasHeader: boolean;
  rows: AsyncIterable<Row[]> | Iterable<Row[]>;
}

/**
 * An XLSX file of one sheet. Column widths come first in the file, so they fit the first rows. It adds to `notes`
 * whatever a cell could not keep as it was.
 */
export async function* writeWorkbook(
  { name, columns, hasHeader, rows }: NewSheet,
  notes: string[],
  signal?: AbortSignal,
): AsyncGenerator<Uint8Array> {
  if (columns.length > MAX_COLUMNS) throw tooLarge(count(MAX_COLUMNS, 'column'));
  const batches = Symbol.asyncIterator in rows ? rows[Symbol.asyncIterator]() : rows[Symbol.iterator]();
  let first: Row[] = [];
  for (let next; first.length < SAMPLED_ROWS && !(next = await batches.next()).done;) first = first.concat(next.value);
  const maxRows = MAX_ROWS - Number(hasHeader);
  const warnings = new Set<string>();
  const pacer = new Pacer(signal);

  async function* cells(): AsyncGenerator<Cell[]> {
    let written = 0;
    for (let batch: Row[] | undefined = first; batch; batch = (await batches.next()).value as Row[] | undefined) {
      if ((written += batch.length) > maxRows) throw tooLarge(count(maxRows, 'row'));
      for (const row of batch) {
        // The library has formats only for columns, and looks them up as it takes each row.
        for (const [at, { numberFormat, formatOf }] of columns.entries())
          layout[at]!.numFmt = numberFormat ?? formatOf?.(row[at] ?? '');
        yield row.map((value, at) => (value === null ? null : cellOf(value, columns[at]!, warnings)));
        if (pacer.isDue) await pacer.pause();
      }
    }
  }

  const sample = first.slice(0, SAMPLED_ROWS);
  const layout = columns.map((column, at) => ({
    header: hasHeader ? encodeXstring(column.name) : undefined,
    width: widthOf([column.name, ...sample.map((row) => row[at] ?? '')]),
    numFmt: column.numberFormat,
  }));
  yield* writeXlsxStream(cells(), { name, columns: layout, freezePane: hasHeader ? { rows: 1 } : undefined });
  notes.push(...warnings);
}

function cellOf(value: string, { name, kindOf }: NewColumn, warnings: Set<string>): Cell {
  const kind = kindOf(value);
  const warn = (what: string): unknown => warnings.add(`In ${quote(name)}, ${what}.`);
  if (kind === 'boolean') return value.toLowerCase() === 'true';
  if (kind === 'number') {
    const number = Number(value);
    const digits = significantDigits(value).length;
    const fits = digits <= MAX_DIGITS || Math.abs(number) < MAX_ROUNDED_NUMBER;
    if (Number.isFinite(number) && fits) {
      if (value.length > MAX_DIGITS && digits > significantDigits(String(number)).length)
        warn('long fractions are rounded to what a cell holds');
      return number;
    }
    warn(`numbers that a cell would change (over ${MAX_DIGITS} digits, or not finite) are text`);
  }
  if (kind === 'date' || kind === 'timestamp') {
    const [, day, time = '00:00:00', zone] =
      /^(\d{4}-\d\d-\d\d)(?:[ T]([\d:.]+)(Z|[-+]\d\d(?::\d\d)?)?)?$/.exec(value) ?? [];
    const date = new Date(`${day}T${time}${zone?.replace(/^.\d\d$/, '$&:00') ?? 'Z'}`);
    if (zone) warn('times are in UTC, as a cell has no time zone');
    if (/\.\d{3}0*[1-9]/.test(time)) warn('times are cut to milliseconds');
    if (date.getTime() >= FIRST_DATE) return date;
    warn('dates that Excel lacks, such as those before 1900, are text');
  }
  if (value.length > MAX_CELL_LENGTH)
    throw tooLarge(`${count(MAX_CELL_LENGTH, 'character')} in a cell, which ${quote(name)} exceeds`);
  return encodeXstring(value);
}

function widthOf(texts: string[]): number {
  // East Asian characters are twice as wide.
  const longest = texts.reduce(
    (most, text) => Math.max(most, text.slice(0, MAX_COLUMN_WIDTH).replace(/[\u2e80-\ud7ff]/g, '..').length),
    0,
  );
  return Math.min(MAX_COLUMN_WIDTH, Math.max(MIN_COLUMN_WIDTH, longest + 2));
}

function tooLarge(limit: string): ToolError {
  return new ToolError(
    'too_large',
    `A workbook holds at most ${limit}.`,
    'Give the path another ending, such as .csv.',
  );
}
