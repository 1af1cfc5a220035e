import path from 'node:path';
import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { formatBytes } from '../../core/text.js';
import { Databases } from '../../sql/database.js';
import { DECIMAL_DIGITS, kindOf, temporalType } from '../../sql/duckdb/values.js';
import { appendBatch, readBatches, type SpooledValue } from '../../sql/spool.js';
import { bindPositional } from '../../sql/statement.js';
import { withQueryResult, type QueryResult } from './query.js';
import type { TableSource } from './tables/load-table.js';
import { TempFolder } from './tables/temp-folder.js';

const MAX_SPOOL_BYTES = 4 * 2 ** 30;

/** A statement, and the files or the database to run it on. */
export interface QuerySource {
  sql: string;
  tables?: TableSource[];
  database?: string;
}

/** Runs `use` on every row of a query, whether it is on files or on a database. */
export function withWholeResult<T>(
  source: QuerySource,
  context: CallContext,
  use: (result: QueryResult) => Promise<T>,
): Promise<T> {
  const tables = tablesOf(source, context);
  return tables ? withQueryResult(tables, source.sql, context, use) : withDatabaseResult(source, context, use);
}

/** Undefined for a query on a database. */
export function tablesOf({ tables, database }: QuerySource, { host }: CallContext): TableSource[] | undefined {
  if (tables && database) throw new ToolError('invalid_arguments', 'Give "tables" or "database", not both.');
  const tool = tables ? 'query_files' : 'query_database';
  if (host.settings.disabled.includes(tool)) {
    const message = `SQL on ${tables ? 'files' : 'a database'} is off, as Pegboard runs with --disable ${tool}.`;
    throw new ToolError('denied', message);
  }
  if (tables || host.settings.toolsets.includes('database')) return tables;
  throw new ToolError('invalid_arguments', 'No database is connected.', 'Name the files to query in "tables".');
}

function withDatabaseResult<T>(
  { sql, database: name }: QuerySource,
  { host, signal }: CallContext,
  use: (result: QueryResult) => Promise<T>,
): Promise<T> {
  const database = host.service(Databases).get(name);
  const statement = bindPositional(sql, database.dialect, []);
  return host.service(TempFolder).withFolder(async (folder) => {
    const spoolFile = path.join(folder, 'spool');
    const result = await database.run(
      { statement, access: 'guarded', skip: 0, maxBytes: MAX_SPOOL_BYTES, spoolFile },
      signal,
    );
    if (result.more)
      throw new ToolError(
        'too_large',
        `The result is over the limit of ${formatBytes(MAX_SPOOL_BYTES)}.`,
        'Select less.',
      );
    appendBatch(spoolFile, result.rows);

    const types = result.columns.map(() => new ColumnType());
    for await (const batch of readBatches(spoolFile, signal)) {
      for (const row of batch) row.forEach((value, column) => types[column]!.add(value));
    }
    async function* rows(): QueryResult['rows'] {
      for await (const batch of readBatches(spoolFile, signal)) yield batch.map((row) => row.map(textOf));
    }
    const columns = result.columns.map((name, at) => ({ name, type: types[at]!.name, kind: kindOf(types[at]!.name) }));
    return use({ columns, notes: result.notes, rows: rows() });
  });
}

function textOf(value: SpooledValue): string | null {
  if (value === null || typeof value === 'string') return value;
  return 'hex' in value ? value.hex : value.literal;
}

/** The DuckDB type that holds all of a column's values exactly. It goes by the values, as SQLite's columns have no types. */
class ColumnType {
  readonly #seen = new Set<string>();
  #wholeDigits = 0;
  #scale = 0;

  add(value: SpooledValue): void {
    if (value === null) return;
    if (typeof value === 'string') return void this.#seen.add(temporalType(value) ?? 'VARCHAR');
    if ('hex' in value) return void this.#seen.add('BLOB');
    const [, whole, fraction = ''] = /^-?(\d+)(?:\.(\d+))?$/.exec(value.literal) ?? [];
    this.#seen.add(whole ? 'DECIMAL' : /^(true|false)$/.test(value.literal) ? 'BOOLEAN' : 'DOUBLE');
    this.#wholeDigits = Math.max(this.#wholeDigits, whole?.length ?? 0);
    this.#scale = Math.max(this.#scale, fraction.length);
  }

  get name(): string {
    const seen = [...this.#seen].sort().join();
    if (seen === 'DECIMAL,DOUBLE') return 'DOUBLE';
    if (seen === 'DATE,TIMESTAMP') return 'TIMESTAMP';
    if (seen !== 'DECIMAL') return this.#seen.size === 1 ? seen : 'VARCHAR';
    if (this.#scale === 0 && this.#wholeDigits <= DECIMAL_DIGITS.short) return 'BIGINT';
    const precision = this.#wholeDigits + this.#scale;
    return precision <= DECIMAL_DIGITS.max ? `DECIMAL(${precision},${this.#scale})` : 'VARCHAR';
  }
}
