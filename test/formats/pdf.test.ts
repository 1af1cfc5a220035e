import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { imageSize } from 'image-size';
import { deflateSync } from 'node:zlib';
import { pdf } from '../support/documents.js';
import { tempFolder, writeFiles } from '../support/folders.js';
import { connect } from '../support/server.js';

let folder, server;
let files = 0;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

function save(bytes) {
  const path = `${files++}.pdf`;
  writeFiles(folder, { [path]: bytes });
  return path;
}

const page = (operators, entries) => ({ stream: deflateSync([operators].flat(2).join('\n')), entries });
const at = (x, y, text, size = 10) => `BT /F ${size} Tf ${x} ${y} Td ${text[0] === '<' ? text : `(${text})`} Tj ET`;
const column = (x, lines, top = 700) => lines.map((line, index) => at(x, top - 12 * index, line));
const picture = (width, height) => `q ${width} 0 0 ${height} 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID a EI Q`;
const hex = (text) => `<${Buffer.from(text, 'utf16le').swap16().toString('hex')}>`;

/** The text of a PDF of one page, without the page's heading. */
async function read(operators, { entries, ...options } = {}) {
  const text = await server.ok('read_file', { path: save(pdf([page(operators, entries)], options)) });
  return text.replace('--- page 1 of 1 ---\n', '');
}

const cells = (text) => text.split('\n').map((line) => line.trim().split(/ {2,}/));

describe('tables', () => {
  test('cells come in the order of the page, not of drawing', async () => {
    expect(cells(await read([at(300, 700, '45'), at(200, 700, '3'), at(50, 700, 'Hinge')]))).toEqual([
      ['Hinge', '3', '45'],
    ]);
  });

  test('every cell stands under its heading, whatever is empty and however it is drawn', async () => {
    const row = fc.array(fc.option(fc.integer({ min: 1, max: 999_999 }), { freq: 3 }), { minLength: 4, maxLength: 4 });
    const table = fc.array(row, { minLength: 1, maxLength: 8 });
    const check = async (rows, isReversed) => {
      const grid = [['Name', 'A', 'B', 'C', 'D'], ...rows.map((values, index) => [`Row${index}`, ...values])];
      const drawn = grid.flatMap((values, y) =>
        values.flatMap((value, x) => (value === null ? [] : at(50 + 60 * x, 700 - 14 * y, String(value)))),
      );
      const lines = (await read(isReversed ? drawn.reverse() : drawn)).split('\n');
      const starts = grid[0].map((heading) => lines[0].indexOf(heading));
      const found = lines.map((line) => starts.map((start, x) => line.slice(start, starts[x + 1]).trim()));
      expect(found).toEqual(grid.map((values) => values.map((value) => String(value ?? ''))));
    };
    await fc.assert(fc.asyncProperty(table, fc.boolean(), check), { seed: 1, numRuns: 30 });
  });

  test('a line between tight cells parts them', async () => {
    const tight = [at(50, 700, '247'), at(72, 700, 'NO')];
    expect(cells(await read([tight, '69 690 m 69 715 l S']))).toEqual([['247', 'NO']]);
  });

  test('headings that stand on end stay above their columns', async () => {
    const onEnd = (x, text) => `BT /F 10 Tf 0 1 -1 0 ${x} 712 Tm (${text}) Tj ET`;
    const rows = [at(50, 700, 'Ann Lee'), at(150, 700, 'x'), at(50, 688, 'Bo Yan'), at(250, 688, 'x')];
    const [headings, ann, bo] = (await read([onEnd(155, 'Mon'), onEnd(255, 'Tue'), rows])).split('\n');
    expect([ann.indexOf('x'), bo.indexOf('x')]).toEqual([headings.indexOf('Mon'), headings.indexOf('Tue')]);
  });

  test('a table whose cells are sentences is read by rows', async () => {
    const rows = [1, 2, 3, 4, 5, 6].map((n) => [
      `What is asked in question number ${n}?`,
      `The answer to it is given as ${n}.`,
    ]);
    const drawn = rows.map(([left, right], y) => [at(50, 700 - 12 * y, left), at(300, 700 - 12 * y, right)]);
    expect(cells(await read(drawn))).toEqual(rows);
  });
});

describe('reading order', () => {
  const prose = (side) => [1, 2, 3, 4, 5, 6].map((n) => `and the ${side} column goes on with line ${n}`);
  const [left, right] = [column(50, prose('left')), column(300, prose('right'))];
  const title = 'A title that is long enough to run right across both of the columns below';

  test.each([
    ['one after the other', [left, right]],
    ['the right one first', [right, left]],
    ['line by line', left.map((line, index) => [line, right[index]])],
    ['on different baselines', [left, column(300, prose('right'), 694)]],
  ])('two columns drawn %s', async (_, drawn) => {
    const text = await read([at(50, 740, title, 12), ...drawn, at(280, 50, '7')]);
    expect(text.split(/\n+/)).toEqual([title, ...prose('left'), ...prose('right'), '7']);
  });

  test.each([
    [90, '0 1 -1 0 612 0'],
    [180, '-1 0 0 -1 612 792'],
    [270, '0 -1 1 0 0 792'],
  ])('a page turned by %i degrees', async (angle, matrix) => {
    const drawn = [
      `${matrix} cm`,
      at(50, 500, 'Item'),
      at(200, 500, 'Price'),
      at(50, 488, 'Nail'),
      at(200, 488, '0.10'),
    ];
    for (const entries of [`/Rotate ${angle}`, '']) {
      expect(cells(await read(drawn, { entries }))).toEqual([
        ['Item', 'Price'],
        ['Nail', '0.10'],
      ]);
    }
  });

  test('a watermark does not break into the lines', async () => {
    const watermark = 'BT /F 30 Tf .7 .7 -.7 .7 60 660 Tm (DRAFT) Tj ET';
    expect(await read([column(50, ['One two', 'three four']), watermark])).toBe('One two\nthree four\n\nDRAFT');
  });

  test('a drop cap joins its word', async () => {
    expect(await read([at(50, 688, 'T', 30), column(70, ['his is', 'the start'])])).toBe('This is\nthe start');
  });
});

describe('characters', () => {
  const font = (name, more = '') => `<< /Type /Font /Subtype /Type1 /BaseFont /${name} ${more} >>`;
  /** A font that says that its `code` is the character `unicode`, both in hexadecimal. */
  function mapping(name, code, unicode) {
    const map = `1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <${code}> <${unicode}> endbfchar`;
    return {
      font: font(name, '/ToUnicode 6 0 R'),
      objects: [`<< /Length ${map.length} >>\nstream\n${map}\nendstream`],
    };
  }

  test.each([
    ['before', '[(Herv) -100 (\\302) 433 (e Jo)] TJ'],
    ['after', '[(Herve) 450 (\\302) -117 ( Jo)] TJ'],
  ])('an accent that is drawn %s its letter joins it', async (_, text) => {
    expect(await read(`BT /F 10 Tf 50 700 Td ${text} ET`)).toBe('Hervé Jo');
  });

  test('an accent that stands alone stays', async () => {
    expect(await read(at(50, 700, 'run \\301ls\\301 now'))).toBe('run `ls` now');
  });

  test('a minus sign that its font does not name is known by its shape', async () => {
    const number = 'BT /F 10 Tf 50 700 Td (\\261) Tj (0.93 is the slope) Tj ET';
    expect(await read(number, mapping('Helvetica', 'B1', '0003'))).toBe('−0.93 is the slope');
  });

  test.each([
    ['RupeeForadian', '0060', '₹ 245'],
    ['Wingdings-Regular', 'F0FE', '☑ 245'],
    ['ABCDEF+SymbolMT', 'F0B1', '± 245'],
    ['OpenSymbol', 'F0B1', '\uf0b1 245'],
  ])('a sign of the font %s reads as it is drawn', async (name, unicode, expected) => {
    expect(await read(at(50, 700, 'a 245'), mapping(name, '61', unicode))).toBe(expected);
  });

  test('text off the page is hidden, and is not taken for the OCR of a picture', async () => {
    const text = await read([picture(80, 80), at(50, 700, 'Revenue'), at(700, 700, 'the facing page')]);
    expect(text).toBe('Revenue\n[image]\n[hidden: the facing page]');
  });

  test('a line of very many text objects is read in order, though drawn backwards', async () => {
    const numbers = Array.from({ length: 3000 }, (_, index) => String(index));
    const drawn = numbers.map((number, index) => at(10 + 8 * index, 700, number, 3)).reverse();
    expect((await read(drawn, { entries: '/MediaBox [0 0 25000 792]' })).split(/ +/)).toEqual(numbers);
  });

  test('text drawn twice for bold is read once, and a double digit twice', async () => {
    expect(await read([at(50, 700, 'Due 1100'), at(50.3, 700, 'Due'), at(71.4, 700, '1100')])).toBe('Due 1100');
  });

  test('a raised or lowered digit does not join a figure', async () => {
    const shifted = (rise) => `BT /F 10 Tf 50 700 Td (10) Tj /F 6 Tf ${rise} Ts (3) Tj ET`;
    expect([await read(shifted(4)), await read(shifted(-2))]).toEqual(['10^3', '10 3']);
  });

  test('a minus sign with the code of a 2 is a minus', async () => {
    const font = `<< /Type /Font /Subtype /Type3 /FontBBox [0 0 800 700] /FontMatrix [.001 0 0 .001 0 0] /FirstChar 50
      /LastChar 50 /Widths [800] /Encoding << /Differences [50 /two] >> /CharProcs << /two 6 0 R >> >>`;
    const bar = '800 0 50 250 750 300 d1 50 250 700 50 re f';
    expect(await read(at(50, 700, '2'), { font, objects: [stream(bar)] })).toMatch(/^−$/m);
  });

  test('invisible text is marked', async () => {
    expect(await read([at(50, 700, 'Pay 750'), '3 Tr', at(50, 700, '900')])).toBe('Pay 750\n[hidden: 900]');
  });

  const japanese = (encoding) => `<< /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /${encoding}
    /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /FontDescriptor << /Flags 6 >>
    /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> >>] >>`;

  test('Japanese, across and downwards', async () => {
    expect(await read(at(50, 700, hex('請求書5000円')), { font: japanese('UniJIS-UCS2-H') })).toBe('請求書5000円');
    const vertical = [at(300, 700, hex('吾輩は猫である')), at(285, 700, hex('名前はまだ無い'))];
    expect(await read(vertical, { font: japanese('UniJIS-UCS2-V') })).toBe('吾輩は猫である\n名前はまだ無い');
  });

  /** Helvetica, with its lower-case letters standing for the given texts. */
  const mapped = (texts) => ({
    font: '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /ToUnicode 6 0 R >>',
    objects: [
      stream(`begincmap 1 begincodespacerange <00> <ff> endcodespacerange ${texts.length} beginbfchar
        ${texts.map((text, index) => `<${(97 + index).toString(16)}> ${hex(text)}`).join(' ')} endbfchar endcmap`),
    ],
  });

  test('right-to-left text is in reading order, and its numbers are not reversed', async () => {
    const row = [at(50, 700, 'dc 1,250.75 ba'), at(300, 700, 'cba')];
    expect(cells(await read(row, mapped([...'אבגד'])))).toEqual([['אבג', 'אב 1,250.75 גד']]);
  });

  test.each(['لا', '\ufefb'])('the Arabic ligature %s keeps the order of its letters', async (ligature) => {
    expect(await read(at(50, 700, 'cba'), mapped(['س', ligature, 'م']))).toBe('سلام');
  });
});

function stream(text) {
  return `<< /Length ${text.length} >>\nstream\n${text}\nendstream`;
}

describe('annotations', () => {
  const annotated = (objects, catalog = '') => {
    const references = objects.map((_, index) => `${6 + index} 0 R`).join(' ');
    return { objects, entries: `/Annots [${references}]`, catalog: catalog.replace('…', references) };
  };

  test.each(['/AcroForm << /Fields […] >>', ''])('form values stand beside their labels: %s', async (catalog) => {
    const field = (y, entries) =>
      `<< /Type /Annot /Subtype /Widget /T (f${y}) /Rect [150 ${y - 3} 300 ${y + 9}] ${entries} >>`;
    const box = (state) => `/FT /Btn /V /${state} /AS /${state} /AP << /N << /Yes << >> >> >>`;
    const fields = [field(700, '/FT /Tx /V (Mira Holt)'), field(688, box('Yes')), field(676, box('Off'))];
    const text = await read(column(50, ['Name', 'Member', 'Retired']), annotated(fields, catalog));
    expect(cells(text)).toEqual([
      ['Name', 'Mira Holt'],
      ['Member', '☒'],
      ['Retired', '☐'],
    ]);
  });

  test('a choice shows its label, and a password does not show', async () => {
    const fields = [
      '<< /Subtype /Widget /T (a) /Rect [150 697 300 709] /FT /Ch /Ff 131072 /V (2) /Opt [[(1) (Single)] [(2) (Family)]] >>',
      '<< /Subtype /Widget /T (b) /Rect [150 685 300 697] /FT /Tx /Ff 8192 /V (hunter2) >>',
    ];
    const text = await read(column(50, ['Plan', 'PIN']), annotated(fields, '/AcroForm << /Fields […] >>'));
    expect(cells(text)).toEqual([
      ['Plan', 'Family'],
      ['PIN', '[password]'],
    ]);
  });

  test('links, comments and struck text', async () => {
    const annotations = [
      '<< /Subtype /Link /Rect [50 697 76 709] /A << /S /URI /URI (https://example.com/t) >> >>',
      '<< /Subtype /Text /Rect [0 0 9 9] /T (Ann) /Contents (Make it 60.) >>',
      '<< /Subtype /StrikeOut /Rect [50 685 62 697] /QuadPoints [50 697 62 697 50 685 62 685] /T (Bo) >>',
    ];
    expect(await read(column(50, ['Terms apply', '30 days']), annotated(annotations))).toBe(
      'Terms <https://example.com/t> apply\n30 days\n[comment by Ann: Make it 60.]\n[struck out by Bo: 30]',
    );
  });

  test('an embedded file is listed, and can be read', async () => {
    const catalog = '/Names << /EmbeddedFiles << /Names [(bill.xml) << /F (bill.xml) /EF << /F 6 0 R >> >>] >> >>';
    const path = save(pdf([['Bill']], { catalog, objects: [stream('<total>12</total>')] }));
    expect(await server.ok('read_file', { path })).toContain('bill.xml');
    expect(await server.ok('read_file', { path, entry: 'bill.xml' })).toBe('<total>12</total>');
  });
});

describe('pictures', () => {
  test.each([
    ['a line chart', '100 100 m 150 180 l 200 140 l 250 220 l S'],
    ['a pie', '200 200 m 280 200 l 280 244 244 280 200 280 c 156 280 120 244 120 200 c f'],
    ['upright bars in one path', '100 100 20 50 re 130 100 20 90 re 160 100 20 70 re f'],
    ['level bars', '100 100 50 20 re f 100 130 90 20 re f 100 160 70 20 re f'],
  ])('%s leaves a mark', async (_, paths) => {
    expect(await read([paths, at(50, 700, 'Sales')])).toBe('Sales\n[drawing]');
  });

  test.each([
    ['shaded cells', [0, 1, 2].map((row) => `50 ${697 - 12 * row} 90 12 re 140 ${697 - 12 * row} 40 12 re f`)],
    ['highlighted lines', [0, 1, 2].map((row) => `50 ${697 - 12 * row} ${30 + 10 * row} 12 re f`)],
    ['a rounded frame', '45 600 m 400 600 l 403 600 405 602 405 605 c 405 720 l 45 720 l s'],
  ])('%s: no drawing', async (_, paths) => {
    expect(await read(['0.9 g', paths, '0 g', column(50, ['One', 'Two', 'Three'])])).toBe('One\nTwo\nThree');
  });

  const images = async (pages, args) => {
    const { content } = await server.call('read_file', { path: save(pdf(pages)), ...args });
    return content.filter(({ type }) => type === 'image').map(({ data }) => imageSize(Buffer.from(data, 'base64')));
  };

  test.each([
    ['a scan', [picture(612, 792)]],
    ['a stamped scan', [picture(612, 792), at(50, 20, 'Case 1:24-cv-00001 Document 7 Filed 01/02/24 Page 1 of 9')]],
    ['text drawn as outlines', ['50 700 m 60 720 l 70 700 l f']],
  ])('%s comes as an image', async (_, drawn) => expect(await images([page(drawn)])).toHaveLength(1));

  test('a scan with recognised text gives that text, and says so', async () => {
    expect(await read([picture(612, 792), '3 Tr', at(50, 700, 'Dear Sir')])).toMatch(/recognised.* ---\nDear Sir$/);
  });

  test('a logo leaves a mark', async () => {
    expect(await read([picture(80, 80), at(50, 700, 'Invoice')])).toBe('Invoice\n[image]');
  });

  test('any page can be seen, turned as it is shown', async () => {
    const [image, ...others] = await images([['One'], page(at(50, 700, 'Two'), '/Rotate 90')], {
      pages: '2',
      as: 'image',
    });
    expect(others).toEqual([]);
    expect(image.width / image.height).toBeCloseTo(792 / 612, 1);
  });
});

describe('damage', () => {
  test('a corrupt page is told from a blank one', async () => {
    const path = save(pdf([['Fine'], { stream: Buffer.from('not packed') }, []]));
    expect(await server.ok('read_file', { path })).toMatch(
      /Fine\n--- page 2 of 3: .*corrupt ---\n+--- page 3 of 3: blank/,
    );
  });

  test('a page whose contents were lost is not called blank', async () => {
    const text = pdf([['Fine'], ['Gone']]).toString('latin1');
    const path = save(Buffer.from(text.replace(/7 0 obj.*?endobj/s, ''), 'latin1'));
    expect(await server.ok('read_file', { path })).toMatch(/Fine\n--- page 2 of 2: .*lost.*corrupt/);
  });

  const zeros = `<${'00'.repeat(32)}>`;
  const locked = (filter) =>
    pdf([['Text']], {
      trailer: `/ID [<00> <00>] /Encrypt << /Filter /${filter} /V 1 /R 2 /P -1 /O ${zeros} /U ${zeros} >>`,
    });
  test.each([
    [/corrupt.*end is missing/s, pdf([['Text']]).subarray(0, 60)],
    [/encrypted/, locked('Standard')],
    [/encrypted/, locked('Adobe.PubSec')],
  ])('the error names the cause: %s', async (cause, bytes) => {
    expect(await server.fails('read_file', { path: save(bytes) })).toMatch(cause);
  });

  test('a changed byte gives text or a named cause, and the next file still reads', async () => {
    const whole = pdf([['One', 'Two'], page([picture(80, 80), at(50, 700, 'Three')])]);
    const check = async (position, byte) => {
      const path = save(Buffer.from(whole).fill(byte, position, position + 1));
      expect((await server.call('read_file', { path })).content[0].text).toMatch(/^--- page 1|corrupt/);
    };
    const position = fc.integer({ min: 8, max: whole.length - 1 });
    await fc.assert(fc.asyncProperty(position, fc.nat(255), check), { seed: 1, numRuns: 60 });
    expect(await read(at(50, 700, 'Next'))).toBe('Next');
  });
});
