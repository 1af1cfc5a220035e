import type { DatabaseSyncInstance, StatementSyncInstance } from '@photostructure/sqlite';
import { ToolError } from '../../core/errors.js';
import type { Query, Rows, Value } from '../driver.js';
import { onlyReads } from '../errors.js';
import { Page } from '../page.js';
import { renderSql, withoutEnding } from '../statement.js';

const EXACTLY = { readBigInts: true, returnArrays: true };

export function execute(connection: DatabaseSyncInstance, query: Query): Rows {
  const { values, slots } = query.statement;
  const sql = renderSql(query.statement, (slot) => (isTiny(values[slot]) ? 'cast(? as real)' : '?'));
  const plain = connection.prepare(sql, EXACTLY);
  const columns = plain.columns().map(({ name }) => name);
  if (query.access !== 'write' && columns.length === 0) throw onlyReads();

  function read(prepared: StatementSyncInstance, convert: (value: unknown) => Value): Rows {
    const page = new Page(columns, query);
    const rows = prepared.iterate(...slots.map((slot) => toParameter(values[slot])));
    try {
      for (const row of rows) if (!page.add((row as unknown[]).map(convert)) && query.access !== 'write') break;
    } finally {
      // After an error too, or the statement may keep its lock on the file.
      rows.return?.();
    }
    return page.result;
  }

  const quoting = withTextAsJson(connection, sql, columns.length);
  if (!quoting) return read(plain, toValue);
  const result = read(quoting, (value) => toValue(typeof value === 'string' ? JSON.parse(value) : value));
  // Inside another query, a UNION of reals and integers turns the integers into reals.
  const cells = /\b(union|intersect|except)\b/i.test(sql) ? result.rows.flat() : [];
  return cells.some(isWholeReal) && !cells.some(holdsNul) ? read(plain, toValue) : result;
}

/**
 * The library ends a text at its first NUL, so SQLite is made to hand each over as JSON. The OFFSET keeps it from
 * working out a value again for each use. Gives nothing for what cannot be nested: EXPLAIN, PRAGMA and writes.
 */
function withTextAsJson(
  connection: DatabaseSyncInstance,
  sql: string,
  width: number,
): StatementSyncInstance | undefined {
  const names = Array.from({ length: width }, (_, index) => `c${index}`);
  const cells = names.map((name) => `iif(typeof(${name}) = 'text', json_quote(${name} || ''), ${name})`);
  const rows = `pegboard_rows(${names.join()}) as (select * from (${withoutEnding(sql, 'sqlite')}) limit -1 offset 0)`;
  try {
    return connection.prepare(`with ${rows} select ${cells.join()} from pegboard_rows`, EXACTLY);
  } catch {
    return undefined;
  }
}

function isWholeReal(value: Value): boolean {
  return value instanceof Object && 'bare' in value && value.bare.endsWith('.0');
}

function holdsNul(value: Value): boolean {
  return typeof value === 'string' && value.includes('\0');
}

/** The library would bind such a number as the integer 0. */
function isTiny(value: unknown): value is number {
  return typeof value === 'number' && value > 0 && value < Number.EPSILON;
}

function toParameter(value: unknown): unknown {
  if (typeof value === 'string' && value.includes('\0')) {
    throw new ToolError('invalid_arguments', 'A text value holds a NUL character, where SQLite would cut it short.');
  }
  if (isTiny(value)) return String(value);
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

function toValue(value: unknown): Value {
  if (typeof value === 'bigint') return { bare: String(value) };
  // A real keeps its point, as that decides how SQLite divides it.
  if (typeof value === 'number') return { bare: String(value).replace(/^-?\d+$/, '$&.0') };
  return value as Value;
}
