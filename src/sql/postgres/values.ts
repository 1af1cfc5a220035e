import type { Value } from '../driver.js';
import type { TextRow } from './wire.js';

const TYPES = { bool: 16, bytea: 17, json: 114, jsonb: 3802 };
/** int8, int2, int4, oid, float4, float8 and numeric. */
const NUMBERS = new Set([20, 21, 23, 26, 700, 701, 1700]);

/** All else stays in the server's own words, which lose nothing. */
export function toValue(text: string | null, type: number): Value {
  if (text === null) return null;
  if (type === TYPES.bool) return { bare: String(text === 't') };
  if (type === TYPES.bytea && text.startsWith('\\x')) return Buffer.from(text.slice(2), 'hex');
  return NUMBERS.has(type) ? { bare: text } : text;
}

/** A list becomes an array, unless the statement wants JSON there. */
export function toParameter(value: unknown, type?: number): string | null {
  if (value === null || typeof value === 'string') return value;
  if (!Array.isArray(value) || type === TYPES.json || type === TYPES.jsonb) return JSON.stringify(value);
  const items = value.map((item) => {
    const text = toParameter(item);
    return text === null ? 'NULL' : Array.isArray(item) ? text : `"${text.replace(/["\\]/g, '\\$&')}"`;
  });
  return `{${items.join(',')}}`;
}

/** Reads a row in the form `(1,,"a ""b""")`, where nothing at all is NULL. */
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
