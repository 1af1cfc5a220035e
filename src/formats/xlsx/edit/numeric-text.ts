import { listOfAtMost, significantDigits } from '../../../core/text.js';
import { cellName, MAX_DIGITS, type Cell } from '../../sheets/sheet.js';
import { MAX_NAMES } from './report.js';
import { readCell, type Workbook } from './workbook.js';
import { cellKey, type Writes } from './writes.js';

/** No leading zero, which would make it a code. */
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
/** Such as 1,200 or $5 or 12% or 007. */
const FIGURE = /^[-+(\s\p{Sc}]{0,4}\d[\d\s.,']{0,30}[%)\p{Sc}]?$/u;
/** How far up to look for a cell that shows what its column holds. */
const MAX_ROWS_ABOVE = 20;

/**
 * Turns text such as "1200" into a number where it replaces or follows one, since sums skip text. Returns notes on
 * that, and on the figures that stay text. Rows after `lastRow` are new, and say nothing about a column.
 */
export async function typeNumericText(writes: Writes, lastRow: number, book: Workbook): Promise<string[]> {
  const { worksheet } = book.sheets[book.target]!;
  const nearest = async (from: number, column: number): Promise<Cell | undefined> => {
    for (let row = from; row > Math.max(0, from - MAX_ROWS_ABOVE); row--) {
      const stored = worksheet!.cells(row).get(column);
      const cell = stored && (await readCell(stored.with({}), book));
      if (cell && cell.kind !== 'unsaved') return cell;
    }
    return undefined;
  };
  // All the new rows of a column have the same model.
  const models = new Map<number, Cell | undefined>();
  const [typed, left]: [string[], string[]] = [[], []];
  for (const write of writes.values()) {
    const { row, column, value } = write;
    if (typeof value !== 'string' || !FIGURE.test(value)) continue;
    const from = Math.min(row, lastRow);
    const key = cellKey(from, column);
    if (!models.has(key)) models.set(key, await nearest(from, column));
    const model = models.get(key);
    const isNumber = NUMBER.test(value) && significantDigits(value).length <= MAX_DIGITS;
    // After version 1.9, the number 1.10 would be 1.1.
    const isVersion = value.endsWith('.10') && model?.text === value.replace(/10$/, '9');
    if (model?.kind === 'number' && isNumber && !isVersion) {
      write.value = Number(value);
      typed.push(cellName(row, column));
    } else if (model?.kind === 'number' || (isNumber && !FIGURE.test(model?.text ?? '')))
      left.push(cellName(row, column));
  }
  const list = (names: string[]): string => listOfAtMost(names, MAX_NAMES);
  return [
    ...(typed.length > 0 ? [`Given as text, but stored as numbers, as their column has numbers: ${list(typed)}.`] : []),
    ...(left.length > 0 ? [`Stored as text, which sums skip: ${list(left)}. Give a number without quotes.`] : []),
  ];
}
