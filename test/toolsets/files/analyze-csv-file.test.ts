import { beforeAll, describe, expect, test } from '@jest/globals';
import { Decimal } from 'decimal.js';
import fc from 'fast-check';
import { zipSync } from 'fflate';
import { writeXlsx } from 'hucre';
import iconv from 'iconv-lite';
import { gzipSync } from 'node:zlib';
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
    { name: 'name', type: 'text', empty: 0, distinct: 3 },
    { name: 'zip', type: 'text', empty: 0, distinct: 3 },
    { name: 'price', type: 'number', empty: 1, min: -0.5, max: 1234.5, mean: 617, sum: 1234, distinct: 2 },
    { name: 'day', type: 'date', empty: 0, earliest: '2023-12-25', latest: '2024-03-02', distinct: 3 },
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
  ['subtotals', `${CLEAN.replace('Bob', 'Subtotal,,1234.5,\nBob')}Subtotal,,-0.5,\nGrand total,,1234,\n`],
  ['a total above its rows', `${HEADER}\nTotal,,1234,\n${BODY}`],
  ['a total with no label', `${CLEAN},,1234,\n`],
  ['subtotals with no label', `${CLEAN.replace('Bob', ',,1234.5,\nBob')},,-0.5,\n,,1234,\n`],
  ['another table below', `${CLEAN}\nStock\nitem,place,left,checked\nPen,Rome,5,2024-01-01\n`],
  ['gzip', gzipSync(CLEAN)],
  ['n/a', CLEAN.replace(',,', ',N/A,')],
])('a file with %s gives the same figures', async (_, contents) => {
  const { rows, columns } = await analyze(contents);
  expect({ rows, columns }).toEqual(FIGURES);
});

describe('rows', () => {
  test('those left out are named', async () => {
    expect((await analyze(`Sales\n${CLEAN}Total,,1234,\n`)).notes).toEqual([
      'Left out, as above the table: row 1 ("Sales").',
      'Left out, as a total of other rows: row 6 ("Total").',
    ]);
  });

  test.each([
    ['a,b\nx,1\nTotal,2\ny,3\n', 3, /subtotal: row 3/],
    ['a,b\nx,10\ny,20\nTotal cases,30\n', 2, /total of other rows: row 4/],
    ['a,b\nx,10\ny,20\nTotal Energies,7\n', 3, /Counted.*row 4/],
    ['a,b\nx,10\ny,20\nTotal Energies,30\nz,5\n', 4, /Counted.*row 4/],
    ['a,b\nTotal Energies,7\nx,10\ny,20\n', 3, /Counted.*row 2/],
    ['a,b\nx,10\ny,20\nTotal,99\n', 2, /do not add up.*row 4/],
    ['a,b\nx,1\nx Total,1\ny,2\ny,3\ny Total,5\nGrand Total,6\n', 3, /row 6.*row 7.*row 3/],
    ['a;b\nx;1.000,5\ny;2\nSumme;1.002,5\nz;1\nSumme;1\n', 3, /row 4.*row 6/],
    ['land,sex,n\nPeru,Total,9\nPeru,F,4\nPeru,M,5\nChad,Total,18\nChad,F,9\nChad,M,9\n', 6, /Counted.*row 2.*row 5/],
    ['a,ccy\n5,EUR\n6,USD\n', 2, /"ccy" names 2 currencies/],
    ['a,b\nx,1\ny,z,2\nw,3\n', 3, /more cells than the header.*row 3/],
    ['id,name\n--,----\n1,x\n---,y\n', 2, /as a comment: row 2 \("--"\)\.$/],
    [`a,b\n${'x,1\n'.repeat(900)}=====,=====\n`, 900, /as a comment: row 902/],
    ['a,b\nx,1\ny,2\n=====\n', 2, /as a comment: row 4/],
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
    ['a,A,a 2\n1,2,3\n', ['a', 'A 3', 'a 2'], 1],
    ['Run 7,saved on Monday, 5 May 2025\nDepth,Temp\n1,14.2\n2,13.9\n', ['Depth', 'Temp'], 2],
    ['day,Travel,,Sum\n,Rail,Taxi,\n2024-01-31,5,6,11\n', ['day', 'Travel Rail', 'Travel Taxi', 'Sum'], 1],
    ['Area,In,,Out,\n,Q1,Q2,Q1,Q2\nx,1,2,3,4\ny,1,2,3,4\n', ['Area', 'In Q1', 'In Q2', 'Out Q1', 'Out Q2'], 2],
    ['name,,score\nAnn,Lee,absent\nBob,Ray,5\nCy,Fox,6\n', ['name', 'column 2', 'score'], 3],
    ['item,price\nmilk,free,gift\ntea,3\njam,4\negg,2\n', ['item', 'price', 'column 3'], 4],
    ['a,b\n1,2,=A2+B2\n', ['a', 'b', 'column 3'], 1],
    ['item,n\ntea,2,organic\njam,3,5\n', ['item', 'n', 'column 3'], 2],
    ['name,,n\nAnn,x,n/a\nBob,y,1\nCy,z,2\n', ['name', 'column 2', 'n'], 3],
    ['name,city,sum\nTotal Energies,Paris,3\nx,Rome,1\ny,Oslo,2\n', ['name', 'city', 'sum'], 3],
    ['a,b\nx,1\ny,2\n,4\n', ['a', 'b'], 3],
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

  describe('a second header row', () => {
    const PEOPLE = 'Ann,Lee,Rome,5\nBob,Ray,Oslo,7\nCy,Fox,Bern,9\n';
    const WORDS = 'Ann,Lee,Rome,Italy\nBob,Ray,Oslo,Norway\nCy,Fox,Graz,Austria\n';
    const JOINED = 'Name First,Name Last,City,Sum';
    const figures = ({ notes: _, ...rest }) => rest;

    test.each([
      ['Name,,City,Sum\nFirst,Last,City,Sum', JOINED],
      ['Name,Name,City,Sum\nFirst,Last,City,Sum', JOINED],
      ['Name,Place,Place,Sum\n,Street,City,', 'Name,Place Street,Place City,Sum'],
      ['Name,Place,,Sum\n,Street,City,EUR', 'Name,Place Street,Place City,Sum EUR'],
      ['First name,Last name,City,Sum\nfirst_name,last_name,city,amt', 'First name,Last name,City,Sum'],
      ['Name,Home,Trip,\n,street,City,Sum', 'Name,Home street,Trip City,Trip Sum'],
      ['First,Last,City,Sum\n,,,EUR', 'First,Last,City,Sum'],
    ])('%j reads as a clean file does, and a note says how to keep the row', async (header, names) => {
      const result = await analyze(`${header}\n${PEOPLE}`);
      expect(figures(result)).toEqual(await analyze(`${names}\n${PEOPLE}`));
      expect(result.notes.at(-1)).toMatch(/header is rows 1 to 2\. If row 2 .* is data, give "headerRows": 1\./);
      expect((await analyze(`${header}\n${PEOPLE}`, { headerRows: 1 })).rows).toBe(4);
      expect((await analyze(`${header}\n${PEOPLE}`.repeat(2))).rows).toBe(6);
    });

    test.each([
      ['Name,,City,Sum\nFirst,Last,,', PEOPLE, JOINED],
      ['Name,Name,Place,Place\nFirst,Last,City,Land', WORDS, 'Name First,Name Last,Place City,Place Land'],
      [',Home,,Sale\nName,Street,City,Sum', PEOPLE, 'Name,Home Street,Home City,Sale Sum'],
      ['a,b,c,d\nVorname,Name,Stadt,Betrag', PEOPLE, 'a,b,c,d'],
      ['a,b,c,d\nFNAME,LNAME,CITY,CTRY', WORDS, 'a,b,c,d'],
      ['a,b,c,d\nfld_1,fld_2,fld_3,fld_4', WORDS, 'a,b,c,d'],
      ['a,b,c,d\n(given),(family),,(in English)', WORDS, 'a,b,c,d'],
      ['a,b,c,d\nRequired,Required,Optional,Optional', WORDS, 'a,b,c,d'],
      ['a,b,c\nName,Mail,Telefon', 'Ann,a@x.org,555-12\nBob,b@x.org,555-13\nCy,c@x.org,555-14\n', 'a,b,c'],
      ['a,b,c,d\nName?,Surname?,Where?,How much?\n{a},{b},{c},{d}', PEOPLE, 'a,b,c,d'],
    ])('%j is in doubt, so it is counted, and the note leads to the clean reading', async (header, body, names) => {
      const headerRows = header.split('\n').length;
      const { rows, notes } = await analyze(`${header}\n${body}`);
      expect([rows, notes]).toEqual([
        2 + headerRows,
        [expect.stringMatching(`^Counted as data.*row 2.*"headerRows": ${headerRows}, or "headerRow": ${headerRows} `)],
      ]);
      expect(figures(await analyze(`${header}\n${body}`, { headerRows }))).toEqual(await analyze(`${names}\n${body}`));
    });

    test.each([
      ['id,name,,city\n,Ann,Lee,Rome\n2,Bob,Ray,Oslo\n', 2],
      ['score,,name\nabsent,absent,Ann\n1,2,Bob\n3,4,Cy\n', 3],
      ['who,score,score\nAnn,absent,sick\nBob,1,2\n', 2],
    ])('the first record of %j is kept', async (text, rows) => expect((await analyze(text)).rows).toBe(rows));

    test.each([
      `a,b,c,d\n${WORDS}`,
      `a,b,c,d\nDi,Poe,USA,2000\n${PEOPLE}`,
      `a,b,c,d\nDi,Poe,Graz,n/a\n${PEOPLE}`,
      'who,Mail,Phone\nAnn,Mail,Phone\nBob,Mail,\nCy,,Phone\n',
    ])('%j has none, and gets no note', async (text) => {
      const { rows, notes } = await analyze(text);
      expect([rows, notes]).toEqual([text.split('\n').length - 2, undefined]);
    });

    test('merged cells in a sheet are joined', async () => {
      const rows = ['Name,,City,Sum', 'First,Last,,', 'Ann,Lee,Rome,5'].map((line) => line.split(','));
      const merges = [
        { startRow: 0, endRow: 0, startCol: 0, endCol: 1 },
        ...[2, 3].map((column) => ({ startRow: 0, endRow: 1, startCol: column, endCol: column })),
      ];
      const workbook = Buffer.from(await writeXlsx({ sheets: [{ name: 'S', rows, merges }] }));
      const result = await analyze(workbook, {}, 'a.xlsx');
      expect([result.rows, result.columns.map(({ name }) => name).join()]).toEqual([1, JOINED]);
    });

    test('headerRows counts from headerRow, and must fit', async () => {
      const text = `Staff\nName,,City,Sum\nFirst,Last,,\n${PEOPLE}`;
      expect((await analyze(text, { headerRow: 2, headerRows: 2 })).rows).toBe(3);
      expect(await analyze(text, { headerRows: 6 })).toMatch(/has fewer rows/);
      expect(await analyze(text, { headerRow: 0, headerRows: 2 })).toMatch(/leave "headerRows" out/);
    });
  });

  describe('subtotals with no word such as Total', () => {
    const LEFT_OUT = 'Left out, as a total of other rows: ';
    const COUNTED = 'Counted, though it may be a total or a subtotal: ';
    const read = async (lines) => {
      const { columns, notes = [] } = await analyze(`area,item,n\n${lines.replaceAll(' ', '\n')}\n`);
      return [columns[2].sum, ...notes.map((note) => note.replace(/row | \(".*?"\)|\.$/g, ''))];
    };

    test.each([
      ['under each group', 'N,a,10 N,b,20 ,,30 S,c,3 S,d,4 ,,7', 37, '4, 7'],
      ['under a group of one', 'N,a,10 ,,10 S,c,3 S,d,4 ,-,7', 17, '3, 6'],
      ['before a grand total', 'N,a,10 N,b,20 ,,30 S,c,3 S,d,4 ,,7 Total,,37', 37, '4, 7, 8'],
      ['on two levels', 'N,a,1 N,b,2 ,,3 N,c,4 ,,4 ,,7 S,d,5 S,e,6 ,,11 ,,11', 18, '4, 6, 7, 10, 11'],
    ])('with no label, %s, they are left out', async (_, lines, sum, rows) => {
      expect(await read(lines)).toEqual([sum, LEFT_OUT + rows]);
    });

    test('one that is out of date is counted and named, and the later ones are still found', async () => {
      const lines = 'N,a,1 N,b,2 ,,3 S,c,4 S,d,5 ,,8 W,e,6 W,f,7 ,,13';
      expect(await read(lines)).toEqual([33, `${LEFT_OUT}4, 10`, `${COUNTED}7`]);
    });

    test.each([
      ['a single row with no label', 'N,a,10 N,b,20 ,,30 S,c,5', 65, '4'],
      ['one that does not add up', 'N,a,10 N,b,20 ,,31', 61, '4'],
      ['two round sums, and rows after them', 'N,a,10 N,b,10 ,,20 S,c,30 ,,30 W,d,25 W,e,50', 175, '4, 6'],
      ['one sum among amounts that repeat', 'N,a,10 ,,10 S,b,20 ,,20 W,c,5 W,d,15 ,,20', 100, '3, 5, 8'],
      ['an exact sum early in the table', 'N,a,1.25 N,b,2 N,,3.25 S,c,1 S,d,5 S,e,9 S,f,2', 23.5, '4'],
      ["the group's name alone", 'N,a,10 N,b,20 N,,30 S,c,3 S,d,4 S,,7', 74, '4, 7'],
      ['groups that are all alike', 'N,a,10 N,b,20 N,,30 S,a,10 S,b,20 S,,30', 120, '4, 7'],
      ['full rows with equal sums', 'N,a,10 N,b,20 N,all,30 S,c,13 S,d,17 S,all,30', 120, '4, 7'],
      ['the same above the group', 'N,,30 ,a,10 ,b,20 S,,7 ,c,7', 74, '2, 5'],
      ['full rows under their groups', 'N,a,10 N,b,20 N,all,30 S,c,3 S,d,4 S,all,7', 74, '4, 7'],
      ['full rows above their groups', 'N,all,30 N,a,10 N,b,20 W,all,5 W,e,5 S,all,7 S,c,3 S,d,4', 84, '2, 5, 7'],
      ['a last row in another language', 'N,a,10 N,b,20 S,c,5 Yhteensä,kaikki,35', 70, '5'],
    ])('in doubt, as with %s, they are counted and named', async (_, lines, sum, rows) => {
      expect(await read(lines)).toEqual([sum, COUNTED + rows]);
    });

    test.each([
      ['N,a,1 N,b,2 S,c,3', 6],
      ['N,a,5 ,b,5 ,c,10 S,d,4 ,e,9', 33],
      ['N,a,5 N,,5 S,c,7 S,,7', 24],
      ['N,a,10 N,b,20 ,,33 S,c,4 ,,90 W,d,8 W,e,1', 166],
      ['N,a,2 N,b,3 N,,5 S,c,1 S,d,7 S,e,9 S,f,2', 29],
      ['N,a,10 N,b,20 N,c,30 S,a,10 S,b,20 S,c,30', 120],
      ['N,a,30 S,b,50 W,c,20 N,,100 S,,80', 280],
      ['N,a,2.5 S,b,10 W,,12.5 N,c,4 S,d,12.5 W,e,9 N,f,1', 51.5],
      ['N,a,10 S,b,9.99 W,c,5 N,d,5', 29.99],
      ['N,a,4.99 S,b,5 W,c,5 ,,10', 24.99],
    ])('%s adds up by chance, and gets no note', async (lines, sum) => expect(await read(lines)).toEqual([sum]));

    test.each([
      ['a scale with its cost', 'N,4,1 N,8,2 N,12,3 S,12.5,1 S,25,2 S,37.5,3'],
      ['a scale with scores', 'N,3,3 N,2,5 N,1,9 S,3,9 S,2,3 S,1,9 E,3,8 E,2,1 E,1,7 W,3,2 W,2,2 W,1,9'],
      ['a scale with ids', 'N,1,5 N,1,10 N,1,15 S,2,5 S,2,10 S,2,15 E,3,5 E,3,10 E,3,15'],
      ['debits and credits', 'a,60, b,,70 c,,20 d,20, e,10, f,40, g,80, h,90, i,,90'],
    ])('a table of %s gets no note', async (_, lines) => {
      const { rows, notes } = await analyze(`who,x,y\n${lines.replaceAll(' ', '\n')}\n`);
      expect([rows, notes]).toEqual([lines.split(' ').length, undefined]);
    });

    test('one small count in three that adds up gets no note', async () => {
      const result = await analyze('who,a,b,c\nAnn,2,4,1\nBob,3,4,6\n,5,1,2\nCy,1,1,1\n');
      expect([result.rows, result.notes]).toEqual([4, undefined]);
    });

    test('they are found far down a long table', async () => {
      const group = 'N,a,2 '.repeat(30_000);
      expect(await read(`${group},,60000 ${group},,60000`)).toEqual([120_000, `${LEFT_OUT}30002, 60003`]);
      expect(await read(`${group}N,,60000 ${group}N,,60000`)).toEqual([240_000, `${COUNTED}30002, 60003`]);
    });
  });

  test('of stacked tables, the note leads to the other', async () => {
    const text =
      'Name,Gift,,,\nAnn,Book,,,\nBob,Wine,,,\n\nTrips\nName,To,By,Why,Cost\n' + 'Ann,Oslo,Air,Fair,3\n'.repeat(4);
    expect((await analyze(text)).notes.at(-1)).toMatch(/another table: rows 1 to 3. "headerRow": 1/);
    expect(await analyze(text, { headerRow: 1 })).toMatchObject({ rows: 2, columns: [{}, { name: 'Gift' }] });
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
    ['£6,755', 6755, '£'],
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
      sum: value,
      distinct: 1,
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

  test('a sum is exact, as text if a number cannot hold it', async () => {
    expect((await column(['0.1', '0.2'])).sum).toBe(0.3);
    expect((await column(Array(11).fill('999999999999999').concat('0.01'))).sum).toBe('10999999999999989.01');
    const amounts = fc.array(fc.tuple(fc.bigInt(-(10n ** 15n) + 1n, 10n ** 15n - 1n), fc.nat(20)), { minLength: 1 });
    const Exact = Decimal.clone({ precision: 100 });
    const property = fc.asyncProperty(amounts, async (pairs) => {
      const cells = [...pairs, ...pairs].map(([units, scale]) => new Exact(`${units}e-${scale}`).toFixed());
      expect(String((await column(cells)).sum)).toBe(Exact.sum(...cells).toFixed());
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test('the type comes from every row, also past the limit of the tally', async () => {
    const whole = Array.from({ length: 30_000 }, (_, index) => String(index));
    expect(await column([...Array(2000).fill('due'), ...whole, '0.4', '0.4', '1.250', 'lost'])).toMatchObject({
      type: 'number',
      sum: 449_985_002.05,
      distinctOver: 20_000,
      note: expect.stringMatching(/2,001 values.*"due" in row 2/),
    });
    expect((await column([...whole, '007'])).type).toBe('text');
  });

  test('values are tallied whatever their spelling', async () => {
    expect(await column(['5', '7', '5.00', '+5', '7', '8'])).toMatchObject({
      distinct: 3,
      commonest: [
        { value: '5', count: 3 },
        { value: '7', count: 2 },
      ],
    });
  });

  test('few numbers among words get figures, or the reason for none', async () => {
    expect(await column(['ND', 'ND', 'ND', '5', '6'])).toMatchObject({
      sum: 11,
      note: expect.stringMatching(/3 values/),
    });
    expect(await column(['S', 'M', 'L', '5', '6'])).toMatchObject({
      type: 'text',
      note: expect.stringMatching(/2 numbers/),
    });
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

  test('stored numbers and numbers typed as text add up, but not currencies', async () => {
    const money = (style, value) => `<c s="${style}"><v>${value}</v></c>`;
    const rows = [
      ['a', 'b'],
      [1.234, money(1, 5)],
      ['1.234', money(2, 6)],
      ['2,5', money(1, 7)],
    ];
    const { columns } = await analyze(xlsx({ S: rows }, { formats: ['[$€-407]0', '[$¥-411]0'] }), {}, 'a.xlsx');
    expect(columns).toMatchObject([{ sum: 1237.734 }, { type: 'text', note: expect.stringMatching(/"€" and "¥"/) }]);
  });

  test('it is known by its content, whatever its name', async () => {
    const workbook = await writeXlsx({
      sheets: [
        {
          name: 'S',
          rows: [
            ['a', 'b'],
            ['x', 2],
            ['y', 3],
          ],
        },
      ],
    });
    expect((await analyze(Buffer.from(workbook), {}, 'export.csv')).columns[1].sum).toBe(5);
  });

  test('a sheet can be named, and its numbers are never in doubt', async () => {
    const { columns } = await analyze(bytes, { sheet: 'rates' }, 'a.xlsx');
    expect(columns[1]).toEqual({
      name: 'b',
      type: 'number',
      empty: 1,
      min: 1.234,
      max: 1.234,
      mean: 1.234,
      sum: 1.234,
      distinct: 1,
    });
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
  ['a quoted name with more after it', 'full name,age\n"Big" Bob,5\nAnn Lee,6\n', /Row 2 .* not doubled/],
  ['a quotation in a single column', 'remark\n"Hi" he said\nno\nnot at all\n', /Row 2 .* not doubled/],
  ['quoted values between spaces', '"name" "city" "n"\n"Lee, Ann" "Rome" 5\n"Bob" "Oslo" 6\n', /values with spaces/],
  ['some quoted values between spaces', 'name city n\n"Ann Lee" Rome 5\nBob "New York" 6\n', /values with spaces/],
  ["R's table with row names", '"a" "b"\n"1" "x" 5\n"2" "y" 6\n', /values with spaces/],
  ['an endless row', `a,b\n1,${'x'.repeat(2e6)}`, /Row 2 .* limit of 1 MB/],
  ['too many columns', 'a,'.repeat(20_000), /limit of 16,384 columns/],
  ['a PDF', pdf([['x']]), /Only CSV, TSV.* XLSX/],
  ['JSON Lines', '{"a":1,"b":2}\n{"a":3,"b":4}\n', /JSON Lines, not CSV/],
  ['gzipped JSON Lines', gzipSync('[1,2]\n[3,4]\n'), /JSON Lines, not CSV/],
  ['HTML', '<html><table><tr><td>1,200</td></tr></table></html>', /HTML, not CSV/],
  ['a cut gzip file', gzipSync(CLEAN).subarray(0, 40), /corrupt.*unexpected end/],
])('%s is refused', async (_, contents, cause) => expect(await analyze(contents)).toMatch(cause));

test('an archive in a gzip file is not read as text, whatever the encoding', async () => {
  const zip = zipSync({ '.env': Buffer.from('KEY=secret') }, { level: 0 });
  expect(await analyze(gzipSync(zip), { encoding: 'latin1' })).toMatch(/unpacks to binary data/);
});

test('a whole number may end in a point, as numeric programs write it', async () => {
  expect((await analyze('a,b\nx,5.\ny,0.5\n')).columns[1]).toMatchObject({ min: 0.5, max: 5, mean: 2.75 });
});
