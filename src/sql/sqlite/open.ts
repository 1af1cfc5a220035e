import { constants, DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { limits } from '../../core/limits.js';

/** How long to wait for another program's lock. */
const BUSY_MS = 5000;

const options = { timeout: BUSY_MS, defensive: true, limits: { attach: 0, length: limits.wholeFileBytes } };

/** Pragmas whose argument names what to look at. */
const INSPECTING = /^(table_(x?info|list)|index_(x?info|list)|foreign_key_(list|check)|integrity_check|quick_check)$/i;
/** Pragmas that act although they are given no argument. */
const ACTING = /^(optimize|wal_checkpoint|incremental_vacuum|shrink_memory)$/i;

/** A read-only file alone would still allow temporary tables, pragmas that last, ATTACH and VACUUM INTO. */
export function openReader(file: string): DatabaseSyncInstance {
  const reader = new DatabaseSync(file, { ...options, readOnly: true });
  reader.exec('pragma query_only = on');
  reader.setAuthorizer((action, name, argument) =>
    allows(action, name ?? '', argument) ? constants.SQLITE_OK : constants.SQLITE_DENY,
  );
  return reader;
}

export function openWriter(file: string): DatabaseSyncInstance {
  const writer = new DatabaseSync(file, options);
  // The library's default for a WAL file can lose a commit in a power cut.
  writer.exec('pragma synchronous = full');
  return writer;
}

/** The library frees a statement only as garbage, and until then its connection keeps the file open and locked. */
export function close(connection: DatabaseSyncInstance): void {
  if (connection.isTransaction) connection.exec('rollback');
  connection.close();
  setImmediate(() => globalThis.gc?.());
}

/** A pragma takes effect as it is compiled, so this is the only place to stop one. */
function allows(action: number, name: string, argument: string | null): boolean {
  if (action === constants.SQLITE_PRAGMA) return argument === null ? !ACTING.test(name) : INSPECTING.test(name);
  return action !== constants.SQLITE_ATTACH && action !== constants.SQLITE_TRANSACTION;
}
