import type { SqlValue } from '../driver.js';
import type { TextRow } from './wire.js';

const TYPES = { bool: 16, bytea: 17, json: 114, jsonb: 3802 };
/** int8, int2, int4, oid, float4, float8 and numeric. */
const NUMBERS = new Set([20, 21, 23, 26, 700, 701, 1700]);

/** Other types keep the server's text format, which is lossless. */
export function fromPostgres(text: string | null, type: number): SqlValue {
  if (text === null) return null;
  if (type === TYPES.bool) return { literal: String(text === 't') };
  if (type === TYPES.bytea && text.startsWith('\\x')) return Buffer.from(text.slice(2), 'hex');
  return NUMBERS.has(type) ? { literal: text } : text;
}

/** A JSON array becomes an array literal, unless the parameter's type is json or jsonb. */
export function toPostgres(value: unknown, type?: number): string | null {
  if (value === null || typeof value === 'string') return value;
  if (!Array.isArray(value) || type === TYPES.json || type === TYPES.jsonb) return JSON.stringify(value);
  const items = value.map((item) => {
    const text = toPostgres(item);
    return text === null ? 'NULL' : Array.isArray(item) ? text : `"${text.replace(/["\\]/g, '\\$&')}"`;
  });
  return `{${items.join(',')}}`;
}

/** Parses a record literal such as `(1,,"a ""b""")`, in which an empty field is NULL. */
export function parseRecord(record: string): TextRow {
  const row: TextRow = [];
  for (let start = 1, end = 1; start < record.length; start = ++end) {
    // Quotes inside a value are doubled, so a comma between values follows an even number of them.
    while (record[end] === '"') end = record.indexOf('"', end + 1) + 1;
    if (end > start) {
      row.push(record.slice(start + 1, end - 1).replace(/(["\\])\1/g, '$1'));
      continue;
    }
    end = record.indexOf(',', start);
    if (end === -1) end = record.length - 1;
    row.push(record.slice(start, end) || null);
  }
  return row;
}
