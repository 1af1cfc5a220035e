import type { LocatedElement } from '../../office/edit/tree.js';
import { totalLabelOf } from '../../table/totals.js';
import { precedentsOf, type Area } from './precedents.js';
import { readCell, type Workbook } from './workbook.js';

/** Where the data of a sheet ends, when totals or notes may lie below it. */
export interface Footer {
  /** The last row of data above the footer. */
  dataEnd: number;
  /** The row whose styles and types new rows take: `dataEnd`, unless data already follows the footer. */
  modelRow: number;
  totalsRow?: number;
}

/** How many rows at the foot of a sheet are looked at to find its data and totals. */
export const MAX_ROWS_SEARCHED = 200;
/** How many rows of tax, averages or notes may end a sheet. */
const MAX_FOOTER_ROWS = 6;
/** By its shape alone, a sign-off of several cells cannot be told from a short list. */
const SIGN_OFF = /^(prepared|compiled|checked|reviewed|verified|approved|authori[sz]ed|signed) by\b/i;

/** Only a table declares its totals row. In a plain range it is told by its formulas, or else by its label. */
export async function findFooter(book: Workbook): Promise<Footer> {
  const worksheet = book.sheets[book.target]!.worksheet!;
  const { firstRow, lastRow } = worksheet;
  const filled = (row: number): LocatedElement[] => [...worksheet.filledCells(row).values()];
  const typed = (row: number): number => filled(row).filter((cell) => !cell.child('f')).length;
  const labelOf = async (row: number): Promise<string> =>
    (await readCell(filled(row)[0]!.with({}), book))?.text.trim() ?? '';
  /** The filled rows, from the last one up. */
  const rows: number[] = [];
  for (let row = lastRow; row >= Math.max(1, firstRow) && rows.length < MAX_ROWS_SEARCHED; row--)
    if (filled(row).length > 0) rows.push(row);
  const formulas = worksheet.formulas.filter(({ row }) => row >= rows.at(-1)!);

  /** The last row that `row` sums up, if it is a totals row. */
  const summedBy = async (row: number): Promise<number | undefined> => {
    const previous = rows.find((other) => other < row);
    if (previous === undefined) return undefined;
    const isSparse = typed(row) < typed(previous);
    const hasTypedNumber = filled(row).some((cell) => !cell.child('f') && (cell.attributes.t ?? 'n') === 'n');
    // A full row of data may have a sum in it, or beside it.
    if (!isSparse && hasTypedNumber) return undefined;
    const readsAt = (row: number, column: number): Area[] => {
      const text = formulas.find((formula) => formula.row === row && formula.column === column)?.text ?? '';
      return precedentsOf(text, { sheet: book.target, row, column }, book) ?? [];
    };
    for (const { column } of formulas.filter((formula) => formula.row === row)) {
      const summed = readsAt(row, column).find((area) => {
        if (area.sheet !== book.target || area.firstRow === area.lastRow || area.lastRow >= row) return false;
        if (isRunning(area, readsAt(row - 1, column))) return false;
        const isOwnColumn = area.firstColumn <= column && column <= area.lastColumn;
        return isOwnColumn || (isSparse && area.lastRow >= previous);
      });
      if (summed) return rows.find((other) => other <= summed.lastRow);
    }
    return isSparse && totalLabelOf(await labelOf(row)) === 'bare' ? previous : undefined;
  };

  for (const [below, row] of rows.entries()) {
    let [totalsRow, dataEnd] = [row, await summedBy(row)];
    if (dataEnd === undefined) continue;
    // A grand total may follow a subtotal, and an average a total.
    for (const above of rows.slice(below + 1)) {
      if (above < dataEnd) break;
      const end = await summedBy(above);
      if (end !== undefined) [totalsRow, dataEnd] = [above, end];
    }
    // A label and its value, such as "Prepared by | Ann", are no list.
    const endsInRemark = below === 1 && lastRow > row + 1 && typed(lastRow) <= 2;
    const endsInSingleCell = below < MAX_FOOTER_ROWS && typed(lastRow) < Math.min(2, typed(dataEnd));
    const isSignedOff = below > 0 && below < MAX_FOOTER_ROWS && SIGN_OFF.test(await labelOf(rows[below - 1]!));
    const isFooter = below === 0 || endsInRemark || endsInSingleCell || isSignedOff;
    if (isFooter) return { dataEnd, modelRow: dataEnd, totalsRow };
    // Data right under the totals was appended earlier. After a blank row, it is another list.
    if (row + below === lastRow) return { dataEnd, modelRow: lastRow, totalsRow };
    break;
  }

  // Notes are single cells, set off from the data by a blank row.
  const notes = rows.findIndex((row) => filled(row).length > 1);
  const hasNotes = notes > 0 && notes < MAX_FOOTER_ROWS && rows[notes - 1]! > rows[notes]! + 1;
  const dataEnd = hasNotes ? rows[notes]! : lastRow;
  return { dataEnd, modelRow: dataEnd };
}

/** Whether a range moves down with its formula, as that of a running total does. `above` is what the cell above reads. */
export function isRunning({ sheet, firstColumn, lastRow }: Area, above: Area[]): boolean {
  return above.some((area) => area.sheet === sheet && area.firstColumn === firstColumn && area.lastRow === lastRow - 1);
}
