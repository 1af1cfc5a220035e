import path from 'node:path';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import { count, listOfAtMost, quote } from '../../../core/text.js';
import type { LoadedTable, TableSource } from './load-table.js';
import { TableStore } from './store.js';

const MAX_LOSSES_NAMED = 8;

export type NamedTable = LoadedTable & { name: string };

/** Loads the tables that are not loaded yet, and keeps them all while `use` runs. */
export async function withTables<T>(
  sources: TableSource[],
  context: CallContext,
  use: (tables: NamedTable[]) => Promise<T>,
): Promise<T> {
  const names = namesOf(sources);
  const store = context.host.service(TableStore);
  const tables: (NamedTable & { release(): void })[] = [];
  try {
    for (const [index, source] of sources.entries()) {
      tables.push({ ...(await store.acquire(source, context)), name: names[index]! });
    }
    return await use(tables);
  } finally {
    for (const table of tables) table.release();
  }
}

/** The tables' notes, as many as fit in a quarter of a result. */
export function notesOf(tables: NamedTable[], { maxBytes }: CallContext): string[] {
  const all = tables.flatMap(({ name, notes, units }) =>
    [...notes, ...unitsNote(units)].map((note) => (tables.length > 1 ? `${name}: ${note}` : note)),
  );
  let room = maxBytes / 4;
  const shown = all.filter((note) => (room -= Buffer.byteLength(note) + 1) >= 0);
  if (shown.length === all.length) return all;
  return [...shown, `query_files without "sql" shows ${count(all.length - shown.length, 'more note')} on the reading.`];
}

function unitsNote(units: Map<string, string>): string[] {
  const columns = new Map<string, string[]>();
  for (const [name, unit] of units) columns.set(unit, [...(columns.get(unit) ?? []), quote(name)]);
  const lists = [...columns].map(
    ([unit, names]) => `${unit} in ${names.join(', ')}${unit === '%' ? ' (5 means 5%)' : ''}`,
  );
  return lists.length > 0 ? [`Units: ${lists.join('; ')}.`] : [];
}

/** What the tables' files hold and their typed columns do not, for a tool that writes a result to a file. */
export function lossesOf(tables: NamedTable[]): string[] {
  const losses = tables.flatMap(({ name: table, misfits, units }) => {
    const column = (name: string): string => quote(name) + (tables.length > 1 ? ` in ${table}` : '');
    return [
      ...[...misfits].map(([name, cells]) => `${count(cells, 'value')} of ${column(name)} (read as NULL)`),
      ...[...units].map(([name, unit]) => `the ${quote(unit)} of ${column(name)}`),
    ];
  });
  if (losses.length === 0) return [];
  const named = listOfAtMost(losses, MAX_LOSSES_NAMED);
  return [
    `As read, the data lacks ${named}. So does the new file, if it has those cells. To export a column as typed, name it in its table's "text".`,
  ];
}

/** A table with no name takes that of its file, made into one that needs no quotes. */
function namesOf(sources: TableSource[]): string[] {
  const names = sources.map(({ name, path: { real } }) => {
    const stem = path.parse(real.replace(/\.gz$/i, '')).name;
    return name ?? stem.replace(/[^\p{L}\p{M}\p{N}]+/gu, '_').replace(/^\d/, '_$&');
  });
  const folded = names.map((name) => name.toLowerCase());
  const repeated = names.find((_, index) => folded.indexOf(folded[index]!) < index);
  if (repeated === undefined) return names;
  throw new ToolError('invalid_arguments', `Two tables are named ${quote(repeated)}.`, 'Give each its own "name".');
}
