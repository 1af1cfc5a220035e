import type { DuckDBBlobValue, DuckDBValue } from '@duckdb/node-api';
import type { SqlValue } from '../driver.js';
import type { SqlColumn } from './instance.js';

export type ValueKind = 'number' | 'boolean' | 'date' | 'timestamp' | 'time' | 'binary' | 'text';

export interface ResultColumn extends SqlColumn {
  /** Lists, structs and intervals count as text. */
  kind: ValueKind;
}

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
export function stagedLines(rows: (string | null)[][]): string {
  const lines = rows.map((row) => {
    let line = '';
    for (const cell of row)
      line += cell === null ? ',N' : `,"${cell.includes('"') ? cell.replaceAll('"', '""') : cell}"`;
    return `${line.slice(1)}\n`;
  });
  return lines.join('');
}
