// Whether appended rows land where their author meant them to.
import { columnName, widthOf } from '../../sheets/sheet.js';
import { MAX_ROWS_SEARCHED, type Footer } from './footer.js';
import type { Workbook } from './workbook.js';
import type { Worksheet } from './worksheet.js';
import type { Value } from './writes.js';

/** Fewer rows of formulas may be totals. */
const MIN_PREPARED_ROWS = 3;

/**
 * Rows that would begin left of all data, and that fit its columns, were counted from its first column, and are shifted
 * there. If the columns on the left are in use further up, the rows stay, with a note.
 */
export function alignRows(rows: Value[][], { dataEnd }: Footer, book: Workbook): { rows: Value[][]; note?: string } {
  const worksheet = book.sheets[book.target]!.worksheet!;
  const { lastRow } = worksheet;
  const [table] = [...book.tables.values()]
    .filter(({ sheet, range }) => sheet === book.target && range.firstRow <= lastRow && range.lastRow >= lastRow)
    .sort((a, b) => a.range.firstColumn - b.range.firstColumn);
  const { all, lastBlock } = dataColumnsOf(
    worksheet,
    table?.range.firstRow ?? worksheet.firstRow,
    table ? lastRow : dataEnd,
  );
  const first = table?.range.firstColumn ?? Math.min(...lastBlock);
  const isLeft = rows.some((row) => row.slice(0, first).some((value) => (value ?? '') !== ''));
  if (all.length === 0 || !isLeft) return { rows };

  const start = `column ${columnName(first)}, where ${table ? 'the table' : 'the data'} above them begins`;
  const fits = first + widthOf(rows) <= (table?.range.lastColumn ?? Math.max(...all)) + 1;
  if (!fits || Math.min(...all) < first)
    return { rows, note: `The new rows begin in column A, not in ${start}. A null skips a column.` };
  const padding = Array<Value>(first).fill(null);
  return { rows: rows.map((row) => [...padding, ...row]), note: `The new rows begin in ${start}.` };
}

/**
 * The columns that the first and the last rows from `top` to `bottom` fill, and those of the last block between blank
 * rows. A row of one cell may be a title or a note, and counts only if all are such.
 */
function dataColumnsOf(worksheet: Worksheet, top: number, bottom: number): { all: number[]; lastBlock: number[] } {
  const rows: number[][] = [];
  for (let row = Math.max(1, top); row <= bottom; row++) {
    if (row === top + MAX_ROWS_SEARCHED) row = Math.max(row, bottom - MAX_ROWS_SEARCHED);
    rows.push([...worksheet.filledCells(row).keys()]);
  }
  const minCells = rows.some(({ length }) => length > 1) ? 2 : 1;
  const isData = ({ length }: number[]): boolean => length >= minCells;
  const columnsOf = (some: number[][]): number[] => [...new Set(some.filter(isData).flat())];
  const blank = rows.slice(0, rows.findLastIndex(isData)).findLastIndex(({ length }) => length === 0);
  return { all: columnsOf(rows), lastBlock: columnsOf(rows.slice(blank + 1)) };
}

/** A template has its formulas filled down in advance, and new rows land below them all. */
export function noteOnPreparedRows(
  [values]: Value[][],
  worksheet: Worksheet,
  { totalsRow }: Footer,
): string | undefined {
  if (totalsRow !== undefined) return undefined;
  const isPrepared = (row: number): boolean => {
    const filled = worksheet.filledCells(row);
    const hasRoom = values!.some((value, column) => value !== null && !filled.has(column));
    return hasRoom && filled.size > 0 && [...filled.values()].every((cell) => cell.child('f'));
  };
  const { lastRow } = worksheet;
  let first = lastRow + 1;
  while (first > 1 && isPrepared(first - 1)) first--;
  if (lastRow + 1 - first < MIN_PREPARED_ROWS) return undefined;
  return `Rows ${first} to ${lastRow} hold only formulas. If they are meant to be filled in, undo this and use "cells" from row ${first}.`;
}
