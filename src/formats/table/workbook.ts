import { ToolError } from '../../core/errors.js';
import { count, quote } from '../../core/text.js';
import { checkUnpackedSize } from '../format.js';
import {
  cellName,
  columnName,
  findSheet,
  rangeName,
  STALE_PIVOT,
  type Cell,
  type CellRange,
  type Row,
  type Sheet,
} from '../sheets/sheet.js';
import { codeUnitsOf, type RowBatch } from './rows.js';
import { scanAndStage } from './staging.js';
import type { ReadOptions, Table } from './table.js';

/** A sheet with fewer rows, and no two rows of several cells, is taken for a cover or notes. */
const MIN_TABLE_ROWS = 10;
const BATCH_CELLS = 10_000;

/** A sheet's rows, held compactly so that they can be read twice without parsing the workbook again. */
interface PackedSheet {
  batches: RowBatch[];
  notes: string[];
}

interface TextRow {
  number: number;
  hidden: boolean;
  cells: string[];
  isNumber: boolean[];
}

/** The table in one of a workbook's sheets. It runs in a worker thread, which a cancel ends. */
export async function scanSheet(sheets: Sheet[], options: ReadOptions, shown: string): Promise<Table> {
  const { batches, notes } = await chooseSheet(sheets, options.sheet, shown);
  return scanAndStage({ batches: () => batches, notes }, options, new AbortController().signal);
}

/** The sheet named `wanted`, or else the first visible one that holds a table. */
async function chooseSheet(sheets: Sheet[], wanted: string | undefined, shown: string): Promise<PackedSheet> {
  const candidates = wanted === undefined ? sheets.filter(({ hidden }) => !hidden) : [findSheet(sheets, wanted, shown)];
  let chosen: (PackedSheet & { sheet: Sheet }) | undefined;
  for (const sheet of candidates) {
    const { holdsTable, ...packed } = await pack(sheet, shown);
    if (holdsTable || !chosen?.batches.length) chosen = { sheet, ...packed };
    if (holdsTable) break;
  }
  const others = sheets.filter((sheet) => sheet !== chosen?.sheet).map(({ name }) => quote(name));
  if (!chosen)
    throw new ToolError('not_found', `${quote(shown)} has no sheet in view.`, `It has ${others.join(', ')}.`);
  const { sheet, batches, notes } = chosen;
  if (others.length > 0)
    notes.push(`This is the sheet ${quote(sheet.name)}. "sheet" can name another: ${others.join(', ')}.`);
  return { batches, notes };
}

async function pack(sheet: Sheet, shown: string): Promise<PackedSheet & { holdsTable: boolean }> {
  const { rows, merges, hiddenColumns, stalePivots = [] } = await sheet.open();
  const fillMerged = mergeFiller(merges);
  const batches: RowBatch[] = [];
  const usedHidden = new Set<number>();
  const unsaved: string[] = [];
  let batch: TextRow[] = [];
  let [cellsInBatch, size, filledRows, wideRows] = [0, 0, 0, 0];
  const flush = (): void => {
    if (batch.length > 0) batches.push(batchOf(batch));
    [batch, cellsInBatch] = [[], 0];
  };

  for await (const some of rows()) {
    for (const sheetRow of some) {
      const row = textRowOf(sheetRow);
      sheetRow.cells.forEach((cell, column) => cell?.kind === 'unsaved' && unsaved.push(cellName(row.number, column)));
      const filled = row.cells.filter(Boolean).length;
      if (filled === 0) continue;
      filledRows++;
      if (filled > 1) wideRows++;
      fillMerged(row);
      for (const column of hiddenColumns) if (row.cells[column]) usedHidden.add(column);
      checkUnpackedSize((size += row.cells.reduce((sum, text) => sum + text.length + 1, 0)), shown);
      batch.push(row);
      if ((cellsInBatch += row.cells.length) >= BATCH_CELLS) flush();
    }
  }
  flush();
  const notes = [
    ...hiddenColumnsNote([...usedHidden].map(columnName)),
    ...unsavedFormulasNote(unsaved),
    ...stalePivots.map((range) => `${rangeName(range)} is a pivot table: ${STALE_PIVOT}.`),
  ];
  return { batches, notes, holdsTable: filledRows >= MIN_TABLE_ROWS || wideRows > 1 };
}

function hiddenColumnsNote(names: string[]): string[] {
  if (names.length === 0) return [];
  return [`Counted, though hidden in the sheet: ${count(names.length, 'column')} (${names.slice(0, 20).join(', ')}).`];
}

function unsavedFormulasNote(cells: string[]): string[] {
  if (cells.length === 0) return [];
  const named = cells.slice(0, 5).join(', ') + (cells.length > 5 ? '…' : '');
  return [
    `The sheet has ${count(cells.length, 'formula')} with no saved result (${named}), which no figure includes. A program wrote them or changed their inputs. Work them out from their inputs, or the user must open and save the file.`,
  ];
}

function textRowOf({ number, hidden, cells }: Row): TextRow {
  const row: TextRow = { number, hidden, cells: [], isNumber: [] };
  // At least two cells, as in a sheet a row of one is no more likely to be a note than any other.
  for (let column = 0; column < Math.max(2, cells.length); column++) {
    row.cells.push(textOf(cells[column]).trim());
    row.isNumber.push(cells[column]?.kind === 'number');
  }
  return row;
}

function batchOf(rows: TextRow[]): RowBatch {
  const firstCells = [0];
  for (const { cells } of rows) firstCells.push(firstCells.at(-1)! + cells.length);
  const bounds = new Int32Array(2 * firstCells.at(-1)!);
  const isNumber = new Uint8Array(firstCells.at(-1)!);
  let [at, length] = [0, 0];
  for (const row of rows) {
    for (let column = 0; column < row.cells.length; column++) {
      bounds[2 * at] = length;
      bounds[2 * at + 1] = length += row.cells[column]!.length;
      isNumber[at++] = row.isNumber[column] ? 1 : 0;
    }
  }
  const text = rows.map(({ cells }) => cells.join('')).join('');
  const hidden = new Set(rows.filter((row) => row.hidden).map(({ number }) => number));
  return {
    text,
    codes: codeUnitsOf(text),
    bounds,
    firstCells,
    numbers: rows.map(({ number }) => number),
    wasTrimmed: false,
    isNumber,
    hidden,
  };
}

function textOf(cell: Cell | undefined): string {
  if (!cell) return '';
  // Its formula shows in the note on values that do not fit, where an empty cell would pass in silence.
  if (cell.kind === 'unsaved') return cell.formula ?? '=';
  if (cell.kind !== 'number' || !(cell.prefix ?? cell.currency ?? cell.unit)) return cell.text;
  // All that the number's format adds to it, as in ~$5k, counts as its unit.
  return `${cell.text} ${[cell.prefix?.trim(), cell.currency, cell.unit].join('')}`;
}

/** A label merged down several rows belongs to each. A number does not: it would be summed more than once. */
function mergeFiller(merges: CellRange[]): (row: TextRow) => void {
  const starting = new Map<number, CellRange[]>();
  for (const merge of merges) {
    if (merge.lastRow === merge.firstRow) continue;
    if (!starting.has(merge.firstRow)) starting.set(merge.firstRow, []);
    starting.get(merge.firstRow)!.push(merge);
  }
  let open: { merge: CellRange; text: string }[] = [];
  return ({ number, cells, isNumber }) => {
    open = open.filter(({ merge }) => merge.lastRow >= number);
    for (const { merge, text } of open) {
      while (cells.length <= merge.firstColumn) cells.push('');
      cells[merge.firstColumn] ||= text;
    }
    for (const merge of starting.get(number) ?? []) {
      const text = cells[merge.firstColumn];
      if (text && !isNumber[merge.firstColumn]) open.push({ merge, text });
    }
  };
}
