import { listOfAtMost, quote } from '../../../core/text.js';
import { printNumber } from '../../sheets/print.js';
import { cellName } from '../../sheets/sheet.js';
import { isoMilliseconds, serialOf, withoutFunctionPrefixes } from '../../sheets/values.js';
import type { Appended } from './append.js';
import type { SavedResult } from './results.js';
import { readCell, type Workbook } from './workbook.js';
import type { StoredFormula } from './worksheet.js';
import { cellKey, type Write } from './writes.js';

/** How many cells, tables or charts one note names. */
export const MAX_NAMES = 10;

/** A line such as `B2: 1 → 2` for each write. `written` has each cell's new XML, and `replaced` is by `cellKey`. */
export async function describeWrites(
  written: Map<Write, string>,
  replaced: Map<number, StoredFormula>,
  book: Workbook,
): Promise<string[]> {
  const { worksheet } = book.sheets[book.target]!;
  const lines: string[] = [];
  for (const [{ row, column, formula }, xml] of written) {
    const old = replaced.get(cellKey(row, column));
    const before = old
      ? printFormula(old.text, old.type === 'array')
      : await printValue(worksheet!.cells(row).get(column)?.with({}), book);
    const after = formula ? printFormula(formula.text, formula.isArray) : await printValue(xml, book);
    lines.push(`${cellName(row, column)}: ${before} → ${after}`);
  }
  return lines;
}

function printFormula(text: string, isArray: boolean): string {
  const shown = `=${withoutFunctionPrefixes(text)}`;
  return isArray ? `{${shown}}` : shown;
}

/** As `read_file` reads it, but with text in quotes, so that its type shows. */
async function printValue(xml: string | undefined, book: Workbook): Promise<string> {
  const cell = await readCell(xml, book);
  if (!cell) return '(empty)';
  return cell.kind === 'number' ? printNumber(cell) : cell.kind === 'text' ? quote(cell.text) : cell.text;
}

/** What the edit did beyond its own cells. `stale` are the saved results that depend on the change. */
export function notesOn(
  changed: Write[],
  stale: SavedResult[],
  appended: Appended | undefined,
  book: Workbook,
): string[] {
  const notes: string[] = [];
  const note = (items: { name: string }[], sentence: (list: string) => string): void => {
    const names = [...new Set(items.map(({ name }) => name))];
    if (names.length > 0) notes.push(sentence(listOfAtMost(names, MAX_NAMES)));
  };
  const ofKind = (wanted: SavedResult['kind']): SavedResult[] => stale.filter(({ kind }) => kind === wanted);
  const cells = (writes: Write[]): { name: string }[] =>
    writes.map(({ row, column }) => ({ name: cellName(row, column) }));

  const formulas = ofKind('formula');
  const isManual = book.root.child('calcPr')?.attributes.calcMode === 'manual';
  const recalculated = isManual ? 'when the user presses F9' : 'when the file is opened';
  note(
    formulas,
    (list) => `Cells that depend on the change keep their formulas, and are recalculated ${recalculated}: ${list}.`,
  );
  if (formulas.length > 0 || changed.some(({ formula }) => formula)) {
    const when = isManual ? 'recalculates the file (it is set to manual: F9)' : 'opens the file';
    notes.push(
      `Formulas are not calculated here. A spreadsheet program does that when the user ${when}, and read_file shows no result until it is saved.`,
    );
  }
  note(ofKind('pivot table'), (list) => `Out of date, and set to refresh when the file is opened: ${list}.`);
  note(
    ofKind('label'),
    (list) =>
      `Titles and text boxes that show a changed cell keep their link to it, but read_file shows them empty until a spreadsheet program saves the file: ${list}.`,
  );
  const { worksheet } = book.sheets[book.target]!;
  // The cells of a totals row that moves down are not replaced.
  const totals = changed.some(({ isTotal }) => isTotal) ? appended!.range.firstRow : 0;
  note(
    cells(
      changed.filter(({ row, column }) => row !== totals && worksheet!.cells(row).get(column)?.attributes.t === 's'),
    ),
    (list) => `The old text of ${list} stays hidden in the file until a spreadsheet program saves it.`,
  );
  const isDateAsText = ({ value, style }: Write): boolean =>
    typeof value === 'string' &&
    isoMilliseconds(value) !== undefined &&
    serialOf(value, book.context.formats[style], book.from1904) === undefined;
  note(
    cells(changed.filter(isDateAsText)),
    (list) => `Stored as text, as the cell has no date format or the date is too early: ${list}.`,
  );
  return notes;
}
