import type { QueryError } from 'mysql2';
import { randomUUID } from 'node:crypto';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import type { ResultSet, SqlQuery } from '../driver.js';
import { connectionLost, readOnlyViolation, rowTooLarge, Untrusted } from '../errors.js';
import type { Connection } from '../pool.js';
import { renderSql, tokensOf } from '../statement.js';
import { checkMysqlAccount } from './guard.js';
import { ResultSets } from './result-sets.js';
import { toMysql } from './values.js';
import type { MysqlWire } from './wire.js';

const ERRORS = { tooLarge: 1153, endsTransaction: 1399, readOnly: 1792 };

/** For some of these statements the server reports no columns until they run. */
const INSPECTS = /^\s*(show|explain|describe|desc)\s/i;

/** Without XA, the only statements that a client may run, as none of them commits. */
const QUERIES = /^[\s(]*(select|with|show|explain|describe|desc)\b/i;

/** The variables that stop a slow statement in MariaDB and in MySQL, with their units in a second. */
const TIMEOUT_VARIABLES = { max_statement_time: 1, max_execution_time: 1000 };

/** What is learnt once for each connection. */
interface Session {
  zone: string;
  /** `transaction_read_only`, or on an older server `tx_read_only`. */
  readOnlyVariable: string;
  /** The SET statement that follows each reset. */
  setup: string;
  hasXa: boolean;
}

export class MysqlConnection implements Connection {
  readonly #wire: MysqlWire;
  readonly #querySeconds: number | undefined;
  #session: Session | undefined;
  #accountChecked = false;

  constructor(wire: MysqlWire, querySeconds: number | undefined) {
    this.#querySeconds = querySeconds;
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
      this.#session ??= await this.#initialize();
      if (query.access === 'guarded' && !this.#accountChecked) {
        if (!this.#session.hasXa) throw withoutXa();
        await checkMysqlAccount(this.#wire);
        this.#accountChecked = true;
      }
      return query.access === 'write' ? await this.#write(query) : (await this.#execute(query)).result;
    } catch (error) {
      throw this.#toToolError(error as QueryError, query);
    } finally {
      if (this.usable && this.#session) this.#resetForRead(this.#session);
    }
  }

  async #initialize(): Promise<Session> {
    const names = ['time_zone', 'system_time_zone', 'transaction_read_only', ...Object.keys(TIMEOUT_VARIABLES)];
    const rows = await this.#wire.query<[string, string]>(
      `show variables where variable_name in ('${names.join("', '")}')`,
    );
    const variables = Object.fromEntries(rows);
    // A reset would also drop a limit that is set on the account.
    const timeouts = Object.entries(TIMEOUT_VARIABLES).flatMap(([name, units]) => {
      const [current, wanted] = [Number(variables[name]), (this.#querySeconds ?? 0) * units];
      return current > 0 ? `session ${name} = ${Math.max(current, wanted)}` : [];
    });
    const session = {
      zone: (variables.time_zone === 'SYSTEM' ? variables.system_time_zone : variables.time_zone)!,
      readOnlyVariable: variables.transaction_read_only ? 'transaction_read_only' : 'tx_read_only',
      setup: ['set names utf8mb4', ...timeouts].join(', '),
      hasXa: await this.#wire.query(xaStart()).then(
        () => true,
        (error: unknown) => {
          if (!this.usable) throw error;
          return false;
        },
      ),
    };
    this.#resetForRead(session);
    return session;
  }

  /** Runs between calls, so that a query waits only for its own prepare and execute. It takes no snapshot yet. */
  #resetForRead({ setup, readOnlyVariable, hasXa }: Session): void {
    // Statements such as ANALYZE TABLE implicitly commit an ordinary transaction. An XA transaction refuses them.
    // Vitess ignores the read-only variable, but not a transaction's own access mode.
    this.#wire.reset(
      hasXa ? [`${setup}, session ${readOnlyVariable} = on`, xaStart()] : [setup, 'start transaction read only'],
    );
  }

  async #write(query: SqlQuery): Promise<ResultSet> {
    this.#wire.reset([this.#session!.setup]);
    await this.#wire.query('start transaction');
    const { result, affectedRows } = await this.#execute(query);
    await this.#wire.query('commit');
    // For a procedure, MySQL counts only the rows of its last statement.
    const [first] = tokensOf(query.statement.pieces[0]!, 'mysql');
    return first?.text.toLowerCase() === 'call' ? result : { ...result, affectedRows };
  }

  async #execute(query: SqlQuery): Promise<{ result: ResultSet; affectedRows: number }> {
    const { statement, access } = query;
    const { hasXa, zone } = this.#session!;
    const sql = renderSql(statement, () => '?');
    if (access !== 'write' && !hasXa && !QUERIES.test(sql)) {
      throw readOnlyViolation(
        'On a server without XA, a statement must start with SELECT, WITH, SHOW, EXPLAIN or DESCRIBE',
      );
    }
    const prepared = await this.#wire.prepare(sql);
    // SET, CALL, KILL, INTO OUTFILE and the like are all allowed in a read-only transaction. None returns rows.
    if (access !== 'write' && prepared.columns.length === 0 && !INSPECTS.test(sql)) throw readOnlyViolation();

    const sets = new ResultSets(query, zone);
    const values = statement.slots.map((slot) => toMysql(statement.values[slot]));
    const affectedRows = await this.#wire.execute(prepared, values, {
      onFields: (fields) => sets.start(fields),
      onRow: (row) => sets.add(row) || access === 'write',
    });
    const result = sets.finish();
    // A read that has filled its page is still running. Its last page gets the warnings.
    if (this.usable) result.notes.push(...(await this.#warningNotes()));
    return { result, affectedRows };
  }

  /** MySQL only warns where it cuts a GROUP_CONCAT or a recursion short, or alters a value to make it fit. */
  async #warningNotes(): Promise<string[]> {
    const rows = await this.#wire.query<[level: string, code: number, message: string]>('show warnings');
    const [first, ...others] = rows.filter(([level]) => level === 'Warning');
    return first ? [`The server warns: ${quote(first[2])}${others.length > 0 ? ', and more' : ''}.`] : [];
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

function xaStart(): string {
  return `xa start '${randomUUID()}'`;
}

function withoutXa(): Untrusted {
  return new Untrusted(
    'This server has no XA transactions, like Vitess (PlanetScale), so a query cannot be held to reading.',
    "the account is not checked, and a query's locks and variables may outlast it",
    'Give the --database URL an account or password that can only read.',
  );
}
