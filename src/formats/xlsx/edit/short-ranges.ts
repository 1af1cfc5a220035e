import { listOfAtMost, quote } from '../../../core/text.js';
import { contains } from '../../sheets/sheet.js';
import { decodeXstring } from '../cells.js';
import type { Appended } from './append.js';
import { isRunning } from './footer.js';
import { precedentsOf, type Area } from './precedents.js';
import type { SavedResult } from './results.js';
import type { Position, Workbook } from './workbook.js';
import type { Write } from './writes.js';

/** More than other notes name, as each of these needs a correction. */
const MAX_NAMED = 50;
/** Excel's own names for a filter and for repeated headings. */
const BUILT_IN_NAME = /^_xlnm\.(?!Print_Area)/i;

/** Notes on the formulas, names, charts and pivot tables whose ranges end short of appended rows. */
export function notesOnShortRanges(
  { range, footer }: Appended,
  changed: Write[],
  results: SavedResult[],
  book: Workbook,
): string[] {
  const { firstRow, lastRow } = range;
  const { dataEnd, totalsRow } = footer;
  const lastColumn = changed.reduce(
    (last, { row, column }) => (row >= firstRow ? Math.max(last, column) : last),
    range.lastColumn,
  );
  // With totals below it, the data is one list, however few of its columns the new rows fill.
  const isInColumns = ({ firstColumn }: Area): boolean => totalsRow !== undefined || firstColumn <= lastColumn;
  const keyOf = ({ sheet, row, column }: Position): string => `${sheet},${row},${column}`;
  const readsAt = new Map(results.filter(({ kind }) => kind === 'formula').map(({ at, reads }) => [keyOf(at), reads]));
  const readsAbove = (at: Position): Area[] => readsAt.get(keyOf({ ...at, row: at.row - 1 })) ?? [];

  const names = book.root.descendants('definedName').flatMap(({ attributes: { name = '' }, text }) => {
    const at = { sheet: book.target, row: 1, column: 0 };
    if (BUILT_IN_NAME.test(name)) return [];
    const reads = precedentsOf(decodeXstring(text), at, book);
    return { name: `the name ${quote(name.replace('_xlnm.', ''))}`, at, reads };
  });
  const endsShort = (area: Area): boolean =>
    area.sheet === book.target && area.firstRow < area.lastRow && area.lastRow >= dataEnd && area.lastRow < firstRow;
  const short = [...names, ...results].filter(({ at, reads }) =>
    reads?.some(
      (area) =>
        endsShort(area) &&
        isInColumns(area) &&
        !(at.sheet === book.target && at.row >= dataEnd && at.row !== totalsRow && isRunning(area, readsAbove(at))) &&
        !reads.some((other) => other.sheet === area.sheet && contains(other, lastRow, area.firstColumn)),
    ),
  );
  // A formula that is filled down a long column must not crowd out the others.
  short.sort((a, b) => Number(readsAbove(a.at).some(endsShort)) - Number(readsAbove(b.at).some(endsShort)));

  const notes: string[] = [];
  if (totalsRow) notes.push(`The new rows are below the totals in row ${totalsRow}, as this tool cannot insert rows.`);
  const named = [...new Set(short.map(({ name }) => name))];
  if (named.length === 0) return notes;
  const list = listOfAtMost(named, MAX_NAMED);
  notes.push(`These read ranges that end above the new rows, and so leave them out: ${list}.`);
  if (totalsRow)
    notes.push(
      `Either add the new rows to each formula with "cells", as a second range that skips row ${totalsRow}, or undo this and ask the user to insert them above row ${totalsRow}. Only the user can change a chart, a pivot table or a name.`,
    );
  return notes;
}
