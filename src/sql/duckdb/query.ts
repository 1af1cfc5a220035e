import type { DuckDBConnection, DuckDBDataChunk, DuckDBType, DuckDBValue } from '@duckdb/node-api';
import path from 'node:path';
import type { ParentChannel } from '../../system/process/ipc.js';
import type { ResultSet, SqlQuery } from '../driver.js';
import { ResultPage } from '../page.js';
import { withoutTerminator } from '../statement.js';
import { columnsOf, identifier, literal, loadDuckDb } from './instance.js';
import { inSandbox, type FileQuery } from './sandbox.js';
import { exactText, isNested, kindOf, nestedJson, toSqlValue, type ResultColumn } from './values.js';

/** The first batch of a result has no rows. */
export interface ResultBatch {
  columns: ResultColumn[];
  rows: (string | null)[][];
}

export function queryPage(query: FileQuery & Pick<SqlQuery, 'skip' | 'maxBytes'>): Promise<ResultSet> {
  return inSandbox(query, async (connection, sql) => {
    const { columns, chunks } = await stream(connection, sql);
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
  return inSandbox(query, async (connection, sql) => {
    const { columns, types, chunks } = await stream(connection, sql);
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
  return inSandbox(query, async (connection, sql) => {
    const file = path.join(query.folder, 'result.parquet');
    await connection.run(`create temp table "pegboard result" as from (${withoutTerminator(sql, 'postgres')}\n)`);
    // A sum of integers has 128 bits, which DuckDB would write as a double.
    const cells = (await columnsOf(connection, '"pegboard result"')).map(({ name, type }) =>
      /^U?HUGEINT$/.test(type) ? `${identifier(name)}::decimal(38, 0) as ${identifier(name)}` : identifier(name),
    );
    const copied = await connection.run(`copy (select ${cells.join()} from "pegboard result") to ${literal(file)}`);
    return { file, rowCount: copied.rowsChanged };
  });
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
