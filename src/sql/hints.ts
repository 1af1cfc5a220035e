import { clipBytes, didYouMean } from '../core/text.js';
import type { SchemaReader } from './driver.js';
import type { Statement } from './statement.js';

const NO_TABLE = /no such table: (.+)\.$|relation "(.+)" does not exist|Table '(.+)' doesn't exist/;
const NO_COLUMN =
  /no such column: (.+?)(?: - should this .*|\.)$|column "?(.+?)"? does not exist|Unknown column '(.+?)'/;
const NO_EXECUTE = /execute command denied .* for routine/;
const MAX_TABLES = 10;

/** A name without its schema or table, and without quotes. */
export function unqualifiedName(name: string): string {
  return name.replace(/^.*\./s, '').replace(/["`]/g, '');
}

/** A hint for the engine's error `message`, such as the names closest to an unknown table or column. */
export async function hintFor(
  message: string,
  { pieces, stacked }: Statement,
  schema: SchemaReader,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (stacked) return 'Send one statement in each call.';
  if (NO_EXECUTE.test(message)) {
    return "Do without it, or have the user GRANT EXECUTE on that routine. It usually runs with its author's rights.";
  }
  const missing = (pattern: RegExp): string | undefined => pattern.exec(message)?.slice(1).find(Boolean);
  const [table, column] = [missing(NO_TABLE), missing(NO_COLUMN)];
  if (!table && !column) return undefined;

  const tables = await schema.tables(signal);
  if (table) {
    const names = tables.map(({ name }) => name);
    // The table may exist in another schema, or in another letter case.
    const same = names.filter((name) => unqualifiedName(name).toLowerCase() === unqualifiedName(table).toLowerCase());
    if (same.length > 0) return `There is ${same.slice(0, MAX_TABLES).join(', ')}.`;
    return didYouMean(unqualifiedName(table), names) ?? 'describe_database lists the tables.';
  }
  const words = new Set(
    pieces
      .join(' ')
      .toLowerCase()
      .split(/[^\p{L}\p{N}_$]+/u),
  );
  const used = tables.filter(({ name }) => words.has(unqualifiedName(name).toLowerCase())).slice(0, MAX_TABLES);
  const columns = (await schema.details(used, signal)).flatMap((detail) => detail.column ?? []);
  if (columns.length === 0) return undefined;
  return (
    didYouMean(unqualifiedName(column!), columns) ?? `There are: ${clipBytes([...new Set(columns)].join(', '), 1000)}.`
  );
}
