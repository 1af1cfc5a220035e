import mysql, { type FieldPacket, type TypeCast } from 'mysql2';
import { shortestFloat, type SqlValue } from '../driver.js';

const { Types, TypedParameter } = mysql;
const NUMBERS_AS_TEXT = new Set([Types.LONGLONG, Types.DECIMAL, Types.NEWDECIMAL]);

/** mysql2 would parse these types into objects, losing part of the value. */
export const keepBytes: TypeCast = (field, next) =>
  ['GEOMETRY', 'VECTOR'].includes(field.type) ? field.buffer() : next();

export function fromMysql(value: unknown, { columnType = 0 }: FieldPacket): SqlValue {
  if (typeof value === 'number') return { literal: String(columnType === Types.FLOAT ? shortestFloat(value) : value) };
  return typeof value === 'string' && NUMBERS_AS_TEXT.has(columnType) ? { literal: value } : (value as SqlValue);
}

/** mysql2 sends every number as a double, which would make exact arithmetic inexact. */
export function toMysql(value: unknown): unknown {
  if (typeof value === 'object') return value && JSON.stringify(value);
  if (typeof value !== 'number' || String(value).includes('e')) return value;
  return Number.isInteger(value) ? TypedParameter.LONGLONG(value) : TypedParameter.NEWDECIMAL(String(value));
}
