import path from 'node:path';
import { PassThrough } from 'node:stream';
import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { quote } from '../../core/text.js';
import { stageRows } from '../../formats/table/staging.js';
import type { Value } from '../../formats/table/table.js';
import type { ResultSet, SqlQuery } from '../../sql/driver.js';
import { DuckDb } from '../../sql/duckdb/engine.js';
import type { SqlColumn } from '../../sql/duckdb/instance.js';
import type { ResultBatch } from '../../sql/duckdb/query.js';
import type { FileQuery } from '../../sql/duckdb/sandbox.js';
import type { ResultColumn } from '../../sql/duckdb/values.js';
import type { TableSource } from './tables/load-table.js';
import { lossesOf, notesOf, withTables, type NamedTable } from './tables/named-tables.js';
import { TempFolder } from './tables/temp-folder.js';

/** The whole result of a statement. */
export interface QueryResult {
  columns: ResultColumn[];
  /** What the reading of the tables left out or found doubtful. Every tool shows them. */
  notes: string[];
  /** What a file of the result would lack. */
  losses?: string[];
  /** Batches of rows, to be read once. Values are spelled as `exactText` describes, and nested ones as JSON. */
  rows: AsyncIterable<Value[][]>;
}

/** A Parquet file in our temporary folder, which lasts until the callback that was given it has ended. */
export interface ParquetFile {
  file: string;
  rowCount: number;
  notes: string[];
}

/** Runs `use` on the result as it streams in. The statement is stopped when `use` ends, so it need not read it all. */
export function withQueryResult<T>(
  sources: TableSource[],
  sql: string,
  context: CallContext,
  use: (result: QueryResult) => Promise<T>,
): Promise<T> {
  return withTables(sources, context, (tables) =>
    withQuery(tables, sql, context, async (query) => {
      const finished = new AbortController();
      const batches = new PassThrough({ objectMode: true, highWaterMark: 1 });
      const pass = (batch: ResultBatch): Promise<unknown> => new Promise((taken) => batches.write(batch, taken));
      const running = context.host
        .service(DuckDb)
        .run('queryRows', query, AbortSignal.any([context.signal, finished.signal]), pass)
        .then(
          () => batches.end(),
          (error: Error) => batches.on('error', () => {}).destroy(error),
        );
      const iterator = batches[Symbol.asyncIterator]() as AsyncIterableIterator<ResultBatch>;
      async function* rows(): AsyncGenerator<Value[][]> {
        for await (const batch of iterator) yield batch.rows;
      }
      try {
        const { columns } = (await iterator.next()).value as ResultBatch;
        return await use({ columns, notes: notesOf(tables, context), losses: lossesOf(tables), rows: rows() });
      } finally {
        finished.abort(new ToolError('cancelled', 'The rest of the result was not needed.'));
        await running;
      }
    }),
  );
}

/** Writes the result as Parquet, with DuckDB's own types, and runs `use` on the file. */
export function withParquetFile<T>(
  sources: TableSource[],
  sql: string,
  context: CallContext,
  use: (written: ParquetFile) => Promise<T>,
): Promise<T> {
  return withTables(sources, context, (tables) =>
    withQuery(tables, sql, context, async (query) => {
      const written = await context.host.service(DuckDb).run('queryToParquet', query, context.signal);
      return use({ ...written, notes: [...lossesOf(tables), ...notesOf(tables, context)] });
    }),
  );
}

/** The same for rows from elsewhere, such as a database. Each column's `type` is DuckDB's, and its name unique. */
export function withRowsAsParquet<T>(
  { columns, rows, notes }: Omit<QueryResult, 'columns'> & { columns: SqlColumn[] },
  context: CallContext,
  use: (written: ParquetFile) => Promise<T>,
): Promise<T> {
  const duckDb = context.host.service(DuckDb);
  return context.host.service(TempFolder).withFolder(async (folder) => {
    const part = { format: 'rows' as const, file: path.join(folder, 'rows'), shown: 'the result', columns };
    await stageRows(rows, part.file);
    const request = { parts: [part], file: path.join(folder, 'rows.duckdb'), folder };
    const tables = [{ ...(await duckDb.run('loadTable', request, context.signal)), name: 'result' }];
    return use({
      ...(await duckDb.run('queryToParquet', { sql: 'from result', tables, folder }, context.signal)),
      notes,
    });
  });
}

/** One page of a result, without the tables' notes. */
export function queryPage(
  tables: NamedTable[],
  sql: string,
  page: Pick<SqlQuery, 'skip' | 'maxBytes'>,
  context: CallContext,
): Promise<ResultSet> {
  return withQuery(tables, sql, context, (query) =>
    context.host.service(DuckDb).run('queryPage', { ...query, ...page }, context.signal),
  );
}

function withQuery<T>(
  loaded: NamedTable[],
  sql: string,
  context: CallContext,
  use: (query: FileQuery) => Promise<T>,
): Promise<T> {
  const tables = loaded.map(({ name, file, columns, rowCount }) => ({ name, file, columns, rowCount }));
  return context.host
    .service(TempFolder)
    .withFolder((folder) => use({ sql, tables, folder }))
    .catch((error: unknown) => {
      // The notes say why a column that was to be summed is text.
      if (!(error instanceof ToolError) || error.code !== 'failed' || !error.hint) throw error;
      const causes = error.message.includes('VARCHAR') ? loaded.flatMap((table) => untypedCause(table, sql)) : [];
      throw new ToolError(
        error.code,
        [...causes, error.message].join(' '),
        [error.hint, ...notesOf(loaded, context)].join(' '),
      );
    });
}

/** Why columns that the statement may take for numbers or dates are text, if it is that they have no values. */
function untypedCause({ name, rowCount, untyped }: NamedTable, sql: string): string[] {
  if (rowCount === 0 && untyped.length > 0)
    return [`The table ${quote(name)} has no rows, so its columns are taken as text.`];
  const words = (text: string): string =>
    ` ${text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_]+/gu, ' ')
      .trim()} `;
  return untyped
    .filter((column) => words(sql).includes(words(column)))
    .map((column) => `Column ${quote(column)} of ${quote(name)} is empty in every row, so it is taken as text.`);
}
