import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { strToU8, zipSync } from 'fflate';
import { tempFolder, writeFiles } from '../support/folders.js';
import { compoundFile, doc, ppt, u16, u32, u8, utf16 } from '../support/legacy-documents.js';
import { fileReader } from '../support/reading.js';
import { connect } from '../support/server.js';

let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

const { read, refusal } = fileReader(() => ({ folder, server }));
const zip = (parts) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([name, text]) => [name, strToU8(text)]))));
const rtf = (body) => `{\\rtf1\\ansi ${body}}`;
const odf = (body, styles = '', parts = {}) =>
  zip({
    'content.xml': `<office:document-content><office:automatic-styles>${styles}</office:automatic-styles><office:body>${body}</office:body></office:document-content>`,
    ...parts,
  });
const odt = (body, ...rest) => odf(`<office:text>${body}</office:text>`, ...rest);
const epub = (chapters, parts = {}) =>
  zip({
    'META-INF/container.xml': '<container><rootfile full-path="book/a.opf"/></container>',
    'book/a.opf': `<package><dc:title>Tides</dc:title><item id="1" href="one%20a.xhtml"/><item id="2" href="two.xhtml"/><itemref idref="2"/><itemref idref="1"/></package>`,
    ...chapters,
    ...parts,
  });
const mail = (...lines) => lines.join('\r\n');
const escapeXml = (text) => [...text].map((character) => `&#${character.codePointAt(0)};`).join('');

test('any words come out of each format as they went in', async () => {
  const word = fc.string({ unit: fc.constantFrom(...'aZ09.,-{}\\<>&"=é€µ日😀'), minLength: 1 });
  const check = async (words) => {
    const text = words.join(' ');
    const files = {
      'p.rtf': rtf(text.replace(/[^]/g, (unit) => `\\u${(unit.charCodeAt(0) << 16) >> 16}\\'3f`)),
      'p.doc': doc([`${text}\r`]),
      'p.ppt': ppt([{ text }]),
      'p.odt': odt(`<text:p>${escapeXml(text)}</text:p>`),
      'p.html': `<p>${escapeXml(text)}`,
      'p.eml': mail(
        'Content-Type: text/plain; charset=utf-8',
        'Content-Transfer-Encoding: base64',
        '',
        Buffer.from(text).toString('base64'),
      ),
    };
    for (const [name, bytes] of Object.entries(files)) {
      expect((await read(name, bytes, { as: 'text' })).replace(/^--- slide.*\n/, '')).toBe(text);
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(word, { minLength: 1 }), check), { seed: 1, numRuns: 20 });
});

test('a compound file whose sectors form a loop is read or refused, and never hangs', async () => {
  const files = {
    'loop.doc': doc(['Text\r'.repeat(900)]),
    'loop.ppt': ppt([{ text: 'Text' }]),
    'loop.msg': compoundFile({ '__properties_version1.0': Buffer.alloc(32), '__substg1.0_1000001F': utf16('Text') }),
  };
  for (const [name, bytes] of Object.entries(files)) {
    // The allocation table follows the header. Each entry names the next sector of a chain.
    for (let sector = 1; sector < 8; sector++) {
      const damaged = Buffer.from(bytes);
      damaged.writeUInt32LE(sector, 512 + sector * 4);
      writeFiles(folder, { [name]: damaged });
      expect((await server.call('read_file', { path: name })).text).toMatch(/Text|corrupt|no text/);
    }
  }
});

describe('DOC', () => {
  const sprm = (code, value = 1) => Buffer.concat([u16(code), u8(value)]);

  test('raised, hidden and tracked text is marked, and a field shows its result', async () => {
    const runs = ['10', ['3', sprm(0x2a48)], ' in ', ['30', sprm(0x0800)], ['60', sprm(0x0801)], ['9', sprm(0x083c)]];
    expect(await read('a.doc', doc([...runs, '\r\x13 HYPERLINK "https://example.com" \x14terms\x15\x01\r']))).toBe(
      '10^3 in [deleted by Ann: 30][inserted by Ann: 60][hidden: 9]\nterms <https://example.com>[image]',
    );
  });

  test('a row that starts late keeps its columns', async () => {
    const row = (cells, edges) => [
      [cells.map((cell) => `${cell}\x07`).join(''), u8(), sprm(0x2416)],
      [
        '\x07',
        u8(),
        Buffer.concat([sprm(0x2416), sprm(0x2417), u16(0xd608, 2 + edges.length * 2), u8(cells.length), u16(...edges)]),
      ],
    ];
    const file = doc([...row(['2024'], [900, 1800]), ...row(['Sales', '10'], [0, 900, 1800]), 'End\r']);
    expect(await read('a.doc', file)).toBe('| | 2024 |\n| Sales | 10 |\nEnd');
  });
});

describe('RTF', () => {
  test.each([
    ['raised text', String.raw`10{\super 3} m`, '10^3 m'],
    [
      'changes',
      String.raw`{\*\revtbl{Unknown;}{Ann;}}{\deleted\revauthdel1 30}{\revised\revauth1 60}`,
      '[deleted by Ann: 30][inserted by Ann: 60]',
    ],
    [
      'fonts',
      String.raw`{\fonttbl{\f1\fcharset128 M;}{\f2\fcharset2 Symbol;}}{\f1\'93\'fa} 5{\f2 m}g \'e9`,
      '日 5µg é',
    ],
    [
      'a link',
      String.raw`{\field{\*\fldinst HYPERLINK "https://example.com"}{\fldrslt here}}`,
      'here <https://example.com>',
    ],
    ['a tick', String.raw`{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1}}}{\fldrslt}} Yes`, '☒ Yes'],
    ['a comment', String.raw`a{\*\atnauthor Ann}\chatn{\*\annotation Why?}`, 'a[comment by Ann: Why?]'],
    ['a picture', String.raw`{\*\shppict{\pict\bin2 }}}}{\nonshppict{\pict 00}}!`, '[image]!'],
    [
      'shapes',
      String.raw`{\shpgrp{\*\shpinst{\sp{\sn x}{\sv 9}}{\shp{\*\shpinst{\shptxt Hi}}}{\shp}}}`,
      '[text box: Hi][drawing]',
    ],
    ['an equation', String.raw`{\mmath{\*\moMath{\mf{\mnum{\mr 1}}{\mden{\mr 2}}}}{\mmathPict{\pict 00}}}`, '1/2'],
    ['a control word as a fallback', String.raw`5\u160\~kg \u8212\emdash\tab x`, '5\u00a0kg —\tx'],
    ['a page number', String.raw`Page \chpgn  of 3`, 'Page [page number] of 3'],
    [
      'nested bullets',
      String.raw`{\listtext\bullet\tab}\pard\ls1 a\par{\listtext o\tab}\pard\ls1\ilvl1 b\par{\listtext i.\tab}\pard\ls2\ilvl1 c\par`,
      '- a\n  - b\ni. c',
    ],
    ['a drop cap', String.raw`\pard\dropcapt1 D\par\pard rop\par`, 'Drop'],
    ['a table', String.raw`\trowd\cellx900\cellx1800\intbl\cell 5\cell\row\pard End`, '| | 5 |\nEnd'],
    ['a note', String.raw`a{\super\chftn{\footnote\plain b}}`, 'a[^footnote 1]\n\n--- footnotes ---\n[^footnote 1]: b'],
  ])('%s', async (_, body, text) => expect(await read('a.rtf', rtf(body))).toBe(text));

  test('a file that is cut short says so', async () => {
    expect(await read('a.rtf', '{\\rtf1 Pay {\\b 10')).toMatch(/cut short.*\nPay 10$/);
  });

  test('it is known under another name, and its source can be had', async () => {
    expect(await read('letter.doc', rtf('Dear'))).toBe('Dear');
    expect(await read('a.rtf', rtf('Dear'), { as: 'source' })).toBe(rtf('Dear'));
  });
});

describe('OpenDocument', () => {
  test('raised text, changes and comments are marked', async () => {
    const change = (id, kind, text = '') =>
      `<text:changed-region text:id="${id}"><text:${kind}><office:change-info><dc:creator>Ann</dc:creator></office:change-info>${text}</text:${kind}></text:changed-region>`;
    const body = `<text:tracked-changes>${change('d', 'deletion', '<text:p>30</text:p>')}${change('i', 'insertion')}</text:tracked-changes>
      <text:p>10<text:span text:style-name="T">3</text:span> <text:change text:change-id="d"/><text:change-start text:change-id="i"/>60<text:change-end text:change-id="i"/> days<office:annotation><dc:creator>Bo</dc:creator><text:p>Why?</text:p></office:annotation></text:p>`;
    const style =
      '<style:style style:name="T" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>';
    expect(await read('a.odt', odt(body, style))).toBe(
      '10^3 [deleted by Ann: 30][inserted by Ann: 60] days[comment by Bo: Why?]',
    );
  });

  test('a list that continues keeps counting', async () => {
    const list = (more) =>
      `<text:list text:style-name="L" ${more}><text:list-item><text:p>x</text:p></text:list-item></text:list>`;
    const style =
      '<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="a" style:num-suffix=")"/></text:list-style>';
    expect(await read('a.odt', odt(list('') + list('text:continue-numbering="true"') + list(''), style))).toBe(
      'a) x\nb) x\na) x',
    );
  });

  test('a numbered paragraph outside a list is read, and a page break in a list takes no number', async () => {
    const style = `<text:list-style style:name="L">${[1, 2].map((level) => `<text:list-level-style-number text:level="${level}" style:num-format="1" text:display-levels="2"/>`).join('')}</text:list-style>`;
    const numbered = (level, inside) =>
      `<text:numbered-paragraph text:list-id="a" text:style-name="L" text:level="${level}">${inside}</text:numbered-paragraph>`;
    const body = numbered(1, '<text:number>1</text:number><text:p>Fees</text:p>') + numbered(2, '<text:p>Due</text:p>');
    expect(await read('a.odt', odt(body, style))).toBe('1 Fees\n1.1 Due');

    const item = (inside) => `<text:list-item>${inside}</text:list-item>`;
    const inner = `<text:soft-page-break/><text:list>${item('<text:p>Due</text:p>')}</text:list>`;
    const list = `<text:list text:style-name="L">${item('<text:p>Fees</text:p>')}${item(inner)}</text:list>`;
    expect(await read('a.odt', odt(list, style))).toBe('1 Fees\n1.1 Due');
  });

  test('a pronunciation guide is set apart from its word', async () => {
    const ruby = '<text:ruby><text:ruby-base>日</text:ruby-base><text:ruby-text>ひ</text:ruby-text></text:ruby>';
    expect(await read('a.odt', odt(`<text:p>${ruby}に</text:p>`))).toBe('日(ひ)に');
  });

  test('a formula is written out', async () => {
    const parts = {
      'F/content.xml': '<math><mn>2</mn><mfrac><mn>1</mn><mrow><mi>x</mi><mo>+</mo><mn>3</mn></mrow></mfrac></math>',
    };
    const body = '<text:p><draw:frame><draw:object xlink:href="./F"/><draw:image/></draw:frame></text:p>';
    expect(await read('a.odt', odt(body, '', parts))).toBe('2 1/(x+3)');
  });
});

describe('slides', () => {
  test('a PPT has slide numbers, raised text and hidden slides', async () => {
    const file = ppt([{ text: 'One' }, { text: '103', raised: 1, hidden: true }]);
    expect(await read('a.ppt', file, { pages: '2' })).toMatch(/^--- slide 2 of 2 \(hidden\) ---\n10\^3/);
  });

  test("a PPT's table marks a cell that is merged with the one above", async () => {
    const table = [
      ['North', [0, 0, 500, 200]],
      ['10', [500, 0, 900, 100]],
      ['20', [500, 100, 900, 200]],
      ['Total', [0, 200, 900, 300]],
    ];
    expect(await read('a.ppt', ppt([{ text: 'Sales', table }]))).toContain(
      'Sales\n| North | 10 |\n| [as above] | 20 |\n| Total | |',
    );
  });

  test('an ODP has slide numbers and notes', async () => {
    const box = (text) => `<draw:frame><draw:text-box><text:p>${text}</text:p></draw:text-box></draw:frame>`;
    const slides = `<draw:page>${box('One')}</draw:page><draw:page>${box('Two')}<presentation:notes>${box('Smile')}</presentation:notes></draw:page>`;
    const text = await read('a.odp', odf(`<office:presentation>${slides}</office:presentation>`), { pages: '2' });
    expect(text).toMatch(/^--- slide 2 of 2 ---\nTwo\n\[notes: Smile\]/);
  });
});

test('an EPUB is read in the order of its spine, and says what it lacks', async () => {
  expect(await read('a.epub', epub({ 'book/one a.xhtml': '<html><title/><p>10<sup>3</sup></p></html>' }))).toMatch(
    /^Title: Tides\n\n--- two.xhtml: missing from the book ---\n+--- one a.xhtml ---\n10\^3$/,
  );
});

describe('HTML', () => {
  test.each([
    [
      '<h2>A</h2><script>x()</script><p>b\n  c<br>d &amp; <a href="https://example.com">e</a>',
      '## A\nb c\nd & e <https://example.com>',
    ],
    ['<ol start=3 type=a><li>x<li>y<ul><li>z</ul></ol>', 'c. x\nd. y\n  - z'],
    ['<table><tr><td rowspan=2>a<td colspan=2>b<tr><td>1<td>2</table>', '| a | b | |\n| [as above] | 1 | 2 |'],
    [
      '<s>90</s> 75<span hidden>0</span> <img alt="Map"> <input type=checkbox checked>',
      '~~90~~ 75[hidden: 0] [image: Map] ☒',
    ],
    ['<ruby>日<rp>[</rp><rt>ひ</rt><rp>]</rp></ruby>に', '日(ひ)に'],
    ['<span style="display:block">12</span><span style="display:block">34</span>', '12\n34'],
    [Buffer.from('<meta charset="windows-1252">caf\xe9', 'latin1'), 'café'],
  ])('%s', async (html, text) => expect(await read('a.html', html, { as: 'text' })).toBe(text));

  test('it comes as source unless text is asked for', async () => {
    expect(await read('a.html', '<p>Hi</p>')).toBe('<p>Hi</p>');
  });
});

test('a notebook shows its cells and outputs, with a mark for a picture', async () => {
  const outputs = [
    { data: { 'image/png': 'AAAA', 'text/plain': ['4', '2'] } },
    { ename: 'E', traceback: ['\x1b[31mE: no'] },
  ];
  const notebook = JSON.stringify({ cells: [{ cell_type: 'code', source: ['a = 1\n', 'a'], outputs }] });
  expect(await read('a.ipynb', notebook, { as: 'text' })).toBe(
    '--- cell 1 of 1, code ---\na = 1\na\n[output]\n42\n[image: image/png]\n[output]\nE: no',
  );
  expect(await read('a.ipynb', notebook)).toBe(notebook);
});

describe('mail', () => {
  const part = (type, name, body) => [
    '--b',
    `Content-Type: ${type}`,
    ...(name ? [`Content-Disposition: attachment; filename="${name}"`] : []),
    '',
    body,
  ];
  const eml = mail(
    'Subject: =?iso-8859-1?Q?Caf=E9?=',
    'Content-Type: multipart/mixed; boundary=b',
    '',
    ...part('text/html', '', '<p>10<sup>3</sup> rolls</p>'),
    ...part('text/plain', 'order.txt', 'Forty'),
    ...part('text/plain', '.env', 'KEY=1'),
    ...part('message/rfc822', '', mail('Subject: Inner', '', 'Enclosed')),
    '--b--',
  );

  test('an EML is decoded, and its attachments are entries', async () => {
    const text = await read('a.eml', eml);
    expect(text).toMatch(/^Subject: Café\n\n10\^3 rolls\n[^]*order\.txt[^]*attachment-3\.eml/);
    expect(text).not.toContain('.env');
    expect(await read('a.eml', eml, { entry: 'order.txt' })).toContain('Forty');
    expect(await read('a.eml', eml, { entry: 'attachment-3.eml' })).toContain('Subject: Inner\n\nEnclosed');
    expect(await refusal('a.eml', eml, { entry: '.env' })).not.toContain('KEY');
  });

  test.each(['; charset="windows-1252"', '; charset=iso-8859-1', ''])(
    'an EML of text/plain%s keeps € and dashes',
    async (charset) => {
      const headers = ['Subject: =?windows-1252?Q?=80500?=', 'Content-Transfer-Encoding: quoted-printable'];
      const sent = mail(...headers, `Content-Type: text/plain${charset}`, '', 'We can=92t pay =80500 for 10=9620');
      expect(await read('a.eml', sent)).toBe('Subject: €500\n\nWe can’t pay €500 for 10–20');
    },
  );

  test.each([
    ['<blockquote type="cite">500?<br>Today?</blockquote>No.', '> 500?\n> Today?\nNo.'],
    ['<blockquote><p>b</p><blockquote><li>c</li></blockquote>d</blockquote>e', '> b\n> > - c\n> d\ne'],
    ['<blockquote><table><tr><td>a<td>b</table></blockquote><table><tr><td>c<td>d</table>', '> | a | b |\n| c | d |'],
    ['<table><tr><td>No.<blockquote>500?</blockquote></table>', 'No.\n> 500?'],
    ['<blockquote style="margin:0 0 0 40px;border:none">Indented</blockquote>', 'Indented'],
  ])("quoted words are told from the sender's own in %s", async (html, text) => {
    expect(await read('a.eml', mail('Subject: Re', 'Content-Type: text/html', '', html))).toBe(
      `Subject: Re\n\n${text}`,
    );
  });

  test('a signed MSG lists the attachments inside its signature', async () => {
    const msg = compoundFile({
      '__properties_version1.0': Buffer.alloc(32),
      '__substg1.0_001A001F': utf16('IPM.Note.SMIME.MultipartSigned'),
      '__substg1.0_1000001F': utf16('Rolls'),
      '__attach_version1.0_#00000000/__substg1.0_37010102': Buffer.from(eml),
    });
    expect(await read('signed.msg', msg)).toMatch(/2 attachments.*\norder\.txt/);
    expect(await read('signed.msg', msg, { entry: 'order.txt' })).toContain('Forty');
  });

  test.each([
    [50220, '日本', '1b2442467c4b5c1b2842', '93fa967b'],
    [51936, '中文', 'd6d0cec4', 'd6d0cec4'],
    [38598, 'שם', 'f9ed', 'f9ed'],
  ])('a MSG that was sent in code page %i is decoded', async (codePage, text, sent, stored) => {
    const msg = compoundFile({
      '__properties_version1.0': Buffer.concat([Buffer.alloc(32), u32(0x3fde0003, 0, codePage, 0)]),
      '__substg1.0_0037001E': Buffer.from(stored, 'hex'),
      '__substg1.0_10130102': Buffer.from(sent, 'hex'),
    });
    expect(await read('a.msg', msg)).toBe(`Subject: ${text}\n\n${text}`);
  });

  test('a MSG is decoded in the code page of its locale', async () => {
    const msg = compoundFile({
      '__properties_version1.0': Buffer.concat([Buffer.alloc(32), u32(0x3ff10003, 0, 1049, 0)]),
      '__substg1.0_0037001E': u8(0xc4, 0xe0),
      '__substg1.0_1000001F': utf16('Forty rolls'),
      '__attach_version1.0_#00000000/__substg1.0_3707001F': utf16('order.txt'),
      '__attach_version1.0_#00000000/__substg1.0_37010102': Buffer.from('Rye'),
    });
    expect(await read('a.msg', msg)).toMatch(/^Subject: Да\n\nForty rolls\n[^]*order\.txt/);
    expect(await read('a.msg', msg, { entry: 'order.txt' })).toContain('Rye');
  });
});

test.each([
  ['a.doc', /is encrypted/, doc(['a\r'], { flags: 0x100 })],
  ['a.doc', /Word 95/, doc(['a\r'], { version: 0x68 })],
  ['a.doc', /corrupt.*cut short/, doc(['a\r']).subarray(0, 600)],
  ['a.doc', /corrupt.*a record is cut short/, compoundFile({ WordDocument: u16(0xa5ec, 0xc1) })],
  ['a.ppt', /is encrypted/, ppt([], { encrypted: true })],
  ['a.odt', /is encrypted/, odt('', '', { 'META-INF/manifest.xml': '<m><manifest:encryption-data/></m>' })],
  ['a.epub', /is encrypted/, epub({}, { 'META-INF/encryption.xml': '<e><CipherReference URI="book/two.xhtml"/></e>' })],
  ['a.eml', /is encrypted/, mail('Content-Type: application/pkcs7-mime; smime-type=enveloped-data', '', 'AAAA')],
  ['a.eml', /nested more than/, mail('Content-Type: text/html', '', '<div>'.repeat(20_000))],
  [
    'a.eml',
    /more than 2000000 cells/,
    mail('Content-Type: text/html', '', `<table>${'<tr><td colspan=999>'.repeat(3000)}`),
  ],
  ['a.eml', /no mail headers/, 'Just a note'],
])('the error for %s names the cause: %s', async (name, cause, bytes) => {
  expect(await refusal(name, bytes)).toMatch(cause);
});
