import type { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import { count, quote } from '../../core/text.js';
import { ColumnStats, type ColumnSummary, type TableConventions, type Variant } from './column.js';
import { findTableStart, isComment, isUnits, type TableRow } from './header.js';

const SAMPLE_ROWS = 50;
/** The header is found by the first of a very wide table's columns. */
const SAMPLE_COLUMNS = 200;
const SHOWN_ROWS = 5;
const MAX_FOOTER_ROWS = 20;
const MAX_COLUMNS = 16_384;
const TOTAL = /^(?:(?:grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt|合計|合计)\s?:?$/i;

/** The result's notes on rows that were skipped or look suspect. */
const REMARKS = {
  above: 'Left out, as above the table',
  units: 'Left out, as units or a second line of the header',
  comment: 'Left out, as a comment',
  header: 'Left out, as the header again',
  footer: 'Left out, as a total or a note below the table',
  total: 'Counted, though it may be a subtotal',
  long: 'Counted, though it has more cells than the header and its values may be in the wrong columns',
};

export interface TableSummary {
  rows: number;
  columns: ColumnSummary[];
  firstRows: string[][];
  notes: string[];
}

/** Takes a sheet's rows one by one, finds the table among them, and gathers its statistics in constant memory. */
export class TableSummarizer {
  readonly #headerRow: number | undefined;
  readonly #pacer: Pacer;
  readonly #firstRows: string[][] = [];
  readonly #remarks = new Map<keyof typeof REMARKS, { first: TableRow; rows: number }>();
  /** The first rows, until there are enough to find the header. */
  #sample: TableRow[] | undefined = [];
  /** Rows that are a footer if no other follows. */
  #footer: TableRow[] = [];
  #header: string[] = [];
  #columns: ColumnStats[] = [];
  #seen = 0;
  #lastFilled = 0;
  #rows = 0;

  /** `headerRow` is 0 for none. Left out, it is looked for. */
  constructor(headerRow: number | undefined, pacer: Pacer) {
    this.#headerRow = headerRow;
    this.#pacer = pacer;
  }

  async add(rows: string[][]): Promise<void> {
    for (const cells of rows) {
      const row = rowOf(cells, ++this.#seen);
      if (row.cells.length === 0) continue;
      if (row.number < (this.#headerRow ?? 0)) this.#remark('above', row);
      else if (!this.#sample) this.#classify(row);
      else if (this.#sample.push(row) >= sampleRowsFor(row)) await this.#begin(this.#sample);
    }
  }

  async summary(given: Omit<TableConventions, 'dates'>): Promise<TableSummary> {
    if (this.#sample) await this.#begin(this.#sample);
    for (const row of this.#footer) this.#remark('footer', row);
    const all = this.#columns;
    const conventions = {
      ...given,
      decimals:
        given.decimals ?? unanimous(all.map(({ type, numbers }) => (type === 'number' ? numbers.better : undefined))),
      dates: unanimous(all.map(({ type, dates }) => (type === 'date' ? dates.better : undefined))),
    };
    // A margin or a gap in a sheet is no column.
    const kept = [...all.keys()].filter((index) => this.#header[index] || all[index]!.type !== 'empty');
    const notes = [...this.#remarks].map(([kind, { first, rows }]) => {
      const others = rows > 1 ? ` and ${count(rows - 1, 'other')}` : '';
      return `${REMARKS[kind]}: row ${first.number} (${quote(first.cells.find(Boolean))})${others}.`;
    });
    if (all.length === 0) notes.push('There is nothing in it, not even a header.');
    if (this.#header.length === 0 && this.#rows > 0 && this.#headerRow === undefined) {
      notes.push('The first row looks like data, and is counted. If it is the header, give its number as "headerRow".');
    }
    const columns: ColumnSummary[] = [];
    for (const index of kept) {
      columns.push(all[index]!.summary(this.#rows, conventions));
      if (this.#pacer.isDue) await this.#pacer.pause();
    }
    return {
      rows: this.#rows,
      columns,
      firstRows: this.#firstRows.map((cells) => kept.map((index) => cells[index] ?? '')),
      notes,
    };
  }

  async #begin(sample: TableRow[]): Promise<void> {
    this.#sample = undefined;
    if (this.#headerRow && sample[0]?.number !== this.#headerRow) {
      throw new ToolError(
        'invalid_arguments',
        `"headerRow" is ${this.#headerRow}, but that row is empty or past the end.`,
      );
    }
    if (sample.length === 0) return;
    const narrow = sample.map((row) => ({ ...row, cells: row.cells.slice(0, SAMPLE_COLUMNS) }));
    const { index, isHeader } =
      this.#headerRow === undefined ? findTableStart(narrow) : { index: 0, isHeader: this.#headerRow > 0 };
    const [second, ...body] = narrow.slice(index + 1);
    for (const row of sample.splice(0, index)) this.#remark('above', row);
    this.#lastFilled = sample[0]!.number;
    if (isHeader) this.#header = sample.shift()!.cells;
    if (isHeader && second && isUnits(second, body)) this.#remark('units', sample.shift()!);
    while (this.#columns.length < (this.#header.length || sample[0]!.cells.length)) {
      this.#widen(this.#columns.length + 1);
      if (this.#pacer.isDue) await this.#pacer.pause();
    }
    for (const row of sample) {
      if (this.#pacer.isDue) await this.#pacer.pause();
      this.#classify(row);
    }
  }

  /** Counts a row as data, leaves it out, or holds it back as a possible footer. */
  #classify(row: TableRow): void {
    const { cells, number } = row;
    const isSetOff = number > this.#lastFilled + 1 || this.#footer.length > 0 || !row.split;
    const isWide = this.#columns.length > 1;
    this.#lastFilled = number;
    if (isComment(row, this.#header.length)) return this.#remark('comment', row);
    if (isWide && cells.length === this.#header.length && cells.every((cell, index) => cell === this.#header[index])) {
      return this.#remark('header', row);
    }
    const isNote = cells.length === 1 && isSetOff && !/^[\d\W]*$/.test(cells[0]!);
    if (isWide && (isNote || isTotal(row)) && this.#footer.length < MAX_FOOTER_ROWS) return void this.#footer.push(row);
    if (this.#footer.length > 0) {
      for (const earlier of this.#footer.splice(0)) {
        if (isTotal(earlier)) this.#remark('total', earlier);
        this.#count(earlier);
      }
    }
    this.#count(row);
  }

  #count(row: TableRow): void {
    const { cells, number } = row;
    if (cells.length > this.#header.length && this.#header.length > 0) this.#remark('long', row);
    this.#widen(cells.length);
    if (this.#rows++ < SHOWN_ROWS) this.#firstRows.push(cells);
    for (let index = 0; index < cells.length; index++)
      if (cells[index]) this.#columns[index]!.add(cells[index]!, number);
  }

  #widen(width: number): void {
    for (let index = this.#columns.length; index < width; index++) {
      this.#columns.push(new ColumnStats(this.#header[index] || `column ${index + 1}`));
    }
  }

  #remark(kind: keyof typeof REMARKS, row: TableRow): void {
    const remark = this.#remarks.get(kind);
    if (remark) remark.rows++;
    else this.#remarks.set(kind, { first: row, rows: 1 });
  }
}

function rowOf(cells: string[], number: number): TableRow {
  const split = cells.length > 1;
  for (let index = 0; index < cells.length; index++) cells[index] = cells[index]!.trim();
  while (cells.at(-1) === '') cells.pop();
  if (cells.length <= MAX_COLUMNS) return { number, cells, split };
  throw new ToolError('too_large', `Row ${number} is over the limit of ${count(MAX_COLUMNS, 'column')}.`);
}

/** Fewer of a very wide table, as they are all held at once. */
function sampleRowsFor({ cells }: TableRow): number {
  return cells.length > 500 ? 5 : SAMPLE_ROWS;
}

function isTotal({ cells }: TableRow): boolean {
  return TOTAL.test(cells[0] || cells.find(Boolean)!);
}

/** The variant of all the columns that have one, if they agree. */
function unanimous(variants: (Variant | undefined)[]): Variant | undefined {
  const [variant, other] = new Set(variants.filter((each) => each !== undefined));
  return other === undefined ? variant : undefined;
}
