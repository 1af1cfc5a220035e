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
 * that, on the figures that stay text, and on 15 written for 15%. Rows after `lastRow` are new, and say nothing about a
 * column.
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
  const isPercentage = (style: number): boolean => book.context.formats[style]?.(1).text.endsWith('%') ?? false;
  // All the new rows of a column have the same model.
  const models = new Map<number, Cell | undefined>();
  const [typed, left, unscaled]: [string[], string[], string[]] = [[], [], []];
  for (const write of writes.values()) {
    const { row, column, style, value } = write;
    if (typeof value === 'string' && value.endsWith('%') && isPercentage(style) && isExact(value.slice(0, -1))) {
      write.value = Number(`${value.slice(0, -1)}e-2`);
      continue;
    }
    if (typeof value === 'string' && FIGURE.test(value)) {
      const from = Math.min(row, lastRow);
      const key = cellKey(from, column);
      if (!models.has(key)) models.set(key, await nearest(from, column));
      const model = models.get(key);
      if (isNumberAfter(model, value)) {
        write.value = Number(value);
        typed.push(cellName(row, column));
      } else if (model?.kind === 'number' || (isExact(value) && !FIGURE.test(model?.text ?? '')))
        left.push(cellName(row, column));
    }
    if (typeof write.value === 'number' && Math.abs(write.value) > 1 && isPercentage(style))
      unscaled.push(cellName(row, column));
  }
  const note = (start: string, names: string[], advice = ''): string[] =>
    names.length > 0 ? [`${start}: ${listOfAtMost(names, MAX_NAMES)}.${advice}`] : [];
  return [
    ...note('Given as text, but stored as numbers, as their column has numbers', typed),
    ...note('Stored as text, which sums skip', left, ' Give a number without quotes.'),
    ...note('Shown as over 100%', unscaled, ' For 15%, give 0.15 or "15%".'),
  ];
}

function isNumberAfter(model: Cell | undefined, text: string): boolean {
  if (model?.kind !== 'number' || !isExact(text)) return false;
  // After version 1.9, the number 1.10 would be 1.1.
  const isVersion = !model.currency && text.endsWith('.10') && model.text === text.replace(/10$/, '9');
  return !isVersion;
}

function isExact(text: string): boolean {
  return NUMBER.test(text) && significantDigits(text).length <= MAX_DIGITS;
}
