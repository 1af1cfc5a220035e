import pg from 'pg';
import type { Query } from '../driver.js';
import { tooPowerful } from '../failures.js';
import { textOf } from '../statement.js';
import { ALWAYS, setLocally, type Settings } from './settings.js';
import { toParameter } from './values.js';
import type { TextRow, Wire } from './wire.js';

/** A built-in role since version 14, which may read every table and do nothing else. */
const READER = 'pg_read_all_data';

/** Functions that reach files, other databases or the server's state, read-only transaction or not. */
const REACHING = `select p.oid from pg_proc p join pg_language l on l.oid = p.prolang
  where l.lanname in ('c', 'internal') and p.proname ~ ('^(dblink(_exec|_connect|_connect_u|_open|_send_query)?|lo_(im|ex)port'
    '|pg_(read_(binary_)?file|ls_dir|stat_file|file_(write|rename|unlink)|reload_conf|rotate_logfile|promote|switch_wal'
    '|stat_reset.*|create_restore_point|wal_replay_.*|backup_.*|(start|stop)_backup|replication_origin_(create|drop|advance)))$')`;

/** What `role` can do beyond reading, as itself or as any role that it can become. */
const accountOf = (role: string): string => `
  with roles as (select * from pg_roles where pg_has_role(${role}, oid, 'member')), reaching as (${REACHING})
  select session_user::text as name, current_setting('server_version_num')::int as version,
    replace(current_setting('search_path'), '"$user"', quote_ident(current_user)) as "searchPath",
    array(select case when bool_or(rolsuper) then 'it is or can become a superuser' end from roles
      union all select 'it has REPLICATION' from roles where rolreplication
      union all select 'it is in ' || rolname from roles where rolname ~ '^pg_(.*_server_(files|program)|signal_backend)$'
      union all select 'it may call ' || string_agg(distinct oid::regproc::text, ', ') from reaching
        where exists (select from roles where has_function_privilege(roles.oid, reaching.oid, 'execute'))) as powers,
    not pg_is_in_recovery() and exists (select from pg_class c, roles where case c.relkind
      when 'S' then has_sequence_privilege(roles.oid, c.oid, 'usage, update')
      when 'r' then has_table_privilege(roles.oid, c.oid, 'insert') else false end) as writes`;

const READER_SQL = `select array[
  'CREATE ROLE pegboard_reader LOGIN PASSWORD ''change-me'';',
  format('GRANT CONNECT ON DATABASE %I TO pegboard_reader;', current_database()),
  format('GRANT USAGE ON SCHEMA %s TO pegboard_reader;', schemas),
  format('GRANT SELECT ON ALL TABLES IN SCHEMA %s TO pegboard_reader;', schemas)
] || array(select format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC;', oid::regprocedure) from (${REACHING}) f
  where has_function_privilege('public', oid, 'execute')) as lines
from (select string_agg(quote_ident(nspname), ', ' order by nspname) as schemas from pg_namespace
  where nspname !~ '^(pg_|information_schema$)') s`;

/**
 * SET ROLE drops nothing for good, as set_config() undoes it in the middle of a query. Inside a SECURITY DEFINER
 * function the server forbids that, so the whole query is planned and run in one, which lasts as long as the session.
 */
const createFunction = (clause: string): string => `
  create function pg_temp.pegboard_read(template text, types oid[], params text[], skip bigint, room bigint)
  returns setof text language plpgsql security definer parallel restricted ${clause} as $$
  declare found_rows refcursor; found_row record; line text;
  begin
    open found_rows no scroll for execute
      format(template, variadic array(select format_type(t, -1) from unnest(types) t)) using params;
    if skip > 0 then move forward skip in found_rows; end if;
    loop
      fetch found_rows into found_row;
      exit when not found;
      line := found_row::text;
      return next line;
      exit when room < 0;
      room := room - octet_length(line);
    end loop;
  end $$`;

const PARALLEL_MODE = { force_parallel_mode: 'on', max_parallel_workers_per_gather: '1' };

interface Account {
  name: string;
  version: number;
  searchPath: string;
  powers: (string | null)[];
  writes: boolean;
}

/** Makes the function, and returns the settings to call it with, or nothing if the account needs no confining. */
export async function confine(wire: Wire): Promise<Settings | undefined> {
  const account = await inspect(wire, 'session_user');
  const powers = account.powers.filter((power) => power !== null);
  // Before 16, set_config('transaction_read_only', null, …) makes a transaction writable, and no rollback undoes
  // what then happens to a sequence. In parallel mode the server lets no setting change.
  const canTurnWritable = account.version < 160000;
  if (powers.length === 0 && !(canTurnWritable && account.writes)) return undefined;

  const dropsRole = powers.length > 0;
  // With row_security on, the lesser role would be shown fewer rows in silence.
  const asReader = { role: READER, search_path: account.searchPath, row_security: 'off' };
  const settings = { ...(dropsRole && asReader), ...(canTurnWritable && PARALLEL_MODE) };
  const create = createFunction(canTurnWritable ? 'set force_parallel_mode = off' : '');
  try {
    if (!dropsRole || !(await inspect(wire, `'${READER}'`)).powers.some(Boolean)) {
      await wire.own(`begin read write; ${setLocally(settings)}; ${create}; commit`);
      return settings;
    }
  } catch (error) {
    // Such as no right to that role or to temporary objects, or a standby server.
    if (!(error instanceof pg.DatabaseError)) throw error;
  }
  const [reader] = await wire.own<{ lines: string[] }>(`rollback; ${READER_SQL}`);
  throw tooPowerful(account.name, powers[0] ?? 'it may write', reader!.lines);
}

async function inspect(wire: Wire, role: string): Promise<Account> {
  return (await wire.own<Account>(`${setLocally(ALWAYS)}; ${accountOf(role)}`))[0]!;
}

/** The call that runs a query inside the function. It gives each row as one record. */
export function confinedCall(query: Query, types: number[], params: TextRow): { sql: string; values: TextRow } {
  const pieces = query.statement.pieces.map((piece) => piece.replaceAll('%', '%%'));
  const template = textOf({ ...query.statement, pieces }, (slot) => `($1[${slot + 1}]::%${slot + 1}$s)`);
  // A record, with its doubled quotes, is under three times as long as the line that it becomes.
  const values = [template, types, params, query.skip, query.maxBytes * 3].map((value) => toParameter(value));
  return { sql: 'select pg_temp.pegboard_read($1, $2, $3, $4, $5)', values };
}
