import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder, writeFiles } from '../support/folders.js';
import { escaped, membersOf, officePackage, partText } from '../support/office.js';
import { connect } from '../support/server.js';

let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

const set = (name, value) => `<w:${name} w:val="${value}"/>`;
const BOLD = '<w:b/>';
const run = (text, format = '') =>
  `<w:r>${format && `<w:rPr>${format}</w:rPr>`}<w:t xml:space="preserve">${text}</w:t></w:r>`;
const inRun = (xml) => `<w:r>${xml}</w:r>`;
const p = (content, properties = '') =>
  `<w:p>${properties && `<w:pPr>${properties}</w:pPr>`}${content.startsWith('<') ? content : run(content)}</w:p>`;
const row = (...cells) => `<w:tr>${cells.map((cell) => `<w:tc>${cell ? p(cell) : '<w:p/>'}</w:tc>`).join('')}</w:tr>`;
const table = (...rows) => `<w:tbl>${rows.join('')}</w:tbl>`;
const part = (type, xml, name) => ({ type, name, xml: `<w:${type}>${xml}</w:${type}>` });
const NUMBERED = `<w:numPr>${set('numId', 1)}</w:numPr>`;
const item = (content) => p(content, NUMBERED);
const level = `<w:lvl w:ilvl="0">${set('start', 1)}${set('lvlText', '%1.')}</w:lvl>`;
const RELATED = {
  lists: part(
    'numbering',
    `<w:abstractNum w:abstractNumId="0">${level}</w:abstractNum><w:num w:numId="1">${set('abstractNumId', 0)}</w:num>`,
  ),
  site: { type: 'hyperlink', address: 'https://example.com/' },
  notes: part('footnotes', `<w:footnote w:id="2">${p('See annex')}</w:footnote>`),
};
const link = (text) => `<w:hyperlink r:id="site">${run(text)}</w:hyperlink>`;
const NOTE = inRun('<w:footnoteReference w:id="2"/>');
const fieldChar = (type) => inRun(`<w:fldChar w:fldCharType="${type}"/>`);
const field = (code, result) =>
  fieldChar('begin') +
  inRun(`<w:instrText>${code}</w:instrText>`) +
  fieldChar('separate') +
  run(result) +
  fieldChar('end');
const control = (properties, text) =>
  `<w:sdt><w:sdtPr>${properties}</w:sdtPr><w:sdtContent>${run(text)}</w:sdtContent></w:sdt>`;
const by = (kind, xml) => `<w:${kind} w:id="7" w:author="Ann">${xml}</w:${kind}>`;
const box = (content) => `<w:txbxContent>${content}</w:txbxContent>`;
const textBox = (content, fallback = content) =>
  inRun(
    `<mc:AlternateContent><mc:Choice><w:drawing><wp:anchor>${box(content)}</wp:anchor></w:drawing></mc:Choice>` +
      `<mc:Fallback><w:pict>${box(fallback)}</w:pict></mc:Fallback></mc:AlternateContent>`,
  );

function write(body, related = {}, ofPackage = {}) {
  const { notes, ...always } = RELATED;
  const parts = { ...always, ...(body.includes(NOTE) && { notes }), ...related };
  writeFiles(folder, {
    'a.docx': officePackage(`<w:document><w:body>${body}</w:body></w:document>`, parts, ofPackage),
  });
}
const bytes = () => readFileSync(path.join(folder, 'a.docx'));
const body = () => /<w:body>([^]*)<\/w:body>/.exec(partText(bytes(), '0.xml'))[1];
const read = () => server.ok('read_file', { path: 'a.docx' });
const edit = (oldText, newText, { replaceAll, outcome = 'ok', ...more } = {}) =>
  server[outcome]('edit_file', { path: 'a.docx', edits: [{ oldText, newText, replaceAll }], ...more });

describe('the XML after an edit', () => {
  test.each([
    [
      'text that is split over runs keeps its formatting',
      p(run('Pay wi') + run('thin 30', BOLD) + run(' days.')),
      ['Pay within 30 days', 'Pay within 45 working days'],
      p(run('Pay wi') + run('thin 45', BOLD) + run(' working days.')),
    ],
    [
      'of two equal words, the one that was named goes',
      p(run('a ') + run('very ', BOLD) + run('very good')),
      ['a very ', 'a '],
      p(run('a ') + run('very good')),
    ],
    [
      'a word before the match takes its formatting',
      p(run('The ') + run('Buyer', BOLD)),
      ['Buyer', 'First Buyer'],
      p(run('The ') + run('First Buyer', BOLD)),
    ],
    [
      'markup stays text, and a tab is a tab',
      p('one'),
      ['one', '<w:b/>&\t😀'],
      p(inRun('<w:t xml:space="preserve">&lt;w:b/&gt;&amp;</w:t><w:tab/><w:t xml:space="preserve">😀</w:t>')),
    ],
    ['a newline that is stored in the text becomes no break', p('one\ntwo'), ['one', 'ten'], p('ten\ntwo')],
    [
      'a new paragraph is no drop cap',
      p('O', '<w:framePr w:dropCap="drop"/>') + p('nce'),
      ['Once', 'Once\nTwice'],
      p('O', '<w:framePr w:dropCap="drop"/>') + p('nce') + p('Twice'),
    ],
    [
      'a blank that Word ignores stays so',
      p(inRun('<w:t> one two</w:t>')),
      ['two', 'ten'],
      p(inRun('<w:t> </w:t><w:t xml:space="preserve">one ten</w:t>')),
    ],
    ['a link keeps its address', p(link('our site')), ['our site <', 'the shop <'], p(link('the shop'))],
    [
      'a sentence after a note stays out of it',
      p(run('Due.', BOLD) + NOTE),
      ['Due.[^footnote 1]', 'Due.[^footnote 1] Now.'],
      p(run('Due.', BOLD) + NOTE + run(' Now.', BOLD)),
    ],
    [
      'a row gives the context for one cell',
      table(row('Rent', '100'), row('Gas', '100')),
      ['| Gas | 100 |', '| Gas | 100 a\\|b |'],
      table(row('Rent', '100'), row('Gas', '100 a|b')),
    ],
    ['an empty cell is filled', table(row('Name', '')), ['| Name | |', '| Name | Ann |'], table(row('Name', 'Ann'))],
    [
      'a clause is added without its number',
      item('Scope') + item('Fees'),
      ['1. Scope\n2. Fees', '1. Scope\n2. Term\n3. Fees due'],
      item('Scope') + item('Term') + item('Fees due'),
    ],
    [
      'a paragraph after a list is no item',
      p('Intro', set('jc', 'both')) + item('Scope'),
      ['Scope', 'Scope\n\nOutro'],
      p('Intro', set('jc', 'both')) + item('Scope') + p('Outro', set('jc', 'both')),
    ],
    [
      'a clause is removed, and its bookmark stays',
      item(`<w:bookmarkStart w:id="1"/>${run('Scope')}`) + item('Fees'),
      ['1. Scope\n', ''],
      `<w:bookmarkStart w:id="1"/>${item('Fees')}`,
    ],
    [
      'two tables stay apart',
      table(row('a')) + p('Gap') + table(row('b')),
      ['Gap\n', ''],
      `${table(row('a'))}<w:p></w:p>${table(row('b'))}`,
    ],
    [
      'a text box changes with its fallback',
      p(textBox(p('Draft'), p(run('Dr') + run('aft')))),
      ['Draft', 'Drift\nTwo'],
      p(textBox(p('Drift') + p('Two'), p(run('Dr') + run('ift')) + p('Two'))),
    ],
    ['a form field is filled', p(field('FORMTEXT', 'old')), ['old', 'new'], p(field('FORMTEXT', 'new'))],
  ])('%s', async (_, before, [oldText, newText], after) => {
    write(before);
    await edit(oldText, newText);
    expect(body()).toBe(after);
  });
});

describe('raised and lowered text within a word', () => {
  const scripted = (text) =>
    text
      .split(/([{<].*?[}>])/)
      .filter(Boolean)
      .map((piece) => {
        const script = { '{': 'superscript', '<': 'subscript' }[piece[0]];
        return script ? run(piece.slice(1, -1), set('vertAlign', script)) : run(piece);
      });
  const plain = (text) => text.replace(/[{}<>]/g, '');
  const shown = () =>
    body()
      .replace(/<w:del .*?<\/w:del>/g, '')
      .replace(
        /"(super|sub)script".*?preserve">(.*?)</g,
        (_, kind, text) => `>${kind === 'sub' ? `‹${text}›` : `{${text}}`}<`,
      )
      .replace(/<[^>]*>/g, '')
      .replace(/‹(.*?)›/g, '<$1>');

  test.each([
    ['On 1{st} March', 'On 2{nd} March'],
    ['On 1{st} March', 'On 15 March'],
    ['On 1{st} March', 'On 21{st} April'],
    ['On 1{st} March', 'On first March'],
    ['On 1{st} March', 'On 2{nd}/3 March'],
    ['On 4{th}', 'On 4 May'],
    ['On 4{th}', 'On 3{rd} May'],
    ['1{st}-2{nd}', '3{rd}/4{th}'],
    ['Le XIX{e} siècle', 'Le XX{e} siècle'],
    ['Acme{®} sells', 'Acme Ltd sells'],
    ['Add H<2>O now', 'Add Helium now'],
    ['Add CO<2> now', 'Add CH<4> now'],
  ])('%s becomes %s', async (before, after) => {
    for (const trackChanges of [false, true]) {
      write(p(scripted(before).join('')));
      await edit(plain(before), plain(after), { trackChanges });
      expect(shown()).toBe(after);
    }
  });
});

describe('paragraphs that change places', () => {
  const marked = (id, content) =>
    `<w:bookmarkStart w:id="${id}" w:name="_Ref${id}"/>${content}<w:bookmarkEnd w:id="${id}"/>`;
  const fees = (days = 30) => item(marked(1, run('Fees.', BOLD) + run(` Pay within ${days} days.`)));
  const law = (land = 'Irish') => item(marked(2, run('Law.', BOLD) + run(` It is ${land} law that applies.`)));
  const [FEES, LAW] = ['Fees. Pay within 30 days.', 'Law. It is Irish law that applies.'];
  const SEE = p(run('See ') + field('REF _Ref1 \\r \\h', '1'));
  const numbered = (...lines) => lines.map((line, at) => `${at + 1}. ${line}`).join('\n');

  test('take their bookmarks and formatting along, in any order', async () => {
    const clauses = { [FEES]: fees(), [LAW]: law(), Term: item(run('Term', BOLD)), Scope: item('Scope') };
    const texts = Object.keys(clauses);
    const orders = (rest) =>
      rest.length ? rest.flatMap((one) => orders(rest.filter((x) => x !== one)).map((more) => [one, ...more])) : [[]];
    for (const order of orders(texts).slice(1)) {
      write(Object.values(clauses).join('') + SEE);
      expect(await edit(numbered(...texts), numbered(...order))).toContain('show their old numbers until');
      expect(body()).toBe(order.map((text) => clauses[text]).join('') + SEE);
    }
  });

  test('may be reworded as they move', async () => {
    write(fees() + law());
    await edit(numbered(FEES, LAW), numbered(LAW.replace('Irish', 'Dutch'), FEES.replace('30', '45')));
    expect(body()).toBe(law('Dutch') + fees(45));
  });

  test('stay where they are if only their values are swapped', async () => {
    const addresses = ['12 High Street, Leeds LS1 4AB', '7 Mill Lane, York YO1 9ZZ'];
    const texts = ([first, second]) => [
      `Notices to the Buyer go to ${first}.`,
      `Notices to the Seller go to ${second}.`,
    ];
    const clauses = (order) =>
      texts(order)
        .map((text, at) => item(marked(at + 1, run(text))))
        .join('') + SEE;
    const [before, after] = [addresses, addresses.toReversed()].map((order) => numbered(...texts(order)));
    write(clauses(addresses));
    await edit(before, after);
    expect(body()).toBe(clauses(addresses.toReversed()));
    expect(await edit(after, before, { trackChanges: true })).not.toContain('typed anew');
  });

  test('move whole if one then begins as the other did', async () => {
    const pay = (days) => `The Buyer shall pay each invoice within ${days} days of its date.`;
    const keep = (who) => `${who} shall keep all that it learns secret for five years after the end.`;
    write(item(marked(1, run(keep('Each party'), BOLD))) + item(marked(2, run(pay(30)))) + SEE);
    await edit(numbered(keep('Each party'), pay(30)), numbered(pay(45), keep('The Supplier')));
    expect(body()).toBe(item(marked(2, run(pay(45)))) + item(marked(1, run(keep('The Supplier'), BOLD))) + SEE);
  });

  test('may move by two edits, and two tables stay apart', async () => {
    const [one, two] = [table(row('a')), table(row('b'))];
    const note = p(run('Note: ', BOLD) + link('site'));
    write(one + note + two + p('End'));
    const line = 'Note: site <https://example.com/>';
    const edits = [
      { oldText: `${line}\n`, newText: '' },
      { oldText: 'End', newText: `End\n${line}` },
    ];
    await server.ok('edit_file', { path: 'a.docx', edits });
    expect(body()).toBe(`${one}<w:p/>${two}${p('End')}${note}`);
  });

  test.each([
    ['tracked', fees(), true],
    ['whose bookmark ends elsewhere', fees().replace('<w:bookmarkEnd w:id="1"/>', ''), false],
  ])('a move of the target of a cross-reference is refused: %s', async (_, first, trackChanges) => {
    write(first + law() + SEE);
    const result = await edit(numbered(FEES, LAW), numbered(LAW, FEES), { trackChanges, outcome: 'fails' });
    expect(result).toContain('bookmark "_Ref1" would not move');
    expect(result.includes('"trackChanges": false')).toBe(trackChanges);
  });

  test('a tracked move says that formatting is lost', async () => {
    write(fees() + law());
    expect(await edit(numbered(FEES, LAW), numbered(LAW, FEES), { trackChanges: true })).toContain(
      `"1. ${FEES}" is typed anew`,
    );
  });

  test.each([
    [`1. ${FEES}\n`, '', true],
    [FEES, 'Nothing is owed', true],
    ['30', '45', false],
    [`2. ${LAW}\n`, '', false],
  ])('replacing %j by %j names a target that is gone: %s', async (oldText, newText, isNamed) => {
    write(fees() + law() + SEE);
    expect((await edit(oldText, newText)).includes(`Cross-references to "${FEES}" (bookmark _Ref1)`)).toBe(isNamed);
  });
});

test('replaceAll reaches notes, comments and every copy of a header, and no other part changes', async () => {
  const commented = `<w:commentRangeStart w:id="1"/>${run('annex')}<w:commentRangeEnd w:id="1"/>`;
  write(p(commented + inRun('<w:commentReference w:id="1"/>') + NOTE), {
    comments: part('comments', `<w:comment w:id="1" w:author="Ann">${p('Which annex?')}</w:comment>`),
    odd: part('header', p('The annex'), 'odd.xml'),
    even: part('header', p(run('The an') + run('nex')), 'even.xml'),
  });
  const [text, members] = [await read(), membersOf(bytes())];
  await edit('annex', 'schedule', { replaceAll: true });
  expect(await read()).toBe(text.replaceAll('annex', 'schedule'));
  expect(Object.keys(membersOf(bytes()))).toEqual(Object.keys(members));
  expect(Object.entries(membersOf(bytes())).filter(([name, data]) => !data.equals(members[name]))).toHaveLength(5);
});

test.each([
  ['30 days', p('30\u00a0days'), '"30\\u00a0days"'],
  ['payment', p('pay\u00adment'), '"pay\\u00adment"'],
  ['30 days', p(by('ins', run('30')) + run(' days')), '"[inserted by Ann: 30] days"'],
])('replaceAll of %s names a line that it leaves and a search finds', async (oldText, other, quoted) => {
  write(p(oldText) + other);
  const result = await edit(oldText, 'x', { replaceAll: true });
  expect(result).toContain(`: line 2. Match it as it is stored. The first such line begins ${quoted}.`);
});

test('replaceAll replaces decomposed accents too', async () => {
  write(p('Müller') + p('Mu\u0308ller'));
  await edit('Müller', 'Meier', { replaceAll: true });
  expect(await read()).toBe('Meier\nMeier');
});

test('replaceAll does not name what it wrote, or what a later edit replaced', async () => {
  write(p('30 days') + p('30\u00a0days'));
  expect(await edit('30 days', '30\u00a0days', { replaceAll: true, dryRun: true })).not.toContain('is left');
  const edits = ['30 days', '30\u00a0days'].map((oldText) => ({ oldText, newText: '60 days', replaceAll: true }));
  expect(await server.ok('edit_file', { path: 'a.docx', edits })).not.toContain('is left');
});

test('the diff shows the new numbers, a dry run changes nothing, and an edit can be undone', async () => {
  write(item('Scope') + item('Fees'));
  const original = bytes();
  const diff = '@@ -1,2 +1,3 @@\n 1. Scope\n-2. Fees\n+2. Term\n+3. Fees';
  expect(await edit('Scope', 'Scope\n2. Term', { dryRun: true })).toContain(diff);
  expect(bytes()).toEqual(original);
  expect(await edit('Scope', 'Scope\n2. Term')).toContain(diff);
  await server.ok('restore_file', { path: 'a.docx' });
  expect(bytes()).toEqual(original);
});

test('edits apply in order, or none does', async () => {
  write(p('one één') + p('two'));
  const edits = [
    { oldText: 'two', newText: 'three' },
    { oldText: 'three', newText: 'four' },
  ];
  const failed = await server.fails('edit_file', {
    path: 'a.docx',
    edits: [...edits, { oldText: 'fuor', newText: '' }],
  });
  expect(failed).toContain('edits[2].oldText is not found');
  expect(await edit('o', 'x', { outcome: 'fails' })).toContain('found 2 times, at lines 1, 2');
  await server.ok('edit_file', { path: 'a.docx', edits });
  expect(await read()).toBe('one één\nfour');
});

test('the first subitem of a list gets the next level', async () => {
  const second = `<w:lvl w:ilvl="1">${set('start', 1)}${set('numFmt', 'lowerLetter')}${set('lvlText', '(%2)')}</w:lvl>`;
  const lists = { ...RELATED.lists, xml: RELATED.lists.xml.replace(level, level + second) };
  const at = (depth) => `<w:numPr>${set('ilvl', depth)}${set('numId', 1)}</w:numPr>`;
  const first = p('Fees', `${at(0)}<w:ind w:left="9"/>`);
  write(first, { lists });
  await edit('Fees', 'Fees\n  (a) Rent\n  (b) Tax');
  expect(body()).toBe(first + p('Rent', at(1)) + p('Tax', at(1)));
  write(item('Fees'));
  expect(await edit('Fees', 'Fees\n  - Rent', { outcome: 'fails' })).toContain('would be a subitem');
});

describe('tracked changes', () => {
  test('whole words are deleted and inserted, under ids of their own', async () => {
    write(p(`<w:bookmarkStart w:id="4"/>${run('within thirty long days', BOLD)}`));
    await edit('thirty long', 'sixty short', { trackChanges: true });
    expect(await read()).toBe('within [deleted by Pegboard: thirty long][inserted by Pegboard: sixty short] days');
    expect(body().match(/w:id="\d+"/g)).toEqual(['w:id="4"', 'w:id="5"', 'w:id="6"']);
    expect(body()).toContain(`Z">${run('sixty short', BOLD)}</w:ins>`);
  });

  test('a phrase over runs of one format is one change', async () => {
    write(p(run('within thi') + run('rty ') + run('long days')));
    await edit('thirty long', 'sixty short', { trackChanges: true });
    expect(await read()).toBe('within [deleted by Pegboard: thirty long][inserted by Pegboard: sixty short] days');
  });

  test("another author's insertion is split around ours", async () => {
    write(p(by('ins', run('a b c'))));
    await edit('a b', 'a x', { trackChanges: true });
    expect(await read()).toBe(
      '[inserted by Ann: a [deleted by Pegboard: b]][inserted by Pegboard: x][inserted by Ann:  c]',
    );
  });

  test('paragraphs are inserted and deleted', async () => {
    write(item('Scope') + item('Fees') + item('Law'));
    await edit('Scope', 'Scope\n2. Term', { trackChanges: true });
    await edit('3. Fees\n', '', { trackChanges: true });
    expect(await read()).toBe('1. Scope\n[inserted by Pegboard: 2. Term]\n[deleted by Pegboard: 2. Fees]\n3. Law');
  });

  test('a document that allows only tracked changes takes them', async () => {
    write(p('a'), { settings: part('settings', '<w:documentProtection w:edit="trackedChanges" w:enforcement="1"/>') });
    expect(await edit('a', 'b', { trackChanges: false, outcome: 'fails' })).toContain('Set "trackChanges": true');
    expect(await edit('a', 'b', { trackChanges: true })).toContain('Made 1 tracked replacement');
    expect(await edit(': b', ': c')).toContain('so the edit is tracked');
  });

  test.each([
    ['<w:trackRevisions/>', undefined, true],
    ['<w:trackRevisions/>', false, false],
    [set('trackRevisions', 'false'), undefined, false],
  ])('with the setting %s and trackChanges %s, an edit is tracked: %s', async (setting, trackChanges, isTracked) => {
    write(p('30'), { settings: part('settings', setting) });
    expect((await edit('30', '60', { trackChanges })).includes('has Track Changes on')).toBe(isTracked);
    expect(await read()).toBe(isTracked ? '[deleted by Pegboard: 30][inserted by Pegboard: 60]' : '60');
  });

  test('a comment is changed only untracked', async () => {
    write(p(run('a') + inRun('<w:commentReference w:id="1"/>')), {
      comments: part('comments', `<w:comment w:id="1" w:author="Ann">${p('Why?')}</w:comment>`),
      settings: part('settings', '<w:trackRevisions/>'),
    });
    expect(await edit('Why', 'How', { outcome: 'fails' })).toMatch(/tracks no changes.*"trackChanges": false/);
    expect(await edit('Why', 'How', { trackChanges: false })).toContain('How?');
  });

  test('a text file has none', async () => {
    writeFiles(folder, { 'a.txt': 'a' });
    expect(await edit('a', 'b', { path: 'a.txt', trackChanges: true, outcome: 'fails' })).toContain('Only a DOCX');
  });
});

describe('a refusal gives its reason, and changes nothing', () => {
  const refuses = async (oldText, newText, reason) => {
    const original = bytes();
    expect(await edit(oldText, newText, { outcome: 'fails' })).toContain(reason);
    expect(bytes()).toEqual(original);
  };

  test.each([
    ['runs across table cells', table(row('a', 'b')), 'a | b', 'c'],
    ['runs across table cells', table(row('a', 'b')), 'a', 'a | c'],
    ['rows cannot be added', table(row('a', 'b')), 'b |', 'b |\n| c | d |'],
    ['is a list number', item('Scope'), '1. Scope', '4. Scope'],
    ['is a list number', item('Scope'), '1. Scope', '11. Scope'],
    ['is a list number', item('Scope'), '1. Scope', 'See 1. Scope'],
    ['with the number that it will get', item('Scope'), 'Scope', 'Scope\n7. Term'],
    ['marks a heading', p('Scope', set('outlineLvl', 0)), '# Scope', '## Scope'],
    ['none of that level', p('Scope'), 'Scope', 'Scope\n# Term'],
    ['result of a field (REF)', p(run('See ') + field('REF a', 'Annex')), 'Annex', 'Part'],
    ['fills from stored data', p(control('<w:dataBinding w:xpath="/a"/>', 'Acme')), 'Acme', 'Apex'],
    ['locked content control', p(control(set('lock', 'sdtContentLocked'), 'Acme')), 'Acme', 'Apex'],
    ['placeholder', p(control('<w:showingPlcHdr/>', 'Acme')), 'Acme', 'Apex'],
    ['already deleted', p(by('del', inRun('<w:delText>old</w:delText>'))), 'old', 'new'],
    ['marks a tracked change', p(by('ins', run('new'))), '[inserted by Ann: new]', 'new'],
    ['address of a link', p(link('site')), 'example.com', 'example.org'],
    ['reference to a note', p(run('Due') + NOTE), 'Due[^footnote 1]', 'Due'],
    ['reference to a note', p(run('Due') + NOTE) + p('End'), 'Due[^footnote 1]\n', ''],
    ['heading that read_file adds', p(run('Due') + NOTE), '--- footnotes', '--- notes'],
    ['an equation', p(`${run('Dose ')}<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>`) + p('End'), 'Dose x\n', ''],
    ['an equation', p(`<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>${run(' mg')}`) + p('End'), 'x mg\n', ''],
    ['ends a section', p('Due', '<w:sectPr/>') + p('End'), 'Due\n', ''],
    ['symbol font', p(run('m', '<w:rFonts w:ascii="Symbol"/>')), 'µ', 'x'],
    ['two copies differ', p(textBox(p('Draft'), p('Other'))), 'Draft', 'Final'],
    ['lose its formatting', p(run('One. ') + run('Two.', BOLD)), 'One. Two', 'One.\nTwo'],
    ['control character', p('a'), 'a', '\u0007'],
  ])('%s', async (reason, content, oldText, newText) => {
    write(content);
    await refuses(oldText, newText, reason);
  });

  const settings = (xml) => ({ settings: part('settings', xml) });
  const final = '<Properties><property name="_MarkAsFinal"><vt:bool>true</vt:bool></property></Properties>';
  test.each([
    ['protected against editing', settings('<w:documentProtection w:edit="readOnly" w:enforcement="1"/>'), {}],
    ['write-protected', settings('<w:writeProtection w:hashValue="AA=="/>'), {}],
    ['marked as final', {}, { custom: { type: 'custom-properties', xml: final } }],
    ['digitally signed', {}, { origin: { type: 'origin', xml: ' ', related: { one: part('signature', '') } } }],
  ])('%s', async (reason, related, ofPackage) => {
    write(p('a'), related, ofPackage);
    await refuses('a', 'b', reason);
  });

  test('encrypted', async () => {
    const header = Buffer.concat([Buffer.from('d0cf11e0a1b11ae1', 'hex')], 512);
    writeFiles(folder, { 'a.docx': Buffer.concat([header, Buffer.from('EncryptedPackage\0', 'utf16le')]) });
    await refuses('a', 'b', 'is encrypted');
  });
});

test('however runs are split, a document reads as its edited text, and as before with the changes rejected', async () => {
  const words = fc
    .array(fc.constantFrom('a', 'fee', 'fees', '30', 'R&D', '<b>', 'né', '😀', '😁', '合同', 'x\ty'), {
      minLength: 1,
      maxLength: 6,
    })
    .map((list) => list.join(' '));
  const paragraph = fc.record({ text: words, cuts: fc.array(fc.nat(25), { maxLength: 6 }), isItem: fc.boolean() });
  const runsOf = ({ text, cuts }, isMixed) => {
    const ends = [0, ...cuts.toSorted((a, b) => a - b), undefined];
    const pieces = ends.slice(1).map((end, index) => [...text].slice(ends[index], end).join(''));
    const xml = pieces.map((piece, index) => run(escaped(piece), isMixed && index % 2 ? BOLD : ''));
    return xml.join('<w:proofErr/>').replaceAll('\t', '</w:t><w:tab/><w:t xml:space="preserve">');
  };
  /** An inserted end of a paragraph joins it to the next when rejected, as a deleted one does when accepted. */
  const resolve = (xml, dropped) =>
    xml
      .replace(new RegExp(`<w:${dropped} [^>]*[^/]>.*?</w:${dropped}>`, 'g'), '')
      .split(/(?<=<\/w:p>)/)
      .reduce(
        ({ done, carried }, one) => {
          const [, start, content] = /^(<w:p>(?:<w:pPr>.*?<\/w:pPr>)?)(.*)<\/w:p>$/s.exec(one);
          if (start.includes(`<w:${dropped} `)) return { done, carried: carried + content };
          return { done: `${done}${start}${carried}${content}</w:p>`, carried: '' };
        },
        { done: '', carried: '' },
      )
      .done.replace(/<\/?w:(ins|del)( [^>]*)?>/g, '')
      .replaceAll('delText', 't');
  const unnumbered = (text) => text.replace(/^\d+\. /gm, '1. ');

  const change = fc.constantFrom('words', 'words', 'add', 'remove');
  const inputs = [fc.array(paragraph, { minLength: 2, maxLength: 4 }), change, fc.nat(), fc.nat(9), fc.nat(9), words];
  await fc.assert(
    fc.asyncProperty(...inputs, async (paragraphs, kind, which, start, length, fresh) => {
      const content = paragraphs.map((one) => (one.isItem ? item : p)(runsOf(one, kind === 'words'))).join('');
      write(content);
      const before = await read();
      const lines = before.split('\n');
      const at = which % (lines.length - (kind === 'remove' ? 1 : 0));
      const label = /^\d+\. /.exec(lines[at])?.[0] ?? '';
      if (kind === 'words') lines[at] = label + [...paragraphs[at].text].toSpliced(start, length, fresh).join('');
      else if (kind === 'add') lines.splice(at + 1, 0, (label && `${parseInt(label) + 1}. `) + fresh);
      else lines.splice(at, 1);
      const after = lines.join('\n');
      fc.pre(after !== before);

      await edit(before, after);
      expect(unnumbered(await read())).toBe(unnumbered(after));
      write(content);
      await edit(before, after, { trackChanges: true });
      const tracked = body();
      write(resolve(tracked, 'ins'));
      expect(await read()).toBe(before);
      write(resolve(tracked, 'del'));
      expect(unnumbered(await read())).toBe(unnumbered(after));
    }),
    { seed: 16, numRuns: 40 },
  );
}, 120_000);
