import { isPlaceholder } from './cell.js';
import { countWhile, figureKind, isAllNames, isComment, partsOf, recurs } from './header.js';
import type { TableRow } from './rows.js';

/** Ways to spell a cell other than as plain words. The first that matches counts. */
const STYLES = [
  /^(?:string|text|(?:var)?char|int(?:eger)?|number|date|bool(?:ean)?|required|mandatory|optional)\b/i,
  /^[([{<#]/,
  /^\S+@\S+$|:\/\//,
  /^(?:true|false|yes|no)$/i,
  /^\w*_\w*$/,
  /\d/,
  /^[a-z][A-Za-z.]*$/,
  /^[A-Z]+$/,
];

/** How many rows under the first `count` of `rows`, which are a header, could as well belong to it as be records. */
export function countDoubtfulRows(rows: TableRow[], count: number): number {
  return countWhile(rows, count, (upper, row, body) => {
    if (body.length === 0 || !isAllNames(row) || isComment(row, rows[0]!.cells.length)) return false;
    const filled = [...row.cells.keys()].filter((index) => row.cells[index] && !isPlaceholder(row.cells[index]));
    if (filled.length < 2 || filled.some((index) => recurs(row, index, body))) return false;
    if (upper === rows[count - 1] && partsOf(upper, row).length > 0) return true;
    return isUnlikeColumns(row, filled, body);
  });
}

/** Whether the row has a word over a column of figures, or most of its cells are spelled unlike all that is under them. */
function isUnlikeColumns({ cells }: TableRow, filled: number[], body: TableRow[]): boolean {
  if (cells.some(figureKind)) return false;
  const columns = filled.map((index) => {
    const below = body.map((row) => row.cells[index] ?? '').filter((cell) => cell && !isPlaceholder(cell));
    const styles = below.map(styleOf);
    const isOdd = below.length > 1 && !styles.includes(styleOf(cells[index]!));
    return { isOdd, hasFigures: below.filter(figureKind).length * 2 > below.length };
  });
  return (
    columns.some(({ hasFigures }) => hasFigures) || columns.filter(({ isOdd }) => isOdd).length * 2 > filled.length
  );
}

function styleOf(cell: string): number {
  return STYLES.findIndex((style) => style.test(cell));
}
