import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, test } from '@jest/globals';
import { DatabaseSync } from '@photostructure/sqlite';
import fc from 'fast-check';
import { readdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { xlsx } from '../../support/documents.js';
import { tempFolder } from '../../support/folders.js';
import { connect, nextArguments } from '../../support/server.js';

async function serve(files, flags = [], env = {}) {
  const folder = tempFolder(files);
  const server = await connect([folder, ...flags], { env });
  const args = (table, sql) => ({ tables: [{ name: 't', ...(table.path ? table : { path: table }) }], sql });
  return {
    ...server,
    folder,
    query: (table, sql) => server.ok('query_files', args(table, sql)),
    refusal: (table, sql) => server.fails('query_files', args(table, sql)),
  };
}

const rowsOf = (text) => text.split('\n').slice(1, -1);

const SALES = [
  { code: '007', day: '2024-01-31', amount: 1234.5 },
  { code: '010', day: '2024-02-01', amount: 0.1 },
  { code: '011', day: '2024-02-13', amount: 0.2 },
];
const CSV = `code,day,amount\n${SALES.map((sale) => Object.values(sale).join()).join('\n')}\n`;
const JSON_LINES = SALES.map((sale) => JSON.stringify(sale)).join('\n');
const SUMMARY = 'select min(code), max(day) + 1, sum(amount)::decimal(38, 20), count(*) from t';
const SUMMED = ['"007"\t2024-02-14\t1234.80000000000000000000\t3'];

describe('formats', () => {
  test('every format gives the same exact answer', async () => {
    const files = {
      'a.csv': CSV,
      'a.tsv': CSV.replaceAll(',', '\t'),
      'a.csv.gz': gzipSync(CSV),
      'a[1]*.csv': CSV,
      'a.json': JSON.stringify(SALES),
      'bom.json': `\uFEFF${JSON.stringify(SALES, null, 2)}`,
      'a.jsonl': JSON_LINES,
      'lines.txt': JSON_LINES,
      'a.jsonl.gz': gzipSync(JSON_LINES),
      'messy.csv':
        'Umsatz 2024\n\ncode;day;amount\n007;31.01.2024;1.234,50 €\n010;01.02.2024;0,10 €\n011;13.02.2024;0,20 €\nTotal;;1.234,80 €\n',
    };
    const { folder, query } = await serve(files);
    const sqlite = new DatabaseSync(path.join(folder, 'a.db'));
    sqlite.exec('pragma journal_mode = wal; create table other (x); create table sales (code, day, amount)');
    for (const sale of SALES) sqlite.prepare('insert into sales values (?, ?, ?)').run(...Object.values(sale));
    sqlite.close();
    const duckDb = await (await DuckDBInstance.create()).connect();
    await duckDb.run(
      `copy (select code, day, amount::decimal(9, 2) as amount from '${folder}/a.json') to '${folder}/a.parquet'`,
    );

    for (const table of [...Object.keys(files), 'a.parquet', { path: 'a.db', sheet: 'Sales' }]) {
      expect([table, rowsOf(await query(table, SUMMARY))]).toEqual([table, SUMMED]);
    }
    expect(await query('messy.csv', 'select 1')).toMatch(/\[1 row\. .*total/i);
  });

  test('headerRows settles a second header row, also once the table is loaded', async () => {
    const { query } = await serve({ 'a.csv': 'Name,,City\nFirst,Last,\nAnn,Lee,Rome\nBob,Ray,Oslo\n' });
    expect(await query('a.csv', 'select count(*) from t')).toMatch(/\n3\n.*"headerRows": 2/);
    expect(rowsOf(await query({ path: 'a.csv', headerRows: 2 }, 'select "Name Last" from t'))).toEqual(['Lee', 'Ray']);
  });

  test('a sum over a column with no values fails with that cause', async () => {
    const { query, refusal } = await serve({ 'none.csv': 'item,n\n', 'blank.csv': 'item,n\ntea,\njam,\n' });
    expect(await refusal('none.csv', 'select sum(n) from t')).toMatch(/^The table "t" has no rows/);
    expect(rowsOf(await query('none.csv', 'select count(*) from t'))).toEqual(['0']);
    for (const table of ['blank.csv', { path: '.', glob: '*.csv' }]) {
      expect(await refusal(table, 'select sum(N) from t')).toMatch(/^Column "n" of "t" is empty in every row/);
    }
    expect(await refusal('blank.csv', 'select min(item), sum(item) from t')).toMatch(/^Binder Error/);
  });

  test('a sheet is chosen by name, and joins a CSV', async () => {
    const book = xlsx({
      Notes: [['x'], ['y']],
      Rates: [
        ['code', 'rate'],
        ['007', 2],
        ['010', 3],
      ],
    });
    const { ok } = await serve({ 'my sales.csv': CSV, 'book.xlsx': book });
    const tables = [{ path: 'my sales.csv' }, { name: 'the "rates"', path: 'book.xlsx', sheet: 'Rates' }];
    const sql = 'select sum(amount * rate) from my_sales join "the ""rates""" using (code)';
    expect(rowsOf(await ok('query_files', { tables, sql }))).toEqual(['2469.3']);
  });

  test('a column that names several currencies gets a note in every format, and across files', async () => {
    const { folder, query, ok } = await serve({
      'a.json': [
        { amount: 1, paid_in: 'EUR', city: 'Bonn' },
        { amount: 2, paid_in: 'USD', city: 'Reno' },
      ],
      'in/a.csv': 'amount,paid_in\n1,EUR\n',
      'in/b.csv': 'amount,paid_in\n2,USD\n',
      'in/c.tsv': 'amount,paid_in\n2,EUR\n',
    });
    await ok('export_query', { path: 'a.parquet', tables: [{ path: 'a.json' }], sql: 'from a' });
    const sqlite = new DatabaseSync(path.join(folder, 'a.db'));
    sqlite.exec("create table a (amount, paid_in); insert into a values (1, 'EUR'), (2, 'USD'), (0, '')");
    sqlite.close();
    const sql = 'select sum(amount) from t';
    for (const table of ['a.json', 'a.parquet', 'a.db', { path: 'in', glob: '*.csv' }])
      expect(await query(table, sql)).toMatch(/\n3\n\[1 row\. The column "paid_in" names 2 currencies\.[^"]*$/);
    expect(await query({ path: 'in', glob: '{a,c}.*' }, sql)).toMatch(/\n3\n\[1 row\.\]$/);
  });

  test.each([
    ['price.currency', (currency) => ({ price: { amount: 1, currency } })],
    ['lines[].cost.in', (code) => ({ lines: [{ cost: { amount: 1, in: code }, city: code + code }] })],
    ['paid[][]', (code) => ({ paid: [[code]] })],
    ['price[].ccy', (code) => ({ price: code === 'EUR' ? 5 : [{ ccy: 'eur' }, { ccy: 'usd' }] })],
    ['byId.*.in', (code) => ({ byId: Object.fromEntries(Array.from({ length: 150 }, (_, id) => [id, { in: code }])) })],
    ['price', (code) => ({ price: `1,200.50 ${code}` })],
    ['order.price', (code) => ({ order: { price: code === 'EUR' ? '-5 €' : '$6' } })],
  ])('several currencies in %s get the note too, and one gets none', async (field, rowIn) => {
    const { query, ok } = await serve({ 'a.json': ['EUR', 'USD'].map(rowIn), 'b.json': ['EUR', 'EUR'].map(rowIn) });
    await ok('export_query', { path: 'a.parquet', tables: [{ path: 'a.json' }], sql: 'from a' });
    for (const file of ['a.json', 'a.parquet']) {
      const notes = (await query(file, 'select 1')).match(/The column \S+ names \d+ currencies/g);
      expect(notes).toEqual([`The column "${field}" names 2 currencies`]);
    }
    expect(await query('b.json', 'select 1')).not.toContain('currencies');
  });

  test('numbers and dates that JSON holds as text are pointed out, but not identifiers', async () => {
    const { query } = await serve({ 'a.json': [{ zip: '10115', day: '31/01/2024', price: { amount: '9.50' } }] });
    expect(await query('a.json', 'select 1')).toMatch(
      /sorts.*: "day" \("31\/01\/2024"\), "price.amount" \("9.50"\)\.]$/,
    );
  });

  test('subtotals with no label are not summed', async () => {
    const { query } = await serve({ 'a.csv': 'item,n\na,10\nb,20\n,30\nc,3\nd,4\n,7\n' });
    expect(await query('a.csv', 'select sum(n) from t')).toMatch(/\n37\n.*total of other rows: row 4 .*row 7/);
  });

  test('a sign apart from its currency, and a date that ends in a point, are read', async () => {
    const { query } = await serve({ 'a.csv': 'day,amount\n2019.04.19.,"+ £1,100.00"\n2019. 4. 7.,- £9.99\n' });
    expect(rowsOf(await query('a.csv', 'from t'))).toEqual(['2019-04-19\t1100.00', '2019-04-07\t-9.99']);
  });

  test('the only row of a statement with no header is counted', async () => {
    const { query } = await serve({ 'a.csv': '27 Feb 2018,Kiosk,7.80\n', 'header.csv': 'day,shop,2018\n' });
    expect(rowsOf(await query('a.csv', 'from t'))).toEqual(['2018-02-27\tKiosk\t7.80']);
    expect(await query('header.csv', 'from t')).toMatch(/^day\tshop\t"?2018"?\n\[0 rows/);
  });

  test('types come from every row', async () => {
    const values = [...Array(90_000).fill(0), 0.4];
    const { query } = await serve({
      'a.csv': `n\n${values.join('\n')}`,
      'a.jsonl': values.map((n) => `{"n":${n}}`).join('\n'),
    });
    for (const file of ['a.csv', 'a.jsonl']) expect(rowsOf(await query(file, 'select sum(n) from t'))).toEqual(['0.4']);
  });

  test('a large CSV is right whether or not its start is typical', async () => {
    const start = `note,n\n${`${'x'.repeat(100)},1\n`.repeat(50_000)}`;
    const endings = { 'same.csv': 'y,1', 'fraction.csv': 'y,0.4', 'total.csv': 'Total,50000', 'misfit.csv': 'y,soon' };
    const { query } = await serve(
      Object.fromEntries(Object.entries(endings).map(([name, end]) => [name, start + end])),
    );
    const sums = [];
    for (const name of Object.keys(endings)) sums.push(...rowsOf(await query(name, 'select sum(n) from t')));
    expect(sums).toEqual(['50001', '50000.4', '50000', '50000']);
  });

  test('any text reaches SQL unchanged', async () => {
    const unit = fc.constantFrom(...'N",\\\r\n\t\0#é😀 ');
    const texts = [null, '', 'N', ...fc.sample(fc.string({ unit }), { seed: 1, numRuns: 300 })];
    const { folder, query } = await serve({});
    const sqlite = new DatabaseSync(path.join(folder, 'a.db'));
    const hexes = texts.map((text) => (text === null ? null : Buffer.from(text).toString('hex').toUpperCase()));
    const values = hexes.map((hex) => (hex === null ? '(null)' : `(cast(x'${hex}' as text))`));
    sqlite.exec(`create table a (text); insert into a values ${values.join()}`);
    sqlite.close();
    const rows = rowsOf(await query('a.db', "select 'h' || hex(text) from t"));
    expect(rows).toEqual(hexes.map((hex) => (hex === null ? 'NULL' : `h${hex}`)));
  });

  test('JSON keeps nested values and doubtful dates as they are, and says where types are mixed', async () => {
    const rows = [
      { day: '01-02-2024', n: 1, tags: ['a'], ratio: 1 / 3 },
      { day: '03-04-2024', n: 'many', tags: ['b', 'c'], ratio: 1 },
    ];
    const { query } = await serve({ 'a.json': rows });
    const text = await query('a.json', 'select day, len(tags), ratio from t');
    expect(rowsOf(text)).toEqual(['01-02-2024\t1\t0.3333333333333333', '03-04-2024\t2\t1']);
    expect(text).toContain('Column "n" mixes');
    expect(rowsOf(await query('a.json', "select n from t where n like 'm%'"))).toEqual(['many']);
  });

  test("JSON Lines larger than DuckDB's default buffer keep their last row", async () => {
    const lines = Array(17_000)
      .fill(`{"n":1,"text":"${'x'.repeat(1000)}"}`)
      .join('\n');
    const { query } = await serve({ 'a.jsonl': lines, 'b.jsonl': `${lines}\n` });
    for (const file of ['a.jsonl', 'b.jsonl'])
      expect(rowsOf(await query(file, 'select sum(n) from t'))).toEqual(['17000']);
  });

  test('money nested in JSON sums exactly', async () => {
    const { query } = await serve({ 'nested.json': [0.1, 0.2].map((price) => ({ order: { lines: [{ price }] } })) });
    expect(rowsOf(await query('nested.json', 'select sum("order".lines[1].price) from t'))).toEqual(['0.3']);
  });

  test('a SQLite table keeps its values, shows the latest commit, and gains no files', async () => {
    const { folder, query, refusal } = await serve({});
    const open = () => new DatabaseSync(path.join(folder, 'a?b.db'));
    let sqlite = open();
    sqlite.exec(`pragma journal_mode = wal; create table a (id, data, note, mixed); create table b (x);
      insert into a values (9007199254740993, x'00ff', 'a' || char(0) || 'b', 1), (1, null, '', 'n/a')`);
    sqlite.close();
    const text = await query('a?b.db', 'from t');
    expect(rowsOf(text)).toEqual(['9007199254740993\tx\'00ff\'\t"a\\u0000b"\t"1"', '1\tNULL\t""\tn/a']);
    expect(text).toMatch(/"sheet" can name another: "b".*"mixed" is text, as it holds 1 integer value, 1 text value/);
    expect(readdirSync(folder)).toEqual(['a?b.db']);
    expect(await refusal({ path: 'a?b.db', sheet: 'invoices' })).toContain('There are: "a", "b".');

    sqlite = open();
    for (const rows of ['3', '4']) {
      sqlite.exec('insert into a (id) values (2)');
      expect(rowsOf(await query('a?b.db', 'select count(*) from t'))).toEqual([rows]);
    }
    sqlite.close();
  });

  test("SQLite's empty text is no number or date, and ISO times are times in any spelling", async () => {
    const { folder, query } = await serve({});
    const sqlite = new DatabaseSync(path.join(folder, 'a.db'));
    sqlite.exec(`create table a (amount real, zoned, exact, wrong); insert into a values
      (9.5, '2024-01-01T23:00:00-05:00', '2024-01-01 10:00:00.123456', '2024-02-30T10:00:00'),
      (10.25, '2024-01-02T01:00:00.5Z', '2024-01-01T09:00:00', '2024-02-01T10:00:00'), ('', '', '', '')`);
    sqlite.close();
    const sql = 'select max(amount), max(zoned), max(exact), count(exact), count(wrong) from t';
    expect(rowsOf(await query('a.db', sql))).toEqual([
      '10.25\t2024-01-02 04:00:00+00\t2024-01-01 10:00:00.123456\t2\t3',
    ]);
  });

  test('a damaged file is named in the error, and our copy is not', async () => {
    const files = {
      'a.json': '[{"a": 1}, {"a"',
      'a.parquet': 'PAR1\x15 and no more',
      'a.json.gz': gzipSync(JSON_LINES).subarray(0, 40),
    };
    const { refusal } = await serve(files);
    for (const name of Object.keys(files)) {
      const text = await refusal(name, 'from t');
      expect(text).toContain(`"${name}"`);
      expect(text).not.toContain('pegboard-data');
    }
  });
});

describe('a folder', () => {
  test('is one table, joined by column name, with the file of each row', async () => {
    const { query } = await serve({
      'in/jan.csv': 'item,amount,note\nnut,1,\n',
      'in/feb.csv': 'Amount;item;size\n2,25;bolt;M4\n',
      'in/old/dec.csv': 'item,amount,note\npin,4,5\n',
    });
    const text = await query({ path: 'in', glob: '*.csv' }, 'select item, amount, size, file from t');
    expect(rowsOf(text)).toEqual(['bolt\t2.25\tM4\tfeb.csv', 'nut\t1.00\tNULL\tjan.csv']);
    expect(text).toContain('Column "size" is NULL for 1 file without it, such as "jan.csv".');
    const all = await query({ path: 'in', glob: '**/*.csv' }, 'select sum(amount), sum(note), max(file) from t');
    expect(rowsOf(all)).toEqual(['7.25\t5\told/dec.csv']);
  });

  test('leaves out and counts what is hidden or linked', async () => {
    const outside = tempFolder({ 'x.csv': 'a,b\nsecret,1\n' });
    const secret = 'a,b\nsecret,1\n';
    const files = { 'a.csv': 'a,b\nopen,1\n', '.env': secret, 'pay/x.csv': secret, '~$a.csv': secret };
    const { folder, query, refusal } = await serve(files, ['--deny', 'pay']);
    symlinkSync(path.join(outside, 'x.csv'), path.join(folder, 'link.csv'));
    symlinkSync(outside, path.join(folder, 'linked'));
    const text = await query({ path: '.', glob: '**/*' }, 'select a from t');
    expect(rowsOf(text)).toEqual(['open']);
    expect(text).toContain('Left out: 2 hidden files or folders (matching or not), 2 links, 1 lock or metadata file.');
    for (const glob of ['.env', 'pay/*', `../${path.basename(outside)}/*`, `${outside}/*`]) {
      expect(await refusal({ path: '.', glob }, 'from t')).toContain('No file in');
    }
    expect(await refusal('.', 'from t')).toContain('Give "glob"');
  });

  test('reads the ambiguous dates and numbers of one file as the other files spell them, if those agree', async () => {
    const { query } = await serve({
      'in/a.csv': 'day\tamount\n02/01/2024\t1.500\n02/05/2024\t2.250\n',
      'in/b.csv': 'day\tamount\n01/20/2024\t1.234,5\n',
      'in/c.tsv': 'day\tamount\n20/01/2024\t1.5\n',
    });
    const sql = "select day, amount::double from t where file = 'a.csv'";
    const text = await query({ path: 'in', glob: '*.csv' }, sql);
    expect(rowsOf(text)).toEqual(['2024-02-01\t1500', '2024-02-05\t2250']);
    expect(text).toContain('In "a.csv": Its dates and decimals can be read two ways, and follow the other files.');
    expect(await query({ path: 'in', glob: '*' }, sql)).toMatch(/2024-01-02\t1.5\n.*Its values take the day first/s);
  });

  test('never adds up the currencies of different files', async () => {
    const { query, refusal } = await serve({ 'a.csv': 'item,price\nnut,€1.50\n', 'b.csv': 'item,price\nnut,$2.50\n' });
    const table = { path: '.', glob: '*.csv' };
    const text = await query(table, 'select price from t');
    expect(rowsOf(text)).toEqual(['1.50 €', '2.50 $']);
    expect(text).toContain('€ in "a.csv", $ in "b.csv"');
    expect(await refusal(table, 'select sum(price) from t')).toContain('€ in "a.csv", $ in "b.csv"');
  });
});

describe('results', () => {
  test('without sql, the tables are described', async () => {
    const { query } = await serve({ 'a.csv': CSV });
    expect((await query('a.csv')).split('\n').slice(0, 4)).toEqual([
      '"t": 3 rows. Columns, with their types and first values:',
      'code\tVARCHAR\t"007"\t"010"\t"011"',
      'day\tDATE\t2024-01-31\t2024-02-01\t2024-02-13',
      'amount\tDECIMAL(18,1)\t1234.5\t0.1\t0.2',
    ]);
  });

  test('pages hold every row once, and each has the notes', async () => {
    const numbers = Array.from({ length: 5000 }, (_, n) => String(n));
    const csv = `name,n\n${numbers.map((n) => `x,${n}\n`).join('')}Total,12497500\n`;
    const { ok } = await serve({ 't.csv': csv }, ['--max-result-bytes', '9000']);
    const seen = [];
    for (let args = { tables: [{ path: 't.csv' }], sql: 'select n from t order by n' }; args;) {
      const text = await ok('query_files', args);
      expect(text).toMatch(/total/i);
      seen.push(...rowsOf(text));
      args = nextArguments(text);
    }
    expect(seen).toEqual(numbers);
  });

  test('values are printed exactly, whatever the time zone of the machine', async () => {
    const { query } = await serve({ 'a.json': SALES }, [], { TZ: 'Asia/Tokyo' });
    const sql = `select 0.1::float, 2::hugeint << 100, true, 'true', '2024-01-31 09:30+01'::timestamptz, [1, 2]`;
    expect(rowsOf(await query('a.json', sql))).toEqual([
      '0.1\t2535301200456458802993406410752\ttrue\t"true"\t2024-01-31 08:30:00+00\t[1, 2]',
    ]);
  });

  test('a mistake gets the real names', async () => {
    const { refusal } = await serve({ 'a.json': SALES });
    const columns = '"t" ("code" VARCHAR, "day" DATE, "amount" DECIMAL(18,1))';
    expect(await refusal('a.json', 'select amuont from t')).toContain(
      `Did you mean "amount"? The tables are: ${columns}`,
    );
    for (const sql of ['from sales', 'select t.x from t', 'select sum(code) from t', 'selec 1']) {
      expect(await refusal('a.json', sql)).toContain(columns);
    }
  });

  test('an error late in a result is not taken for its end', async () => {
    const { fails } = await serve({ 't.json': SALES });
    const sql = "select if(range < 3000000, range, error('late')) from range(4000000)";
    expect(await fails('query_files', { tables: [{ path: 't.json' }], sql, offset: 3_500_000 })).toContain('late');
  });
});

describe('a file large enough for a thread of its own', () => {
  const ROWS = 90_000;
  const lines = Array.from(
    { length: ROWS },
    (_, id) => `${String(id).padStart(8, '0')};"Köln ""${id % 7}""";-${id},25 €`,
  );
  const text = `Sales\n\ncode;place;amount\n${lines.join('\n')}\n`;

  test('it gives exact answers, gzipped or not, and agrees with analyze_csv_file', async () => {
    const server = await serve({ 'a.csv': text, 'a.csv.gz': gzipSync(text, { level: 0 }) });
    const sum = -((ROWS * (ROWS - 1)) / 2 + ROWS / 4);
    const sql = `select count(distinct code), count(*) filter (place = 'Köln "0"'), sum(amount) from t`;
    for (const name of ['a.csv', 'a.csv.gz'])
      expect(await server.query(name, sql)).toContain(`${ROWS}\t12858\t${sum}.00`);
    expect(await server.ok('analyze_csv_file', { path: 'a.csv' })).toContain(`"sum":${sum}`);
  });

  test('a fault in its last row is named', async () => {
    const server = await serve({ 'a.csv': `${text}1;"open;2\n` });
    expect(await server.refusal('a.csv', 'from t')).toContain(`Row ${ROWS + 4} of "a.csv" has a quoted value`);
  });
});
