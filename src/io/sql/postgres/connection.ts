import pg from 'pg';
import { ToolError } from '../../../core/errors.js';
import { clipBytes, quote } from '../../../core/text.js';
import type { Query, Rows } from '../driver.js';
import { connectionLost, onlyReads } from '../failures.js';
import { Page } from '../page.js';
import type { Connection } from '../pool.js';
import { textOf } from '../statement.js';
import { confinedCall, PARALLEL_MODE } from './confined.js';
import { checkAccount } from './guard.js';
import { ALWAYS, setLocally, type Settings } from './settings.js';
import { parseRecord, toParameter, toValue } from './values.js';
import type { TextRow, Wire } from './wire.js';

const READ_ONLY_TRANSACTION = '25006';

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
    const sql = textOf(query.statement, (slot) => `$${slot + 1}`);
    try {
      return await this.#run(query, sql);
    } catch (error) {
      throw this.#explain(error, query, sql);
    } finally {
      if (this.usable) this.#reset(query).catch(() => this.close());
    }
  }

  async #run(query: Query, sql: string): Promise<Rows> {
    const writes = query.access === 'write';
    const confined = query.access === 'guarded' && (this.#account ??= await checkAccount(this.#wire)).confined;
    const settings = { ...ALWAYS, ...(confined && PARALLEL_MODE), ...this.#schema };
    const setup = [writes ? 'begin' : 'begin read only', setLocally(settings)];
    const { fields, parameterTypes } = await this.#wire.prepare(setup, sql);
    // COMMIT, SET, COPY, DO, ANALYZE and the like are all allowed in a read-only transaction. None returns rows.
    if (!fields && !writes) throw onlyReads();

    const params = query.statement.values.map((value, slot) => toParameter(value, parameterTypes[slot]));
    const page = new Page(fields?.map(({ name }) => name) ?? [], confined ? { ...query, skip: 0 } : query);
    const add = (row: TextRow): boolean =>
      page.add(fields!.map(({ dataTypeID }, index) => toValue(row[index] ?? null, dataTypeID)));
    if (confined) {
      const call = confinedCall(query, parameterTypes, params);
      // The function stops by itself, so it is read to its end and the connection is kept.
      await this.#wire.execute(call.values, ([record]) => add(parseRecord(record!)) || true, call.sql);
      return page.result;
    }
    const tag = await this.#wire.execute(params, (row) => add(row) || writes);
    if (!writes) return page.result;
    await this.#wire.own('commit');
    return { ...page.result, changed: Number(/\d+$/.exec(tag)?.[0] ?? 0) };
  }

  /** The caller does not wait for this. The next query does, as it is queued behind it. */
  async #reset({ access }: Query): Promise<unknown> {
    // A rollback undoes every setting, but leaves advisory locks.
    if (access !== 'write') return this.#wire.own('rollback; select pg_advisory_unlock_all()');
    this.#account = undefined;
    return Promise.all([this.#wire.own('rollback'), this.#wire.own('discard all')]);
  }

  #explain(error: unknown, { access }: Query, sql: string): ToolError {
    if (error instanceof ToolError) return error;
    if (!(error instanceof pg.DatabaseError) || !this.usable) return connectionLost(error, access === 'write');
    const message = clipBytes(error.message, 2000);
    if (access !== 'write' && error.code === READ_ONLY_TRANSACTION) return onlyReads(message);
    const at = error.position && /syntax/.test(message) && sql.slice(Number(error.position) - 1).slice(0, 40);
    const detail = error.detail ? ` ${clipBytes(error.detail, 2000)}` : '';
    return new ToolError('failed', `${message}${at ? `, in ${quote(at)}` : ''}.${detail}`, error.hint);
  }
}
