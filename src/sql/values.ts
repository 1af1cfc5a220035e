import { count } from '../core/text.js';
import type { Value } from './driver.js';

/** Text that, without quotes, could be taken for something else or would hide a character. */
const AMBIGUOUS = /^$|^["\s]|\s$|[\p{Cc}\u2028\u2029]|^(null|true|false|nan|-?infinity|[-+]?[\d.]+(e[-+]?\d+)?)$|^x'/iu;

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
export function shorten(value: Value, length: number): Value {
  if (typeof value === 'string' && value.length > length) {
    const start = value.slice(0, length).replace(/[\ud800-\udbff]$/, '');
    return { bare: `${JSON.stringify(start)}…[cut from ${count(Buffer.byteLength(value), 'byte')}]` };
  }
  if (!(value instanceof Uint8Array) || value.length <= length) return value;
  return { bare: `${formatValue(value.subarray(0, length))}…[cut from ${count(value.length, 'byte')}]` };
}
