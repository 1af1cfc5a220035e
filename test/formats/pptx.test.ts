import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { tempFolder, writeFiles } from '../support/folders.js';
import { chartPart, officePackage } from '../support/office.js';
import { connect } from '../support/server.js';

let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

/** The slides are stored in reverse, since only the presentation's list gives their order. */
function read(slides, { related = {}, args = {}, outcome = 'ok' } = {}) {
  const list = slides.map((_, index) => `<p:sldId r:id="s${index}" id="${256 + index}"/>`).join('');
  const parts = Object.fromEntries(slides.map((slide, index) => [`s${index}`, slide]).reverse());
  const xml = `<p:presentation><p:sldIdLst>${list}</p:sldIdLst></p:presentation>`;
  writeFiles(folder, { 'a.pptx': officePackage(xml, { ...parts, ...related }) });
  return server[outcome]('read_file', { path: 'a.pptx', ...args });
}
const linesOf = async (slide, related) => (await read([slide], { related })).split('\n').slice(1);

const page = (type, shapes, related, { attributes = '', more = '' } = {}) => ({
  type,
  xml: `<p:sld ${attributes}><p:cSld><p:spTree>${shapes.join('')}</p:spTree></p:cSld>${more}</p:sld>`,
  related,
});
const slide = (...rest) => page('slide', ...rest);
const run = (text, properties = '<a:rPr/>') => `<a:r>${properties}<a:t>${text}</a:t></a:r>`;
const p = (content, bullet = '', level = 0) =>
  `<a:p><a:pPr lvl="${level}">${bullet}</a:pPr>${content.startsWith('<') ? content : run(content)}</a:p>`;
const body = (content) => `<p:txBody>${content.startsWith('<') ? content : p(content)}</p:txBody>`;
function shape(content, { at, placeholder, attributes = '' } = {}) {
  const box = at ? `<a:xfrm><a:off x="${at[0]}" y="${at[1]}"/><a:ext cx="90" cy="90"/></a:xfrm>` : '';
  const names = `<p:cNvPr ${attributes}/><p:nvPr>${placeholder ? `<p:ph ${placeholder}/>` : ''}</p:nvPr>`;
  return `<p:sp><p:nvSpPr>${names}</p:nvSpPr><p:spPr>${box}</p:spPr>${body(content)}</p:sp>`;
}
const frame = (xml) => `<p:graphicFrame><a:graphic><a:graphicData>${xml}</a:graphicData></a:graphic></p:graphicFrame>`;

test('slides come in order under their numbers, with notes, and hidden ones marked', async () => {
  const notes = page('notesSlide', [
    shape('Smile'),
    shape('1/2/2020', { placeholder: 'type="dt"' }),
    shape('1', { placeholder: 'type="sldNum"' }),
  ]);
  const slides = [slide([shape('One')], { notes }), slide([shape('Two')], {}, { attributes: 'show="0"' })];
  expect(await read(slides)).toBe('--- slide 1 of 2 ---\nOne\n[notes: Smile]\n\n--- slide 2 of 2 (hidden) ---\nTwo');
});

test('"pages" selects slides', async () => {
  const slides = ['One', 'Two', 'Three'].map((text) => slide([shape(text)]));
  expect(await read(slides, { args: { pages: 2 } })).toBe('--- slide 2 of 3 ---\nTwo');
  expect(await read(slides, { args: { pages: '4' }, outcome: 'fails' })).toMatch(/has 3 slides/);
});

test('the title comes first, then each column, placed as the layout says', async () => {
  const layout = page('slideLayout', [
    shape('Click to edit', { placeholder: 'idx="1"', at: [0, 200] }),
    shape('Confidential'),
  ]);
  const shapes = [
    shape('Dear', { at: [100, 200] }),
    shape('Cons', { at: [100, 100] }),
    shape('Fast', { placeholder: 'idx="1"' }),
    `<p:grpSp><p:grpSpPr><a:xfrm><a:off x="0" y="100"/><a:ext cx="90" cy="90"/></a:xfrm></p:grpSpPr>${shape('Pros')}</p:grpSp>`,
    shape('Choice', { placeholder: 'type="title"', at: [0, 900] }),
  ];
  expect((await linesOf(slide(shapes, { layout }))).join('|')).toBe(
    '# Choice|Pros|Fast|Cons|Dear||--- slide layouts ---|Confidential',
  );
});

test('a grid is read row by row, in whatever order it was drawn', async () => {
  const cells = Array.from({ length: 12 }, (_, index) => index);
  for (const order of fc.sample(fc.shuffledSubarray(cells, { minLength: 12 }), { seed: 1, numRuns: 10 })) {
    const shapes = order.map((index) => shape(String(index), { at: [100 * (index % 3), 100 * Math.floor(index / 3)] }));
    expect(await linesOf(slide(shapes))).toEqual(cells.map(String));
  }
});

test('lists take their bullets from the master, and count as PowerPoint does', async () => {
  const more = '<p:txStyles><p:bodyStyle><a:lvl1pPr><a:buChar char="•"/></a:lvl1pPr></p:bodyStyle></p:txStyles>';
  const layout = page('slideLayout', [], { master: page('slideMaster', [], {}, { more }) });
  const [digits, letters] = ['<a:buAutoNum type="arabicPeriod" startAt="3"/>', '<a:buAutoNum type="alphaLcParenR"/>'];
  const list =
    p('x', digits) +
    p('x', letters, 1) +
    p('x', digits) +
    p('x', letters, 1) +
    p('x') +
    p('x', digits) +
    p('x', '<a:buNone/>');
  expect((await linesOf(slide([shape(list, { placeholder: 'idx="1"' })], { layout }))).join('|')).toBe(
    '3. x|  a) x|4. x|  a) x|- x|3. x|x',
  );
});

test('raised text, symbols, links, pictures and hidden shapes are marked', async () => {
  const shapes = [
    shape(
      p(
        run('10') +
          run('3', '<a:rPr baseline="30000"/>') +
          run(' &#xF06D;g', '<a:rPr><a:sym typeface="Symbol"/></a:rPr>'),
      ),
    ),
    shape(
      p(
        run('Prices', '<a:rPr><a:hlinkClick r:id="h"/></a:rPr>') + '<a:br/>' + run('50', '<a:rPr strike="sngStrike"/>'),
      ),
    ),
    shape('Draft', { attributes: 'hidden="1"' }),
    '<p:pic><p:nvPicPr><p:cNvPr descr="A cat"/></p:nvPicPr></p:pic>',
  ];
  expect(await linesOf(slide(shapes, { h: { type: 'hyperlink', address: 'https://example.com/' } }))).toEqual([
    '10^3 µg',
    'Prices <https://example.com/>',
    '~~50~~',
    '[hidden: Draft]',
    '[image: A cat]',
  ]);
});

test('tables keep their columns, and charts give their dates and percentages', async () => {
  const cell = (text, merge = '') => `<a:tc ${merge}>${body(text)}</a:tc>`;
  const table = `<a:tbl><a:tr>${cell('A') + cell('old', 'hMerge="1"') + cell('C')}</a:tr><a:tr>${cell('1') + cell('2') + cell('', 'vMerge="1"')}</a:tr></a:tbl>`;
  const c = chartPart('Churn', [45351], { Rate: [0.07] }, { categoryCode: 'm/d/yyyy', valueCode: '0%' });
  c.related = { drawn: { type: 'chartUserShapes', xml: `<c:userShapes>${body('Estimate')}</c:userShapes>` } };
  expect(await linesOf(slide([frame(table), frame('<c:chart r:id="c"/>')], { c }))).toEqual([
    '| A | | C |',
    '| 1 | 2 | [as above] |',
    '[chart: Churn; bar',
    '| | Rate |',
    '| 2024-02-29 | 7% |',
    'labels: Estimate]',
  ]);
});

test('old and new comments have their authors and replies', async () => {
  const comments = (xml) => ({ type: 'comments', xml: `<p:cmLst>${xml}</p:cmLst>` });
  const authors = (type, id, name) => ({ type, xml: `<p:list><p:author id="${id}" name="${name}"/></p:list>` });
  const older = comments('<p:cm authorId="0"><p:text>Why?</p:text></p:cm>');
  const newer = comments(
    `<p:cm authorId="b" status="resolved"><p:replyLst><p:reply authorId="0">${body('Done')}</p:reply></p:replyLst>${body('Fix')}</p:cm>`,
  );
  expect(
    await linesOf(slide([], { older, newer }), {
      a: authors('commentAuthors', 0, 'Ann'),
      b: authors('authors', 'b', 'Bo'),
    }),
  ).toEqual(['[comment by Ann: Why?]', '[resolved comment by Bo: Fix]', '[reply by Ann: Done]']);
});
