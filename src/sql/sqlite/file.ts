import { constants, DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { existsSync, statSync } from 'node:fs';
import { codeOf, messageOf, ToolError } from '../../core/errors.js';
import { limits } from '../../core/limits.js';
import { clipBytes } from '../../core/text.js';
import type { ResultSet, SqlQuery } from '../driver.js';
import { readOnlyViolation, rowTooLarge } from '../errors.js';
import { execute } from './execute.js';

/** The driver sets no code on errors thrown while iterating, so messages are matched. Its version is pinned. */
const WOULD_WRITE = /^(attempt to write a readonly database|not authorized|authorization denied)/;
const UNREADABLE = /^(unable to open database file|file is not a database)/;

/** How long to wait for another program's lock. */
const BUSY_MS = 5000;

const OPEN_OPTIONS = { timeout: BUSY_MS, defensive: true, limits: { attach: 0, length: limits.wholeFileBytes } };

/** Pragmas whose argument names what to inspect, not a value to set. */
const READ_ONLY_PRAGMAS =
  /^(table_(x?info|list)|index_(x?info|list)|foreign_key_(list|check)|integrity_check|quick_check)$/i;
/** Pragmas that have a side effect even without an argument. */
const SIDE_EFFECT_PRAGMAS = /^(optimize|wal_checkpoint|incremental_vacuum|shrink_memory)$/i;

/** A database file, as the child process sees it. */
export class SqliteFile {
  readonly #path: string;
  #reader: { connection: DatabaseSyncInstance; version: string } | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  run(query: SqlQuery): ResultSet {
    // SQLite would run the first statement and silently ignore the rest.
    if (query.statement.stacked) throw new ToolError('failed', 'There is more than one statement, so none was run.');
    const version = this.#version();
    try {
      return query.access === 'write' ? this.#write(query) : this.#read(query, version);
    } catch (error) {
      throw this.#toToolError(error, query);
    }
  }

  /**
   * Changes when the file is modified or replaced. Throws if it is missing, so that a typo creates no empty database.
   */
  #version(): string {
    let problem = 'it is not a file';
    try {
      const stats = statSync(this.#path, { bigint: true });
      if (stats.isFile()) return `${stats.ino} ${stats.ctimeNs}`;
    } catch (error) {
      problem = codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error);
    }
    throw this.#cannotOpen(problem);
  }

  #read(query: SqlQuery, version: string): ResultSet {
    // An open connection would go on reading a file that has been replaced.
    if (this.#reader?.version !== version) {
      const connection = openReader(this.#path);
      if (this.#reader) close(this.#reader.connection);
      this.#reader = { connection, version };
    }
    try {
      return execute(this.#reader.connection, query);
    } catch (error) {
      if (!WOULD_WRITE.test(messageOf(error)) || !existsSync(`${this.#path}-journal`)) throw error;
      // A killed writer left a hot journal, which only a writable connection can roll back.
      this.#withWriter((writer) => writer.exec('pragma schema_version'));
      return execute(this.#reader.connection, query);
    }
  }

  #write(query: SqlQuery): ResultSet {
    return this.#withWriter((writer) => {
      writer.exec('begin immediate');
      const rows = execute(writer, query);
      const { count } = writer.prepare('select changes() as count').get() as { count: number };
      writer.exec('commit');
      return { ...rows, affectedRows: count };
    });
  }

  #withWriter<T>(work: (writer: DatabaseSyncInstance) => T): T {
    const writer = openWriter(this.#path);
    try {
      return work(writer);
    } finally {
      close(writer);
    }
  }

  #toToolError(error: unknown, { access }: SqlQuery): ToolError {
    if (error instanceof ToolError) return error;
    const message = clipBytes(messageOf(error), 2000);
    if (message === 'string or blob too big') return rowTooLarge(limits.wholeFileBytes);
    if (message === 'Statement is not properly initialized') return new ToolError('failed', 'The statement is empty.');
    if (UNREADABLE.test(message)) return this.#cannotOpen(message);
    if (access !== 'write' && WOULD_WRITE.test(message)) return readOnlyViolation(message);
    return new ToolError('failed', message.endsWith('?') ? message : `${message}.`);
  }

  #cannotOpen(problem: string): ToolError {
    return new ToolError('unavailable', `Could not open ${this.#path}: ${problem}.`, 'Check the --database path.');
  }
}

/** A read-only file alone would still allow temporary tables, pragmas that last, ATTACH and VACUUM INTO. */
function openReader(file: string): DatabaseSyncInstance {
  const reader = new DatabaseSync(file, { ...OPEN_OPTIONS, readOnly: true });
  reader.exec('pragma query_only = on');
  reader.setAuthorizer((action, name, argument) =>
    allows(action, name ?? '', argument) ? constants.SQLITE_OK : constants.SQLITE_DENY,
  );
  return reader;
}

function openWriter(file: string): DatabaseSyncInstance {
  const writer = new DatabaseSync(file, OPEN_OPTIONS);
  // The driver's default in WAL mode can lose a commit in a power cut.
  writer.exec('pragma synchronous = full');
  return writer;
}

/**
 * The driver finalizes a statement only when it is garbage-collected, and until then the file stays open and locked.
 */
function close(connection: DatabaseSyncInstance): void {
  if (connection.isTransaction) connection.exec('rollback');
  connection.close();
  setImmediate(() => globalThis.gc?.());
}

/** The authorizer. A pragma takes effect when it is prepared, so this is the only place to stop one. */
function allows(action: number, name: string, argument: string | null): boolean {
  if (action === constants.SQLITE_PRAGMA)
    return argument === null ? !SIDE_EFFECT_PRAGMAS.test(name) : READ_ONLY_PRAGMAS.test(name);
  return action !== constants.SQLITE_ATTACH && action !== constants.SQLITE_TRANSACTION;
}
