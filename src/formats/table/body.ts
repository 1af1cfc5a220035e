import type { Cell } from './cell.js';
import { ColumnStats } from './column.js';
import { filledCells, isComment, mayStartComment } from './header.js';
import type { Remark, Remarks } from './remarks.js';
import { filledWidth, isEmptyAt, textAt, type RowBatch, type TableRow } from './rows.js';
import type { Shape } from './shapes.js';
import { isBreakdown, isStatistic, Totals, type Figures, type RunningSums, type TotalLabel } from './totals.js';

const SHOWN_ROWS = 5;
const MAX_FOOTER_ROWS = 20;
/** How many spellings are tallied: in all, and in one column. */
const MAX_TALLIED = 200_000;
const MAX_DISTINCT = 20_000;

/** A row with its cells parsed. An empty cell is `undefined`. */
interface ParsedRow {
  row: TableRow;
  cells: (Cell | undefined)[];
  label: TotalLabel | undefined;
}

/** Takes the rows under a header, and tells the table's own from totals, notes and other tables. */
export class TableBody {
  readonly columns: ColumnStats[] = [];
  readonly firstRows: TableRow[] = [];
  /** The numbers of the rows that were left out, not counting those of `nextTable`. */
  readonly leftOut: number[] = [];
  /** From the header of another table to the end of the file. */
  nextTable: { first: number; last: number } | undefined;
  rowCount = 0;

  readonly #names: string[];
  readonly #headerRows: TableRow[];
  readonly #remarks: Remarks;
  readonly #totals = new Totals();
  /** Past any margin. */
  readonly #firstColumn: number;
  readonly #headerStart: string | undefined;
  readonly #headerStartHasDigit: boolean;
  readonly #maxDistinct: number;
  /** The row in `addOrdinary`. A cell that is not empty is in one of the two. */
  readonly #rowCells: (Cell | undefined)[] = [];
  readonly #rowShapes: (Shape | undefined)[] = [];
  /** Rows that are a footer if no data follows. */
  #footer: ParsedRow[] = [];
  /** A row that only the rest of the table can show to be a total: the first row, or a lone `Total Energies`. */
  #doubtful: { parsed: ParsedRow; rowsBefore: number } | undefined;
  #totalsFound = 0;
  /** Whether a record with `Total` in it was counted, as in statistics by sex or age. Then all such are. */
  #hasTotalCategory = false;
  /** Whether no data has come since the last total, and whether a list of that total's parts has begun. */
  #afterTotal = false;
  #inBreakdown = false;
  #previousRow: number;
  /** How many rows have followed an empty one. */
  #gaps = 0;

  /** With no header, `names` and `headerRows` are empty. `top` is the table's first row. */
  constructor(names: string[], headerRows: TableRow[], top: TableRow, remarks: Remarks) {
    this.#names = names;
    this.#headerRows = headerRows;
    this.#remarks = remarks;
    this.#firstColumn = top.cells.findIndex(Boolean);
    this.#headerStart = headerRows[0]?.cells[this.#firstColumn];
    this.#headerStartHasDigit = /\d/.test(this.#headerStart ?? '');
    this.#previousRow = (headerRows.at(-1) ?? top).number;
    const width = names.length || top.cells.length;
    this.#maxDistinct = Math.min(MAX_DISTINCT, Math.ceil(MAX_TALLIED / width));
    this.#widen(width);
  }

  /** The fast path. Counts a row if nothing sets it apart, and otherwise returns false, for `add` to take it. */
  addOrdinary(batch: RowBatch, index: number): boolean {
    const number = batch.numbers[index]!;
    const width = filledWidth(batch, index);
    const columns = this.columns;
    if (number !== this.#previousRow + 1 || this.#afterTotal || this.#footer.length > 0 || this.nextTable) return false;
    if (this.rowCount < SHOWN_ROWS || batch.hidden?.has(number)) return false;
    if (width < Math.min(this.#firstColumn + 2, columns.length) || width > (this.#names.length || columns.length))
      return false;

    const firstCell = batch.firstCells[index]!;
    const cells = this.#rowCells;
    const shapes = this.#rowShapes;
    for (let column = 0, at = firstCell; column < width; column++, at++) {
      const stats = columns[column]!;
      const shape = (shapes[column] = stats.shapeOf(batch, at));
      const cell = (cells[column] = shape || isEmptyAt(batch, at) ? undefined : stats.read(batch, at));
      if (cell?.label) return false;
    }
    const first = cells[this.#firstColumn];
    if (first) {
      if (first.text === this.#headerStart || mayStartComment(first.text)) return false;
    } else if (!shapes[this.#firstColumn]) return false;
    else if (this.#headerStartHasDigit && textAt(batch, firstCell + this.#firstColumn) === this.#headerStart)
      return false;
    for (let column = 0; column < width; column++) {
      const cell = cells[column];
      const shape = shapes[column];
      if (cell) columns[column]!.add(cell, number);
      else if (shape) columns[column]!.addShaped(shape);
    }
    this.#previousRow = number;
    this.rowCount++;
    return true;
  }

  /** `row` is not empty. */
  add(row: TableRow): void {
    if (this.nextTable) return void (this.nextTable.last = row.number);
    const followsGap = row.number > this.#previousRow + 1;
    this.#previousRow = row.number;
    this.#classify(this.#parse(row), followsGap);
    if (followsGap) this.#gaps++;
  }

  leaveOut(kind: Remark, row: TableRow): void {
    this.leftOut.push(row.number);
    this.#remarks.add(kind, row);
  }

  /** Settles the rows that were held back. */
  end(): void {
    const doubtful = this.#doubtful;
    if (doubtful) {
      const { parsed, rowsBefore } = doubtful;
      const isTotal =
        rowsBefore === 0
          ? new Totals().closesGroup(figuresOf(parsed), this.#sums, 2)
          : rowsBefore === this.rowCount || this.#totalsFound > 0;
      if (isTotal) this.leaveOut('total', parsed.row);
      else this.#countSuspect(parsed);
      this.#doubtful = undefined;
    }
    this.#endFooter('footer');
  }

  #classify(parsed: ParsedRow, followsGap: boolean): void {
    const { row, label } = parsed;
    if (isComment(row, this.#names.length)) return this.leaveOut('comment', row);
    if (this.columns.length === 1) return this.#count(parsed);
    if (this.#headerRows.some(({ cells }) => isSame(cells, row.cells))) {
      this.#endFooter('heading');
      this.#totals.startGroup(this.#sums);
      return this.leaveOut('header', row);
    }
    if (label && this.#takesTotal(parsed)) return;
    if (!label && this.#startsTable(parsed, followsGap))
      return void (this.nextTable = { first: row.number, last: row.number });

    const first = row.cells.find(Boolean)!;
    if (this.#afterTotal && isBreakdown(first) && filledCells(row) === 1) this.#inBreakdown = true;
    const isSetOff = followsGap || this.#afterTotal || this.#footer.length > 0 || row.width === 1;
    const mayBeFooter =
      (row.cells.length <= this.#firstColumn + 1 && isSetOff && /\p{L}/u.test(first)) ||
      (label !== undefined && !isRecord(parsed)) ||
      (this.#afterTotal && (this.#inBreakdown || isBreakdown(first) || isStatistic(first)));
    if (mayBeFooter && this.#footer.length < MAX_FOOTER_ROWS) {
      if (label === 'bare') this.#afterTotal = true;
      return void this.#footer.push(parsed);
    }

    for (const held of this.#footer.splice(0)) {
      if (this.#afterTotal && !held.label && filledCells(held.row) === 1) this.leaveOut('heading', held.row);
      else this.#countSuspect(held);
    }
    this.#afterTotal = this.#inBreakdown = false;
    if (this.#isUnlabelledFigures(parsed)) this.#footer.push(parsed);
    else this.#countSuspect(parsed);
  }

  /** Leaves a labelled row out, or sets it aside, if its figures are the sums of other rows. */
  #takesTotal(parsed: ParsedRow): boolean {
    const { row, label } = parsed;
    const isFirstOfKind = !this.#doubtful && this.#totalsFound === 0;
    if (this.rowCount === 0 && this.#footer.length === 0 && isFirstOfKind && !isRecord(parsed)) {
      this.#doubtful = { parsed, rowsBefore: 0 };
      return true;
    }
    if (isRecord(parsed) && (label === 'named' || this.#hasTotalCategory)) return false;
    // Rows that are held back are data, if this one sums them too.
    const held = this.#footer.filter((each) => each.cells.some((cell) => cell?.number));
    const minRows = (label === 'bare' && !isRecord(parsed)) || !isFirstOfKind || isSuffixed(parsed) ? 1 : 2;
    const closes = (extra: ParsedRow[]): boolean =>
      this.#totals.closesGroup(figuresOf(parsed), plus(this.#sums, extra), minRows);
    if (!closes([])) {
      if (held.length === 0 || this.#inBreakdown || !closes(held)) return false;
      for (const each of held) this.#count(each);
      this.#footer = this.#footer.filter((each) => !held.includes(each));
    }
    if (label === 'named' && isFirstOfKind) this.#doubtful = { parsed, rowsBefore: this.rowCount };
    else {
      this.#totalsFound++;
      this.leaveOut('total', row);
    }
    this.#afterTotal = true;
    return true;
  }

  /** Whether the row is another table's header: it is set off, and has names where this table has figures or names. */
  #startsTable({ row, cells }: ParsedRow, followsGap: boolean): boolean {
    const hasTitle = this.#footer.some((held) => filledCells(held.row) === 1);
    // Where most rows follow an empty one, a gap means nothing.
    const isSetOff = this.rowCount > 0 && (hasTitle || (followsGap && this.#gaps * 2 < this.rowCount));
    if (!isSetOff || filledCells(row) < 2 || cells.some((cell) => cell && cell.kind !== 'word')) return false;
    if (row.cells.some((text, index) => text && text === this.#names[index])) return true;
    const overFigures = row.cells.filter(
      (text, index) => text && ['number', 'date'].includes(this.columns[index]!.type),
    );
    return overFigures.length >= (hasTitle || this.#afterTotal ? 1 : 2);
  }

  /** As a spreadsheet's AutoSum leaves under a table. */
  #isUnlabelledFigures({ row, cells }: ParsedRow): boolean {
    return !row.cells[this.#firstColumn] && cells.every((cell) => !cell || cell.number);
  }

  #endFooter(kind: Remark): void {
    for (const parsed of this.#footer.splice(0)) {
      const { row, label } = parsed;
      const hasFigures = parsed.cells.some((cell) => cell?.number);
      if (this.#isUnlabelledFigures(parsed)) {
        if (this.#totals.closesGroup(figuresOf(parsed), this.#sums, 2)) this.leaveOut('total', row);
        else this.#count(parsed);
      } else if (!label || !hasFigures) this.leaveOut(kind, row);
      else if (label === 'bare' || this.#exceedsEveryRow(parsed)) this.leaveOut('unmatched', row);
      else this.#countSuspect(parsed);
    }
    this.#afterTotal = this.#inBreakdown = false;
  }

  /** In three columns or more, which chance does not explain. */
  #exceedsEveryRow({ cells }: ParsedRow): boolean {
    const exceeds = cells.flatMap((cell, index) =>
      cell?.number?.point ? [cell.number.point.value > this.columns[index]!.max] : [],
    );
    return exceeds.length >= 3 && exceeds.every(Boolean);
  }

  #parse(row: TableRow): ParsedRow {
    const { cells: texts, batch, firstCell } = row;
    if (texts.length > this.columns.length) this.#widen(texts.length);
    const cells = new Array<Cell | undefined>(texts.length);
    let label: TotalLabel | undefined;
    for (let index = 0; index < texts.length; index++) {
      if (texts[index] === '') continue;
      const cell = (cells[index] = this.columns[index]!.read(batch, firstCell + index));
      if (cell.label && label !== 'bare') label = cell.label;
    }
    return { row, cells, label };
  }

  #countSuspect(parsed: ParsedRow): void {
    if (parsed.label === 'bare' && isRecord(parsed) && this.#totalsFound === 0) this.#hasTotalCategory = true;
    const isSuspect = parsed.label === 'bare' || (parsed.label && !isRecord(parsed));
    if (isSuspect && parsed.cells.some((cell) => cell?.number)) this.#remarks.add('suspect', parsed.row);
    this.#count(parsed);
  }

  #count({ row, cells }: ParsedRow): void {
    if (cells.length > this.#names.length && this.#names.length > 0) this.#remarks.add('long', row);
    if (row.batch.hidden?.has(row.number)) this.#remarks.add('hidden', row);
    // A row that was held back can come late.
    if (this.rowCount++ < SHOWN_ROWS || row.number < this.firstRows[SHOWN_ROWS - 1]!.number) {
      this.firstRows.push(row);
      this.firstRows.sort((a, b) => a.number - b.number).splice(SHOWN_ROWS);
    }
    for (let index = 0; index < cells.length; index++) {
      const cell = cells[index];
      if (cell) this.columns[index]!.add(cell, row.number);
    }
  }

  #widen(width: number): void {
    for (let index = this.columns.length; index < width; index++) {
      // The budget for tallies was shared among the columns known at the start.
      const maxDistinct = Math.min(this.#maxDistinct, Math.ceil(MAX_TALLIED / width));
      this.columns.push(new ColumnStats(this.#names[index] ?? '', maxDistinct));
    }
  }

  get #sums(): RunningSums {
    return { rows: this.rowCount, sums: this.columns.map(({ sums }) => sums) };
  }
}

function figuresOf({ cells }: ParsedRow): Figures {
  return Array.from(cells, (cell) => cell?.number);
}

/** The sums as they would be with `extra` rows counted. It changes `sums`. */
function plus({ rows, sums }: RunningSums, extra: ParsedRow[]): RunningSums {
  for (const parsed of extra) {
    for (const [column, number] of figuresOf(parsed).entries()) {
      sums[column]![0] += number?.point?.value ?? 0;
      sums[column]![1] += number?.comma?.value ?? 0;
    }
  }
  return { rows: rows + extra.length, sums };
}

/** Whether the row has a date or words besides its label, as a record has and a total has not. */
function isRecord({ cells }: ParsedRow): boolean {
  return cells.some((cell) => cell && !cell.label && cell.kind !== 'number' && cell.kind !== 'placeholder');
}

/** `North Total`, as a spreadsheet's subtotals are labelled. */
function isSuffixed({ cells }: ParsedRow): boolean {
  return cells.some((cell) => cell?.label && / total$/i.test(cell.text));
}

function isSame(a: string[], b: string[]): boolean {
  return a.length === b.length && a.every((text, index) => text === b[index]);
}
