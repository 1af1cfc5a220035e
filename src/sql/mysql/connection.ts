import mysql, { type FieldPacket, type QueryError } from 'mysql2';
import { randomUUID } from 'node:crypto';
import { ToolError } from '../../core/errors.js';
import type { ResultSet, SqlQuery, SqlValue } from '../driver.js';
import { connectionLost, readOnlyViolation, rowTooLarge } from '../errors.js';
import { ResultPage } from '../page.js';
import type { Connection } from '../pool.js';
import { renderSql } from '../statement.js';
import { checkMysqlAccount, withoutOwnHash } from './guard.js';
import { fromMysql, toMysql } from './values.js';
import type { MysqlWire } from './wire.js';

const ERRORS = { tooLarge: 1153, endsTransaction: 1399, readOnly: 1792 };

/** For some of these statements the server reports no columns until they run. */
const INSPECTS = /^\s*(show|explain|describe|desc)\s/i;

/** Server variables, read once for each connection. */
interface Session {
  zone: string;
  /** `transaction_read_only`, or on an older server `tx_read_only`. */
  readOnlyVariable: string;
}

export class MysqlConnection implements Connection {
  readonly #wire: MysqlWire;
  #session: Session | undefined;
  #accountChecked = false;

  constructor(wire: MysqlWire) {
    this.#wire = wire;
  }

  get usable(): boolean {
    return this.#wire.usable;
  }

  close(): Promise<void> {
    return this.#wire.close();
  }

  async run(query: SqlQuery): Promise<ResultSet> {
    try {
      if (!this.#session) await this.#initialize();
      if (query.access === 'guarded' && !this.#accountChecked) {
        await checkMysqlAccount(this.#wire);
        this.#accountChecked = true;
      }
      return query.access === 'write' ? await this.#write(query) : (await this.#execute(query)).rows;
    } catch (error) {
      throw this.#toToolError(error as QueryError, query);
    } finally {
      if (this.usable && this.#session) this.#resetForRead(this.#session);
    }
  }

  async #initialize(): Promise<void> {
    const rows = await this.#wire.query<[string, string]>(`show variables
      where variable_name in ('time_zone', 'system_time_zone', 'transaction_read_only')`);
    const { time_zone: zone, system_time_zone: systemZone, transaction_read_only: known } = Object.fromEntries(rows);
    this.#session = {
      zone: (zone === 'SYSTEM' ? systemZone : zone)!,
      readOnlyVariable: known ? 'transaction_read_only' : 'tx_read_only',
    };
    this.#resetForRead(this.#session);
  }

  /** Runs between calls, so that a query waits only for its own prepare and execute. It takes no snapshot yet. */
  #resetForRead({ readOnlyVariable }: Session): void {
    // Statements such as ANALYZE TABLE implicitly commit an ordinary transaction. An XA transaction refuses them.
    this.#wire.reset([`set names utf8mb4, session ${readOnlyVariable} = on`, `xa start '${randomUUID()}'`]);
  }

  async #write(query: SqlQuery): Promise<ResultSet> {
    this.#wire.reset(['set names utf8mb4']);
    await this.#wire.query('start transaction');
    const { rows, affectedRows } = await this.#execute(query);
    await this.#wire.query('commit');
    return { ...rows, affectedRows };
  }

  async #execute(query: SqlQuery): Promise<{ rows: ResultSet; affectedRows: number }> {
    const { statement, access } = query;
    const sql = renderSql(statement, () => '?');
    const prepared = await this.#wire.prepare(sql);
    // SET, CALL, KILL, INTO OUTFILE and the like are all allowed in a read-only transaction. None returns rows.
    if (access !== 'write' && prepared.columns.length === 0 && !INSPECTS.test(sql)) throw readOnlyViolation();

    let fields: FieldPacket[] = [];
    let page = new ResultPage([], query);
    const values = statement.slots.map((slot) => toMysql(statement.values[slot]));
    const read = (value: unknown, index: number): SqlValue =>
      withoutOwnHash(fromMysql(value, fields[index]!), fields[index]!.name);
    const affectedRows = await this.#wire.execute(prepared, values, {
      onFields(found) {
        fields = found;
        page = new ResultPage(
          fields.map(({ name }) => name),
          query,
        );
      },
      onRow: (row) => page.add(row.map(read)) || access === 'write',
    });
    if (fields.some(({ columnType }) => columnType === mysql.Types.TIMESTAMP)) {
      page.result.notes.push(`TIMESTAMP values are in the time zone ${this.#session!.zone}.`);
    }
    return { rows: page.result, affectedRows };
  }

  #toToolError(error: QueryError, { access }: SqlQuery): ToolError {
    if (error instanceof ToolError) return error;
    if (error.errno === ERRORS.tooLarge) return rowTooLarge();
    if (!this.usable) return connectionLost(error, access === 'write');
    if (access !== 'write' && (error.errno === ERRORS.readOnly || error.errno === ERRORS.endsTransaction)) {
      return readOnlyViolation('The statement would change something');
    }
    return new ToolError('failed', `${error.message}.`);
  }
}
