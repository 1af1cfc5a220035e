import mysql from 'mysql2';
import { codeOf } from '../../core/errors.js';
import type { Value } from '../driver.js';
import { tooPowerful } from '../errors.js';
import { inScope } from './catalog.js';
import type { Wire } from './wire.js';

/** Rights over the whole server that a read-only transaction does not hold back. */
const POWERS = /\b(ALL PRIVILEGES|FILE|SUPER|SHUTDOWN|RELOAD|CREATE USER|\w+[ _]ADMIN)\b/g;

/** Columns of the database `mysql` that hold password hashes, or the logins of other servers. */
const SECRETS = {
  user: 'authentication_string',
  global_priv: 'priv',
  password_history: 'password',
  servers: 'password',
  slave_master_info: 'user_password',
};

const OUT_OF_REACH = /ACCESS_DENIED|NO_SUCH_TABLE|BAD_FIELD/;

/** A session cannot give up rights that were granted to its account, so all that is left is to refuse it. */
export async function checkAccount(wire: Wire): Promise<void> {
  const power = (await serverRights(wire)) ?? (await readableSecret(wire));
  if (!power) return;

  const [[account, from]] = (await wire.own("select current_user(), substring_index(user(), '@', -1)")) as [string[]];
  const databases = await wire.own<[string]>(`select schema_name from information_schema.schemata
    where ${inScope('schema_name')} order by 1`);
  const reader = `'pegboard_reader'@'${from === 'localhost' ? from : '%'}'`;
  throw tooPowerful(account!, power, [
    `CREATE USER ${reader} IDENTIFIED BY 'change-me';`,
    ...databases.map(
      ([name]) => `GRANT SELECT, SHOW VIEW ON ${mysql.escapeId(name.replace(/[_%]/g, '\\$&'), true)}.* TO ${reader};`,
    ),
  ]);
}

async function serverRights(wire: Wire): Promise<string | undefined> {
  // With those of its active roles. No other can be made active, as SET ROLE returns no rows.
  const grants = await wire.own('show grants');
  const rights = grants.flatMap(
    ([grant]) => /^GRANT ([\w ,]+) ON \*\.\* TO /.exec(String(grant))?.[1]?.match(POWERS) ?? [],
  );
  return rights.length > 0 ? `it has ${rights.slice(0, 5).join(', ')} on the whole server` : undefined;
}

/** The server is asked, as a right can come from a role, a pattern of names or a single column. */
async function readableSecret(wire: Wire): Promise<string | undefined> {
  for (const [table, column] of Object.entries(SECRETS)) {
    try {
      await wire.own(`select ${column} from mysql.${table} limit 0`);
      return `it can read the passwords in mysql.${table}`;
    } catch (error) {
      if (!OUT_OF_REACH.test(codeOf(error) ?? '')) throw error;
    }
  }
  return undefined;
}

/** SHOW GRANTS and SHOW CREATE USER give any account its own hash. No query can reword what they return. */
export function withoutOwnHash(value: Value, column: string): Value {
  if (typeof value !== 'string' || !/^(Grants|CREATE USER) for /.test(column)) return value;
  return value.replace(/\b(PASSWORD|USING|AS) ('(?:[^'\\]|\\.)*'|0x\w+)/gs, '$1 <secret>');
}
