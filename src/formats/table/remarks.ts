import { listOfFirst, quote } from '../../core/text.js';
import { filledCells, firstText, type TableRow } from './rows.js';

const REMARKS = {
  above: 'Left out, as above the table',
  units: 'Left out, as units or a second line of the header',
  comment: 'Left out, as a comment',
  header: 'Left out, as the header again',
  heading: 'Left out, as a heading',
  total: 'Left out, as a total of other rows',
  footer: 'Left out, as a total or a note below the table',
  unmatched:
    'Left out as a total, though the rows counted do not add up to it, so they may hold subtotals or lack rows',
  suspect: 'Counted, though it may be a total or a subtotal',
  long: 'Counted, though it has more cells than the header and its values may be in the wrong columns',
  hidden: 'Counted, though hidden in the sheet',
};
const MAX_ROWS_NAMED = 5;
/** Fewer rows above a table are taken for its title. */
const MIN_TABLE_ROWS = 3;

export type Remark = keyof typeof REMARKS;

export function rowName(row: TableRow): string {
  return `row ${row.number} (${quote(firstText(row))})`;
}

/** The notes on rows that were left out or look suspect. */
export class Remarks {
  readonly #rows = new Map<Remark, { named: string[]; count: number }>();
  readonly #onHeader: string[] = [];
  readonly #tables: { first: number; last: number }[] = [];
  /** Adjoining rows of several cells above the table, which are another table if there are enough. */
  #run: { rows: TableRow[]; last: number } | undefined;

  /** `row` may be given by its `rowName`. */
  add(kind: Remark, row: TableRow | string): void {
    const remark = this.#rows.get(kind) ?? { named: [], count: 0 };
    this.#rows.set(kind, remark);
    if (remark.count++ < MAX_ROWS_NAMED) remark.named.push(typeof row === 'string' ? row : rowName(row));
  }

  /** `header` is the rows that were taken for the header, and `doubtful` those after it that were counted. */
  addHeader(header: TableRow[], doubtful: TableRow[]): void {
    if (header.length > 1) {
      this.#onHeader.push(
        `The header is rows ${header[0]!.number} to ${header.at(-1)!.number}. If ${rowName(header.at(-1)!)} is data, give "headerRows": ${header.length - 1}.`,
      );
    }
    if (doubtful.length > 0) {
      this.#onHeader.push(
        `Counted as data, though it may be more of the header: ${doubtful.map(rowName).join(', ')}. If so, give "headerRows": ${header.length + doubtful.length}, or "headerRow": ${doubtful.at(-1)!.number} if that row alone has the names.`,
      );
    }
  }

  addAbove(row: TableRow): void {
    const isRecord = filledCells(row) > 1 && !/^#|:$/.test(row.cells[0]!);
    const run = this.#run;
    if (run && row.number === run.last + 1 && (isRecord || run.rows.length > 1)) {
      run.last = row.number;
      if (run.rows.length < MIN_TABLE_ROWS) run.rows.push(row);
      return;
    }
    this.#endRun();
    if (isRecord) this.#run = { rows: [row], last: row.number };
    else this.add('above', row);
  }

  /** `below` is what follows the table, from the header of another. */
  notes(below?: { first: number; last: number }): string[] {
    this.#endRun();
    const rows = [...this.#rows].map(([kind, { named, count }]) => `${REMARKS[kind]}: ${listOfFirst(named, count)}.`);
    const tables = [...this.#tables, ...(below ? [below] : [])].map(
      ({ first, last }) =>
        `Left out, as another table: rows ${first} to ${last}. "headerRow": ${first} reads from there.`,
    );
    return [...rows, ...this.#onHeader, ...tables];
  }

  #endRun(): void {
    const run = this.#run;
    this.#run = undefined;
    if (!run) return;
    if (run.rows.length < MIN_TABLE_ROWS) for (const row of run.rows) this.add('above', row);
    else if (this.#tables.length < MAX_ROWS_NAMED) this.#tables.push({ first: run.rows[0]!.number, last: run.last });
    else this.#tables.at(-1)!.last = run.last;
  }
}
