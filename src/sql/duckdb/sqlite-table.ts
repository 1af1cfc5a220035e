import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { appendFileSync, existsSync, lstatSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { ToolError } from '../../core/errors.js';
import { clipBytes, count, didYouMean, quote } from '../../core/text.js';
import { identifier } from './instance.js';
import type { Part, StagedColumn } from './part.js';
import { stagedLines } from './staged-lines.js';
import { temporalType } from './values.js';

const BATCH_CHARACTERS = 256 * 1024;
const BUSY_MS = 5000;
const ISO_DATE = '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]';

/** A column takes the first type that holds all its kinds of value. A `long` is an integer that a double cannot hold. */
const TYPES: [type: string, kinds: string[]][] = [
  ['BIGINT', ['integer', 'long']],
  ['DOUBLE', ['integer', 'real']],
  ['DATE', ['date']],
  ['TIMESTAMP', ['date', 'time']],
  ['TIMESTAMPTZ', ['zoned time']],
  ['BLOB', ['blob']],
  ['VARCHAR', ['text', 'date', 'time', 'zoned time']],
];

type SqlitePart = Extract<Part, { format: 'sqlite' }>;

/** Writes one table of a SQLite file as a `rows` part. DuckDB's own reader is an extension, which it would download. */
export function stageSqlite(part: SqlitePart, note: (text: string) => void): Extract<Part, { format: 'rows' }> {
  const { real, ino } = part.source;
  const before = lstatSync(real);
  // Even a read-only connection leaves -wal and -shm files beside a database that nobody else has open.
  const immutable = !existsSync(`${real}-wal`) && !existsSync(`${real}-journal`);
  const database = new DatabaseSync(`${pathToFileURL(real).href}${immutable ? '?immutable=1' : ''}`, {
    readOnly: true,
    defensive: true,
    timeout: BUSY_MS,
  });
  try {
    database.exec('pragma trusted_schema = off; begin');
    const table = identifier(chooseTable(database, part, note));
    const columns = typedColumns(database, table, note);
    writeRows(database, table, columns, part.file);
    const after = lstatSync(real);
    if (before.ino !== ino || after.ino !== ino || (immutable && after.ctimeMs !== before.ctimeMs)) {
      throw new ToolError('conflict', `${quote(part.shown)} changed while it was being read.`, 'Call again.');
    }
    return { format: 'rows', file: part.file, shown: part.shown, columns };
  } finally {
    if (database.isTransaction) database.exec('rollback');
    database.close();
  }
}

function chooseTable(
  database: DatabaseSyncInstance,
  { table, shown }: SqlitePart,
  note: (text: string) => void,
): string {
  const sql = "select name from sqlite_schema where type in ('table', 'view') and name not glob 'sqlite_*'";
  const names = (database.prepare(sql).all() as { name: string }[]).map(({ name }) => name);
  const found = table === undefined ? names[0] : names.find((name) => name.toLowerCase() === table.toLowerCase());
  const listed = (some: string[]): string => clipBytes(some.map(quote).join(', '), 1000) || 'none';
  if (found === undefined) {
    throw new ToolError(
      'not_found',
      `${quote(shown)} has no table${table === undefined ? '' : ` ${quote(table)}`}.`,
      (table && didYouMean(table, names)) ?? `There are: ${listed(names)}.`,
    );
  }
  if (table === undefined && names.length > 1) {
    note(`This is the table ${quote(found)}. "sheet" can name another: ${listed(names.slice(1))}.`);
  }
  return found;
}

/** SQLite lets any column hold any value, so the types come from the values. An import leaves '' for an empty cell. */
function typedColumns(database: DatabaseSyncInstance, table: string, note: (text: string) => void): StagedColumn[] {
  database.function('temporal_kind', (json: string) => {
    const type = temporalType(JSON.parse(json) as string);
    return type === undefined ? 'text' : type === 'TIMESTAMP WITH TIME ZONE' ? 'zoned time' : 'time';
  });
  return database
    .prepare(`select * from ${table}`)
    .columns()
    .map(({ name }) => {
      const found = countKinds(database, table, identifier(name));
      const match = TYPES.find(([, kinds]) => found.length > 0 && found.every(({ kind }) => kinds.includes(kind)));
      if (!match && found.length > 1) {
        const amounts = found.map(({ kind, amount }) => count(amount, `${kind} value`)).join(', ');
        note(`Column ${quote(name)} is text, as it holds ${amounts}.`);
      }
      return { name, type: match?.[0] ?? 'VARCHAR' };
    });
}

function countKinds(database: DatabaseSyncInstance, table: string, column: string): { kind: string; amount: number }[] {
  // SQLite tells its own spellings of dates far more quickly than `temporal_kind` can.
  const kind = `case when typeof(${column}) = 'integer' and ${column} not between -${2 ** 53} and ${2 ** 53} then 'long'
    when typeof(${column}) <> 'text' then typeof(${column})
    when ${column} glob '${ISO_DATE}' and date(${column}, '+0 days') = ${column} then 'date'
    when ${column} glob '${ISO_DATE} ??:??:??' and datetime(${column}, '+0 days') = ${column} then 'time'
    when ${column} glob '${ISO_DATE}*' then temporal_kind(json_quote(${column} || ''))
    else 'text' end`;
  const sql = `select ${kind} as kind, count(*) as amount from ${table} where ${column} <> '' collate binary group by 1`;
  return database.prepare(sql).all() as { kind: string; amount: number }[];
}

function writeRows(database: DatabaseSyncInstance, table: string, columns: StagedColumn[], file: string): void {
  // The driver cuts text at its first NUL, so text is fetched as JSON.
  const cells = columns.map(({ name, type }) => {
    const column = type === 'VARCHAR' ? identifier(name) : `nullif(${identifier(name)}, '')`;
    return `case typeof(${column}) when 'text' then json_quote(${column} || '') when 'blob' then json_quote(hex(${column})) else ${column} end`;
  });
  const statement = database.prepare(`select ${cells.join()} from ${table}`, { readBigInts: true, returnArrays: true });
  let batch: (string | null)[][] = [];
  let characters = 0;
  writeFileSync(file, '');
  for (const row of statement.iterate() as Iterable<(string | number | bigint | null)[]>) {
    const texts = row.map((cell) =>
      typeof cell === 'string' ? (JSON.parse(cell) as string) : (cell?.toString() ?? null),
    );
    batch.push(texts);
    characters += texts.reduce((sum, text) => sum + (text?.length ?? 0) + 1, 0);
    if (characters < BATCH_CHARACTERS) continue;
    appendFileSync(file, stagedLines(batch));
    [batch, characters] = [[], 0];
  }
  appendFileSync(file, stagedLines(batch));
}
