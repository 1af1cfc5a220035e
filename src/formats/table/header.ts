import { isPlaceholder } from './column.js';
import { mode } from './csv.js';
import { readDate } from './dates.js';
import { isCode, readNumber } from './numbers.js';

/** A row that holds something, with its cells trimmed and the empty ones at its end left off. */
export interface TableRow {
  /** As a spreadsheet numbers it, from 1. */
  number: number;
  cells: string[];
  /** Whether it has separators, even if the cells after the first are empty. */
  split: boolean;
}

/** Where a table begins among its file's first rows: past any title, at the first row that is as wide as the rest. */
export function findTableStart(rows: TableRow[]): { index: number; isHeader: boolean } {
  const maxFilled = Math.max(...rows.map(filledCells));
  const usual = mode(rows.filter((row) => row.split).map(({ cells }) => cells.length));
  const width = Math.max(usual, Math.min(2, maxFilled));
  const isWellFilled = (row: TableRow): boolean => filledCells(row) * 2 >= maxFilled;
  const isFirst = (row: TableRow, at: number): boolean =>
    row.cells.length >= width && isWellFilled(row) && !isPreamble(row, rows[at + 1]);
  const index = Math.max(0, rows.findIndex(isFirst));
  const [above, first, below] = [rows[index - 1], rows[index]!, rows.slice(index + 1)];
  const isData = looksLikeData(first, below);

  // A header may leave its last columns unnamed. Among words alone, only a row that is nearly full can be one.
  if (above && filledCells(above) > 1 && isWellFilled(above) && isAllWords(above) && !isComment(above, width)) {
    const isNearlyFull = above.number === first.number - 1 && filledCells(above) === width - 1;
    if (isData || (isNearlyFull && below.length > 0 && below.every(isAllWords)))
      return { index: index - 1, isHeader: true };
  }
  // In a narrow table, a row of group names can be as full as the header under it.
  const [second, ...body] = below;
  const isGroups =
    !isData && second && filledCells(second) >= width && isUnits(second, body) && second.cells.some(isName);
  return { index: isGroups ? index + 1 : index, isHeader: !isData };
}

/** `# text`, but not a value such as `#fff`. Also the fence around a table that was copied from a chat. */
export function isComment({ cells, split }: TableRow, width: number): boolean {
  const first = cells[0]!;
  if (first.startsWith('#')) return cells.length < width && (!split || first.startsWith('# '));
  return !split && first.startsWith('```');
}

/** A row under the header that has only words, and only above numbers or dates: `kg`, `%`, `dd/mm/yyyy`. */
export function isUnits({ cells }: TableRow, below: TableRow[]): boolean {
  const words = [...cells.entries()].filter(([, cell]) => cell && !isPlaceholder(cell));
  const isAboveFigures = (index: number): boolean =>
    below.filter((row) => shapeOf(row.cells[index] ?? '')).length * 2 > below.length;
  return (
    cells.length > 1 && words.length > 0 && words.every(([index, cell]) => !shapeOf(cell) && isAboveFigures(index))
  );
}

/** As wide as a narrow table, yet above it: `Account:,12345`, or `# by Ann, in May` over a header. */
function isPreamble({ cells: [first = '', second = ''] }: TableRow, next: TableRow | undefined): boolean {
  if (!next) return false;
  return first.startsWith('# ') ? isAllWords(next) : first.endsWith(':') && second !== '' && !second.endsWith(':');
}

/** It holds a number or a date other than a year, and each of its cells is of a kind that its column has further down. */
function looksLikeData({ cells }: TableRow, below: TableRow[]): boolean {
  const shapes = cells.map(shapeOf);
  const recurs = (shape: string, index: number): boolean =>
    !cells[index] || below.some((row) => shapeOf(row.cells[index] ?? '') === shape);
  return shapes.some((shape) => shape && shape !== 'year') && shapes.every(recurs);
}

/** As opposed to a unit, which is short or has other signs than letters. */
function isName(cell: string): boolean {
  return /^[\p{L}_ ]{6,}$/u.test(cell);
}

function filledCells({ cells }: TableRow): number {
  return cells.filter(Boolean).length;
}

function isAllWords({ cells }: TableRow): boolean {
  return cells.every((cell) => !shapeOf(cell));
}

function shapeOf(cell: string): string {
  if (/^(19|20)\d\d$/.test(cell)) return 'year';
  if (isCode(cell) || readNumber(cell)) return 'number';
  return readDate(cell) ? 'date' : '';
}
