import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import Papa from 'papaparse';
import { xlsx } from '../support/documents.js';
import { tempFolder, writeFiles } from '../support/folders.js';
import { connect } from '../support/server.js';
import { double, fields, ods, record, relationships, substream, withParts, xls } from '../support/workbooks.js';

let folder, server;
let files = 0;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

function read(extension, bytes, args = {}, outcome = 'ok') {
  const path = `${files++}.${extension}`;
  writeFiles(folder, { [path]: bytes });
  return server[outcome]('read_file', { path, ...args });
}
const refusal = (extension, bytes, args = {}) => read(extension, bytes, args, 'fails');
/** The text of the last sheet. */
const cellsOf = async (...args) => (await read(...args)).split(/^--- sheet ".* ---\n/m).at(-1);
const escaped = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

describe('XLSX', () => {
  const styled = (style, value) => `<c s="${style}"><v>${value}</v></c>`;
  const withSheet = (xml, parts = {}) =>
    withParts(xlsx({ S: [] }), { 'xl/0.xml': `<worksheet>${xml}</worksheet>`, ...parts });

  test('the sheets are listed with their sizes, and each row has its real number', async () => {
    const strings = ['<r><t>a, </t></r><r><t>b</t></r><rPh><t>guide</t></rPh>', '<t>x_x000A_y</t>'];
    const first = [['<c t="s"><v>0</v></c>', '<c r="D1" t="s"><v>1</v></c>'], [], [], ['<c t="b"><v>1</v></c>']];
    expect(await read('xlsx', xlsx({ 'R&amp;D': first, Old: [[1]] }, { strings, hidden: ['Old'] }))).toBe(
      [
        '--- sheets ---',
        '"R&D": 2 rows in A1:D4',
        '"Old" (hidden): 1 row in A1',
        'Each line is a row: its number, then its cells as CSV from column A. "sheet" reads one sheet.',
        '',
        '--- sheet "R&D" ---',
        '1: "a, b",,,"x\ny"',
        '4: TRUE',
        '',
        '--- sheet "Old" (hidden) ---',
        '1: 1',
      ].join('\n'),
    );
  });

  test('"sheet" reads one sheet, and still names the others', async () => {
    const bytes = xlsx({ Sales: [['north']], Costs: [['rent']] });
    const text = await read('xlsx', bytes, { sheet: 'costs' });
    expect(text).toMatch(/"Sales": not read\n"Costs": 1 row[^]*1: rent$/);
    expect(text).not.toContain('north');
    expect(await refusal('xlsx', bytes, { sheet: 'Tax' })).toMatch(/no sheet "Tax".*"Sales", "Costs"/s);
  });

  test.each([
    [14, 45351, '2024-02-29'],
    [14, 59, '1900-02-28'],
    ['[$-407]d. mmmm yyyy', 45351.75, '2024-02-29 18:00:00'],
    [20, 0.5729166666666666, '13:45:00'],
    ['mm:ss.00', 62.34 / 86400, '00:01:02.340'],
    ['[h]:mm', 1.5, '36:00:00'],
    ['[h]:mm', -0.0625, '-01:30:00'],
    [10, 0.07, '7%'],
    ['00000', 1234, '01234'],
    ['&quot;INV-&quot;0000', 7, 'INV-0007'],
    ['#,##0.0 &quot;days&quot;', 1234.56, '1234.56 days'],
    ['0.0,,&quot;M&quot;', 1234567, '1234567'],
    ['[Red]0.00', 0.30000000000000004, '0.3'],
    ['[$€-407]#,##0', 100.25, '€100.25'],
    ['&quot;¥&quot;#,##0', 15000, '¥15000'],
    ['_($* #,##0.00_);_($* (#,##0.00);_($* &quot;-&quot;??_);_(@_)', -120, '-$120'],
    ['#,##0.00\\ [$CHF-807]', 5, '5 CHF'],
    ['#,##0\\ &quot;zł&quot;', 5, '5 zł'],
    ['[$-409]#,##0', 5, '5'],
  ])('the format %s gives %d as %s', async (format, value, text) => {
    expect(await cellsOf('xlsx', xlsx({ S: [[styled(1, value)]] }, { formats: [format] }))).toBe(`1: ${text}`);
  });

  test('dates can count from 1904', async () => {
    const bytes = xlsx({ S: [[styled(1, 43889)]] }, { formats: [14], from1904: true });
    expect(await cellsOf('xlsx', bytes)).toBe('1: 2024-02-29');
  });

  test('a raised number does not join the one before it', async () => {
    const strings = ['<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>3</t></r><r><t> kg</t></r>'];
    expect(await cellsOf('xlsx', xlsx({ S: [['<c t="s"><v>0</v></c>']] }, { strings }))).toBe('1: 10^3 kg');
  });

  test('a formula gives its saved result, or a mark if it has none', async () => {
    const row = [
      '<c><f>1+2</f><v>3</v></c>',
      '<c t="str"><f>""</f><v></v></c>',
      '<c><f>SUM(A1:A9)</f><v/></c>',
      '<c t="str"><f>A1</f></c>',
      '<c t="e"><f>1/0</f><v>#DIV/0!</v></c>',
    ];
    expect(await cellsOf('xlsx', xlsx({ S: [row] }))).toBe(
      '1: 3,,[no saved result: =SUM(A1:A9)],[no saved result: =A1],#DIV/0!',
    );
  });

  test('a 0 is no result in a file that asks to be calculated', async () => {
    const bytes = withParts(xlsx({ S: [[0, '<c><f>A1+2</f><v>0</v></c>']] }), {
      'xl/main.xml': '<workbook><sheet name="S" r:id="0.xml"/><calcPr fullCalcOnLoad="1"/></workbook>',
    });
    expect(await cellsOf('xlsx', bytes)).toBe('1: 0,[no saved result: =A1+2]');
  });

  test.each([
    ['A1+$A1+A$1+$A$1', 'B2+$A2+B$1+$A$1'],
    ['SUM(A:A)+SUM(1:$3)+SUM(Z9:AZ9)', 'SUM(B:B)+SUM(2:$3)+SUM(AA10:BA10)'],
    ["LOG10(Q1!A1)+'A1 B2'!A1+T[A1]+1E5+A1_x", "LOG10(Q1!B2)+'A1 B2'!B2+T[A1]+1E5+A1_x"],
    ['_xlfn.CONCAT("A1")', 'CONCAT(""A1"")'],
  ])('the shared formula %s is %s one cell down and right', async (formula, moved) => {
    const first = `<c><f t="shared" si="0" ref="A1:B2">${formula}</f><v>1</v></c>`;
    const bytes = xlsx({ S: [[first], [5, '<c><f t="shared" si="0"/><v>2</v></c>']] });
    expect(await cellsOf('xlsx', bytes, { formulas: true })).toContain(`2 [B2: =${moved}]`);
  });

  test('hidden rows and columns, and merged cells, are marked', async () => {
    const rows = `<row>${styled(0, 1)}${styled(0, 2)}</row><row r="3" hidden="1">${styled(0, 9)}</row>`;
    const bytes = withSheet(
      `<cols><col min="2" max="2" hidden="1"/></cols><sheetData>${rows}</sheetData><mergeCells><mergeCell ref="A1:A2"/></mergeCells>`,
    );
    expect(await read('xlsx', bytes)).toMatch(/2 rows \(1 hidden\) in A1:B3/);
    expect(await cellsOf('xlsx', bytes)).toBe('1: 1 [merged A1:A2],[hidden: 2]\n3 [hidden]: 9');
  });

  test('links, comments, charts and pictures are shown', async () => {
    const anchor = (xml) => `<oneCellAnchor><from><col>4</col><row>1</row></from>${xml}</oneCellAnchor>`;
    const text = (words) => `<p><r><t>${words}</t></r></p>`;
    const cells = `${styled(0, 1)}<c t="str"><f>HYPERLINK("https://example.org/b","B")</f><v>B</v></c>`;
    const bytes = withSheet(
      `<sheetData><row>${cells}</row></sheetData><hyperlinks><hyperlink ref="A1" r:id="link"/></hyperlinks>`,
      {
        'xl/_rels/0.xml.rels': relationships({
          link: ['hyperlink', 'https://example.org/a'],
          notes: ['comments', 'notes.xml'],
          threads: ['threadedComment', 'threads.xml'],
          drawing: ['drawing', 'drawing.xml'],
        }),
        'xl/notes.xml':
          '<comments><authors><author>Ann</author></authors><comment ref="B7" authorId="0"><t>Ann:\nWhy empty?</t></comment><comment ref="A1"><t>[Threaded comment]</t></comment></comments>',
        'xl/threads.xml': '<all><threadedComment ref="A1"><text>Too low</text></threadedComment></all>',
        'xl/drawing.xml': `<wsDr>${anchor('<chart r:id="c"/>')}${anchor('<pic><nvPicPr><cNvPr descr="Logo"/></nvPicPr></pic>')}${anchor(`<sp><txBody>${text('Draft')}</txBody></sp>`)}</wsDr>`,
        'xl/_rels/drawing.xml.rels': relationships({ c: ['chart', 'chart.xml'] }),
        'xl/chart.xml': `<chartSpace><chart><title>${text('Sales')}</title></chart></chartSpace>`,
      },
    );
    expect((await cellsOf('xlsx', bytes)).split('\n')).toEqual([
      '[chart at E2: Sales]',
      '[image at E2: Logo]',
      '[text box at E2: Draft]',
      '1: 1 <https://example.org/a> [comment: Too low],B <https://example.org/b>',
      '7: ,[comment by Ann: Why empty?]',
    ]);
  });

  test('any text and number comes back as it was stored', async () => {
    const text = fc.string({ unit: fc.constantFrom(...'a,"<&; é日😀'), minLength: 1 });
    const number = fc.integer().map((cents) => cents / 100);
    const rows = fc.array(fc.array(fc.oneof(text, number), { minLength: 1 }), { minLength: 1 });
    const property = fc.asyncProperty(rows, async (rows) => {
      const stored = rows.map((row) => row.map((cell) => (typeof cell === 'string' ? escaped(cell) : cell)));
      const csv = (await cellsOf('xlsx', xlsx({ S: stored }))).replace(/^\d+: /gm, '');
      expect(Papa.parse(csv, { delimiter: ',' }).data).toEqual(rows.map((row) => row.map(String)));
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });

  test('a long sheet loses nothing where its XML is cut into chunks', async () => {
    const rows = Array.from({ length: 20_000 }, (_, index) => [index, `é&amp;😀${index}`]);
    const { readSheets } = await import('../../src/formats/xlsx/xlsx.js');
    const [sheet] = await readSheets({ bytes: xlsx({ S: rows }), shown: 'long.xlsx', progress() {} });
    const found = [];
    for await (const batch of (await sheet.open()).rows())
      found.push(...batch.map(({ cells }) => cells.map(({ text }) => text).join()));
    expect(found).toEqual(rows.map((_, index) => `${index},é&😀${index}`));
  });

  test('a small sheet that would make a huge text is refused', async () => {
    const bytes = xlsx({ S: Array(100).fill(['<c t="s"><v>0</v></c>']) }, { strings: [`<t>${'x'.repeat(1e6)}</t>`] });
    expect(await refusal('xlsx', bytes)).toMatch(/unpacks to more than 64 MB/);
  });

  test('a binary workbook says what it is, whatever its name', async () => {
    const bytes = withParts(xlsx({ S: [] }), {
      '_rels/.rels': relationships({ main: ['officeDocument', 'xl/workbook.bin'] }),
      'xl/workbook.bin': new Uint8Array(8),
    });
    expect(await refusal('xlsb', bytes)).toMatch(/binary workbook.*XLSX/s);
    expect(await refusal('xlsx', bytes)).toMatch(/binary workbook.*XLSX/s);
  });
});

describe('XLS', () => {
  const number = (row, column, value, style = 0) => record(0x203, row, column, style, double(value));
  const formula = (row, column, result, ...tokens) =>
    record(0x06, row, column, 0, result, 0, 0, 0, fields(...tokens).length, ...tokens);
  const RELATIVE = 0xc000;

  test('values keep their meaning, and what is hidden is marked', async () => {
    const globals = [record(0x41e, 164, 8, '"€"#,##0'), ...[0, 164, 14, 10].map((id) => record(0xe0, 0, id))];
    const cells = [
      record(0x7d, 1, 1, 2000, 0, 1, 0),
      record(0x208, 4, 0, 0, 0, 0, 0, 0x20, 0),
      ...[0.1, 100.25, 45351, 0.075].map((value, style) => number(0, style, value, style)),
      // -7 as an integer, and 1234 hundredths.
      record(0xbd, 4, 2, 0, [0xe6, 255, 255, 255], 0, (1234 << 2) | 3, 0, 3),
      record(0x205, 5, 0, 0, [0x07, 1]),
    ];
    const text = await read('xls', xls({ A: [], Old: cells }, { globals, hidden: ['Old'] }));
    expect(text).toContain('"A": no cells\n"Old" (hidden): 3 rows (1 hidden) in A1:D6');
    expect(text).toContain('1: 0.1,[hidden: €100.25],2024-02-29,7.5%\n5 [hidden]: ,,-7,12.34\n6: #DIV/0!');
  });

  test('a string can go on in another record, with wider characters', async () => {
    const globals = [record(0xfc, 2, 0, 2, 0, 4, [0], Buffer.from('ab')), record(0x3c, '日本', 1, 'z')];
    const cells = [0, 1].map((index) => record(0xfd, 0, index, 0, index, 0));
    expect(await cellsOf('xls', xls({ S: cells }, { globals }))).toBe('1: ab日本,z');
  });

  test("a chart's copy of the numbers is no cell, and the sheet goes on after it", async () => {
    const chart = substream(0x20, [record(0x100d, 0, [5], 'Sales'), record(0x1027, 1, 0, 0), number(0, 0, 999)]);
    const records = [number(0, 0, 1), chart, record(0xe5, 1, 0, 0, 0, 2)];
    expect(await cellsOf('xls', xls({ S: records }))).toBe('[chart: Sales]\n1: 1 [merged A1:C1]');
  });

  test('comments and links are shown', async () => {
    const address = Buffer.from('https://example.org/a\0', 'utf16le');
    const moniker = Buffer.from('e0c9ea79f9bace118c8200aa004ba90b', 'hex');
    const records = [
      number(0, 0, 1),
      record(0x5d, 0x15, 18, 25, 7),
      record(0x1b6, Buffer.alloc(10), 3),
      record(0x3c, 'Why'),
      record(0x1c, 0, 0, 0, 7, 3, 'Ann'),
      record(0x1b8, 0, 0, 0, 0, Buffer.alloc(20), 3, 0, moniker, address.length, 0, address),
    ];
    expect(await cellsOf('xls', xls({ S: records }))).toBe('1: 1 <https://example.org/a> [comment by Ann: Why]');
  });

  test('formulas are shown, shared ones too, and an unknown one keeps its value', async () => {
    const cellToTheLeft = fields([0x4c], 0, RELATIVE | 0xff);
    const records = [
      formula(0, 0, double(6), [0x25], 1, 2, RELATIVE, 0, [0x22, 1], 4),
      formula(1, 1, double(2), [0x01], 1, 1),
      record(0x4bc, 1, 2, [1, 1, 0, 2], 9, cellToTheLeft, [0x1e], 2, [0x05]),
      formula(2, 1, double(4), [0x01], 1, 1),
      formula(3, 0, fields(0, 0, 0, 0xffff), [0x18, 0]),
      record(0x207, 2, 'ok'),
    ];
    expect((await cellsOf('xls', xls({ S: records }), { formulas: true })).split('\n')).toEqual([
      '1: 6 [A1: =SUM(A2:$A$3)]',
      '2: ,2 [B2: =A2*2]',
      '3: ,4 [B3: =A3*2]',
      '4: ok [A4: a formula that cannot be shown]',
    ]);
  });

  test("the 0 that LibreOffice stores for a formula's text is no result", async () => {
    const records = [formula(0, 0, double(0), [0x17, 1], 'a'), formula(0, 1, double(0), [0x1e], 1, [0x1e], 1, [0x04])];
    const globals = [record(0x5c, 4, [0], Buffer.from('Calc    '))];
    expect(await cellsOf('xls', xls({ S: records }, { globals }))).toBe('1: "[no saved result: =""a""]",0');
  });

  test('empty text is no result of arithmetic', async () => {
    const records = [formula(0, 0, fields(3, 0, 0, 0xffff), [0x1e], 1, [0x1e], 2, [0x03])];
    expect(await cellsOf('xls', xls({ S: records }))).toBe('1: [no saved result: =1+2]');
  });

  test.each([
    [/encrypted/, xls({ S: [] }, { globals: [record(0x2f, 1)] })],
    [/Excel 95 or older/, xls({ S: [] }, { version: 0x500 })],
    [/corrupt.*cut short/, xls({ S: [record(0x203, 0, 0, 0)] })],
  ])('one that cannot be read says %s', async (cause, bytes) => expect(await refusal('xls', bytes)).toMatch(cause));
});

describe('ODS', () => {
  const cell = (attributes, text, inside = '') =>
    `<table:table-cell ${attributes}>${inside}${text ? `<text:p>${text}</text:p>` : ''}</table:table-cell>`;
  const typed = (type, value, text, more = '') =>
    cell(
      `office:value-type="${type}" office:${/date|time/.test(type) ? `${type}-` : ''}value="${value}" ${more}`,
      text,
    );
  const row = (cells, attributes = '') => `<table:table-row ${attributes}>${cells}</table:table-row>`;
  const table = (rows, attributes = '') => `<table:table table:name="S" ${attributes}>${rows}</table:table>`;

  test.each([
    ['float', 1234.567, '1.234,57', '1234.567'],
    ['float', 12.5, '13 kg', '12.5 kg'],
    ['float', 1234567, '1.2M', '1234567'],
    ['float', 501, '00501', '00501'],
    ['float', 1, 'TRUE', 'TRUE'],
    ['currency', -100.25, '-100 €', '-€100.25'],
    ['percentage', 0.075, '8 %', '7.5%'],
    ['date', '2024-02-29T18:00:00', '29.02.24', '2024-02-29 18:00:00'],
    ['time', 'PT36H00M00S', '12:00', '36:00:00'],
  ])('the %s %s that shows as %s is %s', async (type, value, shows, text) => {
    expect(await cellsOf('ods', ods(table(row(typed(type, value, shows)))))).toBe(`1: ${text}`);
  });

  test('repeated cells and rows keep their places, and what is hidden is marked', async () => {
    const rows = [
      '<table:table-column/><table:table-column table:visibility="collapse"/>',
      row(cell('', ''), 'table:number-rows-repeated="3"'),
      row(typed('float', 7, '7', 'table:number-columns-repeated="2"'), 'table:number-rows-repeated="2"'),
      row(cell('table:number-columns-spanned="2"', 'a<text:s text:c="2"/>b'), 'table:visibility="filter"'),
      row(cell('table:number-columns-repeated="16384"', ''), 'table:number-rows-repeated="1048570"'),
    ];
    const style = '<style:style style:name="t"><style:table-properties table:display="false"/></style:style>';
    expect(await read('ods', ods(table(rows.join(''), 'table:style-name="t"'), style))).toContain(
      '--- sheet "S" (hidden) ---\n4: 7,[hidden: 7]\n5: 7,[hidden: 7]\n6 [hidden]: a  b [merged A6:B6]',
    );
  });

  test('comments, links, pictures and formulas are shown', async () => {
    const comment = '<office:annotation><dc:creator>Ann</dc:creator><text:p>Why</text:p></office:annotation>';
    const picture = '<draw:frame><draw:image><text:p/></draw:image><svg:title>Logo</svg:title></draw:frame>';
    const cells = [
      cell('', '<text:a xlink:href="https://example.org/a">Prices</text:a>', comment + picture),
      typed('float', 3, '3', 'table:formula="of:=SUM([.A2:.A3])+[$Costs.$B$1]"'),
      cell('table:formula="of:=[.B1]"', ''),
    ];
    const bytes = ods(table(row(cells.join(''))));
    expect(await cellsOf('ods', bytes)).toBe(
      '[image at A1: Logo]\n1: Prices <https://example.org/a> [comment by Ann: Why],3,[no saved result: =B1]',
    );
    expect(await cellsOf('ods', bytes, { formulas: true })).toContain('3 [B1: =SUM(A2:A3)+Costs!$B$1]');
  });

  test("a cell's text goes on after a field in it", async () => {
    const bytes = ods(table(row(cell('', 'See <text:title>Budget</text:title>, page 4'))));
    expect(await cellsOf('ods', bytes)).toBe('1: "See Budget, page 4"');
  });

  test('a cell repeated over the whole grid is refused', async () => {
    const cells = typed('float', 1, '1', 'table:number-columns-repeated="16384"');
    const bytes = ods(table(row(cells, 'table:number-rows-repeated="1048576"')));
    expect(await refusal('ods', bytes)).toMatch(/unpacks to more than 64 MB/);
  });

  test('an encrypted one says so', async () => {
    const parts = { 'META-INF/manifest.xml': '<manifest:manifest><manifest:encryption-data/></manifest:manifest>' };
    expect(await refusal('ods', ods('', '', parts))).toMatch(/encrypted/);
  });
});

describe('struck-out text, page headers and page footers are marked', () => {
  const expected = '[page footer: R&D only, page …]\n1: ~~50~~,~~old~~ new';
  const footer = '&L&"Arial,Bold"&12R&&D only,&Rpage &P';

  test('in XLSX', async () => {
    const strings = ['<r><t>old</t></r><r><rPr><b/></rPr><t> new</t></r>'];
    const bytes = withParts(xlsx({ S: [] }, { strings }), {
      'xl/styles.xml': '<s><fonts><font/><font><strike/></font></fonts><cellXfs><xf/><xf fontId="1"/></cellXfs></s>',
      'xl/0.xml':
        '<worksheet><sheetData><row><c s="1"><v>50</v></c><c s="1" t="s"><v>0</v></c></row></sheetData>' +
        `<headerFooter><oddHeader>&amp;A</oddHeader><oddFooter>${escaped(footer)}</oddFooter></headerFooter></worksheet>`,
    });
    expect(await cellsOf('xlsx', bytes)).toBe(expected);
  });

  test('in XLS', async () => {
    const fonts = [0, 8].map((flags) => record(0x31, 200, flags, 0, 400, 0));
    const styles = [0, 1].map((font) => record(0xe0, font, 0));
    const strings = record(0xfc, 1, 0, 1, 0, 7, [0x08], 1, Buffer.from('old new'), 3, 0);
    const cells = [
      record(0x15, footer.length, footer),
      record(0x203, 0, 0, 1, double(50)),
      record(0xfd, 0, 1, 1, 0, 0),
    ];
    expect(await cellsOf('xls', xls({ S: cells }, { globals: [...fonts, ...styles, strings] }))).toBe(expected);
  });

  test('in ODS', async () => {
    const style = (name, line) =>
      `<style:style style:name="${name}" style:master-page-name="M"><style:text-properties style:text-line-through-${line}/></style:style>`;
    const table =
      '<table:table table:name="S" table:style-name="off"><table:table-column table:default-cell-style-name="on"/><table:table-row>' +
      '<table:table-cell office:value-type="float" office:value="50"><text:p>50</text:p></table:table-cell>' +
      '<table:table-cell table:style-name="on"><text:p>old<text:span text:style-name="off"> new</text:span></text:p></table:table-cell>' +
      '</table:table-row></table:table>';
    const page =
      '<style:master-page style:name="M"><style:header style:display="false"><text:p>Off</text:p></style:header>' +
      '<style:footer><text:p>R&amp;D only, page <text:page-number>1</text:page-number></text:p></style:footer></style:master-page>';
    expect(
      await cellsOf(
        'ods',
        ods(table, style('on', 'type="single"') + style('off', 'style="none"'), { 'styles.xml': page }),
      ),
    ).toBe(expected);
  });
});
