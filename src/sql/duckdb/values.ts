import type { DuckDBBlobValue, DuckDBValue } from '@duckdb/node-api';
import type { SqlValue } from '../driver.js';
import type { SqlColumn } from './instance.js';

export type ValueKind = 'number' | 'boolean' | 'date' | 'timestamp' | 'time' | 'binary' | 'text';

export interface ResultColumn extends SqlColumn {
  /** Lists, structs and intervals count as text. */
  kind: ValueKind;
}

const LF = 10;
const QUOTE = 34;
const COMMA = 44;
const NULL_MARK = 78;
const MAX_ASCII = 127;

const KINDS: [RegExp, ValueKind][] = [
  [/^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\([\d,]+\))$/, 'number'],
  [/^BOOLEAN$/, 'boolean'],
  [/^DATE$/, 'date'],
  [/^TIMESTAMP[\w ]*$/, 'timestamp'],
  [/^TIME(_NS)?$/, 'time'],
  [/^BLOB$/, 'binary'],
];

export function kindOf(type: string): ValueKind {
  return KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? 'text';
}

/** `1234.50`, `true`, `2024-01-31`, `2024-01-31 09:30:00.25` (with `+00`, if it has a zone), or binary data in hex. */
export function exactText(value: DuckDBValue, { type, kind }: ResultColumn): string | null {
  if (value === null) return null;
  if (kind === 'binary') return Buffer.from((value as DuckDBBlobValue).bytes).toString('hex');
  return type === 'FLOAT' ? shortestFloat(value as number) : String(value);
}

export function toSqlValue(value: DuckDBValue, column: ResultColumn): SqlValue {
  if (value === null) return null;
  if (column.kind === 'binary') return (value as DuckDBBlobValue).bytes;
  const text = exactText(value, column)!;
  return column.kind === 'number' || column.kind === 'boolean' ? { literal: text } : text;
}

/** A 32-bit 0.1 would print as 0.10000000149011612. */
function shortestFloat(value: number): string {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(Number(value.toPrecision(9)));
}

/** The lines of a `rows` part: CSV in which every value is quoted, so that only an unquoted `N` is null. */
export function stagedLines(rows: (string | null)[][]): Buffer {
  // A code unit takes at most three bytes, and so do a cell's quotes and separator.
  let maxBytes = 0;
  for (const row of rows) for (const cell of row) maxBytes += 3 * ((cell?.length ?? 0) + 1);
  const bytes = Buffer.allocUnsafe(maxBytes);
  let at = 0;
  for (const row of rows) {
    for (const cell of row) {
      if (cell === null) bytes[at++] = NULL_MARK;
      else at = writeQuoted(cell, bytes, at);
      bytes[at++] = COMMA;
    }
    bytes[at - 1] = LF;
  }
  return bytes.subarray(0, at);
}

/** Returns where it ends. Copying short ASCII text here is quicker than joining strings or calling `Buffer.write`. */
function writeQuoted(text: string, bytes: Buffer, start: number): number {
  let at = start;
  bytes[at++] = QUOTE;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > MAX_ASCII || code === QUOTE) return start + bytes.write(`"${text.replaceAll('"', '""')}"`, start);
    bytes[at++] = code;
  }
  bytes[at++] = QUOTE;
  return at;
}
