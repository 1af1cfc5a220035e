import { count } from '../core/text.js';
import type { Query, Rows, Value } from './driver.js';

/** Below this, a value with its note would be longer than the whole value. */
const SHORTEST_CUT = 24;

/** Text that, without quotes, could be taken for something else or would hide a character. */
const AMBIGUOUS = /^$|^["\s]|\s$|[\p{Cc}\u2028\u2029]|^(null|true|false|nan|-?infinity|[-+]?[\d.]+(e[-+]?\d+)?)$|^x'/iu;

/** Keeps the rows of a stream that fit in one result. */
export class Page {
  readonly result: Rows;
  #skip: number;
  #left: number;

  constructor(columns: string[], { skip, maxBytes }: Pick<Query, 'skip' | 'maxBytes'>) {
    this.result = { columns, rows: [], more: false, notes: [] };
    this.#skip = skip;
    this.#left = maxBytes - bytesOf(columns);
  }

  /** Returns whether it has a use for more rows. */
  add(row: Value[]): boolean {
    if (this.#skip-- > 0) return true;
    if (this.result.more) return false;
    // Shortened first, so that measuring a huge value costs no more than a page.
    const bytes = bytesOf(row.map((value) => shorten(value, Math.max(0, this.#left))));
    if (bytes <= this.#left) this.result.rows.push(row);
    else if (this.result.rows.length === 0) this.#addCut(row);
    else this.result.more = true;
    this.#left -= bytes;
    return !this.result.more;
  }

  /** Only a row that no page could hold is cut, in its longest values. */
  #addCut(row: Value[]): void {
    let cut = row;
    for (let length = Math.max(1, this.#left), bytes = Infinity; bytes > this.#left && length > 0;) {
      cut = row.map((value) => shorten(value, Math.max(length, SHORTEST_CUT)));
      bytes = bytesOf(cut);
      length = Math.floor(length * Math.min(0.95, this.#left / bytes));
    }
    this.result.rows.push(cut);
    this.result.notes.push('A value marked as cut is too long for one result: substr() reads it in parts.');
  }
}

function bytesOf(row: Value[]): number {
  return Buffer.byteLength(formatRow(row)) + 1;
}

/** One line, from which each value can be read back exactly. */
export function formatRow(row: Value[]): string {
  return row.map(formatValue).join('\t');
}

function formatValue(value: Value): string {
  if (value === null) return 'NULL';
  if (typeof value === 'string') return AMBIGUOUS.test(value) ? JSON.stringify(value) : value;
  return value instanceof Uint8Array ? `x'${Buffer.from(value).toString('hex')}'` : value.bare;
}

/** The value itself if it has at most `length` characters or bytes, else its start and its size. */
function shorten(value: Value, length: number): Value {
  if (typeof value === 'string' && value.length > length) {
    const start = value.slice(0, length).replace(/[\ud800-\udbff]$/, '');
    return { bare: `${JSON.stringify(start)}…[cut from ${count(Buffer.byteLength(value), 'byte')}]` };
  }
  if (!(value instanceof Uint8Array) || value.length <= length) return value;
  return { bare: `${formatValue(value.subarray(0, length))}…[cut from ${count(value.length, 'byte')}]` };
}
