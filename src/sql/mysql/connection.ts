import mysql, { type FieldPacket, type QueryError } from 'mysql2';
import { randomUUID } from 'node:crypto';
import { ToolError } from '../../core/errors.js';
import type { Query, Rows, Value } from '../driver.js';
import { connectionLost, onlyReads, rowTooLarge } from '../errors.js';
import { Page } from '../page.js';
import type { Connection } from '../pool.js';
import { renderSql } from '../statement.js';
import { checkAccount, withoutOwnHash } from './guard.js';
import { toParameter, toValue } from './values.js';
import type { Wire } from './wire.js';

const ERRORS = { tooLarge: 1153, endsTransaction: 1399, readOnly: 1792 };

/** The server tells the columns of some of these only once they run. */
const INSPECTS = /^\s*(show|explain|describe|desc)\s/i;

/** What a connection learns of its server, once. */
interface Session {
  zone: string;
  /** `transaction_read_only`, or on an older server `tx_read_only`. */
  readOnlyVariable: string;
}

export class MysqlConnection implements Connection {
  readonly #wire: Wire;
  #session: Session | undefined;
  #accountIsFit = false;

  constructor(wire: Wire) {
    this.#wire = wire;
  }

  get usable(): boolean {
    return this.#wire.usable;
  }

  close(): Promise<void> {
    return this.#wire.close();
  }

  async run(query: Query): Promise<Rows> {
    try {
      if (!this.#session) await this.#start();
      if (query.access === 'guarded' && !this.#accountIsFit) {
        await checkAccount(this.#wire);
        this.#accountIsFit = true;
      }
      return query.access === 'write' ? await this.#write(query) : (await this.#execute(query)).rows;
    } catch (error) {
      throw this.#explain(error as QueryError, query);
    } finally {
      if (this.usable && this.#session) this.#readyToRead(this.#session);
    }
  }

  async #start(): Promise<void> {
    const rows = await this.#wire.own<[string, string]>(`show variables
      where variable_name in ('time_zone', 'system_time_zone', 'transaction_read_only')`);
    const { time_zone: zone, system_time_zone: systemZone, transaction_read_only: known } = Object.fromEntries(rows);
    this.#session = {
      zone: (zone === 'SYSTEM' ? systemZone : zone)!,
      readOnlyVariable: known ? 'transaction_read_only' : 'tx_read_only',
    };
    this.#readyToRead(this.#session);
  }

  /** Done between calls, so that a query waits only to be compiled and run. No snapshot is taken until then. */
  #readyToRead({ readOnlyVariable }: Session): void {
    // An ordinary transaction is ended in passing by statements such as ANALYZE TABLE. An XA one refuses them.
    this.#wire.reset([`set names utf8mb4, session ${readOnlyVariable} = on`, `xa start '${randomUUID()}'`]);
  }

  async #write(query: Query): Promise<Rows> {
    this.#wire.reset(['set names utf8mb4']);
    await this.#wire.own('start transaction');
    const { rows, changed } = await this.#execute(query);
    await this.#wire.own('commit');
    return { ...rows, changed };
  }

  async #execute(query: Query): Promise<{ rows: Rows; changed: number }> {
    const { statement, access } = query;
    const sql = renderSql(statement, () => '?');
    const prepared = await this.#wire.prepare(sql);
    // SET, CALL, KILL, INTO OUTFILE and the like are all allowed in a read-only transaction. None returns rows.
    if (access !== 'write' && prepared.columns.length === 0 && !INSPECTS.test(sql)) throw onlyReads();

    let fields: FieldPacket[] = [];
    let page = new Page([], query);
    const values = statement.slots.map((slot) => toParameter(statement.values[slot]));
    const read = (value: unknown, index: number): Value =>
      withoutOwnHash(toValue(value, fields[index]!), fields[index]!.name);
    const changed = await this.#wire.execute(prepared, values, {
      onFields(found) {
        fields = found;
        page = new Page(
          fields.map(({ name }) => name),
          query,
        );
      },
      onRow: (row) => page.add(row.map(read)) || access === 'write',
    });
    if (fields.some(({ columnType }) => columnType === mysql.Types.TIMESTAMP)) {
      page.result.notes.push(`TIMESTAMP values are in the time zone ${this.#session!.zone}.`);
    }
    return { rows: page.result, changed };
  }

  #explain(error: QueryError, { access }: Query): ToolError {
    if (error instanceof ToolError) return error;
    if (error.errno === ERRORS.tooLarge) return rowTooLarge();
    if (!this.usable) return connectionLost(error, access === 'write');
    if (access !== 'write' && (error.errno === ERRORS.readOnly || error.errno === ERRORS.endsTransaction)) {
      return onlyReads('The statement would change something');
    }
    return new ToolError('failed', `${error.message}.`);
  }
}
