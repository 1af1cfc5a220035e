import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder, writeFiles } from '../support/folders.js';
import { escaped, officePackage, partText } from '../support/office.js';
import { connect } from '../support/server.js';

let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

const BOLD = '<a:rPr b="1"/>';
const run = (text, properties = '') => `<a:r>${properties}<a:t>${text}</a:t></a:r>`;
const p = (content, properties = '') => `<a:p>${properties}${content.startsWith('<') ? content : run(content)}</a:p>`;
const bullet = (content) => p(content, '<a:pPr><a:buChar char="•"/></a:pPr>');
const shape = (content, placeholder = '') =>
  `<p:sp><p:nvSpPr><p:cNvPr id="2"/><p:nvPr>${placeholder}</p:nvPr></p:nvSpPr><p:txBody>${content}</p:txBody></p:sp>`;
const title = (content) => shape(p(content), '<p:ph type="title"/>');
const table = (...cells) =>
  `<p:graphicFrame><a:graphic><a:graphicData><a:tbl><a:tr>${cells.map((cell) => `<a:tc><a:txBody>${cell}</a:txBody></a:tc>`).join('')}</a:tr></a:tbl></a:graphicData></a:graphic></p:graphicFrame>`;
const page = (root, shapes, more = '') =>
  `<p:${root}><p:cSld><p:spTree>${shapes}</p:spTree></p:cSld>${more}</p:${root}>`;

function write(shapes, { notes, timing, protection = '' } = {}) {
  const related = notes ? { notes: { type: 'notesSlide', name: 'notes.xml', xml: page('notes', notes) } } : {};
  const slide = { type: 'slide', name: 'slide.xml', xml: page('sld', shapes, timing), related };
  const xml = `<p:presentation><p:sldIdLst><p:sldId r:id="slide"/></p:sldIdLst>${protection}</p:presentation>`;
  writeFiles(folder, { 'a.pptx': officePackage(xml, { slide }) });
}
const stored = (name) => partText(readFileSync(path.join(folder, 'a.pptx')), name);
const edit = (oldText, newText, outcome = 'ok', more = {}) =>
  server[outcome]('edit_file', { path: 'a.pptx', edits: [{ oldText, newText }], ...more });

test.each([
  [
    'a title that is split over runs keeps its formatting',
    title(run('Sales in ') + run('20', BOLD) + run('24', BOLD)),
    ['# Sales in 2024', '# Sales for 2025'],
    title(run('Sales for ') + run('20', BOLD) + run('25', BOLD)),
  ],
  [
    'a bullet is added below the title, not in it',
    title('Plan') + shape(bullet(run('Two', BOLD))),
    ['# Plan', '# Plan\n- One'],
    title('Plan') + shape(bullet(run('One', BOLD)) + bullet(run('Two', BOLD))),
  ],
  [
    'the first bullet of a deeper level is added',
    shape(p('One', '<a:pPr marL="100"><a:buChar char="•"/></a:pPr>')),
    ['- One', '- One\n  - Two'],
    shape(
      p('One', '<a:pPr marL="100"><a:buChar char="•"/></a:pPr>') +
        p('Two', '<a:pPr marL="457300" lvl="1"><a:buChar char="•"/></a:pPr>'),
    ),
  ],
  [
    'bullets that change places keep their formatting',
    shape(bullet(run('One', BOLD) + run(' more')) + bullet('Two')),
    ['- One more\n- Two', '- Two\n- One more'],
    shape(bullet('Two') + bullet(run('One', BOLD) + run(' more'))),
  ],
  ['a bullet is removed', shape(bullet('One') + bullet('Two')), ['- One\n', ''], shape(bullet('Two'))],
  ['a shape keeps one paragraph', title('Plan') + shape(p('One')), ['\nOne', ''], title('Plan') + shape('<a:p></a:p>')],
  ['a line goes with its break', shape(p(`${run('One')}<a:br/>${run('Two')}`)), ['\nTwo', ''], shape(p('One'))],
  [
    'an empty cell is filled',
    table(p('Name'), p('<a:endParaRPr b="1"/>')),
    ['Name | |', 'Name | Ann |'],
    table(p('Name'), p(`${run('Ann', BOLD)}<a:endParaRPr b="1"/>`)),
  ],
])('%s', async (_, before, [oldText, newText], after) => {
  write(before);
  await edit(oldText, newText);
  expect(stored('slide.xml')).toBe(page('sld', after));
});

test('speaker notes are changed and added to', async () => {
  write(title('Plan'), { notes: shape(p('Smile')) });
  await edit('Smile', 'Wave\nBow');
  expect(stored('notes.xml')).toBe(page('notes', shape(p('Wave') + p('Bow'))));
});

const timing = '<p:timing><p:spTgt spid="2"><p:txEl/></p:spTgt></p:timing>';
test.each([
  ['result of a field', shape(p('<a:fld><a:t>One</a:t></a:fld>')), {}, 'One', 'Two'],
  ['runs across table cells', table(p('a'), p('b')), {}, 'a | b', 'c'],
  ['heading that read_file adds', title('Plan'), {}, 'slide 1', 'slide 2'],
  ['animation counts its paragraphs', shape(p('One')), { timing }, 'One', 'Zero\nOne'],
  ['write-protected', title('Plan'), { protection: '<p:modifyVerifier/>' }, 'Plan', 'Idea'],
  ['no tracked changes', title('Plan'), {}, 'Plan', 'Idea', { trackChanges: true }],
])('a refusal gives its reason: %s', async (reason, shapes, options, oldText, newText, more = undefined) => {
  write(shapes, options);
  expect(await edit(oldText, newText, 'fails', more)).toContain(reason);
});

test('however runs are split, a slide reads as its edited text', async () => {
  const words = fc.array(fc.constantFrom('a', 'fee', '30', 'R&D', '😀', '😁'), { minLength: 1, maxLength: 5 });
  const kinds = fc.constantFrom(
    title,
    (runs) => shape(bullet(runs)),
    (runs) => table(p(runs), p('end')),
  );
  await fc.assert(
    fc.asyncProperty(words, words, fc.array(fc.nat(15)), kinds, async (old, fresh, cuts, wrap) => {
      const [oldText, newText] = [`(${old.join(' ')})`, fresh.join(' ')];
      const runs = [...oldText].map(
        (one, at) => (cuts.includes(at) ? `</a:t></a:r><a:r>${BOLD}<a:t>` : '') + escaped(one),
      );
      write(wrap(run(runs.join(''))));
      const before = await server.ok('read_file', { path: 'a.pptx' });
      await edit(oldText, newText);
      expect(await server.ok('read_file', { path: 'a.pptx' })).toBe(before.replace(oldText, newText));
    }),
    { seed: 16, numRuns: 40 },
  );
}, 60_000);
