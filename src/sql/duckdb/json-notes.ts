import type { DuckDBConnection } from '@duckdb/node-api';
import { quote } from '../../core/text.js';
import { columnsOf, identifier, rowsOf, type SqlColumn } from './instance.js';

/** As deep as `{"response": {"body": {"items": […]}}}`. */
const MAX_DEPTH = 3;

/** Notes on where the table `raw`, as read from JSON, has other rows or columns than its reader would expect. */
export async function jsonNotes(connection: DuckDBConnection): Promise<string[]> {
  return [...(await wrappedRecordsNote(connection)), ...renamedKeyNotes(await columnsOf(connection, 'raw'))];
}

/** SQL ignores letter case, so DuckDB loads the key `Name` beside `name` as `Name_1`. */
function renamedKeyNotes(columns: SqlColumn[]): string[] {
  const byLowerCase = new Map(columns.map(({ name }) => [name.toLowerCase(), name]));
  return columns.flatMap(({ name }) => {
    const key = /^(.+)_\d+$/.exec(name)?.[1];
    const twin = key && byLowerCase.get(key.toLowerCase());
    return twin && twin !== key
      ? `Column ${quote(name)} may be the key ${quote(key)}, which differs from ${quote(twin)} only in letter case.`
      : [];
  });
}

/** An API's reply, such as `{"data": […]}`, loads as one row. */
async function wrappedRecordsNote(connection: DuckDBConnection): Promise<string[]> {
  const [[rows]] = (await rowsOf(connection, 'select count(*) from raw')) as [[bigint]];
  let longest = { list: '', length: 0 };
  for (const list of rows === 1n ? await listsIn(connection, []) : []) {
    const [[length]] = (await rowsOf(connection, `select len(raw.${list})::int from raw`)) as [[number]];
    if (length > longest.length) longest = { list, length };
  }
  if (longest.length < 2) return [];
  const unnest = `unnest(${longest.list}, max_depth := 2)`;
  return [`It is one object, and so one row. Selecting ${unnest} gives the records in it as rows.`];
}

/** The SQL for each list of records in the struct at `path`, or in the table `raw` if that is empty. */
async function listsIn(connection: DuckDBConnection, path: string[]): Promise<string[]> {
  const lists: string[] = [];
  const fields = path.length > 0 ? `unnest(raw.${path.join('.')})` : '*';
  for (const { name, type } of await columnsOf(connection, `select ${fields} from raw`)) {
    const field = [...path, identifier(name)];
    if (/(\)|\]|^JSON)\[\]$/.test(type)) lists.push(field.join('.'));
    else if (/^STRUCT.*\[\].*\)$/s.test(type) && field.length < MAX_DEPTH)
      lists.push(...(await listsIn(connection, field)));
  }
  return lists;
}
