import { DataRows } from './data-rows.js';
import { isComment } from './header.js';
import {
  addToSums,
  endsInTotal,
  figuresOf,
  hasFigures,
  isRecord,
  looksLikeTotal,
  type ParsedRow,
} from './parsed-row.js';
import type { Remark, Remarks } from './remarks.js';
import { filledCells, firstText, type RowBatch, type TableRow } from './rows.js';
import { isBreakdown, isStatistic, Totals } from './totals.js';

const MAX_FOOTER_ROWS = 20;

/** Sorts the rows under a header into data and the rest: totals, headings, notes and other tables. */
export class TableBody {
  readonly data: DataRows;
  /** The numbers of the rows that were left out, not counting those of `nextTable`. */
  readonly leftOut: number[] = [];
  /** The row numbers from a second table's header to the end of the file. */
  nextTable: { first: number; last: number } | undefined;

  readonly #names: string[];
  readonly #headerRows: TableRow[];
  readonly #remarks: Remarks;
  readonly #hasUnlabelledTotals: boolean;
  readonly #totals = new Totals();
  /** Rows that are held back: they are a footer if no data follows. */
  #footer: ParsedRow[] = [];
  /** A row that only the rest of the table can show to be a total: the first row, or a lone `Total Energies`. */
  #doubtful: { parsed: ParsedRow; rowsBefore: number } | undefined;
  #totalsFound = 0;
  /** Whether a record with `Total` in it was counted, as in statistics by sex or age. Later ones are then data too. */
  #hasTotalCategory = false;
  /** Whether no data has come since the last total. */
  #afterTotal = false;
  /** Whether a list of that total's parts has begun, under a line such as `Of which`. */
  #inBreakdown = false;
  #previousRow: number;
  /** How many rows have followed an empty one. */
  #gaps = 0;

  /** With no header, `names` and `headerRows` are empty. `top` is the table's first row. See also `PassOptions`. */
  constructor(names: string[], headerRows: TableRow[], top: TableRow, remarks: Remarks, hasUnlabelledTotals: boolean) {
    this.#hasUnlabelledTotals = hasUnlabelledTotals;
    this.#names = names;
    this.#headerRows = headerRows;
    this.#remarks = remarks;
    this.data = new DataRows(names, top, remarks);
    this.#previousRow = (headerRows.at(-1) ?? top).number;
  }

  /** The fast path. Counts a row if nothing sets it apart, and otherwise returns false, for `add` to take it. */
  addOrdinary(batch: RowBatch, index: number): boolean {
    const number = batch.numbers[index]!;
    if (number !== this.#previousRow + 1 || this.#afterTotal || this.#footer.length > 0 || this.nextTable) return false;
    if (!this.data.addOrdinary(batch, index)) return false;
    this.#previousRow = number;
    return true;
  }

  /** `row` is not empty. */
  add(row: TableRow): void {
    if (this.nextTable) return void (this.nextTable.last = row.number);
    const followsGap = row.number > this.#previousRow + 1;
    this.#previousRow = row.number;
    const parsed = this.data.parse(row);
    if (parsed.isUnlabelled && this.#hasUnlabelledTotals) parsed.label = 'bare';
    this.#classify(parsed, followsGap);
    if (followsGap) this.#gaps++;
  }

  #leaveOut(kind: Remark, row: TableRow): void {
    this.leftOut.push(row.number);
    this.#remarks.add(kind, row);
  }

  /** Settles the rows that were held back. */
  end(): void {
    this.#settleDoubtful();
    this.#endFooter('footer');
    const hasLabels = this.data.columns.some(({ stats }) => stats.type === 'text' || stats.type === 'date');
    for (const name of this.data.subtotals.suspects(this.data.sums, hasLabels)) this.#remarks.add('suspect', name);
  }

  /** As the first row, it is a total if it sums all the others. Elsewhere, if it is the last or there are more totals. */
  #settleDoubtful(): void {
    if (!this.#doubtful) return;
    const { parsed, rowsBefore } = this.#doubtful;
    const isTotal =
      rowsBefore === 0
        ? new Totals().closesGroup(figuresOf(parsed), this.data.sums, 2)
        : rowsBefore === this.data.rowCount || this.#totalsFound > 0;
    if (isTotal) this.#leaveOut('total', parsed.row);
    else this.#addAsData(parsed);
  }

  #classify(parsed: ParsedRow, followsGap: boolean): void {
    const { row, label } = parsed;
    if (isComment(row, this.#names.length)) return this.#leaveOut('comment', row);
    if (this.data.columns.length === 1) return this.data.add(parsed);
    if (this.#headerRows.some(({ cells }) => isSame(cells, row.cells))) {
      this.#endFooter('heading');
      this.#totals.startGroup(this.data.sums);
      return this.#leaveOut('header', row);
    }
    if (label && this.#takeAsTotal(parsed)) return;
    if (!label && this.#startsTable(parsed, followsGap))
      return void (this.nextTable = { first: row.number, last: row.number });

    if (this.#afterTotal && filledCells(row) === 1 && isBreakdown(firstText(row))) this.#inBreakdown = true;
    if (this.#footer.length < MAX_FOOTER_ROWS && this.#mayBeFooter(parsed, followsGap)) {
      if (label === 'bare') this.#afterTotal = true;
      return void this.#footer.push(parsed);
    }
    this.#resumeData();
    if (parsed.isUnlabelled) this.#footer.push(parsed);
    else this.#addAsData(parsed);
  }

  /** Whether the row is a line of text that is set off, is labelled as a total, or comments on the total above. */
  #mayBeFooter(parsed: ParsedRow, followsGap: boolean): boolean {
    const { row, label } = parsed;
    const first = firstText(row);
    const isSetOff = followsGap || this.#afterTotal || this.#footer.length > 0 || row.width === 1;
    if (isSetOff && row.cells.length <= this.data.firstColumn + 1 && /\p{L}/u.test(first)) return true;
    if (label && !isRecord(parsed)) return true;
    return this.#afterTotal && (this.#inBreakdown || isBreakdown(first) || isStatistic(first));
  }

  /** More data has come, so the rows that were held back are no footer. After a total, a lone cell heads a group. */
  #resumeData(): void {
    for (const held of this.#footer.splice(0)) {
      if (this.#afterTotal && !held.label && filledCells(held.row) === 1) this.#leaveOut('heading', held.row);
      else this.#addAsData(held);
    }
    this.#afterTotal = this.#inBreakdown = false;
  }

  /** Leaves a labelled row out, or sets it aside, if its figures are the sums of other rows. Returns whether it did. */
  #takeAsTotal(parsed: ParsedRow): boolean {
    const { row, label } = parsed;
    const isFirstOfKind = !this.#doubtful && this.#totalsFound === 0;
    if (this.data.rowCount === 0 && this.#footer.length === 0 && isFirstOfKind && !isRecord(parsed)) {
      this.#doubtful = { parsed, rowsBefore: 0 };
      return true;
    }
    if (isRecord(parsed) && (label === 'named' || this.#hasTotalCategory)) return false;
    // Rows that are held back are data, if this one sums them too.
    const held = this.#footer.filter(hasFigures);
    // To equal a single row proves little, unless the label or an earlier total says more.
    const minRows = (label === 'bare' && !isRecord(parsed)) || !isFirstOfKind || endsInTotal(parsed) ? 1 : 2;
    const closes = (extra: ParsedRow[]): boolean =>
      this.#totals.closesGroup(figuresOf(parsed), addToSums(this.data.sums, extra), minRows);
    if (!closes([])) {
      if (held.length === 0 || this.#inBreakdown || !closes(held)) return false;
      for (const each of held) this.data.add(each);
      this.#footer = this.#footer.filter((each) => !held.includes(each));
    }
    if (label === 'named' && isFirstOfKind) this.#doubtful = { parsed, rowsBefore: this.data.rowCount };
    else {
      this.#totalsFound++;
      this.#leaveOut('total', row);
    }
    this.#afterTotal = true;
    return true;
  }

  /** Whether the row is another table's header: it is set off, and has names where this table has figures or names. */
  #startsTable({ row, cells }: ParsedRow, followsGap: boolean): boolean {
    const hasTitle = this.#footer.some((held) => filledCells(held.row) === 1);
    // Where most rows follow an empty one, a gap means nothing.
    const isSetOff = this.data.rowCount > 0 && (hasTitle || (followsGap && this.#gaps * 2 < this.data.rowCount));
    if (!isSetOff || filledCells(row) < 2 || cells.some((cell) => cell && cell.kind !== 'word')) return false;
    if (row.cells.some((text, index) => text && text === this.#names[index])) return true;
    const overFigures = row.cells.filter(
      (text, index) => text && ['number', 'date'].includes(this.data.columns[index]!.stats.type),
    );
    return overFigures.length >= (hasTitle || this.#afterTotal ? 1 : 2);
  }

  /** No data follows the rows that were held back. Those with no figures are left out as `kind`. */
  #endFooter(kind: Remark): void {
    for (const parsed of this.#footer.splice(0)) {
      const { row, label } = parsed;
      if (parsed.isUnlabelled) {
        if (this.#totals.closesGroup(figuresOf(parsed), this.data.sums, 2)) this.#leaveOut('total', row);
        else this.#addAsData(parsed);
      } else if (!label || !hasFigures(parsed)) this.#leaveOut(kind, row);
      else if (label === 'bare' || this.#exceedsEveryRow(parsed)) this.#leaveOut('unmatched', row);
      else this.#addAsData(parsed);
    }
    this.#afterTotal = this.#inBreakdown = false;
  }

  /** Whether each figure is above its column's maximum. It takes three columns to rule out chance. */
  #exceedsEveryRow({ cells }: ParsedRow): boolean {
    const exceeds = cells.flatMap((cell, index) =>
      cell?.number?.point ? [cell.number.point.value > this.data.columns[index]!.stats.numbers[0].max] : [],
    );
    return exceeds.length >= 3 && exceeds.every(Boolean);
  }

  /** Adds a row as data, with a remark if it looks like a total. */
  #addAsData(parsed: ParsedRow): void {
    if (parsed.label === 'bare' && isRecord(parsed) && this.#totalsFound === 0) this.#hasTotalCategory = true;
    this.data.add(parsed);
    if (!looksLikeTotal(parsed)) return;
    this.#remarks.add('suspect', parsed.row);
    // If it is a subtotal that is out of date, the next one starts from here.
    if (!isRecord(parsed)) this.#totals.startGroup(this.data.sums);
  }
}

function isSame(a: string[], b: string[]): boolean {
  return a.length === b.length && a.every((text, index) => text === b[index]);
}
