import mysql, { type FieldPacket, type QueryError } from 'mysql2';
import { randomUUID } from 'node:crypto';
import { ToolError } from '../../../core/errors.js';
import type { Query, Rows, Value } from '../driver.js';
import { connectionLost, onlyReads, rowTooLarge } from '../failures.js';
import { Page } from '../page.js';
import type { Connection } from '../pool.js';
import { textOf } from '../statement.js';
import { checkAccount, withoutOwnHash } from './guard.js';
import { toParameter, toValue } from './values.js';
import type { Wire } from './wire.js';

const ERRORS = { tooLarge: 1153, endsTransaction: 1399, readOnly: 1792 };

const SESSION = ['set names utf8mb4', 'set session transaction read only'];

/** The server tells the columns of some of these only once they run. */
const INSPECTS = /^\s*(show|explain|describe|desc)\s/i;

export class MysqlConnection implements Connection {
  readonly #wire: Wire;
  #zone: string | undefined;
  #accountIsFit = false;

  constructor(wire: Wire) {
    this.#wire = wire;
    wire.reset(SESSION);
  }

  get usable(): boolean {
    return this.#wire.usable;
  }

  close(): Promise<void> {
    return this.#wire.close();
  }

  async run(query: Query): Promise<Rows> {
    try {
      this.#zone ??= String(await this.#wire.own("select if(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)"));
      if (query.access === 'guarded' && !this.#accountIsFit) {
        await checkAccount(this.#wire);
        this.#accountIsFit = true;
      }
      return await (query.access === 'write' ? this.#write(query) : this.#read(query));
    } catch (error) {
      throw this.#explain(error as QueryError, query);
    } finally {
      if (this.usable) this.#wire.reset(SESSION);
    }
  }

  async #read(query: Query): Promise<Rows> {
    // An ordinary transaction is ended in passing by statements such as ANALYZE TABLE. An XA one refuses them.
    await this.#wire.own(`xa start '${randomUUID()}'`);
    return (await this.#execute(query)).rows;
  }

  async #write(query: Query): Promise<Rows> {
    await this.#wire.own('set session transaction read write');
    await this.#wire.own('start transaction');
    const { rows, changed } = await this.#execute(query);
    await this.#wire.own('commit');
    return { ...rows, changed };
  }

  async #execute(query: Query): Promise<{ rows: Rows; changed: number }> {
    const { statement, access } = query;
    const sql = textOf(statement, () => '?');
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
      page.result.notes.push(`TIMESTAMP values are in the time zone ${this.#zone}.`);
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
