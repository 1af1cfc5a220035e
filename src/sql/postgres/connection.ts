import pg from 'pg';
import { codeOf, ToolError } from '../../core/errors.js';
import { clipBytes, quote } from '../../core/text.js';
import { isFromClient, type ResultSet, type SqlQuery } from '../driver.js';
import { connectionLost, readOnlyViolation } from '../errors.js';
import { ResultPage } from '../page.js';
import type { Connection } from '../pool.js';
import { renderSql } from '../statement.js';
import { BEGIN_WITH_FUNCTION, checkPostgresAccount, confinedCall, PARALLEL_MODE } from './guard.js';
import { NOTE_BYTES, USES_ROW_SECURITY, watchRowSecurity, type RowSecurityNote } from './row-security.js';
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
const DIVISION_BY_ZERO = '22012';
const CONFINED_HINT = 'Before PostgreSQL 16, an account that may write is held to this. One that can only read is not.';

/** A rollback undoes every setting, but leaves advisory locks. */
const END_OF_READ = ['rollback', 'select pg_advisory_unlock_all()'];

/** In a read-only transaction such a statement returns rows or fails, so it need not be described before it runs. */
const SELECTS = /^\s*(select|with)\s/i;

interface SessionFacts {
  /** Applied in each transaction. */
  settings: PostgresSettings;
  /** Whether a pooler is in between, so that nothing lasts from one transaction to the next. */
  pooled: boolean;
  /** Whether any table has row-level security. */
  rowSecurity: boolean;
}

interface Prepared {
  fields: pg.FieldDef[] | undefined;
  parameterTypes: number[];
  /** Only in a database with row-level security. */
  note?: RowSecurityNote;
}

export class PostgresConnection implements Connection {
  readonly #wire: PostgresWire;
  readonly #settings: PostgresSettings;
  readonly #pooled: boolean;
  #rowSecurity: boolean;
  #account: { confined: boolean } | undefined;
  #cleaning: Promise<unknown> | undefined;

  constructor(wire: PostgresWire, { settings, pooled, rowSecurity }: SessionFacts) {
    this.#wire = wire;
    this.#settings = { ...BASE_SETTINGS, ...settings };
    this.#pooled = pooled;
    this.#rowSecurity = rowSecurity;
  }

  get usable(): boolean {
    return this.#wire.usable;
  }

  close(): Promise<void> {
    return this.#wire.close();
  }

  async run(query: SqlQuery): Promise<ResultSet> {
    const sql = renderSql(query.statement, (slot) => `$${slot + 1}`);
    await this.#cleaning;
    try {
      return await (query.access === 'write' ? this.#write(query, sql) : this.#read(query, sql));
    } catch (error) {
      const toolError = this.#toToolError(error, query, sql);
      this.#cleanUp(END_OF_READ);
      throw toolError;
    }
  }

  async #read(query: SqlQuery, sql: string): Promise<ResultSet> {
    const trust = { trusted: query.access === 'trusted', pooled: this.#pooled };
    const confined = isFromClient(query) && (this.#account ??= await checkPostgresAccount(this.#wire, trust)).confined;
    if (!confined && !this.#rowSecurity && SELECTS.test(sql) && !query.statement.values.some(Array.isArray)) {
      const result = await this.#readInOneTrip(query, sql);
      if (result) return result;
    }

    const begin = confined && this.#pooled ? BEGIN_WITH_FUNCTION : ['begin read only'];
    const { fields, parameterTypes, note } = await this.#prepare(begin, sql, confined ? PARALLEL_MODE : {});
    // COMMIT, SET, COPY, DO, ANALYZE and the like are all allowed in a read-only transaction. None returns rows.
    if (!fields) throw readOnlyViolation();
    const values = parametersOf(query, parameterTypes);
    const page = pageOf(fields, confined ? { ...query, skip: 0 } : query, note);
    const batch: Batch = confined
      ? // The function stops at the size limit, so all its rows are read and the connection can be reused.
        { ...confinedCall(query, parameterTypes, values), onRow: ([record]) => page.add(parseRecord(record!)) || true }
      : { sql: note && sql, values, onRow: page.add };
    await this.#wire.send({ ...batch, after: note ? [] : END_OF_READ });
    if (note) {
      await addNote(page.result, note);
      this.#cleanUp(END_OF_READ);
    }
    return page.result;
  }

  /** Returns undefined, with nothing run, if a table has been given row-level security since the last call. */
  async #readInOneTrip(query: SqlQuery, sql: string): Promise<ResultSet | undefined> {
    // Only an error makes the server skip the rest of a batch.
    const before = ['begin read only', setLocally(this.#settings, `1 / (not ${USES_ROW_SECURITY})::int`)];
    let page: FieldPage | undefined;
    const onFields = (fields: pg.FieldDef[]): unknown => (page = pageOf(fields, query));
    const values = parametersOf(query, []);
    try {
      await this.#wire.send({ before, sql, values, after: END_OF_READ, onFields, onRow: (row) => page!.add(row) });
    } catch (error) {
      if (page || codeOf(error) !== DIVISION_BY_ZERO) throw error;
      await this.#wire.query('rollback');
      return undefined;
    }
    if (!page) throw readOnlyViolation();
    return page.result;
  }

  async #write(query: SqlQuery, sql: string): Promise<ResultSet> {
    // The write may change the account's rights, and DISCARD drops its temporary function.
    this.#account = undefined;
    const { fields = [], parameterTypes, note } = await this.#prepare(['begin'], sql, {});
    const page = pageOf(fields, query, note);
    const values = parametersOf(query, parameterTypes);
    const { tag } = await this.#wire.send({ sql: note && sql, values, onRow: (row) => page.add(row) || true });
    // A policy refuses a new row with an error, so an INSERT that reads nothing misses nothing.
    if (note && (!tag.startsWith('INSERT') || /\b(select|table)\b/i.test(sql))) await addNote(page.result, note);
    // A separate round trip, so that a call that was cancelled before this point never commits.
    // DISCARD shares it, as a pooler would hand a later one to another backend.
    await this.#wire.send({ after: ['commit', 'discard all'] });
    return { ...page.result, affectedRows: Number(/\d+$/.exec(tag)?.[0] ?? 0) };
  }

  /** Begins a transaction and compiles `sql`. With a `note`, other statements have replaced it, so it must be sent again. */
  async #prepare(begin: string[], sql: string, settings: PostgresSettings): Promise<Prepared> {
    const before = [...begin, setLocally({ ...this.#settings, ...settings }, USES_ROW_SECURITY)];
    const { fields, parameterTypes, rowBefore } = await this.#wire.send({ before, sql });
    this.#rowSecurity = rowBefore?.[0] === 't';
    return { fields, parameterTypes, note: this.#rowSecurity ? await watchRowSecurity(this.#wire, sql) : undefined };
  }

  /** The next query waits for it, so that this one's result need not. */
  #cleanUp(statements: string[]): void {
    if (this.usable) this.#cleaning = this.#wire.query(statements.join('; ')).catch(() => this.close());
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

async function addNote({ notes }: ResultSet, note: RowSecurityNote): Promise<void> {
  const text = await note();
  if (text) notes.push(text);
}

function pageOf(fields: pg.FieldDef[], query: SqlQuery, note?: RowSecurityNote): FieldPage {
  const names = fields.map(({ name }) => name);
  const page = new ResultPage(names, note ? { ...query, maxBytes: query.maxBytes - NOTE_BYTES } : query);
  return {
    result: page.result,
    add: (row) => page.add(fields.map(({ dataTypeID }, index) => fromPostgres(row[index] ?? null, dataTypeID))),
  };
}

function parametersOf({ statement }: SqlQuery, types: number[]): TextRow {
  return statement.values.map((value, slot) => toPostgres(value, types[slot]));
}
