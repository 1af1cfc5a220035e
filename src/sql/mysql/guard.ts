import mysql from 'mysql2';
import { codeOf } from '../../core/errors.js';
import type { SqlValue } from '../driver.js';
import { overprivileged } from '../errors.js';
import { inScope } from './catalog.js';
import type { MysqlWire } from './wire.js';

/** Global privileges that a read-only transaction does not restrict. */
const UNSAFE_PRIVILEGES = /\b(ALL PRIVILEGES|FILE|SUPER|SHUTDOWN|RELOAD|CREATE USER|\w+[ _]ADMIN)\b/g;

/** Columns of the database `mysql` that hold password hashes, or the logins of other servers. */
const SECRET_COLUMNS = {
  user: 'authentication_string',
  global_priv: 'priv',
  password_history: 'password',
  servers: 'password',
  slave_master_info: 'user_password',
};

const UNREADABLE_ERRORS = /ACCESS_DENIED|NO_SUCH_TABLE|BAD_FIELD/;

/** Refuses an overprivileged account, because a session cannot drop its account's privileges. */
export async function checkMysqlAccount(wire: MysqlWire): Promise<void> {
  const privilege = (await unsafeGlobalPrivileges(wire)) ?? (await readableSecret(wire));
  if (!privilege) return;

  const [[account, from]] = (await wire.query("select current_user(), substring_index(user(), '@', -1)")) as [string[]];
  const databases = await wire.query<[string]>(`select schema_name from information_schema.schemata
    where ${inScope('schema_name')} order by 1`);
  const reader = `'pegboard_reader'@'${from === 'localhost' ? from : '%'}'`;
  throw overprivileged(account!, privilege, [
    `CREATE USER ${reader} IDENTIFIED BY 'change-me';`,
    ...databases.map(
      ([name]) => `GRANT SELECT, SHOW VIEW ON ${mysql.escapeId(name.replace(/[_%]/g, '\\$&'), true)}.* TO ${reader};`,
    ),
  ]);
}

async function unsafeGlobalPrivileges(wire: MysqlWire): Promise<string | undefined> {
  // Includes the grants of active roles. No other role can be activated: SET ROLE returns no rows, so it is refused.
  const grants = await wire.query('show grants');
  const privileges = grants.flatMap(
    ([grant]) => /^GRANT ([\w ,]+) ON \*\.\* TO /.exec(String(grant))?.[1]?.match(UNSAFE_PRIVILEGES) ?? [],
  );
  return privileges.length > 0 ? `it has ${privileges.slice(0, 5).join(', ')} on the whole server` : undefined;
}

/** Tries to read each column, because a grant can come from a role, a wildcard name or a column privilege. */
async function readableSecret(wire: MysqlWire): Promise<string | undefined> {
  for (const [table, column] of Object.entries(SECRET_COLUMNS)) {
    try {
      await wire.query(`select ${column} from mysql.${table} limit 0`);
      return `it can read the passwords in mysql.${table}`;
    } catch (error) {
      if (!UNREADABLE_ERRORS.test(codeOf(error) ?? '')) throw error;
    }
  }
  return undefined;
}

/**
 * SHOW GRANTS and SHOW CREATE USER show any account its own password hash. Redacting by column name is enough, because
 * SQL cannot rename or transform their output.
 */
export function withoutOwnHash(value: SqlValue, column: string): SqlValue {
  if (typeof value !== 'string' || !/^(Grants|CREATE USER) for /.test(column)) return value;
  return value.replace(/\b(PASSWORD|USING|AS) ('(?:[^'\\]|\\.)*'|0x\w+)/gs, '$1 <secret>');
}
