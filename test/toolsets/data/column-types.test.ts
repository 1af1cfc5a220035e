import { describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../../support/folders.js';
import { connect } from '../../support/server.js';

const csvOf = (cells) => `item,v\n${cells.map((cell, at) => `item ${at},"${cell}"`).join('\n')}\n`;
const rowsOf = (text) => text.split('\n').slice(1, -1);

/** A server on a table `t`, whose column `v` has the cells. */
async function serve(cells) {
  const folder = tempFolder({ 't.csv': csvOf(cells) });
  const { ok, call } = await connect([folder]);
  const tables = (more) => [{ path: 't.csv', ...more }];
  return {
    column: async (more) => (await call('analyze_csv_file', { path: 't.csv', ...more })).data.columns[1],
    query: (sql, more) => ok('query_files', { tables: tables(more), sql }),
    save: (name, more) => ok('export_query', { path: name, tables: tables(more), sql: 'from t' }),
    saved: (name) => JSON.parse(readFileSync(path.join(folder, name), 'utf8')).map(({ v }) => v),
  };
}

describe('a mark on only some numbers', () => {
  test('makes text, and the note gives a cast that reads every number', async () => {
    const { column, query } = await serve(['1,100.00', '40.00 CR', '(10.00)']);
    const { type, note } = await column();
    expect(type).toBe('text');
    const [cast] = /try_cast.*\)\)/.exec(note);
    expect(rowsOf(await query(`select sum(${cast} * if(v like '% CR', -1, 1)) from t`))).toEqual(['1050.00']);
  });

  test.each([
    [['4.10', '20.04 LTS', '20.10']],
    [['900', '5 k', '700']],
    [['1.20', '50 p', '3']],
    [['12', '14 est', '15']],
  ])('is kept in an export of %j', async (cells) => {
    const { save, saved } = await serve(cells);
    expect(await save('o.json')).toMatch(/Only some numbers are marked/);
    expect(saved('o.json')).toEqual(cells);
  });

  test.each([
    [['$100.00', '40.00', '15.00'], /no \$ \(2 values\) is taken as an amount in \$/],
    [['100 kr', '40', '15'], /no kr \(2 values\)/],
    [['100%', '40', '15'], /0\.5 means 0\.5%/],
  ])('leaves %j numbers, with a note', async (cells, note) => {
    expect(await (await serve(cells)).column()).toMatchObject({ sum: 155, note: expect.stringMatching(note) });
  });

  test.each(['12A', '<5', '~5', '12¹', '5*'])('%s is left out by name, and "text" reads it', async (cell) => {
    const { column, save, saved } = await serve(['12', cell, '14']);
    expect(await column()).toMatchObject({ sum: 26, note: expect.stringContaining('"text": ["v"]') });
    expect(await save('a.json')).toContain('the data lacks 1 value of "v" (read as NULL). So does the new file');
    expect(await save('b.json', { text: ['V'] })).not.toContain('lacks');
    expect(saved('b.json')).toEqual(['12', cell, '14']);
  });
});

test('a unit on every number is told by a query, and by an export that lacks it', async () => {
  const { query, save, saved } = await serve(['5 kg', '0', '7 kg']);
  expect(await query('select sum(v) from t')).toMatch(/\n12\n.*Units: kg in "v"/);
  expect(await save('a.parquet')).toContain('the data lacks the "kg" of "v".');
  await save('a.json', { text: ['v'] });
  expect(saved('a.json')).toEqual(['5 kg', '0', '7 kg']);
});

test('a name in "text" that no column has is pointed out', async () => {
  expect(await (await serve(['1', '2'])).query('from t', { text: ['w'] })).toMatch(/no column has the name: "w"/);
});

describe('versions', () => {
  test('stay apart, and the note says how to sort them', async () => {
    const { column, query } = await serve(['3.9', '3.10', '3.1']);
    const { distinct, note } = await column();
    expect(distinct).toBe(3);
    const [order] = /try_cast.*?\[\]\)/.exec(note);
    expect(rowsOf(await query(`select v from t order by ${order}`))).toEqual(['"3.1"', '"3.9"', '"3.10"']);
  });

  test.each([[['3.2', '3.20']], [['3.8', '3.10', '3.12']]])('%j, which may be amounts, get a note', async (cells) => {
    const { column } = await serve(cells);
    expect(await column()).toMatchObject({ type: 'number', note: expect.stringMatching(/If these are versions/) });
    expect(await column({ text: ['v'] })).toMatchObject({ type: 'text', distinct: cells.length });
  });

  test.each([
    ['Version', '1.10\n1.90\n2.50', false],
    ['Price', '1.10\n1.9\n2.05', false],
    ['Version', '1.10\n1.9\n2.05', true],
    ['Version', '3.10\n2.7', true],
  ])('under %s, %j are numbers, with a note: %s', async (name, cells, hasNote) => {
    const { call } = await connect([tempFolder({ 't.csv': `${name}\n${cells}` })]);
    const [{ type, note }] = (await call('analyze_csv_file', { path: 't.csv' })).data.columns;
    expect([type, note !== undefined]).toEqual(['number', hasNote]);
  });

  test.each([
    ['Price', '2.10\n2.9\n4.25\n12', 'number'],
    ['Price per item', '2.9\n2.10\n10.5', 'number'],
    ['Conversion', '2.9\n2.10\n10.5', 'number'],
    ['Paper no.', '2.9\n2.10', 'text'],
    ['pH', '7.1\n7.10\n6.5', 'number'],
    ['Python', '3.9\n3.10\n3.11', 'text'],
    ['Clause no.', '2.1\n2.10', 'text'],
  ])('under %s, %j is %s', async (name, cells, type) => {
    const { call } = await connect([tempFolder({ 't.csv': `${name}\n${cells}` })]);
    expect((await call('analyze_csv_file', { path: 't.csv' })).data.columns[0].type).toBe(type);
  });

  test('in one file of a folder are read as typed in the others', async () => {
    const { ok } = await connect([tempFolder({ 'a.csv': csvOf(['3.9', '3.10']), 'b.csv': csvOf(['3.1', '3.25']) })]);
    const tables = [{ name: 't', path: '.', glob: '*.csv' }];
    expect(rowsOf(await ok('query_files', { tables, sql: 'select count(distinct v) from t' }))).toEqual(['4']);
  });
});

test.each([
  [['6/30/31', '1/15/28'], true],
  [['6/30/2031', '1/15/2028'], false],
])('the century of %j is named as a guess: %s', async (cells, isGuess) => {
  const { query } = await serve(cells);
  expect((await query('from t')).includes('Two-digit years are taken as 1930 to 2029')).toBe(isGuess);
});

test('computed fractions can be multiplied, exactly', async () => {
  const { query } = await serve(['0.33333333333333331', '0.66666666666666663']);
  expect(rowsOf(await query('select sum(v * 100) from t'))).toEqual(['99.99999999999999400']);
});

test('a large amount costs small ones no decimals, or the result says so', async () => {
  const files = {
    'a/1.csv': 'x\n25000000000.75',
    'a/2.csv': 'x\n0.004\n1.2345',
    'b/1.csv': `x\n0.${'1'.repeat(25)}`,
    'b/2.csv': 'x\n7.5',
  };
  const { ok } = await connect([tempFolder(files)]);
  const query = (glob, sql) => ok('query_files', { tables: [{ path: '.', glob, name: 't' }], sql });
  expect(await query('a/*', 'select sum(x) from t')).toContain('\n25000000001.9885\n');
  expect(await query('a/1.csv', 'select least(x, 0.0049) from t')).toContain('\n0.0049\n');
  expect(await query('b/*', 'select sum(x) from t')).toContain('Column "x" is rounded to 21 decimals');
});

describe('a sum beside a value with more decimals', () => {
  async function serveRates() {
    const { call } = await connect([tempFolder({ 't.csv': 'a,r\n10.25,0.0049\n5.50,0.1234' })]);
    return async (sql) => (await call('query_files', { tables: [{ path: 't.csv' }], sql })).text;
  }

  test('is refused where that would be rounded, with a cast that keeps it', async () => {
    const query = await serveRates();
    // "@" marks the end of each branch.
    for (const [sql, answer] of [
      ['select sum(a)@ from t union all select sum(r)@ from t', '0.1283'],
      ['unpivot (select sum(a)@ a, sum(r)@ r from t) on a, r', '0.1283'],
      ['select least(sum(a)@, sum(r)@) from t', '0.1283'],
      ['select sum(a)@ from t union all select 0.075@', '0.075'],
      ['select sum(a)@ from t union all select 0.075@ union all select sum(r)@ from t', '0.1283'],
      ['select (sum(a)::decimal(38, 3))@ from t union all select sum(r)@ from t', '0.1283'],
      ['from (select sum(a)@ v from t) full join (select sum(r)@ v from t) using (v)', '0.1283'],
      ['select sum(case when a > 9 then (3::bigint * a * 0.95)@ else (3::bigint * a)@ end) from t', '45.7125'],
    ]) {
      const [cast] = /::DECIMAL\(38, \d\)/.exec(await query(sql.replaceAll('@', '')));
      expect(await query(sql.replaceAll('@', cast))).toContain(`${answer}\n`);
    }
  });

  test('runs where nothing is lost, or the rounding is asked for', async () => {
    const query = await serveRates();
    expect(await query('select coalesce(sum(a), 0.000) + sum(r) from t')).toContain('\n15.8783\n');
    expect(await query('select coalesce(sum(r), 0)::decimal(38, 2) from t')).toContain('\n0.13\n');
    expect(await query("select 'é', cast(sum(r) as numeric (38,2)), greatest(sum(a), 0.500) from t")).toContain('0.13');
    expect(await query('select sum(a) < 15.754, sum(a) = 15.754 from t')).toMatch(/true\W+false/);
    expect(await query('select sum(r)::decimal(38, 2) x, x * 2 from t having x > 0')).toContain('0.26');
    expect(await query("select 'x'::int union select 1")).toContain('Could not convert');
  });
});

test.each([
  ['select median(v) from t', '0.75'],
  ['select MEDIAN(distinct [v, 9][1]) filter (v > 0) from t', '0.75'],
  ['select distinct median(v) over () from t', '0.75'],
  ['select quantile_cont(v, 0.25) from t', '0.62500'],
  ['select percentile_cont(0.25) within group (order by v desc) from t', '0.87500'],
  ['select mad(v) from t', '0.250'],
  ["select a from (pivot (select 'a' k, v from t) on k using median(v))", '0.75'],
  ['with median(m) as (select median(v) from t) from median', '0.75'],
  ["select median(date '2024-01-01' + (v * 4)::int)::date from t", '2024-01-04'],
  ['select median(v / 1) from t; -- a double', '0.75'],
  ['select median(v * 0.2) = 0.15 from t', 'true'],
  ['select median(v + 9000000000000000) from t', '9000000000000000.75'],
  ['select median(e.desc) from (select v as desc from t) e', '0.75'],
  ['select max(m) from (select v from t) median(m)', '1.0'],
  ["select median(v) from t having median(item) like 'item%'", '0.75'],
  ["select 'median(v)'", 'median(v)'],
])('a quantile keeps its decimals: %s', async (sql, answer) => {
  expect(rowsOf(await (await serve(['0.5', '1.0'])).query(sql))).toEqual([answer]);
});

test('a median keeps its name, and its rows their order', async () => {
  const { query } = await serve(['0.5', '1.0', '0.7']);
  expect(await query('select median(v) from t group by item order by 1 desc')).toMatch(
    /^median\(v\)\n1.00\n0.70\n0.50\n/,
  );
});

test('a mistake in a median is named', async () => {
  await expect((await serve(['0.5'])).query('select median(nope) from t')).rejects.toThrow(/column "nope" not found/);
});

test('a percentage comes with its scale', async () => {
  expect(await (await serve(['10%', '5%'])).query('select sum(v) from t')).toMatch(/\n15\n.*5 means 5%/);
});

test.each([
  [{ page: 1, tags: ['a', 'b', 'c', 'd'], 'the data': [{ n: 1 }, { n: 2 }, { n: 4 }] }],
  [{ raw: { raw: [{ n: 1 }, { n: 2 }, { n: 4 }] } }],
  [{ reply: { links: [{ to: 'x' }], body: { items: [{ n: 1 }, { n: 2 }, { n: 4 }] } } }],
])('the records inside %j are named, with SQL that gives them', async (reply) => {
  const { ok } = await connect([
    tempFolder({ 't.json': JSON.stringify(reply), 'u.json': JSON.stringify([reply, reply]) }),
  ]);
  const query = (sql, path = 't.json') => ok('query_files', { tables: [{ path, name: 't' }], sql });
  const [, unnest] = /Selecting (.*) gives the records/.exec(await query('select count(*) from t'));
  expect(await query(`select sum(n) from (select ${unnest} from t)`)).toContain('\n7\n');
  expect(await query('select count(*) from t', 'u.json')).not.toContain('one object');
});

test('JSON keys that differ only in letter case are named', async () => {
  const files = { 't.json': '[{"name":1},{"Name":2}]', 'u.json': '[{"x":{"name":1}},{"x":{"Name":2}}]' };
  const { ok, fails } = await connect([tempFolder(files)]);
  const args = (path) => ({ tables: [{ path, name: 't' }], sql: 'from t' });
  expect(await ok('query_files', args('t.json'))).toContain(
    '"Name_1" may be the key "Name", which differs from "name"',
  );
  expect(await fails('query_files', args('u.json'))).toContain(
    'nested key "Name" differs from another only in letter case.',
  );
});
