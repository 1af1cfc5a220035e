import type {
  DuckDBBlobValue,
  DuckDBListValue,
  DuckDBMapValue,
  DuckDBStructValue,
  DuckDBType,
  DuckDBValue,
} from '@duckdb/node-api';
import { shortestFloat, type SqlValue } from '../driver.js';
import type { SqlColumn } from './instance.js';

export type ValueKind = 'number' | 'boolean' | 'date' | 'timestamp' | 'time' | 'binary' | 'text';

export interface ResultColumn extends SqlColumn {
  /** Lists, structs and intervals count as text. */
  kind: ValueKind;
  /** Whether a whole result gives its values as JSON text. */
  isJson?: boolean;
}

/** The most digits in a DECIMAL, and in one of 64 bits, which is far quicker. A BIGINT always holds `short` too. */
export const DECIMAL_DIGITS = { max: 38, short: 18 };

const JSON_LITERAL = /^(-?\d+(\.\d+)?(e[-+]?\d+)?|true|false)$/i;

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

/** Undefined for any type but a DECIMAL. */
export function scaleOf(type: string): number | undefined {
  const digits = /^DECIMAL\(\d+,(\d+)\)$/.exec(type)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** DuckDB's type for an ISO date or time. Undefined for any other text. */
export function temporalType(text: string): string | undefined {
  const [, date, time, zone] =
    /^(\d{4}-\d\d-\d\d)([ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?(Z|[-+]\d\d(?::\d\d)?)?)?$/.exec(text) ?? [];
  // JavaScript takes 30 February for a day in March.
  if (!date || !new Date(date).toJSON()?.startsWith(date)) return undefined;
  return zone ? 'TIMESTAMP WITH TIME ZONE' : time ? 'TIMESTAMP' : 'DATE';
}

/** `1234.50`, `true`, `2024-01-31`, `2024-01-31 09:30:00.25` (with `+00`, if it has a zone), or binary data in hex. */
export function exactText(value: DuckDBValue, { type, kind }: ResultColumn): string | null {
  if (value === null) return null;
  if (kind === 'binary') return Buffer.from((value as DuckDBBlobValue).bytes).toString('hex');
  return type === 'FLOAT' ? String(shortestFloat(value as number)) : String(value);
}

/** An `exactText` as JSON. Numbers keep their digits, and those that JSON lacks, such as NaN, are strings. */
export function scalarJson(text: string | null, kind: ValueKind): string {
  return text !== null && (kind === 'number' || kind === 'boolean') && JSON_LITERAL.test(text)
    ? text
    : JSON.stringify(text);
}

/** Whether it is a struct, a map, a list or JSON. */
export function isNested(type: DuckDBType): boolean {
  return 'entryTypes' in type || 'valueType' in type || type.alias === 'JSON';
}

/** DuckDB's own spelling, `{'a': 1}`, is no JSON. */
export function nestedJson(value: DuckDBValue, type: DuckDBType): string {
  if (value === null) return 'null';
  if ('entryTypes' in type) {
    const { entries } = value as DuckDBStructValue;
    const members = type.entryNames.map(
      (name, at) => `${JSON.stringify(name)}:${nestedJson(entries[name]!, type.entryTypes[at]!)}`,
    );
    return `{${members.join()}}`;
  }
  if ('keyType' in type) {
    const members = (value as DuckDBMapValue).entries.map(
      (entry) => `${JSON.stringify(String(entry.key))}:${nestedJson(entry.value, type.valueType)}`,
    );
    return `{${members.join()}}`;
  }
  if ('valueType' in type)
    return `[${(value as DuckDBListValue).items.map((item) => nestedJson(item, type.valueType)).join()}]`;
  if (type.alias === 'JSON' && isStrictJson(value as string)) return value as string;
  const column = { name: '', type: String(type), kind: kindOf(String(type)) };
  return scalarJson(exactText(value, column), column.kind);
}

/** DuckDB's JSON also allows NaN and trailing commas. */
function isStrictJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export function toSqlValue(value: DuckDBValue, column: ResultColumn): SqlValue {
  if (value === null) return null;
  if (column.kind === 'binary') return (value as DuckDBBlobValue).bytes;
  const text = exactText(value, column)!;
  return column.kind === 'number' || column.kind === 'boolean' ? { literal: text } : text;
}
