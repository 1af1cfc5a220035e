import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { tempFolder, writeFiles } from '../support/folders.js';
import { chartPart, escaped, officePackage } from '../support/office.js';
import { connect, nextArguments } from '../support/server.js';

let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

const docx = (body, related) => officePackage(`<w:document><w:body>${body}</w:body></w:document>`, related);
function read(body, related, outcome = 'ok') {
  writeFiles(folder, { 'a.docx': docx(body, related) });
  return server[outcome]('read_file', { path: 'a.docx' });
}

const part = (type, xml, related) => ({ type, xml: `<w:${type}>${xml}</w:${type}>`, related });
const link = (address) => ({ type: 'hyperlink', address });
const set = (name, value) => `<w:${name} w:val="${value}"/>`;
const run = (text, format = '') => `<w:r><w:rPr>${format}</w:rPr><w:t>${text}</w:t></w:r>`;
const inRun = (xml) => `<w:r>${xml}</w:r>`;
/** `content` is text, or the XML of runs. */
const p = (content, properties = '') =>
  `<w:p><w:pPr>${properties}</w:pPr>${content.startsWith('<') ? content : run(content)}</w:p>`;
const cell = (content, properties = '') =>
  `<w:tc><w:tcPr>${properties}</w:tcPr>${content.startsWith('<') ? content : p(content)}</w:tc>`;
const row = (cells, properties = '') => `<w:tr><w:trPr>${properties}</w:trPr>${cells.join('')}</w:tr>`;
const table = (...rows) => `<w:tbl>${rows.join('')}</w:tbl>`;
const style = (id, xml) => `<w:style w:styleId="${id}">${xml}</w:style>`;
const change = (kind, author, xml = '') => `<w:${kind} w:author="${author}">${xml}</w:${kind}>`;
const fieldChar = (type, xml = '') => inRun(`<w:fldChar w:fldCharType="${type}">${xml}</w:fldChar>`);
const instruction = (text) => inRun(`<w:instrText>${text}</w:instrText>`);
const field = (code, result, form = '') =>
  fieldChar('begin', `<w:ffData>${form}</w:ffData>`) +
  instruction(code) +
  (result ? fieldChar('separate') + result : '') +
  fieldChar('end');
const [RAISED, LOWERED] = [set('vertAlign', 'superscript'), set('vertAlign', 'subscript')];

describe('white text', () => {
  const WHITE = set('color', 'FFFFFF');
  const shade = (fill) => `<w:shd w:val="clear" w:fill="${fill}"/>`;
  const white = p(run('900', WHITE));
  const styled = `<w:tblPr>${set('tblStyle', 'Dark')}</w:tblPr>`;
  const styles = [
    part(
      'styles',
      style('Pale', `<w:rPr>${WHITE}</w:rPr>`) +
        style('Dark', `<w:tblStylePr><w:tcPr>${shade('000080')}</w:tcPr></w:tblStylePr>`),
    ),
  ];

  test.each([
    [
      'on paper',
      p(run('9', WHITE) + run('00', set('color', 'fefefe')) + run(' ', WHITE) + run('750')),
      '[white text: 900 ]750',
    ],
    ['by its style', p('900', set('pStyle', 'Pale')), '[white text: 900]'],
    ['in a white cell', table(row([cell(white, shade('FFFFFF'))])), '| [white text: 900] |'],
    ['highlighted', p(run('900', WHITE + set('highlight', 'black'))), '900'],
    ['in a shaded paragraph', p(run('900', WHITE), shade('000080')), '900'],
    ['in a shaded cell', table(row([cell(white, shade('000080'))])), '| 900 |'],
    ['in a table with a shading style', table(styled, row([cell(white)])), '| 900 |'],
    ['in such a table within another', table(row([cell(table(styled, row([cell(white)])))])), '| [row: 900] |'],
  ])('%s', async (_, body, expected) => expect(await read(body, styles)).toBe(expected));
});

describe('text', () => {
  const symbol = (font, code) => inRun(`<w:sym w:font="${font}" w:char="${code}"/>`);
  const choices = `<w:ddList>${set('result', 1)}${set('listEntry', 'Basic')}${set('listEntry', 'Family')}</w:ddList>`;

  test.each([
    ['R&D 😀\tx', run('R&amp;D &#128512;') + inRun('<w:tab/><w:t>x</w:t>')],
    [
      '10^12 on the 1st',
      run('10') + run('1', set('position', 8)) + run('2', RAISED) + run(' on the 1') + run('st', RAISED),
    ],
    ['2^(n+1), 2^(3)5', run('2') + run('n+1', RAISED) + run(', 2') + run('3', RAISED) + run('5')],
    ['CO2, 101_2', run('CO') + run('2', LOWERED) + run(', 101') + run('2', LOWERED)],
    ['~~50~~40', run('5', '<w:strike/>') + run('0', '<w:strike/>') + run('40', set('strike', 'false'))],
    ['[hidden: 900]750', run('9', '<w:vanish/>') + run('00', '<w:vanish/>') + run('750')],
    ['-50 µg', symbol('Symbol', 'F02D') + run('50 ') + run('m', '<w:rFonts w:ascii="Symbol"/>') + run('g')],
    ['☑☐[symbol]', symbol('Wingdings', 'F0FE') + symbol('Wingdings', '00A8') + symbol('Unknown', 'F041')],
    [
      '☒☐',
      field('FORMCHECKBOX', '', '<w:checkBox><w:checked/></w:checkBox>') +
        field('FORMCHECKBOX', '', `<w:checkBox>${set('default', 1)}${set('checked', 0)}</w:checkBox>`),
    ],
    ['Family', field('FORMDROPDOWN', '', choices)],
    ['± [field: AUTONUM]', field('SYMBOL 177 \\f "Symbol"') + run(' ') + field('AUTONUM')],
    [
      'Yes',
      fieldChar('begin') +
        instruction('IF ') +
        field('REF a', run('7')) +
        instruction(' = 7 Yes No') +
        fieldChar('separate') +
        run('Yes') +
        fieldChar('end'),
    ],
    ['rota <https://example.com/#may>', field('HYPERLINK "https://example.com/" \\l "may"', run('ro') + run('ta'))],
    [
      '[placeholder: Your name]',
      `<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>${run('Your name')}</w:sdtContent></w:sdt>`,
    ],
    [
      '東京(とうきょう)',
      inRun(`<w:ruby><w:rt>${run('とうきょう')}</w:rt><w:rubyBase>${run('東京')}</w:rubyBase></w:ruby>`),
    ],
  ])('%s', async (text, runs) => expect(await read(p(runs))).toBe(text));

  test('styles make headings and hide text, also through the styles they are based on', async () => {
    const styles = part(
      'styles',
      style('berschrift2', set('name', 'heading 2')) +
        style('Mine', set('basedOn', 'berschrift2')) +
        style('Secret', '<w:rPr><w:vanish/></w:rPr>') +
        style('Loop', set('basedOn', 'Loop')),
    );
    const body =
      p('Plan', set('pStyle', 'Mine')) +
      p(
        run('a', set('rStyle', 'Secret')) + run('b', set('rStyle', 'Secret') + set('vanish', 0)),
        set('pStyle', 'Loop'),
      );
    expect(await read(body, { styles })).toBe('## Plan\n[hidden: a]b');
  });

  test('a drop cap stays with its word', async () => {
    expect(await read(p('O', '<w:framePr w:dropCap="drop"/>') + p('nce'))).toBe('Once');
  });

  test('where Word splits a run does not change the text', async () => {
    const format = fc.constantFrom('', RAISED, LOWERED, '<w:strike/>', '<w:vanish/>');
    const text = fc.string({ unit: fc.constantFrom(...'a1 .<&é'), minLength: 1, maxLength: 5 });
    const paragraphs = fc.sample(fc.array(fc.tuple(text, format), { minLength: 1 }), { seed: 1, numRuns: 200 });
    const body = (split) =>
      paragraphs
        .map((runs) =>
          p(runs.flatMap(([text, format]) => split(text).map((piece) => run(escaped(piece), format))).join('')),
        )
        .join('');
    const whole = await read(body((text) => [text]));
    expect(await read(body((text) => [...text]))).toBe(whole);
    expect(whole.match(/1/g).length).toBe(
      paragraphs
        .flat()
        .map(([text]) => text)
        .join('')
        .match(/1/g).length,
    );
  });

  test('a long document is paged like text, and a change to it shows', async () => {
    const next = nextArguments(
      await read(Array.from({ length: 5000 }, (_, index) => p(`Paragraph ${index + 1}`)).join('')),
    );
    expect(await server.ok('read_file', next)).toMatch(new RegExp(`^Paragraph ${next.offset}\n[^]*Paragraph 5000$`));
    expect(await read(p('New'))).toBe('New');
  });
});

describe('equations', () => {
  const m = (text) => `<m:r><m:t>${text}</m:t></m:r>`;
  const of = (name, parts, properties = '') => {
    const inner = Object.entries(parts).map(
      ([key, xml]) => `<m:${key}>${xml.startsWith('<') ? xml : m(xml)}</m:${key}>`,
    );
    return `<m:${name}><m:${name}Pr>${properties}</m:${name}Pr>${inner.join('')}</m:${name}>`;
  };
  const half = of('f', { num: '1', den: '2' });

  test.each([
    ['2 1/2', m('2') + half],
    ['(a+b)/(2c)', of('f', { num: 'a+b', den: '2c' })],
    ['(1/2)^2 3', of('sSup', { e: half, sup: '2' }) + m('3')],
    ['10^(-3)', of('sSup', { e: '10', sup: '-3' })],
    ['√(49)+root_3(8)', of('rad', { e: '49' }) + m('+') + of('rad', { deg: '3', e: '8' })],
    ['∑_(i=1)^n x_i', of('nary', { sub: 'i=1', sup: 'n', e: of('sSub', { e: 'x', sub: 'i' }) }, '<m:chr m:val="∑"/>')],
    [
      '(1, 2; 3, 4)',
      of('d', {
        e: `<m:m><m:mr><m:e>${m(1)}</m:e><m:e>${m(2)}</m:e></m:mr><m:mr><m:e>${m(3)}</m:e><m:e>${m(4)}</m:e></m:mr></m:m>`,
      }),
    ],
    ['x=[deleted by Ann: 1]2', m('x=') + change('del', 'Ann', m(1)) + m(2)],
  ])('%s', async (text, xml) => expect(await read(p(`<m:oMath>${xml}</m:oMath>`))).toBe(text));

  test('an equation does not join the digits around it', async () => {
    expect(await read(p(`${run('2')}<m:oMath>${half}</m:oMath>${run('5')}`))).toBe('2 1/2 5');
  });
});

describe('numbering', () => {
  const level = (depth, format, pattern, more = '') =>
    `<w:lvl w:ilvl="${depth}">${more}${set('start', 1)}${set('numFmt', format)}${set('lvlText', pattern)}</w:lvl>`;
  const definition = (id, xml) => `<w:abstractNum w:abstractNumId="${id}">${xml}</w:abstractNum>`;
  const list = (id, definition, override = '') =>
    `<w:num w:numId="${id}">${set('abstractNumId', definition)}<w:lvlOverride w:ilvl="0">${override}</w:lvlOverride></w:num>`;
  const inList = (id, depth = 0) => `<w:numPr>${set('ilvl', depth)}${set('numId', id)}</w:numPr>`;
  const items = (id, ...depths) => depths.map((depth) => p('x', inList(id, depth))).join('');
  const related = {
    numbering: part(
      'numbering',
      definition(
        1,
        level(0, 'decimal', '%1.') +
          level(1, 'lowerLetter', '%1(%2)', set('pStyle', 'Sub')) +
          level(2, 'upperRoman', '%3') +
          level(3, 'bullet', 'o'),
      ) +
        definition(2, set('numStyleLink', 'Legal')) +
        definition(
          3,
          level(0, 'upperRoman', 'Article %1') + level(1, 'decimalZero', '%1.%2', `<w:isLgl/>${set('lvlRestart', 0)}`),
        ) +
        list(1, 1) +
        list(2, 1, set('startOverride', 7)) +
        list(3, 1, level(0, 'ordinalText', '%1:')) +
        list(4, 2) +
        list(5, 3) +
        list(6, 1, level(0, 'bullet', '&#xF0FE;', '<w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr>')),
    ),
    styles: part(
      'styles',
      style('Legal', `<w:pPr>${inList(5)}</w:pPr>`) +
        style('Clause', `<w:pPr>${inList(1)}</w:pPr>`) +
        style('Bold', set('basedOn', 'Clause')) +
        style('Sub', set('basedOn', 'Clause')),
    ),
  };
  const styled = (id, more = '') => p('x', set('pStyle', id) + more);

  test.each([
    ['levels', items(1, 0, 1, 1, 0, 1, 2, 2, 3), '1. x|1(a) x|1(b) x|2. x|2(a) x|I x|II x|      - x'],
    ['a skipped level', items(1, 0, 2, 1), '1. x|I x|1(b) x'],
    ['a restart', items(1, 0) + items(2, 0, 0), '1. x|7. x|8. x'],
    ['an overridden level', items(3, 0, 0), 'First: x|Second: x'],
    [
      'a list style with legal numbers that never restart',
      items(4, 0, 1, 0, 1),
      'Article I x|1.01 x|Article II x|2.02 x',
    ],
    [
      'inherited styles',
      styled('Clause') + styled('Bold') + styled('Sub') + styled('Clause', inList(0)),
      '1. x|2. x|2(a) x|x',
    ],
    ['a ticked bullet', items(6, 0), '☑ x'],
    ['an empty clause', p('', inList(1)) + items(1, 0), '1.|2. x'],
    [
      'tracked clauses',
      p(change('ins', 'Ann', run('new')), `${inList(1)}<w:rPr>${change('ins', 'Ann')}</w:rPr>`) +
        p(change('del', 'Bo', run('old')), `${inList(1)}<w:rPr>${change('del', 'Bo')}</w:rPr>`) +
        items(1, 0),
      '[inserted by Ann: 1. new]|[deleted by Bo: 1. old]|2. x',
    ],
  ])('%s', async (_, body, lines) => expect(await read(body, related)).toBe(lines.replaceAll('|', '\n')));

  test('a small file that repeats a long label is refused', async () => {
    const numbering = part('numbering', definition(1, level(0, 'decimal', 'x'.repeat(1e6))) + list(1, 1));
    expect(await read(items(1, ...Array(100).fill(0)), { numbering }, 'fails')).toMatch(/unpacks to more than/);
  });
});

test('each cell stays under its heading', async () => {
  const first = table(
    row([cell('Wide', set('gridSpan', 2)), cell('C', set('vMerge', 'restart'))]),
    row([cell('a|b'), cell('', '<w:vMerge/>')], set('gridBefore', 1)),
    row([cell(p('10') + p('200')), cell(table(row([cell('x'), cell('y')])))], set('gridAfter', 1)),
  );
  expect(await read(first + p('') + table(row([cell('Next')])))).toBe(
    '| Wide | | C |\n| | a\\|b | [as above] |\n| 10 <br> 200 | [row: x \\| y] | |\n\n| Next |',
  );
});

test('tracked changes show with their authors', async () => {
  const deleted = (author, text) => change('del', author, inRun(`<w:delText>${text}</w:delText>`));
  const body = [
    p(run('Pay ') + deleted('Ann', '5') + deleted('Ann', '0') + change('ins', 'Bo', run('6') + deleted('Ann', '5'))),
    p(change('moveFrom', 'Ann', run('Term'))),
    p(run('Kept', '<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>'), `<w:rPr>${change('del', 'Bo')}</w:rPr>`),
    table(row([cell('Gone')], change('del', 'Ann'))),
  ];
  expect((await read(body.join(''))).split('\n')).toEqual([
    'Pay [deleted by Ann: 50][inserted by Bo: 6[deleted by Ann: 5]]',
    '[moved away by Ann: Term]',
    'Kept[deleted by Bo: ¶]',
    '| [deleted by Ann: Gone] |',
  ]);
});

test('notes are numbered in the order of the text, and keep their links, as do headers', async () => {
  const refer = (kind, id) => inRun(`<w:${kind}Reference w:id="${id}"/>`);
  const note = (kind, id, content) => `<w:${kind} w:id="${id}">${p(content)}</w:${kind}>`;
  const linked = (text) => `<w:hyperlink r:id="h">${run(text)}</w:hyperlink>`;
  const starred = inRun('<w:footnoteReference w:customMarkFollows="1" w:id="3"/><w:t>*</w:t>');
  const text = await read(p(run('A') + refer('footnote', 9) + starred + refer('footnote', 2) + refer('endnote', 2)), {
    f: part(
      'footnotes',
      note('footnote', 2, 'Two') + note('footnote', 3, 'Star') + note('footnote', 9, linked('One')),
      { h: link('https://example.com/1') },
    ),
    e: part('endnotes', note('endnote', 2, 'End')),
    h: part('header', p(linked('https://example.com/2')), { h: link('https://example.com/2') }),
  });
  expect(text.split('\n\n')).toEqual([
    'A[^footnote 1][^footnote *][^footnote 2][^endnote i]',
    '--- footnotes ---\n[^footnote 1]: One <https://example.com/1>\n[^footnote *]: Star\n[^footnote 2]: Two',
    '--- endnotes ---\n[^endnote i]: End',
    '--- header ---\nhttps://example.com/2',
  ]);
});

test('a section can restart its footnotes in another format', async () => {
  const noted = (id, properties) => p(inRun(`<w:footnoteReference w:id="${id}"/>`), properties);
  const section = (xml) => `<w:sectPr><w:footnotePr>${xml}</w:footnotePr></w:sectPr>`;
  const last = section(set('numFmt', 'lowerLetter') + set('numRestart', 'eachSect'));
  expect(await read(noted(1, section(set('numStart', 5))) + noted(2) + last)).toBe('[^footnote 5]\n[^footnote a]');
});

test('a bound control shows its data, not the text of the template', async () => {
  const control = (name) =>
    `<w:sdt><w:sdtPr><w:dataBinding w:xpath="/n:bill[1]/n:${name}[1]" w:storeItemID="{ab}"/><w:text/></w:sdtPr><w:sdtContent>${run('0') + run('.00')}</w:sdtContent></w:sdt>`;
  const properties = { type: 'customXmlProps', xml: '<ds:datastoreItem ds:itemID="{AB}"/>' };
  const data = { type: 'customXml', xml: '<bill><total>412.80</total></bill>', related: { properties } };
  expect(await read(p(control('total')) + p(control('absent')), { data })).toBe('412.80\n0.00');
});

test('a comment follows its paragraph, with its author and the words that it is about', async () => {
  const comment = (id, author, text) =>
    `<w:comment w:id="${id}" w:author="${author}"><w:p w14:paraId="p${id}">${run(text)}</w:p></w:comment>`;
  const both = (name) => `<w:${name} w:id="0"/><w:${name} w:id="1"/>`;
  const range = both('commentRangeStart') + run('30 days') + both('commentRangeEnd') + inRun(both('commentReference'));
  const text = await read(p(run('Pay in ') + range + run(' net.')), {
    c: part('comments', comment(0, 'Ann', 'Make it 60.') + comment(1, 'Bo', 'No.') + comment(2, 'Cy', 'Stray')),
    x: part(
      'commentsExtended',
      '<w15:commentEx w15:paraId="p0" w15:done="1"/><w15:commentEx w15:paraId="p1" w15:paraIdParent="p0"/>',
    ),
  });
  expect(text).toBe(
    'Pay in 30 days net.\n[resolved comment by Ann on "30 days": Make it 60.]\n[reply by Bo: No.]\n\n--- comments ---\n[comment by Cy: Stray]',
  );
});

describe('drawings', () => {
  const drawing = (xml, alt = '', place = 'inline') =>
    `<w:drawing><wp:${place}><wp:docPr descr="${alt}"/><a:graphic><a:graphicData>${xml}</a:graphicData></a:graphic></wp:${place}></w:drawing>`;

  test('pictures, objects and shapes leave a mark, and a text box comes once', async () => {
    const box = drawing(`<wps:wsp><w:txbxContent>${p('Box')}</w:txbxContent></wps:wsp>`, '', 'anchor');
    const both = `<mc:AlternateContent><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent>`;
    const marks =
      drawing('<pic:pic/>', 'A cat') +
      drawing('<wps:wsp/>') +
      '<w:object><o:OLEObject ProgID="Excel.Sheet.12"/></w:object>';
    expect(await read(p(run('1') + inRun(both) + run('0 ') + inRun(marks)))).toBe(
      '10 [image: A cat][drawing][embedded object: Excel.Sheet.12]\n[text box: Box]',
    );
  });

  test('a chart gives its figures, and a damaged one fails alone', async () => {
    const good = chartPart('Sales', ['Q1', 'Q2'], { North: [4.4000000000000004, 5], South: [null, 7] });
    const body = ['good', 'bad'].map((id) => p(inRun(drawing(`<c:chart r:id="${id}"/>`)))).join('');
    expect(await read(body, { good, bad: { type: 'chart' } })).toBe(
      '[chart: Sales; bar\n| | North | South |\n| Q1 | 4.4 | |\n| Q2 | 5 | 7 |]\n[chart: could not be read]',
    );
  });

  test('a diagram gives its outline', async () => {
    const point = (text) =>
      `<dgm:pt modelId="${text}"><dgm:t><a:p><a:r><a:t>${text}</a:t></a:r></a:p></dgm:t></dgm:pt>`;
    const under = (parent, child, order) => `<dgm:cxn srcId="${parent}" destId="${child}" srcOrd="${order}"/>`;
    const d = part(
      'diagramData',
      ['Bo', 'Cy', 'Ann'].map(point).join('') +
        '<dgm:pt modelId="0" type="doc"/>' +
        under(0, 'Ann', 0) +
        under('Ann', 'Bo', 1) +
        under('Ann', 'Cy', 0) +
        under('Bo', 'Ann', 0),
    );
    expect(await read(p(inRun(drawing('<dgm:relIds r:dm="d"/>'))), { d })).toBe('[diagram:\n- Ann\n  - Cy\n  - Bo]');
  });
});

test.each([
  ['c.txt', 'Leaks', 'Leaks'],
  ['c.html', '<p>Leaks</p>', 'Leaks'],
  ['c.dat', '{\\rtf1 Leaks}', 'Leaks'],
  [
    'c.mht',
    'MIME-Version: 1.0\nContent-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<p>Le=61ks</p>',
    'Leaks',
  ],
  ['c.docx', docx(p('Leaks')), 'Leaks'],
  ['c.bin', 'Leaks', '[embedded document: c.bin, not read]'],
])('an embedded %s is read in its place, or leaves a mark', async (name, xml, text) => {
  expect(await read(`${p('A')}<w:altChunk r:id="c"/>${p('B')}`, { c: { type: 'aFChunk', name, xml } })).toBe(
    `A\n${text}\nB`,
  );
});

test('a file with two different bodies is refused', async () => {
  const twin = { type: 'other', name: '0.XML', xml: `<w:document><w:body>${p('Pay 900')}</w:body></w:document>` };
  expect(await read(p('Pay 500'), { twin }, 'fails')).toMatch(/two different parts named/);
});

test('XML that is nested without end is refused with its cause', async () => {
  expect(await read('<w:sdt>'.repeat(50_000) + '</w:sdt>'.repeat(50_000), {}, 'fails')).toMatch(
    /nested more than 500 deep/,
  );
});
