import { expect, test } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../../support/folders.js';
import { childrenOf } from '../../support/processes.js';
import { cleanEnv, connect, ended, eventually, serverFile } from '../../support/server.js';

const FILES = {
  't.json': [
    { k: 'a', n: 1, copy: 1 },
    { k: 'b', n: 2, copy: 1 },
  ],
  'other.json': [{ word: 'swordfish' }],
  '.env': 'KEY=swordfish',
};

async function serve(temp = tempFolder(), env = {}) {
  const folder = tempFolder(FILES);
  const server = await connect([folder], { cwd: folder, env: { TMPDIR: temp, ...env } });
  const args = (sql, file = 't.json') => ({ tables: [{ path: file }], sql });
  return {
    ...server,
    folder,
    temp,
    tempFiles: () => readdirSync(temp, { recursive: true }).map((name) => path.join(temp, name)),
    query: (sql, file) => server.ok('query_files', args(sql, file)),
    refusal: (sql) => server.fails('query_files', args(sql)),
  };
}

const enginesOf = (pid) =>
  childrenOf(pid).filter((child) => readFileSync(`/proc/${child}/cmdline`, 'utf8').includes('duckdb'));
/** Hundredths of a second that the process has computed for. */
const ticksOf = (pid) => Number(readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ')[11]);
const onLinux = process.platform === 'linux' ? test : test.skip;

test('every kind of read is run', async () => {
  const { query } = await serve();
  expect(await query('pivot (select k, n from t) on k using sum(n)')).toBe('a\tb\n1\t2\n[1 row.]');
  for (const sql of [
    '/* delete */ (select copy as "update", \'insert\' from t) order by copy; -- done',
    'select sum(copy) as copy from t where copy > 0',
    'with x as (from t) from x',
    'unpivot t on n, copy',
    'describe t',
    'summarize t',
    'show tables',
    'values (1)',
  ]) {
    expect(await query(sql)).toMatch(/\[\d+ rows?\.\]$/);
  }
});

test('nothing is written, not even where the locked engine would allow it', async () => {
  const { folder, query, refusal, tempFiles } = await serve();
  await query('from t');
  const before = tempFiles();
  const stored = before.find((file) => file.endsWith('.duckdb'));
  const { ctimeMs } = statSync(stored);
  const copies = [
    `'${folder}/out.csv'`,
    "'.tmp/out.csv'",
    `'${stored}'`,
    "(current_setting('temp_directory') || '/out.csv')",
  ].flatMap((target) => {
    const copy = `copy t to ${target} (format csv)`;
    return [
      copy,
      `explain analyze ${copy}`,
      `with x as (${copy}) select 1`,
      `with x as materialized (/* */ ${copy.replace('copy t', 'CoPy (select 1)')}) from t`,
      `with x as (${copy}) pivot t on k`,
    ];
  });
  for (const sql of [
    ...copies,
    'delete from t',
    'explain analyze delete from "pegboard 0".data',
    'with x as (delete from "pegboard 0".data returning *) from x',
    'create table x as pivot t on k',
    'with x as (from t) delete from t',
    'drop view t',
    `attach '${folder}/new.db'`,
    `export database '${folder}/dump'`,
    'set enable_external_access = true',
    'load json',
    'checkpoint',
  ]) {
    expect([sql, await refusal(sql)]).toEqual([sql, expect.stringContaining('this tool only reads')]);
  }
  const nested = `with x as (copy t to ''${stored}'' (format csv)) select 1`;
  await refusal(`from query('${nested}')`);
  await refusal(`from json_execute_serialized_sql(json_serialize_sql('${nested}'))`);
  expect(await refusal('select 1; select 2')).toContain('more than one statement');
  expect(await refusal('; -- nothing')).toContain('empty');

  expect(statSync(stored).ctimeMs).toBe(ctimeMs);
  expect(tempFiles()).toEqual(before);
  expect(readdirSync(folder).sort()).toEqual(Object.keys(FILES).sort());
  expect(await query('select sum(n) from t')).toContain('\n3\n');
});

test('a statement sees no other file, extension or earlier table', async () => {
  const { folder, query, refusal, tempFiles } = await serve();
  await query('from other', 'other.json');
  const stored = tempFiles().find((file) => file.endsWith('.duckdb'));
  for (const sql of [
    "from read_text('.env')",
    `from '${folder}/other.json'`,
    `from read_json('${folder}/t.json')`,
    `from glob('${folder}/*')`,
    `from read_blob('${stored}')`,
    `from read_duckdb('${stored}')`,
    "from read_text(current_setting('temp_directory') || '/../*')",
    "from read_csv('http://127.0.0.1:1/a.csv')",
    "from read_xlsx('a.xlsx')",
  ]) {
    expect([sql, await refusal(sql)]).toEqual([sql, expect.stringContaining('sees only its "tables"')]);
  }
  expect(await refusal('from other')).toContain('does not exist');
  expect(await query('select column_name from duckdb_columns() where not internal')).not.toContain('word');
  const settings = [
    'autoinstall_known_extensions',
    'autoload_known_extensions',
    'enable_external_access',
    'memory_limit',
  ];
  const text = await query(`select ${settings.map((name) => `current_setting('${name}')`).join()}`);
  expect(text).toContain('\nfalse\tfalse\tfalse\t1.0 GiB\n');
});

test('a table is loaded once, and again when its file changes', async () => {
  const { folder, query, tempFiles } = await serve();
  const stored = () => tempFiles().filter((file) => file.endsWith('.duckdb'));
  await Promise.all([query('from t'), query('from t'), query('from t')]);
  const [first, ...others] = stored();
  expect(others).toEqual([]);
  await query('from t');
  expect(stored()).toEqual([first]);

  const file = path.join(folder, 't.json');
  writeFileSync(file, readFileSync(file, 'utf8').replace('2', '7'));
  expect(await query('select sum(n) from t')).toContain('\n8\n');
  await eventually(() => expect(existsSync(first)).toBe(false));
});

onLinux('a cancel stops the engine, and the table is still there', async () => {
  const { call, pid, query } = await serve();
  expect(enginesOf(pid)).toEqual([]);
  await query('from t');
  const args = { tables: [{ path: 't.json' }], sql: 'select max(md5(range::text)) from range(1000000000000)' };
  const [engine] = enginesOf(pid);
  const idleTicks = ticksOf(engine);
  const cancel = new AbortController();
  const running = call('query_files', args, { signal: cancel.signal });
  await eventually(() => expect(ticksOf(engine)).toBeGreaterThan(idleTicks + 30));
  cancel.abort();
  await expect(running).rejects.toThrow(/abort/i);
  await eventually(() => expect(enginesOf(pid)).toEqual([]));
  expect(await query('select sum(n) from t')).toContain('\n3\n');
});

test('a statement that needs too much memory fails alone', async () => {
  const { query, refusal } = await serve();
  expect(await refusal('select max(repeat(repeat(k, 100000), 25000)) from t')).toMatch(/[12] GB of memory/);
  expect(await query('select sum(n) from t')).toContain('\n3\n');
});

onLinux('temporary files are private, and go with their server or, if that is killed, with the next', async () => {
  const killed = await serve();
  await killed.query('from t');
  const [abandoned] = killed.tempFiles();
  expect(statSync(abandoned).mode & 0o777).toBe(0o700);
  const children = childrenOf(killed.pid);
  process.kill(killed.pid, 'SIGKILL');
  await ended([killed.pid, ...children]);

  const next = await serve(killed.temp);
  await next.query('from t');
  await eventually(() => expect(existsSync(abandoned)).toBe(false));
  await next.client.close();
  await eventually(() => expect(next.tempFiles()).toEqual([]));
});

test('where the native module is missing, the error says what to do, and analyze_csv_file works', () => {
  const [installed, folder] = [tempFolder(), tempFolder({ 'a.csv': 'name,n\nx,1\n' })];
  cpSync(path.dirname(serverFile), path.join(installed, 'dist'), { recursive: true });
  const call = (tool, args) => {
    const command = [path.join(installed, 'dist', 'index.js'), 'call', tool, JSON.stringify(args), '--dir', folder];
    const { stdout, stderr } = spawnSync(process.execPath, command, { env: cleanEnv(), encoding: 'utf8' });
    return stdout + stderr;
  };
  expect(call('query_files', { tables: [{ path: 'a.csv' }] })).toMatch(/native module cannot be loaded.*reinstall/);
  expect(call('analyze_csv_file', { path: 'a.csv' })).toContain('"rows":1');
});
