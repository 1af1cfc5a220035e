import type { Cell } from './cell.js';
import { ColumnScanner } from './column-scanner.js';
import { mayStartComment } from './header.js';
import type { ParsedRow } from './parsed-row.js';
import type { Remarks } from './remarks.js';
import { filledWidth, isEmptyAt, textAt, type RowBatch, type TableRow } from './rows.js';
import type { Shape } from './shapes.js';
import { KEY_COLUMNS, SubtotalFinder } from './subtotals.js';
import type { RunningSums, TotalLabel } from './totals.js';

const SHOWN_ROWS = 5;
/** How many spellings are tallied: in all, and in one column. */
const MAX_TALLIED = 200_000;
const MAX_DISTINCT = 20_000;

/** Parses rows, and counts those that are the table's data in its columns. */
export class DataRows {
  readonly columns: ColumnScanner[] = [];
  readonly firstRows: TableRow[] = [];
  readonly subtotals = new SubtotalFinder();
  rowCount = 0;
  /** The index of the table's first column, past any empty margin. */
  readonly firstColumn: number;

  readonly #names: string[];
  readonly #remarks: Remarks;
  /** The header's first cell. A row that starts with it may repeat the header. */
  readonly #headerStart: string | undefined;
  readonly #headerStartHasDigit: boolean;
  readonly #maxDistinct: number;
  /** Scratch space for `addOrdinary`. Each cell of its row that is not empty is in one of the two. */
  readonly #rowCells: (Cell | undefined)[] = [];
  readonly #rowShapes: (Shape | undefined)[] = [];

  /** With no header, `names` is empty. `top` is the table's first row, header or not. */
  constructor(names: string[], top: TableRow, remarks: Remarks) {
    this.#names = names;
    this.#remarks = remarks;
    this.firstColumn = top.cells.findIndex(Boolean);
    this.#headerStart = names.length > 0 ? top.cells[this.firstColumn] : undefined;
    this.#headerStartHasDigit = /\d/.test(this.#headerStart ?? '');
    const width = names.length || top.cells.length;
    this.#maxDistinct = Math.min(MAX_DISTINCT, Math.ceil(MAX_TALLIED / width));
    this.#widen(width);
  }

  /** The fast path. Adds a row straight from its batch, unless it could be a subtotal, a total, a comment or a header. */
  addOrdinary(batch: RowBatch, index: number): boolean {
    const number = batch.numbers[index]!;
    const width = filledWidth(batch, index);
    const columns = this.columns;
    if (this.rowCount < SHOWN_ROWS || batch.hidden?.has(number)) return false;
    if (width < Math.min(this.firstColumn + 2, columns.length) || width > (this.#names.length || columns.length))
      return false;

    const firstCell = batch.firstCells[index]!;
    const cells = this.#rowCells;
    const shapes = this.#rowShapes;
    const keysEnd = this.#keysEnd;
    let hasEmptyKey = width < keysEnd;
    for (let column = 0, at = firstCell; column < width; column++, at++) {
      const scanner = columns[column]!;
      const shape = (shapes[column] = scanner.shapeOf(batch, at));
      const cell = (cells[column] = shape || isEmptyAt(batch, at) ? undefined : scanner.read(batch, at));
      if (cell?.label) return false;
      if (!cell && !shape && column >= this.firstColumn && column < keysEnd) hasEmptyKey = true;
    }
    if (this.subtotals.wants(hasEmptyKey)) return false;
    if (!this.#startsAsData(batch, firstCell + this.firstColumn)) return false;
    for (let column = 0; column < width; column++) {
      const cell = cells[column];
      const shape = shapes[column];
      if (cell) columns[column]!.add(cell, number);
      else if (shape) columns[column]!.addShaped(shape);
    }
    this.rowCount++;
    return true;
  }

  /** Whether the first cell of `addOrdinary`'s row is filled, and starts neither a comment nor the header again. */
  #startsAsData(batch: RowBatch, at: number): boolean {
    const cell = this.#rowCells[this.firstColumn];
    if (cell) return cell.text !== this.#headerStart && !mayStartComment(cell.text);
    if (!this.#rowShapes[this.firstColumn]) return false;
    // A cell with a shape has digits, so its text is seldom needed.
    return !this.#headerStartHasDigit || textAt(batch, at) !== this.#headerStart;
  }

  /** Parses a row without counting it. */
  parse(row: TableRow): ParsedRow {
    const { cells: texts, batch, firstCell } = row;
    if (texts.length > this.columns.length) this.#widen(texts.length);
    const cells = new Array<Cell | undefined>(texts.length);
    let label: TotalLabel | undefined;
    for (let index = 0; index < texts.length; index++) {
      if (texts[index] === '') continue;
      const cell = (cells[index] = this.columns[index]!.read(batch, firstCell + index));
      if (cell.label && label !== 'bare') label = cell.label;
    }
    const isUnlabelled =
      !cells[this.firstColumn] &&
      cells.some((cell) => cell?.number) &&
      cells.every((cell) => !cell || cell.number || cell.kind === 'placeholder');
    return { row, cells, label, isUnlabelled };
  }

  add(parsed: ParsedRow): void {
    const emptyKeys: boolean[] = [];
    for (let column = this.firstColumn; column < this.#keysEnd; column++) emptyKeys.push(!parsed.cells[column]);
    const before = this.subtotals.wants(emptyKeys.includes(true)) && this.sums;
    this.#count(parsed);
    if (before) this.subtotals.add(parsed, emptyKeys, before, this.sums);
  }

  /** The index after the last of the `KEY_COLUMNS`. */
  get #keysEnd(): number {
    return Math.min(this.columns.length, this.firstColumn + KEY_COLUMNS);
  }

  #count({ row, cells }: ParsedRow): void {
    if (cells.length > this.#names.length && this.#names.length > 0) this.#remarks.add('long', row);
    if (row.batch.hidden?.has(row.number)) this.#remarks.add('hidden', row);
    // A row that was held back can be added after later ones.
    if (this.rowCount++ < SHOWN_ROWS || row.number < this.firstRows[SHOWN_ROWS - 1]!.number) {
      this.firstRows.push(row);
      this.firstRows.sort((a, b) => a.number - b.number).splice(SHOWN_ROWS);
    }
    for (let index = 0; index < cells.length; index++) {
      const cell = cells[index];
      if (cell) this.columns[index]!.add(cell, row.number);
    }
  }

  get sums(): RunningSums {
    const sums = this.columns.map(({ stats }): [number, number] => {
      const [point, comma] = stats.numbers;
      return [point.count < comma.count ? NaN : point.roughSum, comma.count < point.count ? NaN : comma.roughSum];
    });
    return { rows: this.rowCount, sums };
  }

  #widen(width: number): void {
    for (let index = this.columns.length; index < width; index++) {
      // The budget for tallies was shared among the columns known at the start.
      const maxDistinct = Math.min(this.#maxDistinct, Math.ceil(MAX_TALLIED / width));
      this.columns.push(new ColumnScanner(this.#names[index] ?? '', maxDistinct));
    }
  }
}
