import type { Query } from '../driver.js';
import { textOf } from '../statement.js';
import type { Settings } from './settings.js';
import { toParameter } from './values.js';
import type { TextRow } from './wire.js';

/**
 * Before version 16, set_config('transaction_read_only', null, …) makes a transaction writable, and no rollback undoes
 * what then happens to a sequence. In parallel mode the server lets no setting change.
 */
export const PARALLEL_MODE: Settings = { force_parallel_mode: 'on', max_parallel_workers_per_gather: '1' };

/** Not every query gets parallel mode, but a call of this function does. The query is planned and run inside it. */
export const CREATE_FUNCTION = `
  create function pg_temp.pegboard_read(template text, types oid[], params text[], skip bigint, room bigint)
  returns setof text language plpgsql security definer parallel restricted set force_parallel_mode = off as $$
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

/** The call that runs a query inside the function. It gives each row as one record. */
export function confinedCall(query: Query, types: number[], params: TextRow): { sql: string; values: TextRow } {
  const pieces = query.statement.pieces.map((piece) => piece.replaceAll('%', '%%'));
  const template = textOf({ ...query.statement, pieces }, (slot) => `($1[${slot + 1}]::%${slot + 1}$s)`);
  // A record, with its doubled quotes, is under three times as long as the line that it becomes.
  const values = [template, types, params, query.skip, query.maxBytes * 3].map((value) => toParameter(value));
  return { sql: 'select pg_temp.pegboard_read($1, $2, $3, $4, $5)', values };
}
