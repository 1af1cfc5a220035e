import pg from 'pg';
import { ToolError } from '../../core/errors.js';
import { clipBytes, quote } from '../../core/text.js';
import type { ResultSet, SqlQuery } from '../driver.js';
import { connectionLost, readOnlyViolation } from '../errors.js';
import { ResultPage } from '../page.js';
import type { Connection } from '../pool.js';
import { renderSql } from '../statement.js';
import { checkPostgresAccount, confinedCall, PARALLEL_MODE } from './guard.js';
import { fromPostgres, parseRecord, toPostgres } from './values.js';
import {
  BASE_SETTINGS,
  setLocally,
  type Batch,
  type PostgresSettings,
  type PostgresWire,
  type TextRow,
} from './wire.js';

const READ_ONLY_TRANSACTION = '25006';
const CONFINED_HINT = 'Before PostgreSQL 16, an account that may write is held to this. One that can only read is not.';

/** A rollback undoes every setting, but leaves advisory locks. */
const END_OF_READ = ['rollback', 'select pg_advisory_unlock_all()'];

/** In a read-only transaction such a statement returns rows or fails, so it need not be described before it runs. */
const SELECTS = /^\s*(select|with)\s/i;

export class PostgresConnection implements Connection {
  readonly #wire: PostgresWire;
  readonly #schema: PostgresSettings;
  #account: { confined: boolean } | undefined;

  constructor(wire: PostgresWire, schema: string | undefined) {
    this.#wire = wire;
    this.#schema = schema ? { search_path: pg.escapeIdentifier(schema) } : {};
  }

  get usable(): boolean {
    return this.#wire.usable;
  }

  close(): Promise<void> {
    return this.#wire.close();
  }

  async run(query: SqlQuery): Promise<ResultSet> {
    const sql = renderSql(query.statement, (slot) => `$${slot + 1}`);
    try {
      return await (query.access === 'write' ? this.#write(query, sql) : this.#read(query, sql));
    } catch (error) {
      const toolError = this.#toToolError(error, query, sql);
      this.#cleanUp(END_OF_READ);
      throw toolError;
    } finally {
      if (query.access === 'write') {
        this.#account = undefined;
        this.#cleanUp(['discard all']);
      }
    }
  }

  async #read(query: SqlQuery, sql: string): Promise<ResultSet> {
    const confined = query.access === 'guarded' && (this.#account ??= await checkPostgresAccount(this.#wire)).confined;
    const before = [
      'begin read only',
      setLocally({ ...BASE_SETTINGS, ...(confined && PARALLEL_MODE), ...this.#schema }),
    ];
    if (!confined && SELECTS.test(sql) && !query.statement.values.some(Array.isArray)) {
      let page: FieldPage | undefined;
      const onFields = (fields: pg.FieldDef[]): unknown => (page = pageOf(fields, query));
      const values = parametersOf(query, []);
      await this.#wire.send({ before, sql, values, after: END_OF_READ, onFields, onRow: (row) => page!.add(row) });
      if (!page) throw readOnlyViolation();
      return page.result;
    }

    const { fields, parameterTypes } = await this.#wire.send({ before, sql });
    // COMMIT, SET, COPY, DO, ANALYZE and the like are all allowed in a read-only transaction. None returns rows.
    if (!fields) throw readOnlyViolation();
    const values = parametersOf(query, parameterTypes);
    const page = pageOf(fields, confined ? { ...query, skip: 0 } : query);
    const batch: Batch = confined
      ? // The function stops at the size limit, so all its rows are read and the connection can be reused.
        { ...confinedCall(query, parameterTypes, values), onRow: ([record]) => page.add(parseRecord(record!)) || true }
      : { values, onRow: page.add };
    await this.#wire.send({ ...batch, after: END_OF_READ });
    return page.result;
  }

  async #write(query: SqlQuery, sql: string): Promise<ResultSet> {
    const before = ['begin', setLocally({ ...BASE_SETTINGS, ...this.#schema })];
    const { fields = [], parameterTypes } = await this.#wire.send({ before, sql });
    const page = pageOf(fields, query);
    const values = parametersOf(query, parameterTypes);
    const { tag } = await this.#wire.send({ values, onRow: (row) => page.add(row) || true });
    // A separate round trip, so that a call that was cancelled before this point never commits.
    await this.#wire.query('commit');
    return { ...page.result, affectedRows: Number(/\d+$/.exec(tag)?.[0] ?? 0) };
  }

  /** Not awaited: pg queues the next query behind it. */
  #cleanUp(statements: string[]): void {
    if (this.usable) this.#wire.query(statements.join('; ')).catch(() => this.close());
  }

  #toToolError(error: unknown, { access }: SqlQuery, sql: string): ToolError {
    if (error instanceof ToolError) return error;
    if (!(error instanceof pg.DatabaseError) || !this.usable) return connectionLost(error, access === 'write');
    const message = clipBytes(error.message, 2000);
    if (access !== 'write' && error.code === READ_ONLY_TRANSACTION) return readOnlyViolation(message);
    const at = error.position && /syntax/.test(message) && sql.slice(Number(error.position) - 1).slice(0, 40);
    const detail = error.detail ? ` ${clipBytes(error.detail, 2000)}` : '';
    const hint = this.#account?.confined && /parallel operation/.test(message) ? CONFINED_HINT : error.hint;
    return new ToolError('failed', `${message}${at ? `, in ${quote(at)}` : ''}.${detail}`, hint);
  }
}

interface FieldPage {
  result: ResultSet;
  add: (row: TextRow) => boolean;
}

function pageOf(fields: pg.FieldDef[], query: SqlQuery): FieldPage {
  const names = fields.map(({ name }) => name);
  const page = new ResultPage(names, query);
  return {
    result: page.result,
    add: (row) => page.add(fields.map(({ dataTypeID }, index) => fromPostgres(row[index] ?? null, dataTypeID))),
  };
}

function parametersOf({ statement }: SqlQuery, types: number[]): TextRow {
  return statement.values.map((value, slot) => toPostgres(value, types[slot]));
}
