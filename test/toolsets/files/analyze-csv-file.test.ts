import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import Papa from 'papaparse';
import { pdf, xlsx } from '../../support/documents.js';
import { tempFolder, writeFiles } from '../../support/folders.js';
import { connect } from '../../support/server.js';

let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

async function analyze(contents, args = {}, name = 'table.csv') {
  writeFiles(folder, { [name]: contents });
  const { data, text } = await server.call('analyze_csv_file', { path: name, ...args });
  return data ?? text;
}

/** The summary of one column, in a table that gives no other hint. */
const column = async (cells, name = 'value', delimiter = ',') =>
  (await analyze(Papa.unparse([['key', name], ...cells.map((cell) => ['k', cell])], { delimiter }))).columns[1];

const HEADER = 'name,zip,price,day';
const BODY = 'Zoë,01234,1234.5,2024-01-31\nBob,75001,-0.5,2024-03-02\nCy,50667,,2023-12-25\n';
const CLEAN = `${HEADER}\n${BODY}`;
const FIGURES = {
  rows: 3,
  columns: [
    { name: 'name', type: 'text', empty: 0 },
    { name: 'zip', type: 'text', empty: 0 },
    { name: 'price', type: 'number', empty: 1, min: -0.5, max: 1234.5, mean: 617 },
    { name: 'day', type: 'date', empty: 0, earliest: '2023-12-25', latest: '2024-03-02' },
  ],
};

test('a clean file gives its figures and first rows, and no note', async () => {
  const firstRows = BODY.trim()
    .split('\n')
    .map((line) => line.split(','));
  expect(await analyze(CLEAN)).toEqual({ ...FIGURES, firstRows });
});

test.each([
  ['tabs', CLEAN.replaceAll(',', '\t')],
  ['bars', CLEAN.replaceAll(',', '|')],
  ['semicolons and decimal commas', CLEAN.replaceAll(',', ';').replace('1234.5', '1.234,5').replace('0.5', '0,5')],
  ["Excel's sep= line", `sep=;\n${CLEAN.replaceAll(',', ';')}`],
  ['spaces after commas', CLEAN.replaceAll(',', ', ').replace('1234.5', '"1,234.5"')],
  ['CR line ends', CLEAN.replaceAll('\n', '\r')],
  ['mixed line ends, and none last', CLEAN.replace('\n', '\r\n').trim()],
  ['UTF-16', iconv.encode(CLEAN, 'utf-16le', { addBOM: true })],
  ['a quoted newline', CLEAN.replace('Bob', '"Bob\n""B"", Jr"')],
  ['tabs and no quoting', CLEAN.replaceAll(',', '\t').replace('Bob', '"Big" Bob')],
  ['empty rows', `\n${CLEAN.replaceAll('\n', '\n\n,,,\n')}`],
  ['empty columns around it', CLEAN.replace(/.+/g, ',,$&,')],
  ['a title', `Sales, north\nExported:,2024-05-01,,\n\n${CLEAN}`],
  ['a units row', `${HEADER}\n,,EUR,\n${BODY}`],
  ['comments', `# by Ann, Bob, Cy, Di\n${CLEAN.replace('Bob', '# checked\nBob')}`],
  ['a fence', `\`\`\`csv\n${CLEAN}\`\`\`\n`],
  ['the header again', CLEAN.replace('Bob', `${HEADER}\nBob`)],
  ['a total and a source', `${CLEAN}Total,,1234,\n\nSource: our books,,,\n`],
  ['n/a', CLEAN.replace(',,', ',N/A,')],
])('a file with %s gives the same figures', async (_, contents) => {
  const { rows, columns } = await analyze(contents);
  expect({ rows, columns }).toEqual(FIGURES);
});

describe('rows', () => {
  test('those left out are named', async () => {
    expect((await analyze(`Sales\n${CLEAN}Total,,1234,\n`)).notes).toEqual([
      'Left out, as above the table: row 1 ("Sales").',
      'Left out, as a total or a note below the table: row 6 ("Total").',
    ]);
  });

  test.each([
    ['a,b\nx,1\nTotal,2\ny,3\n', 3, /subtotal: row 3/],
    ['a,b\nx,1\ny,z,2\nw,3\n', 3, /more cells than the header.*row 3/],
    ['x,1\ny,2\n', 2, /first row looks like data/],
    ['', 0, /nothing in it/],
  ])('%j has %d, with a note', async (text, rows, note) => {
    expect(await analyze(text)).toMatchObject({ rows, notes: [expect.stringMatching(note)] });
  });

  test.each([
    ['country,2020,2021\nPeru,5,6\n', ['country', '2020', '2021'], 1],
    [',a\n0,5\n1,6\n', ['column 1', 'a'], 2],
    ['# of items,name\n3,x\n', ['# of items', 'name'], 1],
    ['a,b\n', ['a', 'b'], 0],
    ['a,b\nx,1\ny,\n', ['a', 'b'], 2],
    ['colour,name\n#fff,\n#000,black\n', ['colour', 'name'], 2],
    ['name,score\nAnn,absent\nBob,5\nCy,6\n', ['name', 'score'], 3],
    ['score\nabsent\n5\n6\n', ['score'], 3],
    ['price\n1,5\n2,25\n', ['price'], 2],
    ['remark\nyes, please\nno\nmaybe\n', ['remark'], 3],
    ['Details,Figures\nday,amount\n2024-01-31,5\n', ['day', 'amount'], 1],
    ['time,speed\ns,m/s\n1,5\n', ['time', 'speed'], 1],
    ['Account:,1234\nname,sum\nx,1\n', ['name', 'sum'], 1],
    ['name,city,job\nAnn,Rome,cook,\nBob,Oslo,vet,\n', ['name', 'city', 'job'], 2],
    ['name,city,\nAnn,Rome,cook\nBob,Oslo,vet\n', ['name', 'city', 'column 3'], 2],
    ['name,city\nAnn,Rome\nBob,Oslo,Norway\n', ['name', 'city', 'column 3'], 2],
  ])('the header of %j is found', async (text, names, rows) => {
    expect(await analyze(text)).toMatchObject({ rows, columns: names.map((name) => ({ name })) });
  });

  test('headerRow settles what cannot be told', async () => {
    expect(await analyze('a,b\n\nc,d\ne,f\n', { headerRow: 3 })).toMatchObject({
      rows: 1,
      columns: [{ name: 'c' }, {}],
    });
    expect((await analyze('a,b\nc,d\n', { headerRow: 0 })).rows).toBe(2);
    expect(await analyze('a,b\n', { headerRow: 9 })).toMatch(/past the end/);
  });

  test('any table that a CSV writer makes is counted right, wherever its chunks end', async () => {
    const text = fc.string({ unit: fc.constantFrom(...'a é😀",;\t\n\r') });
    const rows = fc.array(fc.tuple(fc.integer({ min: -999, max: 999 }), text), { minLength: 1 });
    const property = fc.asyncProperty(
      rows,
      fc.constantFrom(...',;\t'),
      fc.constantFrom('\n', '\r\n'),
      async (some, delimiter, newline) => {
        const all = Array.from({ length: 12_000 }, (_, index) => some[index % some.length]);
        const result = await analyze(Papa.unparse([['n', 'text'], ...all], { delimiter, newline }));
        expect(result.rows).toBe(all.length);
        expect(result.columns[0].mean).toBeCloseTo(all.reduce((sum, [n]) => sum + n, 0) / all.length, 9);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

describe('numbers', () => {
  test.each([
    ['1,234,567.5', 1234567.5],
    ['1.234.567,5', 1234567.5],
    ['1\u202f234,5', 1234.5],
    ["1'234.50", 1234.5],
    ['12,34,567', 1234567],
    ['0.125', 0.125],
    ['.5', 0.5],
    ['1,5E+03', 1500],
    ['(12.50)', -12.5],
    ['12.5-', -12.5],
    ['−7', -7],
    ['+7', 7],
    ['１２', 12],
    ['-$1,200.50', -1200.5, '$'],
    ['12,5 €', 12.5, '€'],
    ['CHF 9.90', 9.9, 'CHF'],
    ['7.5%', 7.5, '%'],
    ['3 kg', 3, 'kg'],
  ])('%s is %d', async (cell, value, ...[unit]) => {
    expect(await column([cell])).toEqual({
      name: 'value',
      type: 'number',
      empty: 0,
      min: value,
      max: value,
      mean: value,
      unit,
    });
  });

  test.each(['007', '+4915112345678', '12345678901234567890', '1.2.3', '192.168.1.1', '0x1F', '12:30', '555-1234'])(
    '%s is text',
    async (cell) => expect((await column([cell])).type).toBe('text'),
  );

  test('a mean loses nothing to rounding', async () => {
    expect((await column(['1e17', '0.1', '0.2', '-1e17'])).mean).toBe(0.075);
  });

  test('one cell settles its column, and one column the table', async () => {
    expect(await column(['1.234', '2,5'])).toMatchObject({ min: 2.5, max: 1234 });
    const [first] = (await analyze('a\tb\n1.234\t2,5\n')).columns;
    expect([first.max, first.note]).toEqual([1234, undefined]);
  });

  test('a column that can be read two ways says so, with both', async () => {
    expect(await column(['1.234'])).toMatchObject({ max: 1.234, note: expect.stringMatching(/two ways.*max 1234 /) });
    expect(await column(['1.234'], 'value', ';')).toMatchObject({
      max: 1234,
      note: expect.stringMatching(/max 1\.234 /),
    });
  });

  test('a stray value is left out and named', async () => {
    expect(await column(['1', 'about 9', '3'])).toMatchObject({
      mean: 2,
      note: expect.stringMatching(/1 value.*"about 9" in row 3/),
    });
  });

  test('different units are not averaged', async () => {
    expect(await column(['$5', '€6'])).toMatchObject({ type: 'text', note: expect.stringMatching(/different units/) });
  });

  test('NA is a value among text', async () => expect((await column(['DE', 'NA'])).empty).toBe(0));
});

describe('dates', () => {
  test.each([
    ...['2024/3/25', '25/03/2024', '3/25/24', '25.3.2024', '25-Mar-24', '25. März 2024', '25 de marzo de 2024'],
    ...['Monday, March 25th, 2024', '2024年3月25日', '20240325', '2024-03-25 00:00:00'],
  ])('%s is understood', async (cell) => expect((await column([cell], 'due date')).earliest).toBe('2024-03-25'));

  test.each([
    ['3/25/2024 12:05 AM', '2024-03-25T00:05:00'],
    ['2024-03-25T01:00:00.5+05:30', '2024-03-24T19:30:00.500Z'],
  ])('%s is %s', async (cell, earliest) => expect((await column([cell])).earliest).toBe(earliest));

  test.each(['2023-02-29', '13/13/2024', '1.2.10', '12 Market 2024'])('%s is no date', async (cell) => {
    expect((await column([cell])).type).toBe('text');
  });

  test('the order of day and month is never guessed', async () => {
    const { earliest, note } = await column(['01/02/2024']);
    expect([earliest, note]).toEqual([
      undefined,
      expect.stringMatching(/2024-02-01 with the day first.*2024-01-02 with the month/),
    ]);
    expect((await column(['01/02/2024', '01/13/2024'])).earliest).toBe('2024-01-02');
  });

  test('day numbers under a date heading are pointed out', async () => {
    expect((await column(['45351'], 'Date')).note).toMatch(/two ways.*2024-02-29/);
  });
});

describe('XLSX', () => {
  const day = (serial) => `<c s="1"><v>${serial}</v></c>`;
  const sales = [
    ['Sales'],
    [],
    HEADER.split(','),
    ['Zoë', '01234', 1234.5, day(45322)],
    ['Bob', '75001', -0.5, day(45353)],
    ['Cy', '50667', '', day(45285)],
  ];
  const bytes = xlsx(
    { Cover: [['Read me']], Sales: sales, Rates: [['a', 'b'], ['x', 1.234], ['y']] },
    { formats: [14] },
  );

  test('the first sheet with a table gives the same figures as CSV, and the others are named', async () => {
    const { rows, columns, notes } = await analyze(bytes, {}, 'a.xlsx');
    expect({ rows, columns }).toEqual(FIGURES);
    expect(notes.at(-1)).toMatch(/sheet "Sales".*"Cover", "Rates"/);
  });

  test('a sheet can be named, and its numbers are never in doubt', async () => {
    const { columns } = await analyze(bytes, { sheet: 'rates' }, 'a.xlsx');
    expect(columns[1]).toEqual({ name: 'b', type: 'number', empty: 1, min: 1.234, max: 1.234, mean: 1.234 });
    expect(await analyze(bytes, { sheet: 'Costs' }, 'a.xlsx')).toMatch(/no sheet "Costs".*"Sales"/);
  });
});

test('a wide table is paged by columns', async () => {
  const names = Array.from({ length: 1500 }, (_, index) => `c${index}`);
  const seen = [];
  for (let fromColumn = 1; fromColumn;) {
    const { columns, notes } = await analyze(`${names}\n${[...names.keys()]}\n`, { fromColumn });
    seen.push(...columns.map(({ name }) => name));
    fromColumn = Number(/"fromColumn":(\d+)/.exec(notes?.at(-1))?.[1]);
  }
  expect(seen).toEqual(names);
});

test('an old encoding is refused until it is named', async () => {
  const bytes = iconv.encode(CLEAN, 'windows-1252');
  expect(await analyze(bytes)).toMatch(/not valid utf-8.*"encoding"/);
  expect((await analyze(bytes, { encoding: 'windows-1252' })).firstRows[0][0]).toBe('Zoë');
});

test.each([
  ['an unclosed quote', 'a,b\n1,2\n3,"x\n4,y\n', /Row 3 .* not closed/],
  ['an undoubled quote', 'a,b\n1,"5" nail"\n2,"x"\n', /Row 2 .* not doubled/],
  ['an endless row', `a,b\n1,${'x'.repeat(2e6)}`, /Row 2 .* limit of 1 MB/],
  ['too many columns', 'a,'.repeat(20_000), /limit of 16,384 columns/],
  ['a PDF', pdf([['x']]), /Only CSV, TSV and XLSX/],
])('%s is refused', async (_, contents, cause) => expect(await analyze(contents)).toMatch(cause));

test('a whole number may end in a point, as numeric programs write it', async () => {
  expect((await analyze('a,b\nx,5.\ny,0.5\n')).columns[1]).toMatchObject({ min: 0.5, max: 5, mean: 2.75 });
});
