import { buffer } from 'node:stream/consumers';
import { count, quote } from '../../core/text.js';
import type { NewDocument } from '../format.js';
import { columnName, MAX_DIGITS, widthOf } from '../sheets/sheet.js';
import { isoMilliseconds } from '../sheets/values.js';
import { isDottedNumbering, possibleNumbering } from '../table/numbering.js';
import { parseCsv } from './parse-csv.js';
import { DATE_FORMATS, writeWorkbook, type NewColumn } from './workbook.js';

/** An exponent needs its sign, as spreadsheets write it: 12E3 may be a code. */
const NUMBER = /^-?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\d(?:\.\d+)?[eE][-+]\d\d?)$/;
/** Digits that a number would change: with a leading zero, or more than a cell keeps. */
const CODE = new RegExp(`^(0\\d+|\\d{${MAX_DIGITS + 1},})$`);
/** Such as 1,234 or $5 or 12% or 1/2/24, which a reader would take for more than text. */
const FIGURE = /^[-+(\s\p{Sc}]*\d[-\d\s.,/]*[%)\p{Sc}]?$/u;
const MAX_FIGURE_LENGTH = 39;
/** Excel's General format shows a longer number with an exponent. */
const MAX_GENERAL_LENGTH = 11;
/** A trailing zero, or the digits of a long whole number. */
const HIDDEN_BY_GENERAL = /\.\d*0$|^-?\d+$/;
/** More decimals than this come from a calculation, and get the General format. */
const MAX_FIXED_DECIMALS = 6;

/** A workbook of one sheet from delimited text. Numbers, booleans and ISO dates are typed. */
export async function workbookFromCsv(csv: string): Promise<NewDocument> {
  const { rows, delimiter } = parseCsv(csv);
  const height = rows.length;
  const width = widthOf(rows);
  const header = rows[0]?.every((value) => kindOf(value) === 'text') ? rows.shift() : undefined;
  const values = Array.from({ length: width }, (): string[] => []);
  for (const row of rows) row.forEach((value, at) => value && values[at]!.push(value));
  const columns = values.map((all, at) => ({
    name: header ? (header[at] ?? '') : columnName(at),
    ...columnTypeOf(all, header?.[at] ?? ''),
  }));

  const split = delimiter === ',' ? '' : `, split at ${quote(delimiter)}`;
  const notes = [`It has ${count(height, 'row')} and ${count(width, 'column')}${split}.`];
  const formulas = values.flat().filter((value) => value.startsWith('=')).length;
  if (formulas > 0)
    notes.push(`What begins with "=" is text (${count(formulas, 'cell')}). edit_spreadsheet sets formulas.`);
  const figures = values.flatMap((all, at) =>
    all.filter(
      (value) => value.length <= MAX_FIGURE_LENGTH && FIGURE.test(value) && columns[at]!.kindOf(value) === 'text',
    ),
  );
  if (figures.length > 0)
    notes.push(
      `Codes, and figures not written like 1234.5 or 2024-03-01, are text (${count(figures.length, 'cell')}, such as ${quote(figures[0])}).`,
    );
  const doubtful = values.flatMap((all, at) => {
    const value = possibleNumbering(all, header?.[at]);
    return value && columns[at]!.kindOf(value) === 'number' ? { value, column: columnName(at) } : [];
  });
  if (doubtful[0]) {
    const cases = doubtful.map(({ value, column }) => `in column ${column}, ${value} is the number ${Number(value)}`);
    notes.push(`Trailing zeros count for nothing: ${cases.join('; ')}. Write a version as v${doubtful[0].value}.`);
  }
  const cells = rows.map((row) => row.map((value) => value || null));
  const sheet = { name: 'Sheet1', columns, hasHeader: header !== undefined, rows: [cells] };
  return { bytes: await buffer(writeWorkbook(sheet, notes)), notes };
}

function kindOf(value: string): string {
  if (NUMBER.test(value)) return CODE.test(value) ? 'text' : 'number';
  if (value === 'TRUE' || value === 'FALSE') return 'boolean';
  if (isoMilliseconds(value) === undefined) return 'text';
  return value.includes(':') ? 'timestamp' : 'date';
}

function columnTypeOf(values: string[], name: string): Omit<NewColumn, 'name'> {
  // 12345 beside 00501 is a postal code too, and must sort and match like it.
  const hasCodes = values.some((value) => CODE.test(value));
  const isOutline = isDottedNumbering(values, name) || wouldMerge(values);
  const isCode = (value: string): boolean => (isOutline ? NUMBER.test(value) : hasCodes && /^\d+$/.test(value));
  const numbers = values.filter((value) => NUMBER.test(value) && !isCode(value));
  const hasDates = values.some((value) => isoMilliseconds(value) !== undefined);
  const timeFormat = values.some((value) => kindOf(value) === 'timestamp') ? DATE_FORMATS.timestamp : undefined;
  return {
    kindOf(value) {
      const kind = isCode(value) ? 'text' : kindOf(value);
      // A column has one format, and that of numbers would hide the time.
      return kind === 'timestamp' && numbers.length > 0 ? 'text' : kind;
    },
    numberFormat: numbers.length === 0 ? timeFormat : hasDates ? undefined : numberFormatOf(numbers),
    formatOf: (value) =>
      NUMBER.test(value) && !isCode(value) && HIDDEN_BY_GENERAL.test(value) ? numberFormatOf([value]) : undefined,
  };
}

/** Whether it may hold versions such as 1.1 and 1.10, which as numbers could not be told apart again. */
function wouldMerge(values: string[]): boolean {
  if (!possibleNumbering(values)) return false;
  const all = new Set(values);
  return values.some((value) => value.endsWith('.10') && all.has(value.slice(0, -1)));
}

/** Shows the numbers as they were typed, if all have as many decimals. General would show 1.50 as 1.5, and a long one with an exponent. */
function numberFormatOf(numbers: string[]): string | undefined {
  const [scale, ...others] = new Set(numbers.map((value) => value.split('.')[1]?.length ?? 0));
  if (others.length > 0 || numbers.some((value) => /e/i.test(value))) return undefined;
  if (scale === 0) return numbers.some((value) => value.length > MAX_GENERAL_LENGTH) ? '0' : undefined;
  return scale! <= MAX_FIXED_DECIMALS ? `0.${'0'.repeat(scale!)}` : undefined;
}
