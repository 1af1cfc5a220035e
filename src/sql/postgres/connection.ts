import pg from 'pg';
import { ToolError } from '../../core/errors.js';
import { clipBytes, quote } from '../../core/text.js';
import type { Query, Rows } from '../driver.js';
import { connectionLost, onlyReads } from '../errors.js';
import { Page } from '../page.js';
import type { Connection } from '../pool.js';
import { renderSql } from '../statement.js';
import { checkAccount, confinedCall, PARALLEL_MODE } from './guard.js';
import { parseRecord, toParameter, toValue } from './values.js';
import { ALWAYS, setLocally, type Batch, type Settings, type TextRow, type Wire } from './wire.js';

const READ_ONLY_TRANSACTION = '25006';
const CONFINED = 'Before PostgreSQL 16, an account that may write is held to this. One that can only read is not.';

/** A rollback undoes every setting, but leaves advisory locks. */
const END_OF_READ = ['rollback', 'select pg_advisory_unlock_all()'];

/** Such a statement returns rows or fails in a read-only transaction, so it needs no compiling ahead to tell. */
const SELECTS = /^\s*(select|with)\s/i;

export class PostgresConnection implements Connection {
  readonly #wire: Wire;
  readonly #schema: Settings;
  #account: { confined: boolean } | undefined;

  constructor(wire: Wire, schema: string | undefined) {
    this.#wire = wire;
    this.#schema = schema ? { search_path: pg.escapeIdentifier(schema) } : {};
  }

  get usable(): boolean {
    return this.#wire.usable;
  }

  close(): Promise<void> {
    return this.#wire.close();
  }

  async run(query: Query): Promise<Rows> {
    const sql = renderSql(query.statement, (slot) => `$${slot + 1}`);
    try {
      return await (query.access === 'write' ? this.#write(query, sql) : this.#read(query, sql));
    } catch (error) {
      const explained = this.#explain(error, query, sql);
      this.#tidy(END_OF_READ);
      throw explained;
    } finally {
      if (query.access === 'write') {
        this.#account = undefined;
        this.#tidy(['discard all']);
      }
    }
  }

  async #read(query: Query, sql: string): Promise<Rows> {
    const confined = query.access === 'guarded' && (this.#account ??= await checkAccount(this.#wire)).confined;
    const before = ['begin read only', setLocally({ ...ALWAYS, ...(confined && PARALLEL_MODE), ...this.#schema })];
    if (!confined && SELECTS.test(sql) && !query.statement.values.some(Array.isArray)) {
      let page: FieldPage | undefined;
      const onFields = (fields: pg.FieldDef[]): unknown => (page = pageOf(fields, query));
      const values = parametersOf(query, []);
      await this.#wire.send({ before, sql, values, after: END_OF_READ, onFields, onRow: (row) => page!.add(row) });
      if (!page) throw onlyReads();
      return page.result;
    }

    const { fields, parameterTypes } = await this.#wire.send({ before, sql });
    // COMMIT, SET, COPY, DO, ANALYZE and the like are all allowed in a read-only transaction. None returns rows.
    if (!fields) throw onlyReads();
    const values = parametersOf(query, parameterTypes);
    const page = pageOf(fields, confined ? { ...query, skip: 0 } : query);
    const batch: Batch = confined
      ? // The function stops by itself, so it is read to its end and the connection is kept.
        { ...confinedCall(query, parameterTypes, values), onRow: ([record]) => page.add(parseRecord(record!)) || true }
      : { values, onRow: page.add };
    await this.#wire.send({ ...batch, after: END_OF_READ });
    return page.result;
  }

  async #write(query: Query, sql: string): Promise<Rows> {
    const before = ['begin', setLocally({ ...ALWAYS, ...this.#schema })];
    const { fields = [], parameterTypes } = await this.#wire.send({ before, sql });
    const page = pageOf(fields, query);
    const values = parametersOf(query, parameterTypes);
    const { tag } = await this.#wire.send({ values, onRow: (row) => page.add(row) || true });
    // On its own, so that a call which is cancelled before now never commits.
    await this.#wire.own('commit');
    return { ...page.result, changed: Number(/\d+$/.exec(tag)?.[0] ?? 0) };
  }

  /** The caller does not wait for this. The next query does, as it is queued behind it. */
  #tidy(statements: string[]): void {
    if (this.usable) this.#wire.own(statements.join('; ')).catch(() => this.close());
  }

  #explain(error: unknown, { access }: Query, sql: string): ToolError {
    if (error instanceof ToolError) return error;
    if (!(error instanceof pg.DatabaseError) || !this.usable) return connectionLost(error, access === 'write');
    const message = clipBytes(error.message, 2000);
    if (access !== 'write' && error.code === READ_ONLY_TRANSACTION) return onlyReads(message);
    const at = error.position && /syntax/.test(message) && sql.slice(Number(error.position) - 1).slice(0, 40);
    const detail = error.detail ? ` ${clipBytes(error.detail, 2000)}` : '';
    const hint = this.#account?.confined && /parallel operation/.test(message) ? CONFINED : error.hint;
    return new ToolError('failed', `${message}${at ? `, in ${quote(at)}` : ''}.${detail}`, hint);
  }
}

interface FieldPage {
  result: Rows;
  add: (row: TextRow) => boolean;
}

function pageOf(fields: pg.FieldDef[], query: Query): FieldPage {
  const names = fields.map(({ name }) => name);
  const page = new Page(names, query);
  return {
    result: page.result,
    add: (row) => page.add(fields.map(({ dataTypeID }, index) => toValue(row[index] ?? null, dataTypeID))),
  };
}

function parametersOf({ statement }: Query, types: number[]): TextRow {
  return statement.values.map((value, slot) => toParameter(value, types[slot]));
}
