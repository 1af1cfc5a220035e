import { isPlaceholder } from './column.js';
import { readDate } from './dates.js';
import { commonest } from './dialect.js';
import { isCode, readNumber } from './numbers.js';

/** A row that holds something, with its cells trimmed and the empty ones at its end left off. */
export interface Row {
  /** As a spreadsheet numbers it, from 1. */
  number: number;
  cells: string[];
  /** Whether it has separators, even if the cells after the first are empty. */
  split: boolean;
}

/** `# text`, but not a value such as `#12`. Also the fence around a table that was copied from a chat. */
export function isComment({ cells }: Row, width: number): boolean {
  return cells.length === 1
    ? cells[0]!.startsWith('```') || (width > 1 && cells[0]!.startsWith('#') && !/^#\d/.test(cells[0]!))
    : cells.length < width && cells[0]!.startsWith('# ');
}

/** A row under the header that has only words, and only above numbers or dates: `kg`, `%`, `dd/mm/yyyy`. */
export function isUnits({ cells }: Row, below: Row[]): boolean {
  const words = [...cells.entries()].filter(([, cell]) => cell && !isPlaceholder(cell));
  const isAboveFigures = (index: number): boolean =>
    below.filter((row) => shapeOf(row.cells[index] ?? '')).length * 2 > below.length;
  return words.length > 0 && words.every(([index, cell]) => !shapeOf(cell) && isAboveFigures(index));
}

/** Where a table begins among its file's first rows: past any title, at the first row that is as wide as the rest. */
export function findStart(rows: Row[]): { index: number; isHeader: boolean } {
  const filled = ({ cells }: Row): number => cells.filter(Boolean).length;
  const table = rows.filter((row) => row.split);
  const most = Math.max(1, ...rows.map(filled));
  const width = Math.max(commonest(table.map(({ cells }) => cells.length)), Math.min(2, most));
  const isWellFilled = (row: Row): boolean => filled(row) * 2 >= most;
  const index = Math.max(
    0,
    rows.findIndex((row, at) => row.cells.length >= width && isWellFilled(row) && !isPreamble(row, rows[at + 1])),
  );
  if (!looksLikeData(rows[index]!, rows.slice(index + 1))) return { index, isHeader: true };
  // A header may leave its last columns unnamed.
  const above = rows[index - 1];
  const isHeader =
    above !== undefined && filled(above) > 1 && isWellFilled(above) && !isComment(above, width) && isAllWords(above);
  return { index: isHeader ? index - 1 : index, isHeader };
}

/** As wide as a narrow table, yet above it: `Account:,12345`, or `# by Ann, in May` over a header. */
function isPreamble({ cells: [first = '', second = ''] }: Row, next: Row | undefined): boolean {
  if (!next) return false;
  return first.startsWith('# ') ? isAllWords(next) : first.endsWith(':') && second !== '' && !second.endsWith(':');
}

function isAllWords({ cells }: Row): boolean {
  return cells.every((cell) => !shapeOf(cell));
}

/** It holds a number or a date other than a year, and each of its cells is of a kind that its column has further down. */
function looksLikeData({ cells }: Row, below: Row[]): boolean {
  const shapes = cells.map(shapeOf);
  const recurs = (shape: string, index: number): boolean =>
    !cells[index] || below.some((row) => shapeOf(row.cells[index] ?? '') === shape);
  return shapes.some((shape) => shape && shape !== 'year') && shapes.every(recurs);
}

function shapeOf(cell: string): string {
  if (/^(19|20)\d\d$/.test(cell)) return 'year';
  if (isCode(cell) || readNumber(cell)) return 'number';
  return readDate(cell) ? 'date' : '';
}
