import type { DuckDBConnection } from '@duckdb/node-api';
import { quote } from '../../core/text.js';
import { columnsOf, identifier, rowsOf } from './instance.js';
import { DECIMAL_DIGITS } from './values.js';

/** A double holds any decimal of 15 digits well enough to get it back. */
const DOUBLE_DIGITS = 15;
const MAX_RESTORED_SCALE = 8;

/** A query that gives the table `raw`, as read from JSON or SQLite, with types that suit its values better. */
export async function withRefinedTypes(connection: DuckDBConnection, note: (text: string) => void): Promise<string> {
  const cells: string[] = [];
  for (const { name, type } of await columnsOf(connection, 'raw')) {
    const value = await (type === 'JSON' ? mixedValue(connection, name, note) : exactValue(connection, name, type));
    cells.push(`${value} as ${identifier(name)}`);
  }
  return `select ${cells.join()} from raw`;
}

/** DuckDB gives a column of mixed kinds as JSON, in which a string keeps its quotes, so LIKE 'The %' finds nothing. */
async function mixedValue(connection: DuckDBConnection, name: string, note: (text: string) => void): Promise<string> {
  const column = identifier(name);
  const kinds = (await rowsOf<[string]>(connection, `select distinct json_type(${column}) from raw`)).flat();
  const isNested = kinds.includes('OBJECT') || kinds.includes('ARRAY');
  if (kinds.filter(Boolean).length > 1)
    note(`Column ${quote(name)} mixes kinds of value, so it is ${isNested ? 'JSON' : 'text'}.`);
  return isNested ? column : `${column} ->> '$'`;
}

/** Sums of doubles such as 19.99 drift. They become decimals, in lists and structs too, if that changes no value. */
async function exactValue(connection: DuckDBConnection, name: string, type: string): Promise<string> {
  const column = identifier(name);
  // A struct's quoted field names are skipped.
  const withDecimals = (digits: number, scale: number): string =>
    type.replace(/"[^"]*"|\bDOUBLE(?=[,)[]|$)/g, (word) => (word === 'DOUBLE' ? `decimal(${digits}, ${scale})` : word));
  const hasDoubles = withDecimals(DOUBLE_DIGITS, 1) !== type;
  for (let scale = 1; hasDoubles && scale <= MAX_RESTORED_SCALE; scale++) {
    const restored = `try_cast(${column} as ${withDecimals(DOUBLE_DIGITS, scale)})::${type}`;
    const misfits = await rowsOf(connection, `select 1 from raw where ${restored} is distinct from ${column} limit 1`);
    if (misfits.length === 0) return `${column}::${withDecimals(DECIMAL_DIGITS.short, scale)}`;
  }
  return column;
}
