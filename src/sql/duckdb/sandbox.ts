import type { DuckDBConnection } from '@duckdb/node-api';
import { ToolError } from '../../core/errors.js';
import { clipBytes, didYouMean } from '../../core/text.js';
import { columnsOf, engineMessage, identifier, literal, rowsOf, withInstance, type SqlColumn } from './instance.js';
import type { StoredTable } from './load.js';
import { withExactQuantiles } from './quantiles.js';
import { refuseRounding } from './rounding.js';

export interface FileQuery {
  sql: string;
  tables: (StoredTable & { name: string })[];
  /** An empty private folder for this query alone. */
  folder: string;
}

/** EXPLAIN is left out, as EXPLAIN ANALYZE runs any statement. */
const READING_KEYWORDS = /^(select|from|with|values|table|(un)?pivot|describe|summarize|show)$/i;

/** Gives `use` the checked SQL to run, where only the query's tables exist, and nothing can be changed. */
export function inSandbox<T>(
  query: FileQuery,
  use: (connection: DuckDBConnection, sql: string) => Promise<T>,
): Promise<T> {
  return withInstance(query.folder, async (connection) => {
    const views = query.tables.map(
      ({ name, file }, index) => `attach ${literal(file)} as "pegboard ${index}" (read_only);
        create view ${identifier(name)} as from "pegboard ${index}".data;`,
    );
    await connection.run(`${views.join('')}
      set enable_external_access = false; set lock_configuration = true; begin transaction read only`);
    try {
      await requireOneRead(connection, query.sql);
      const sql = await withExactQuantiles(query.sql, (read) => describeIfValid(connection, read));
      if (sql !== query.sql) await requireOneRead(connection, sql);
      await refuseRounding(connection, sql);
      return await use(connection, sql);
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

async function describeIfValid(connection: DuckDBConnection, sql: string): Promise<SqlColumn[] | undefined> {
  try {
    await requireOneRead(connection, sql);
    return await columnsOf(connection, sql);
  } catch {
    // The error has aborted the transaction.
    await connection.run('rollback; begin transaction read only');
    return undefined;
  }
}

function onlyReads(subject: string): ToolError {
  return new ToolError(
    'denied',
    `${subject} was not run: this tool only reads.`,
    'Send a SELECT, PIVOT, DESCRIBE or SUMMARIZE. export_query saves a result as a file.',
  );
}

/** DuckDB's error message, with a hint at what to send instead. */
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
    return new ToolError(
      'failed',
      message,
      'Widen one side: price::DECIMAL(38, s) is exact if s is its own scale, and price::DOUBLE keeps 15 digits.',
    );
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
