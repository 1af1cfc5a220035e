import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { bracket, oneLine } from '../office/marks.js';

/** One sheet of a workbook in any format. Nothing of it is parsed until it is opened. */
export interface Sheet {
  name: string;
  hidden: boolean;
  open: (options?: { formulas?: boolean }) => Promise<SheetContents>;
}

export interface SheetLayout {
  /** A merged range shows the value of its top left cell. */
  merges: CellRange[];
  /** Indexes into `Row.cells`, in ascending order. */
  hiddenColumns: number[];
  /** What lies over or around the grid, each as a mark such as `[chart at E2: Sales]`. */
  drawings: string[];
  /** Pivot tables that wait for a refresh, so that their cells may be out of date. */
  stalePivots?: CellRange[];
}

export const STALE_PIVOT = 'its figures may be out of date until the user opens and saves the file';

export interface SheetContents extends SheetLayout {
  /** The rows that hold a cell, from the top, in batches. Each call parses the sheet anew, and keeps no row. */
  rows: () => AsyncIterable<Row[]>;
}

export interface Row {
  /** From 1, as the spreadsheet numbers it. */
  number: number;
  /** Hidden by hand, by an outline or by a filter. */
  hidden: boolean;
  /** Column A is at index 0. Empty cells are holes. */
  cells: (Cell | undefined)[];
}

/**
 * `text` is the exact value, with no rounding or locale:
 * - `number`: as `-1234.5`, `12.5%` or `1e+21`, with no currency. `value` is the number itself, 0.125 for `12.5%`.
 * - `date`: `2024-03-01` or `2024-03-01 09:30:00`, with milliseconds if it has any.
 * - `time`: a time of day or a duration, as `09:30:00` or `255:10:10`.
 * - `boolean`: `TRUE` or `FALSE`.
 * - `text`: also a code whose format pads it with zeros, such as `00501`.
 * - `error`: as `#DIV/0!`.
 * - `unsaved`: a formula whose result the file does not hold. `text` is empty, and `formula` is set.
 * - `empty`: there only for its comment, link or formula. `text` is empty.
 */
export type CellValue =
  | {
      kind: 'number';
      text: string;
      value: number;
      /** A symbol or a code, as the cell's format shows it: `€`, `CHF`. */
      currency?: string;
      /** Other words that the format shows before the number, such as `Week `, and after it, such as `kg`. */
      prefix?: string;
      unit?: string;
    }
  | { kind: 'date' | 'time' | 'boolean' | 'text' | 'error' | 'unsaved' | 'empty'; text: string };

export type Cell = CellValue & {
  /** With its `=`. Set if the sheet was opened with `formulas`, and in an `unsaved` cell. */
  formula?: string;
  link?: string;
  /** Whether all of it is struck out. A part that is, is marked in `text`. */
  struck?: boolean;
  comments?: CellComment[];
};

export interface CellComment {
  author?: string;
  text: string;
}

/** Inclusive. Rows count as `Row.number` does, from 1, and columns as `Row.cells` does, from 0. */
export interface CellRange {
  firstRow: number;
  lastRow: number;
  firstColumn: number;
  lastColumn: number;
}

/** The sheet that a caller means by `name`: the one named exactly so, or else so but for letter case and outer spaces. */
export function findSheet<T extends { name: string }>(sheets: T[], name: string, shown: string): T {
  const normalize = (text: string): string => text.normalize().trim().toLowerCase();
  const found =
    sheets.find((sheet) => sheet.name === name) ?? sheets.find((sheet) => normalize(sheet.name) === normalize(name));
  if (found) return found;
  const names = sheets.map((sheet) => quote(sheet.name)).join(', ');
  throw new ToolError('not_found', `${quote(shown)} has no sheet ${quote(name)}.`, `It has ${names}.`);
}

/** `A` for 0, `AA` for 26. */
export function columnName(column: number): string {
  return (column < 26 ? '' : columnName(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));
}

/** From 0, for a reference that begins with a column's name, such as `AB12`. */
export function columnOf(reference: string): number {
  let column = 0;
  for (let index = 0; reference.charCodeAt(index) > 64; index++)
    column = column * 26 + (reference.charCodeAt(index) & 31);
  return column - 1;
}

export function cellName(row: number, column: number): string {
  return `${columnName(column)}${row}`;
}

export function rangeName({ firstRow, firstColumn, lastRow, lastColumn }: CellRange): string {
  const [first, last] = [cellName(firstRow, firstColumn), cellName(lastRow, lastColumn)];
  return first === last ? first : `${first}:${last}`;
}

export function rangeOf(reference = ''): CellRange {
  const [first = '', last = first] = reference.replaceAll('$', '').split(':');
  const rowOf = (name: string): number => Number(name.replace(/^\D+/, ''));
  return {
    firstRow: rowOf(first) || 1,
    lastRow: rowOf(last) || Infinity,
    firstColumn: Math.max(0, columnOf(first)),
    lastColumn: /^\d/.test(last) ? MAX_COLUMNS - 1 : columnOf(last),
  };
}

/** The range of one cell. */
export function rangeAt(row: number, column: number): CellRange {
  return { firstRow: row, lastRow: row, firstColumn: column, lastColumn: column };
}

export function widthOf(rows: unknown[][]): number {
  return rows.reduce((most, row) => Math.max(most, row.length), 0);
}

export function cellCount({ firstRow, lastRow, firstColumn, lastColumn }: CellRange): number {
  return (lastRow - firstRow + 1) * (lastColumn - firstColumn + 1);
}

/** Widens `range` in place until it covers `other`. */
export function extendRange(range: CellRange, other: CellRange): void {
  range.firstRow = Math.min(range.firstRow, other.firstRow);
  range.lastRow = Math.max(range.lastRow, other.lastRow);
  range.firstColumn = Math.min(range.firstColumn, other.firstColumn);
  range.lastColumn = Math.max(range.lastColumn, other.lastColumn);
}

export function contains(range: CellRange, row: number, column: number): boolean {
  return range.firstRow <= row && row <= range.lastRow && range.firstColumn <= column && column <= range.lastColumn;
}

export function overlaps(a: CellRange, b: CellRange): boolean {
  return (
    a.firstRow <= b.lastRow && b.firstRow <= a.lastRow && a.firstColumn <= b.lastColumn && b.firstColumn <= a.lastColumn
  );
}

/** Of the grid in Excel and LibreOffice. */
export const MAX_ROWS = 1_048_576;
export const MAX_COLUMNS = 16_384;
/** In characters. */
export const MAX_CELL_LENGTH = 32_767;
/** How many significant digits of a number a spreadsheet keeps. */
export const MAX_DIGITS = 15;

export function checkPosition(row: number, column: number): void {
  if (!(row >= 1 && row <= MAX_ROWS && column >= 0 && column < MAX_COLUMNS))
    throw new Error('a cell lies outside its sheet');
}

/** The mark of a chart, picture or text box. `at` is the cell under its top left corner. */
export function drawingMark(kind: string, at: string | undefined, text: string): string {
  return bracket(at ? `${kind} at ${at}` : kind, oneLine(text));
}

/** The mark of a printed page's header or footer, unless it is only page numbers and other fields, each given as `…`. */
export function marginMarks(kind: 'header' | 'footer', text: string): string[] {
  return /[\p{L}\d]/u.test(text.replace(/\b(page|of)\b/gi, '')) ? [bracket(`page ${kind}`, oneLine(text))] : [];
}

/** Excel writes a header's regions, fonts and fields as codes that begin with `&`. */
export function withoutMarginCodes(text: string): string {
  return text.replace(/&("[^"]*"|\d+|K[\dA-F+-]{6}|.)/gi, (_, code: string) => {
    if (code === '&') return code;
    return /^[LCR]$/.test(code) ? ' ' : /^[PNDTAFZG]$/.test(code) ? '…' : '';
  });
}
