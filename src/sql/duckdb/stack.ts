import type { DuckDBConnection } from '@duckdb/node-api';
import { count, quote } from '../../core/text.js';
import { columnsOf, identifier, literal, rowsOf } from './instance.js';
import type { Part, StagedColumn } from './part.js';
import { kindOf, scaleOf } from './values.js';

interface SourceColumn extends StagedColumn {
  isEmpty: boolean;
}

/** One column of a folder's table, as each of the files that has it gives it. */
interface StackedColumn {
  name: string;
  /** By the index of their part. */
  sources: Map<number, SourceColumn>;
}

/** Makes `stored.data` of the tables `part0`, `part1`…, matching their columns by name. Returns notes. */
export async function stackParts(connection: DuckDBConnection, parts: Part[], fileNames: string[]): Promise<string[]> {
  const columns = await matchColumns(connection, parts);
  const notes: string[] = [];
  let fileColumn = 'file';
  while (columns.has(fileColumn)) fileColumn = `_${fileColumn}`;
  if (fileColumn !== 'file') notes.push(`Each row's file is in the column ${quote(fileColumn)}.`);

  const merged = [];
  for (const column of columns.values()) {
    merged.push({ ...column, ...(await mergeTypes(connection, column, fileNames, notes)) });
    const lacking = fileNames.filter((_, part) => !column.sources.has(part));
    if (lacking.length === 0) continue;
    notes.push(
      `Column ${quote(column.name)} is NULL for ${count(lacking.length, 'file')} without it, such as ${quote(lacking[0])}.`,
    );
  }
  const definitions = merged.map(({ name, type }) => `${identifier(name)} ${type}`);
  await connection.run(`begin; create table stored.data (${definitions.join()}, ${fileColumn} varchar)`);
  for (const [part, fileName] of fileNames.entries()) {
    const cells = merged.map(({ sources, withUnits }) => {
      const source = sources.get(part);
      if (!source || source.isEmpty) return 'null';
      return identifier(source.name) + (withUnits && source.unit ? ` || ${literal(` ${source.unit}`)}` : '');
    });
    await connection.run(`insert into stored.data select ${cells.join()}, ${literal(fileName)} from part${part}`);
  }
  await connection.run('commit');
  return notes;
}

async function matchColumns(connection: DuckDBConnection, parts: Part[]): Promise<Map<string, StackedColumn>> {
  const columns = new Map<string, StackedColumn>();
  for (const [index, part] of parts.entries()) {
    const own = await columnsOf(connection, `part${index}`);
    const [counts] = await rowsOf<bigint[]>(connection, `select count(columns(*)) from part${index}`);
    for (const [at, { name, type }] of own.entries()) {
      const key = name.toLowerCase();
      if (!columns.has(key)) columns.set(key, { name, sources: new Map() });
      const unit = 'columns' in part ? part.columns[at]?.unit : undefined;
      columns.get(key)!.sources.set(index, { name, type, unit, isEmpty: counts![at] === 0n });
    }
  }
  return columns;
}

/** A type that holds the column's values from every file. Text, where they are not of one kind or one unit. */
async function mergeTypes(
  connection: DuckDBConnection,
  { name, sources }: StackedColumn,
  fileNames: string[],
  notes: string[],
): Promise<{ type: string; withUnits?: boolean }> {
  const filled = [...sources].filter(([, { isEmpty }]) => !isEmpty);
  /** Each distinct value of a property, with the last file that has it. */
  const distinct = (of: (source: SourceColumn) => string | undefined): Map<string | undefined, string> =>
    new Map(filled.map(([part, source]) => [of(source), quote(fileNames[part])]));
  const listed = (found: Map<string | undefined, string>): string =>
    [...found].map(([value, file]) => `${value ?? 'no unit'} in ${file}`).join(', ');

  const [types, units] = [distinct(({ type }) => type), distinct(({ unit }) => unit)];
  const kinds = distinct(({ type }) => kindOf(type).replace('timestamp', 'date'));
  if (kinds.size > 1) {
    notes.push(`Column ${quote(name)} is text, as the files differ: ${listed(kinds)}.`);
    return { type: 'VARCHAR', withUnits: true };
  }
  if ([...units.keys()].filter(Boolean).length > 1) {
    notes.push(`Column ${quote(name)} is text such as "12.5 €", as its units cannot be added up: ${listed(units)}.`);
    return { type: 'VARCHAR', withUnits: true };
  }
  if (units.size > 1) notes.push(`Column ${quote(name)} has ${listed(units)}.`);
  if (types.size <= 1) return { type: [...types.keys()][0] ?? 'VARCHAR' };
  const union = [...types.keys()].map((type) => `select null::${type}`).join(' union all ');
  const common = await columnsOf(connection, union).catch(() => undefined);
  if (!common) notes.push(`Column ${quote(name)} is text, as the files nest its values differently.`);
  const type = common?.[0]?.type ?? 'VARCHAR';
  const scale = scaleOf(type);
  if (scale !== undefined && [...types.keys()].some((each) => (scaleOf(each!) ?? 0) > scale))
    notes.push(
      `Column ${quote(name)} is rounded to ${count(scale, 'decimal')}, as the files differ: ${listed(types)}.`,
    );
  return { type };
}
