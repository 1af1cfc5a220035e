import { writeXlsxStream } from 'hucre/xlsx';
import { Pacer } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import { count, quote } from '../../../core/text.js';
import type { ResultColumn } from '../query.js';
import type { ExportWriter } from './text.js';

/** Excel's limits. One row is the header. */
const MAX_ROWS = 1_048_575;
const MAX_COLUMNS = 16_384;
const MAX_CELL_LENGTH = 32_767;
const MAX_DIGITS = 15;
/** Excel has no dates before 1900, and miscounts the days until this one. */
const FIRST_DATE = Date.UTC(1900, 2, 1);
const WIDTH = { least: 8, most: 60, sampledRows: 2000 };

type Row = (string | null)[];
type Cell = string | number | boolean | Date | null;

/** One sheet, with a frozen header row. Column widths come first in the file, so they fit the first rows. */
export const writeWorkbook: ExportWriter = async function* ({ columns, rows }, notes, signal) {
  if (columns.length > MAX_COLUMNS) throw tooLarge(count(MAX_COLUMNS, 'column'));
  const batches = rows[Symbol.asyncIterator]();
  const first: Row[] = [];
  for (let next; first.length < WIDTH.sampledRows && !(next = await batches.next()).done;) first.push(...next.value);
  const warnings = new Set<string>();
  const pacer = new Pacer(signal);

  async function* cells(): AsyncGenerator<Cell[]> {
    let written = 0;
    for (let batch: Row[] | undefined = first; batch; batch = (await batches.next()).value as Row[] | undefined) {
      if ((written += batch.length) > MAX_ROWS) throw tooLarge(count(MAX_ROWS, 'row'));
      for (const row of batch) {
        yield row.map((value, at) => (value === null ? null : cellOf(value, columns[at]!, warnings)));
        if (pacer.isDue) await pacer.pause();
      }
    }
  }

  const layout = columns.map((column, at) => ({
    header: escapeText(column.name),
    width: widthOf([column.name, ...first.map((row) => row[at] ?? '')]),
    numFmt: numberFormatOf(column),
  }));
  yield* writeXlsxStream(cells(), { name: 'Result', columns: layout, freezePane: { rows: 1 } });
  notes.push(...warnings);
};

function cellOf(value: string, { name, kind }: ResultColumn, warnings: Set<string>): Cell {
  const warn = (what: string): unknown => warnings.add(`In ${quote(name)}, ${what}.`);
  if (kind === 'boolean') return value === 'true';
  if (kind === 'number') {
    const number = Number(value);
    // A long fraction, such as an average, is as good as a double. A long whole number may be an id, or money.
    const fits = significantDigits(value) <= MAX_DIGITS || Math.abs(number) < 1e12;
    if (Number.isFinite(number) && fits) {
      if (value.length > MAX_DIGITS && significantDigits(value) > significantDigits(String(number)))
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
  return escapeText(value);
}

function significantDigits(number: string): number {
  return number.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '').length;
}

/** Office's `_xHHHH_` escape, for characters that XML cannot hold, and for text that looks like the escape itself. */
function escapeText(text: string): string {
  return text.replace(
    /_(?=x[\da-f]{4}_)|(?![\t\n])[\p{Cc}\ufffe\uffff]/giu,
    (unit) => `_x${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  );
}

function numberFormatOf({ kind, type }: ResultColumn): string | undefined {
  if (kind === 'date') return 'yyyy-mm-dd';
  if (kind === 'timestamp') return 'yyyy-mm-dd hh:mm:ss';
  const scale = Number(/^DECIMAL\(\d+,(\d+)\)$/.exec(type)?.[1]);
  if (scale > 0 && scale <= 6) return `0.${'0'.repeat(scale)}`;
  // The General format shows a whole number of over 11 digits with an exponent.
  return scale === 0 || /^U?(BIG|HUGE)INT$/.test(type) ? '0' : undefined;
}

function widthOf(texts: string[]): number {
  // East Asian characters are twice as wide.
  const longest = texts.reduce(
    (most, text) => Math.max(most, text.slice(0, WIDTH.most).replace(/[\u2e80-\ud7ff]/g, '..').length),
    0,
  );
  return Math.min(WIDTH.most, Math.max(WIDTH.least, longest + 2));
}

function tooLarge(limit: string): ToolError {
  return new ToolError('too_large', `A workbook holds at most ${limit}.`, 'Export it as .csv or .parquet.');
}
