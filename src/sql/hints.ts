import { clipBytes, didYouMean } from '../core/text.js';
import type { Database } from './database.js';
import type { Statement } from './statement.js';

const NO_TABLE = /no such table: (.+)\.$|relation "(.+)" does not exist|Table '(.+)' doesn't exist/;
const NO_COLUMN =
  /no such column: (.+?)(?: - should this .*|\.)$|column "?(.+?)"? does not exist|Unknown column '(.+?)'/;
const MAX_TABLES = 10;

/** A name without its schema or table, and without quotes. */
export function bareName(name: string): string {
  return name.replace(/^.*\./s, '').replace(/["`]/g, '');
}

/** What would help with the next try, after the engine said `message`. */
export async function hintFor(
  message: string,
  { pieces, stacked }: Statement,
  database: Database,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (stacked) return 'Send one statement in each call.';
  const missing = (pattern: RegExp): string | undefined => pattern.exec(message)?.slice(1).find(Boolean);
  const [table, column] = [missing(NO_TABLE), missing(NO_COLUMN)];
  if (!table && !column) return undefined;

  const tables = await database.tables(signal);
  if (table) {
    const names = tables.map(({ name }) => name);
    // It may be there after all, in another schema or letter case.
    const same = names.filter((name) => bareName(name).toLowerCase() === bareName(table).toLowerCase());
    if (same.length > 0) return `There is ${same.slice(0, MAX_TABLES).join(', ')}.`;
    return didYouMean(bareName(table), names) ?? 'describe_database lists the tables.';
  }
  const words = new Set(
    pieces
      .join(' ')
      .toLowerCase()
      .split(/[^\p{L}\p{N}_$]+/u),
  );
  const used = tables.filter(({ name }) => words.has(bareName(name).toLowerCase())).slice(0, MAX_TABLES);
  const columns = (await database.details(used, signal)).flatMap((detail) => detail.column ?? []);
  if (columns.length === 0) return undefined;
  return didYouMean(bareName(column!), columns) ?? `There are: ${clipBytes([...new Set(columns)].join(', '), 1000)}.`;
}
