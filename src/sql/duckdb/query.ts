import type { DuckDBConnection, DuckDBDataChunk, DuckDBType, DuckDBValue } from '@duckdb/node-api';
import path from 'node:path';
import { ToolError } from '../../core/errors.js';
import { clipBytes, didYouMean } from '../../core/text.js';
import type { ParentChannel } from '../../system/process/ipc.js';
import type { ResultSet, SqlQuery } from '../driver.js';
import { ResultPage } from '../page.js';
import { withoutTerminator } from '../statement.js';
import { columnsOf, engineMessage, identifier, literal, loadDuckDb, rowsOf, withInstance } from './instance.js';
import type { StoredTable } from './load.js';
import { exactText, isNested, kindOf, nestedJson, toSqlValue, type ResultColumn } from './values.js';

export interface FileQuery {
  sql: string;
  tables: (StoredTable & { name: string })[];
  /** An empty private folder for this query alone. */
  folder: string;
}

/** The first batch of a result has no rows. */
export interface ResultBatch {
  columns: ResultColumn[];
  rows: (string | null)[][];
}

/** EXPLAIN is left out, as EXPLAIN ANALYZE runs any statement. */
const READING_KEYWORDS = /^(select|from|with|values|table|(un)?pivot|describe|summarize|show)$/i;

export function queryPage(query: FileQuery & Pick<SqlQuery, 'skip' | 'maxBytes'>): Promise<ResultSet> {
  return inSandbox(query, async (connection) => {
    const { columns, chunks } = await stream(connection, query.sql);
    const names = columns.map(({ name }) => name);
    const page = new ResultPage(names, { skip: 0, maxBytes: query.maxBytes });
    let { skip } = query;
    for await (const chunk of chunks) {
      for (let index = skip; index < chunk.rowCount; index++) {
        const row = chunk.getRowValues(index).map((value, column) => toSqlValue(value, columns[column]!));
        if (!page.add(row)) return page.result;
      }
      skip = Math.max(0, skip - chunk.rowCount);
    }
    return page.result;
  });
}

/** Sends every row to the parent, whose response asks for the next batch. */
export function queryRows(query: FileQuery, parent: ParentChannel<ResultBatch>): Promise<void> {
  return inSandbox(query, async (connection) => {
    const { columns, types, chunks } = await stream(connection, query.sql);
    const textOf = (value: DuckDBValue, at: number): string | null =>
      value !== null && columns[at]!.isJson ? nestedJson(value, types[at]!) : exactText(value, columns[at]!);
    let taken = parent.ask({ columns, rows: [] });
    for await (const chunk of chunks) {
      const rows = chunk.getRows().map((row) => row.map(textOf));
      await taken;
      taken = parent.ask({ columns, rows });
    }
    await taken;
  });
}

/** The file is in the query's folder, which is the only place where the sandbox can write. */
export function queryToParquet(query: FileQuery): Promise<{ file: string; rowCount: number }> {
  return inSandbox(query, async (connection) => {
    const file = path.join(query.folder, 'result.parquet');
    await connection.run(`create temp table "pegboard result" as from (${withoutTerminator(query.sql, 'postgres')}\n)`);
    // A sum of integers has 128 bits, which DuckDB would write as a double.
    const cells = (await columnsOf(connection, '"pegboard result"')).map(({ name, type }) =>
      /^U?HUGEINT$/.test(type) ? `${identifier(name)}::decimal(38, 0) as ${identifier(name)}` : identifier(name),
    );
    const copied = await connection.run(`copy (select ${cells.join()} from "pegboard result") to ${literal(file)}`);
    return { file, rowCount: copied.rowsChanged };
  });
}

/** Runs `use` where only the query's tables exist, and nothing can be changed, once its SQL has been checked. */
function inSandbox<T>(query: FileQuery, use: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
  return withInstance(query.folder, async (connection) => {
    const views = query.tables.map(
      ({ name, file }, index) => `attach ${literal(file)} as "pegboard ${index}" (read_only);
        create view ${identifier(name)} as from "pegboard ${index}".data;`,
    );
    await connection.run(`${views.join('')}
      set enable_external_access = false; set lock_configuration = true; begin transaction read only`);
    try {
      await requireOneRead(connection, query.sql);
      return await use(connection);
    } catch (error) {
      throw error instanceof ToolError ? error : explain(engineMessage(error), query);
    }
  });
}

/**
 * A locked instance can still COPY to its temporary folder and over its attached files, and the statement types that
 * DuckDB reports do not tell reads from writes. So the statement is judged by the keywords that DuckDB finds in it.
 */
async function requireOneRead(connection: DuckDBConnection, sql: string): Promise<void> {
  if (sql.includes('\0')) throw new ToolError('invalid_arguments', 'A statement cannot hold a NUL character.');
  const tokens = await rowsOf<[string, string]>(
    connection,
    "select #2, #3 from sql_tokenize($1) where #2 <> 'COMMENT' and #3 not in (';', '')",
    [sql],
  );
  if (tokens.length === 0) throw new ToolError('failed', 'The statement is empty.');
  if ((await connection.extractStatements(sql)).count > 1) {
    throw new ToolError(
      'failed',
      'There is more than one statement, so none was run.',
      'Send one statement in each call.',
    );
  }
  const [, first] = tokens.find(([, word]) => word !== '(') ?? tokens[0]!;
  if (!READING_KEYWORDS.test(first)) throw onlyReads(first.toUpperCase());
  // `WITH x AS (COPY …) SELECT 1` is reported as a SELECT. Elsewhere the word may be a name.
  const copies = tokens.some(
    ([type, word], at) => type === 'KEYWORD' && /^copy$/i.test(word) && tokens[at - 1]?.[1] === '(',
  );
  if (copies) throw onlyReads('COPY');
}

function onlyReads(subject: string): ToolError {
  return new ToolError(
    'denied',
    `${subject} was not run: this tool only reads.`,
    'Send a SELECT, PIVOT, DESCRIBE or SUMMARIZE. export_query saves a result as a file.',
  );
}

async function stream(
  connection: DuckDBConnection,
  sql: string,
): Promise<{ columns: ResultColumn[]; types: DuckDBType[]; chunks: AsyncIterable<DuckDBDataChunk> }> {
  // The library would print times in the zone of this machine.
  (await loadDuckDb()).DuckDBTimestampTZValue.timezoneOffsetInMinutes = 0;
  const chunks = await connection.stream(sql);
  const types = chunks.columnTypes();
  const columns = chunks.columnNames().map((name, at) => {
    const type = String(types[at]);
    return { name, type, kind: kindOf(type), isJson: isNested(types[at]!) };
  });
  return { columns, types, chunks };
}

function explain(message: string, { tables }: FileQuery): ToolError {
  if (/^[\w ]+ Error: (Cannot .* read-only mode|Can only \w+ (from )?base table)/.test(message))
    return onlyReads('The statement');
  if (/^Permission Error|exists in the \w+ extension/.test(message)) {
    return new ToolError(
      'denied',
      'A statement sees only its "tables": it cannot use another file, an extension or the network.',
      'Add the file to "tables", and use its name in the SQL.',
    );
  }
  if (/^Out of Range Error: Overflow in \w+ of (DECIMAL|INT)/.test(message)) {
    return new ToolError('failed', message, 'Widen one side, as in price::DECIMAL(38, 4).');
  }
  if (!/^(Binder|Catalog|Parser|Conversion) Error/.test(message)) return new ToolError('failed', message);
  const missing = /column (?:named )?"(.+?)"(?: not found|\.| Candidate)/.exec(message)?.[1];
  const names = tables.flatMap(({ columns }) => columns.map(({ name }) => name));
  const listed = tables.map((table) => {
    const all = signatureOf(table);
    const start = clipBytes(all, 3000 / tables.length);
    return start === all ? all : `${start}… (leave "sql" out for the rest)`;
  });
  return new ToolError(
    'failed',
    // DuckDB's own suggestions include its system tables.
    message.startsWith('Catalog Error: Table') ? message.replace(/ Did you mean.*/, '') : message,
    `${(missing && didYouMean(missing, names)) ?? ''} The tables are: ${listed.join('; ')}.`.trim(),
  );
}

function signatureOf({ name, columns }: FileQuery['tables'][number]): string {
  return `${identifier(name)} (${columns.map((column) => `${identifier(column.name)} ${column.type}`).join(', ')})`;
}
