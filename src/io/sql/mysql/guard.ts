import mysql from 'mysql2';
import { tooPowerful } from '../failures.js';
import type { Wire } from './wire.js';

/** Rights over the whole server that a read-only transaction does not hold back. */
const POWERS = /\b(ALL PRIVILEGES|FILE|SUPER|SHUTDOWN|RELOAD|CREATE USER|\w+[ _]ADMIN)\b/g;

/** A session cannot give up rights that were granted to its account, so all that is left is to refuse it. */
export async function checkAccount(wire: Wire): Promise<void> {
  // With those of its active roles. No other can be made active, as SET ROLE returns no rows.
  const grants = await wire.own('show grants');
  const powers = grants.flatMap(
    ([grant]) => /^GRANT ([\w ,]+) ON \*\.\* TO /.exec(String(grant))?.[1]?.match(POWERS) ?? [],
  );
  if (powers.length === 0) return;

  const [[account, from, database]] = (await wire.own(
    "select current_user(), substring_index(user(), '@', -1), database()",
  )) as [[string, string, string | null]];
  const reader = `'pegboard_reader'@'${from === 'localhost' ? from : '%'}'`;
  const scope = database === null ? '*' : mysql.escapeId(database.replace(/[_%]/g, '\\$&'), true);
  throw tooPowerful(account, `it has ${powers.slice(0, 5).join(', ')} on the whole server`, [
    `CREATE USER ${reader} IDENTIFIED BY 'change-me';`,
    `GRANT SELECT, SHOW VIEW ON ${scope}.* TO ${reader};`,
  ]);
}
