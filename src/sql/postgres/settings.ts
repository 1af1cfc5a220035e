import pg from 'pg';

export type Settings = Record<string, string>;

export const ALWAYS: Settings = {
  // Whatever the server's defaults, values come in forms that are exact and have one reading.
  datestyle: 'ISO',
  extra_float_digits: '3',
  bytea_output: 'hex',
  // Compiling a plan for ten million rows takes far longer than sending the first thousand.
  jit: 'off',
};

/** One statement that sets them all until the transaction ends. */
export function setLocally(settings: Settings): string {
  const calls = Object.entries(settings).map(
    ([name, value]) => `set_config('${name}', ${pg.escapeLiteral(value)}, true)`,
  );
  return `select ${calls.join(', ')}`;
}
