import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { ToolError } from '../../../core/errors.js';
import type { Query, Rows, Value } from '../driver.js';
import { onlyReads } from '../failures.js';
import { Page } from '../page.js';
import { textOf } from '../statement.js';

export function execute(connection: DatabaseSyncInstance, query: Query): Rows {
  const { values, slots } = query.statement;
  const prepared = connection.prepare(
    textOf(query.statement, (slot) => (isTiny(values[slot]) ? 'cast(? as real)' : '?')),
    { readBigInts: true, returnArrays: true },
  );
  const columns = prepared.columns().map(({ name }) => name);
  if (query.access !== 'write' && columns.length === 0) throw onlyReads();
  const page = new Page(columns, query);
  const rows = prepared.iterate(...slots.map((slot) => toParameter(values[slot])));
  try {
    for (const row of rows) if (!page.add((row as unknown[]).map(toValue)) && query.access !== 'write') break;
  } finally {
    // After an error too, or the statement may keep its lock on the file.
    rows.return?.();
  }
  return page.result;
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
