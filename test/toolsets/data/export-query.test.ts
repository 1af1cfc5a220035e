import { beforeAll, describe, expect, test } from '@jest/globals';
import { strFromU8, unzipSync } from 'fflate';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import Papa from 'papaparse';
import { findProgram } from '../../../src/system/process/programs.js';
import { accounts, databaseWith, describeOn } from '../../support/database-suites.js';
import { tempFolder, writeFiles } from '../../support/folders.js';
import { connect } from '../../support/server.js';

const SALES =
  'Sales 2024\n\nname;amount;day;code\nCafé;1.234,50 €;31.01.2024;007\n=1+1;-0,10 €;01.02.2024;012\nTotal;1.234,40 €;;\n';
const tables = [{ name: 't', path: 'sales.csv' }];
const AWKWARD = `select 'a' || chr(1) || '_x0041_ <&>' as "=text", 1234567890123456789 as id, date '1850-01-01' as old,
  timestamp '2024-03-04 05:06:07' as "at", true as flag, 'say "hi", ' || chr(10) || 'Zoë; 東京' as lines, 0.1::double as part`;

let folder, ok, fails;
beforeAll(async () => {
  folder = tempFolder({ 'sales.csv': SALES });
  ({ ok, fails } = await connect([folder]));
});
const read = (name) => readFileSync(path.join(folder, name));
const save = (name, sql = 'from t', more = {}) => ok('export_query', { path: name, sql, tables, ...more });

test('a CSV has a byte order mark and no formula, and the result says what changed and what was left out', async () => {
  const text = await save('out/a.csv');
  expect(read('out/a.csv').toString()).toBe(
    "\ufeffname,amount,day,code\r\nCafé,1234.50,2024-01-31,007\r\n'=1+1,-0.10,2024-02-01,012\r\n",
  );
  expect(text).toMatch(
    /^Wrote 2 rows to out\/a.csv .* 1 text that .* got a leading '\. .* codes such as 007 in "code".*total/is,
  );
  expect(text).not.toContain('Café');
});

test('nested values are written as JSON, with exact digits', async () => {
  const sql = `select {'it''s': [1.10, null], 'on': date '2024-01-31'} as s, map {1: 'a"b'} as m,
    '{"a": [1]}'::json as j, '[NaN]'::json as loose, null::int[] as nothing`;
  await save('nested.json', sql);
  expect(read('nested.json').toString()).toContain('[1.10,null]');
  const s = { "it's": [1.1, null], on: '2024-01-31' };
  expect(JSON.parse(read('nested.json'))).toEqual([
    { s, m: { 1: 'a"b' }, j: { a: [1] }, loose: '[NaN]', nothing: null },
  ]);
  await save('nested.csv', sql);
  expect(JSON.parse(Papa.parse(read('nested.csv').toString()).data[1][0])).toEqual(s);
});

test('JSON keeps exact digits, NULL, and both columns of one name', async () => {
  await save(
    'a.json',
    "select 12345678901234567890.12 as n, null as n, 'nan'::double as odd, '7' as text, false as flag",
  );
  expect(read('a.json').toString()).toMatch(
    /^\[\n\{"n":12345678901234567890.12,"n_\d":null,"odd":"NaN","text":"7","flag":false\}\n\]\n$/,
  );
  await save('empty.json', 'from t where false');
  expect(JSON.parse(read('empty.json'))).toEqual([]);
});

test('a workbook has numbers, dates, text that stays text, a frozen header and fitted columns', async () => {
  await save('a.xlsx');
  const sheet = strFromU8(unzipSync(read('a.xlsx'))['xl/worksheets/sheet1.xml']);
  expect(sheet).toMatch(
    /<c r="B2" s="\d+"><v>1234.5<\/v><\/c><c r="C2" s="\d+"><v>45322<\/v><\/c><c r="D2" t="inlineStr"><is><t>007</,
  );
  expect(sheet).toContain('<c r="A3" t="inlineStr"><is><t>=1+1</t>');
  expect(sheet).toMatch(/state="frozen".*<col min="3" max="3" width="12"/);
  expect(sheet).not.toContain('<f>');
});

test.each(['xlsx', 'parquet', 'json', 'csv'])('every one of many rows comes back from a .%s', async (ending) => {
  expect(
    await save(`many.${ending}`, 'select range as n, (range / 100)::decimal(9, 2) as price from range(9000)'),
  ).toContain('9,000 rows');
  const again = { tables: [{ name: 'm', path: `many.${ending}` }], sql: 'select count(*), sum(n), sum(price) from m' };
  expect(await ok('query_files', again)).toContain('\n9000\t40495500\t404955.00\n');
});

const office = findProgram('soffice', process.env);
(office || process.env.CI ? test : test.skip)(
  'LibreOffice opens the workbook and the CSV with the same values',
  async () => {
    const sql = `from t, (${AWKWARD})`;
    expect(await save('office/w.xlsx', sql)).toMatch(/In "id", numbers .* are text\. In "old", dates .* are text\./);
    await save('office/c.csv', `select * exclude (code, id) from (${sql})`);
    const out = tempFolder();
    const profile = `-env:UserInstallation=${pathToFileURL(path.join(out, 'profile'))}`;
    const convert = (name, ...flags) => {
      execFileSync(
        office,
        [
          profile,
          '--headless',
          ...flags,
          '--convert-to',
          'csv:Text - txt - csv (StarCalc):44,34,76',
          '--outdir',
          out,
          path.join(folder, 'office', name),
        ],
        { stdio: 'ignore' },
      );
      return Papa.parse(readFileSync(path.join(out, `${name[0]}.csv`), 'utf8'), { header: true, skipEmptyLines: true })
        .data;
    };
    const same = { old: '1850-01-01', at: '2024-03-04 05:06:07', lines: 'say "hi", \nZoë; 東京', part: '0.1' };
    expect(convert('w.xlsx')).toMatchObject([
      {
        ...same,
        name: 'Café',
        amount: '1234.50',
        day: '2024-01-31',
        code: '007',
        id: '1234567890123456789',
        flag: 'TRUE',
        '=text': 'a\x01_x0041_ <&>',
      },
      { name: '=1+1', amount: '-0.10' },
    ]);
    expect(convert('c.csv', '--infilter=CSV:44,34,76')).toMatchObject([
      { ...same, name: 'Café', amount: '1234.5', day: '2024-01-31' },
      { name: "'=1+1", amount: '-0.1' },
    ]);
  },
  180_000,
);

test('a file is replaced only with overwrite, never in a dry run, and can be restored', async () => {
  writeFiles(folder, { 'kept.csv': 'n\n1\n2\n' });
  const args = { path: 'kept.csv', sql: 'select sum(n) as n from kept', tables: [{ path: 'kept.csv' }] };
  expect(await fails('export_query', args)).toContain('Set "overwrite": true');
  expect(await ok('export_query', { ...args, overwrite: true, dryRun: true })).toMatch(/^Would write 1 row/);
  expect(read('kept.csv').toString()).toBe('n\n1\n2\n');
  expect(await ok('export_query', { ...args, overwrite: true })).toContain('A version was saved');
  expect(read('kept.csv').toString()).toBe('\ufeffn\r\n3\r\n');
  await ok('restore_file', { path: 'kept.csv' });
  expect(read('kept.csv').toString()).toBe('n\n1\n2\n');
});

test.each([
  [{ path: 'no.docx' }, 'End it in .xlsx'],
  [{ path: 'no.svg' }, 'needs "chart"'],
  [{ path: '../no.csv' }, 'outside'],
  [{ path: 'no.csv', sql: "select if(range < 300000, range, error('late')) from range(400000)" }, 'late'],
  [{ path: 'no.xlsx', sql: "select repeat('x', 40000) as essay" }, '32,767 characters in a cell'],
  [{ path: 'no.parquet', sql: 'delete from t' }, 'only reads'],
  [{ path: 'no.csv', database: 'db' }, 'not both'],
  [{ path: 'no.csv', database: 'db', tables: undefined }, 'No database is connected'],
])('%j is refused, and leaves no file', async (args, message) => {
  expect(await fails('export_query', { sql: 'from t', tables, ...args })).toContain(message);
  expect(existsSync(path.join(folder, args.path))).toBe(false);
});

describe.each(accounts)('from $title', ({ dialect, urlOf }) => {
  describeOn(dialect)('a database', () => {
    test('is exported whole and typed, and cannot be changed', async () => {
      const rows = Array.from({ length: 1300 }, (_, n) => `(${n}, ${n}.25, '2024-01-31', '00${n}')`);
      const database = await databaseWith(
        dialect,
        `create table sale (id bigint, price decimal(9, 2), day date, code varchar(9)); insert into sale values ${rows}`,
      );
      const out = tempFolder();
      const server = await connect([out, '--database', `db=${await urlOf(database)}`, '--max-result-bytes', '2000']);
      for (const name of ['a.json', 'a.parquet']) {
        expect(await server.ok('export_query', { path: name, sql: 'select * from sale order by id' })).toContain(
          '1,300 rows',
        );
      }
      expect(JSON.parse(readFileSync(path.join(out, 'a.json'))).at(-1)).toEqual({
        id: 1299,
        price: 1299.25,
        day: '2024-01-31',
        code: '001299',
      });
      const sql = 'select sum(price), max(day) + 1, min(code) from a';
      expect(await server.ok('query_files', { tables: [{ path: 'a.parquet' }], sql })).toContain(
        '844675.00\t2024-02-01\t"000"',
      );
      await server.fails('export_query', { path: 'b.csv', sql: 'delete from sale returning id' });
      expect(String(await database.sql('select count(*) from sale'))).toBe('1300');
    });
  });
});
