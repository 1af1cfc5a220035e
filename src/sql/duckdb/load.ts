import type { DuckDBConnection } from '@duckdb/node-api';
import { rmSync, statSync } from 'node:fs';
import { ToolError } from '../../core/errors.js';
import { limits } from '../../core/limits.js';
import { quote } from '../../core/text.js';
import {
  columnsOf,
  engineMessage,
  identifier,
  literal,
  rowsOf,
  threadCount,
  withInstance,
  type Part,
  type SqlColumn,
} from './instance.js';
import { stackParts } from './stack.js';

export interface LoadRequest {
  parts: Part[];
  /** For a folder: each part's value in the column of file names. */
  fileNames?: string[];
  /** The database file to make. */
  file: string;
  /** An empty private folder to spill to. */
  folder: string;
  /** How many cores the server needs meanwhile. */
  busyCores?: number;
}

/** The table `data`, in a database file of its own. */
export interface StoredTable {
  file: string;
  columns: SqlColumn[];
  rowCount: number;
}

/** A sentence about one of the parts, or about all of them. */
export interface PartNote {
  part?: number;
  text: string;
}

const DEFAULT_JSON_OBJECT_BYTES = 16 * 1024 * 1024;
const MAX_JSON_OBJECT_BYTES = 256 * 1024 * 1024;
/** DuckDB keeps the end of its buffer for itself, and misreads a last line that runs into it. */
const JSON_PADDING_BYTES = 1024;
/** A double holds any decimal of 15 digits well enough to get it back. */
const DOUBLE_DIGITS = 15;
const MAX_RESTORED_SCALE = 8;

export function loadTable({
  parts,
  fileNames,
  file,
  folder,
  busyCores,
}: LoadRequest): Promise<StoredTable & { notes: PartNote[] }> {
  return withInstance(folder, async (connection) => {
    const notes: PartNote[] = [];
    await connection.run(`set threads = ${threadCount(busyCores)}; attach ${literal(file)} as stored`);
    for (const [index, part] of parts.entries()) {
      const note = (text: string): void => void notes.push({ part: index, text });
      try {
        await loadPart(connection, part, fileNames ? `part${index}` : 'stored.data', note);
      } catch (error) {
        if (error instanceof ToolError) throw error;
        const cause = engineMessage(error).replaceAll(part.file, part.shown);
        throw new ToolError('unsupported', `${quote(part.shown)} could not be loaded. ${cause}`);
      }
    }
    if (fileNames) notes.push(...(await stackParts(connection, parts, fileNames)).map((text) => ({ text })));
    const [[rowCount]] = (await rowsOf(connection, 'select count(*) from stored.data')) as [[bigint]];
    const columns = await columnsOf(connection, 'stored.data');
    await connection.run('detach stored');
    return { file, columns, rowCount: Number(rowCount), notes };
  });
}

async function loadPart(
  connection: DuckDBConnection,
  part: Part,
  table: string,
  note: (text: string) => void,
): Promise<void> {
  const create = (select: string): Promise<unknown> => connection.run(`create table ${table} as ${select}`);
  if (part.format === 'sqlite' || part.format === 'json') {
    const staged = part.format === 'sqlite' ? (await import('./sqlite-table.js')).stageSqlite(part, note) : part;
    await connection.run(`create or replace temp table raw as ${selectFrom(staged)}`);
    await create(await withExactDecimals(connection, note));
  } else {
    await create(selectFrom(part));
  }
  rmSync(part.file);
}

function selectFrom(part: Exclude<Part, { format: 'sqlite' }>): string {
  // DuckDB takes a path as a glob, and a folder named `a=b` as a column.
  const file = `${literal(part.file.replace(/[*?[]/g, '[$&]'))}, hive_partitioning = false`;
  const objectBytes = Math.min(
    MAX_JSON_OBJECT_BYTES,
    Math.max(DEFAULT_JSON_OBJECT_BYTES, statSync(part.file).size + JSON_PADDING_BYTES),
  );
  switch (part.format) {
    case 'parquet':
      return `from read_parquet(${file})`;
    case 'json':
      // Types come from every row. Only ISO dates are taken as dates, as DuckDB would guess at 01-02-2024.
      return `from read_json(${file}, sample_size = -1, maximum_object_size = ${objectBytes}, dateformat = 'iso',
        timestampformat = 'iso', field_appearance_threshold = 0, map_inference_threshold = -1)`;
    case 'csv':
      return selectCsv(file, part.columns, `delim = ${literal(part.delimiter)}, header = ${part.hasHeader}`);
    case 'rows': {
      const sizes = `max_line_size = ${limits.outputBytes}, buffer_size = ${2 * limits.outputBytes}`;
      return selectCsv(
        file,
        part.columns,
        `header = false, new_line = '\\n', nullstr = 'N', allow_quoted_nulls = false, ${sizes}`,
      );
    }
  }
}

function selectCsv(file: string, columns: SqlColumn[], options: string): string {
  const types = columns.map(({ type }, index) => `c${index}: ${literal(type === 'BLOB' ? 'VARCHAR' : type)}`);
  const cells = columns.map(
    ({ name, type }, index) => `${type === 'BLOB' ? 'unhex' : ''}(c${index}) as ${identifier(name)}`,
  );
  return `select ${cells.join()}
    from read_csv(${file}, auto_detect = false, columns = {${types.join()}}, quote = '"', escape = '"', ${options})`;
}

/** JSON and SQLite give 19.99 as a double, whose sums drift. A column becomes a decimal if that changes no value. */
async function withExactDecimals(connection: DuckDBConnection, note: (text: string) => void): Promise<string> {
  const cells: string[] = [];
  for (const { name, type } of await columnsOf(connection, 'raw')) {
    const column = identifier(name);
    if (type === 'JSON') {
      const kinds = (await rowsOf<[string]>(connection, `select distinct json_type(${column}) from raw`)).flat();
      const isNested = kinds.includes('OBJECT') || kinds.includes('ARRAY');
      if (kinds.filter(Boolean).length > 1)
        note(`Column ${quote(name)} mixes kinds of value, so it is ${isNested ? 'JSON' : 'text'}.`);
      // As JSON, a string keeps its quotes, and LIKE 'The %' finds nothing.
      if (!isNested) {
        cells.push(`${column} ->> '$' as ${column}`);
        continue;
      }
    }
    const exact = await decimalTypeOf(connection, column, type);
    cells.push(exact ? `${column}::${exact} as ${column}` : column);
  }
  return `select ${cells.join()} from raw`;
}

/** `type` with decimals in place of its doubles, those in lists and structs too, if that changes no value. */
async function decimalTypeOf(connection: DuckDBConnection, column: string, type: string): Promise<string | undefined> {
  const withDecimals = (digits: number, scale: number): string =>
    type.replace(/"[^"]*"|\bDOUBLE(?=[,)[]|$)/g, (word) => (word === 'DOUBLE' ? `decimal(${digits}, ${scale})` : word));
  if (withDecimals(DOUBLE_DIGITS, 1) === type) return undefined;
  for (let scale = 1; scale <= MAX_RESTORED_SCALE; scale++) {
    const restored = `try_cast(${column} as ${withDecimals(DOUBLE_DIGITS, scale)})::${type}`;
    const misfits = await rowsOf(connection, `select 1 from raw where ${restored} is distinct from ${column} limit 1`);
    if (misfits.length === 0) return withDecimals(18, scale);
  }
  return undefined;
}
