import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { zipSync } from 'fflate';
import { execFileSync } from 'node:child_process';
import {
  cpSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { deflateSync, gzipSync } from 'node:zlib';
import { docx, paragraph, pdf, xlsx } from '../../support/documents.js';
import { tempFolder, writeFiles } from '../../support/folders.js';
import { allParts, bodyOf } from '../../support/pages.js';
import { cleanEnv, connect, nextArguments, projectFolder, withProgress } from '../../support/server.js';
import { withParts } from '../../support/workbooks.js';

const word = (...lines) => docx(lines.map((line) => paragraph(line)).join(''));
const WORD_TYPES =
  '<Types><Override PartName="/word/main.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>';
const SCAN = { stream: deflateSync('612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI') };
const ZEROS = `<${'0'.repeat(64)}>`;
const ENCRYPTED = `/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O ${ZEROS} /U ${ZEROS} >>`;

async function serve(files, { flags = [], env = {}, root = tempFolder(files), state = tempFolder() } = {}) {
  const server = await connect([root, ...flags], { env: { PEGBOARD_STATE_DIR: state, ...env } });
  const search = (args) => server.ok('search_content', args);
  const cache = path.join(state, 'text-cache');
  const entries = () => readdirSync(cache).map((name) => path.join(cache, name));
  return { server, root, state, cache, entries, search, lines: async (args) => bodyOf(await search(args)) };
}

test('a match says where read_file shows it, in one order with text files', async () => {
  const { server, lines } = await serve({
    'a.txt': 'fee one',
    'b.PDF': pdf([['Nothing'], ['Above', 'fee two', 'Below']]),
    'c.md': 'fee three',
    'd.docx': word('Title', 'fee four'),
    'e.xlsx': xlsx({ First: [['none']], Costs: [['fee five']] }),
    unnamed: withParts(word('fee six'), { '[Content_Types].xml': Buffer.from(WORD_TYPES) }),
  });
  expect((await lines({ pattern: 'fee' })).filter(Boolean)).toEqual([
    ...['a.txt', '1:fee one', 'b.PDF', 'page 2:fee two', 'c.md', '1:fee three', 'd.docx', '2:fee four'],
    ...['e.xlsx', expect.stringMatching(/^sheet "Costs":.*fee five/), 'unnamed', '1:fee six'],
  ]);
  expect(await server.ok('read_file', { path: 'b.PDF', pages: '2' })).toContain('fee two');
  expect(await server.ok('read_file', { path: 'd.docx', offset: 2, limit: 1 })).toMatch(/^fee four/);
  expect(await server.ok('read_file', { path: 'e.xlsx', sheet: 'Costs' })).toContain('fee five');

  const inContext = ['b.PDF', 'page 2-Above', 'page 2:fee two', 'page 2-Below'];
  expect(await lines({ pattern: 'fee', path: 'b.PDF', contextLines: 1 })).toEqual(inContext);
  expect(await lines({ pattern: 'FEE', glob: '*.{pdf,md}', ignoreCase: true, filesOnly: true })).toEqual([
    'b.PDF: 1',
    'c.md: 1',
  ]);
  for (const pattern of ['parts', 'page 2', 'fee.one.']) expect(await lines({ pattern })).toEqual(['No matches.']);
});

test('a phrase is found over the line break of a PDF, and nowhere else', async () => {
  const text = ['Give a notice', 'period of 90-', 'day length before termi-', 'nation of this.'];
  const { lines } = await serve({ 'a.pdf': pdf([text]), 'b.docx': word(...text) });
  const wrapped = (index) => ['a.pdf', `page 1:${text[index]} ↵ ${text[index + 1]}`];
  for (const pattern of ['notice period', 'notice\\s+period', 'notice.*90'])
    expect(await lines({ pattern })).toEqual(wrapped(0));
  expect(await lines({ pattern: '90-day', literal: true })).toEqual(wrapped(1));
  expect(await lines({ pattern: 'termination' })).toEqual(wrapped(2));
  for (const pattern of ['period', '^period', '.*period.*', '90-$'])
    expect(await lines({ pattern, path: 'a.pdf' })).toEqual(['a.pdf', `page 1:${text[1]}`]);
  for (const pattern of ['notice\\sGive', 'notice[^x]*Give']) expect(await lines({ pattern })).toEqual(['No matches.']);
});

test('any two words that follow each other in a PDF are found once, on their line', async () => {
  const widths = fc.sample(fc.integer({ min: 1, max: 5 }), { seed: 14, numRuns: 12 });
  let next = 0;
  const text = widths.map((width) => Array.from({ length: width }, () => `w${next++}x`).join(' '));
  const { lines } = await serve({ 'a.pdf': pdf([text.slice(0, 6), text.slice(6)]) });
  for (let index = 0; index < next - 1; index++) {
    const at = text.findIndex((line) => line.includes(`w${index}x`));
    const shown = text[at].endsWith(`w${index}x`) ? `${text[at]} ↵ ${text[at + 1]}` : text[at];
    expect(await lines({ pattern: `w${index}x w${index + 1}x` })).toEqual(['a.pdf', `page ${at < 6 ? 1 : 2}:${shown}`]);
  }
});

test('a phrase is found once over three lines of a PDF, and over more if they are short', async () => {
  const text = ['Give a notice', 'period of 90-', 'day length before termi-', 'nation of this.'];
  const { lines } = await serve({ 'a.pdf': pdf([text]) });
  for (const pattern of ['notice period of 90-day', 'a notice period of 90-day length before termination'])
    expect(await lines({ pattern })).toEqual(['a.pdf', `page 1:${text[0]} ↵ ${text.slice(1).join(' ')}`]);
  expect(await lines({ pattern: '.*termination' })).toEqual(['a.pdf', `page 1:${text[2]} ↵ ${text[3]}`]);
});

test('a phrase is found over the line break of a plain mail, at its offset', async () => {
  const { lines } = await serve({ 'a.eml': 'Subject: Terms\n\nGive a notice\nperiod.\n\nThanks' });
  expect(await lines({ pattern: 'notice period' })).toEqual(['a.eml', '3:Give a notice ↵ period.']);
  expect(await lines({ pattern: 'period. Thanks' })).toEqual(['No matches.']);
});

describe('marks', () => {
  const run = (text) => `<w:r><w:t xml:space="preserve">${text}</w:t></w:r>`;
  const change = (kind, text) => `<w:${kind} w:author="Ann">${run(text)}</w:${kind}>`;
  const changed = (lead) =>
    docx(`<w:p>${run(lead)}${change('del', '30')}${change('ins', '60')}${run(' days [net]')}</w:p>`);

  test('a phrase is found with its tracked changes accepted or rejected', async () => {
    const { lines } = await serve({ 'a.docx': changed('within '), 'b.docx': changed('far '.repeat(200)) });
    const shown = '1:within [deleted by Ann: 30][inserted by Ann: 60] days [net]';
    for (const pattern of ['within 30 days', '^within 60 days .net.$', 'Ann', '\\[deleted by'])
      expect(await lines({ pattern, path: 'a.docx' })).toEqual(['a.docx', shown]);
    expect((await lines({ pattern: '60 days', path: 'b.docx' }))[1]).toMatch(/^1:….*60\] days/);
    for (const pattern of ['deleted', 'inserted by', '3060']) expect(await lines({ pattern })).toEqual(['No matches.']);
  });

  test('white text matches by its own words, and not by those of its mark', async () => {
    const white = '<w:r><w:rPr><w:color w:val="FFFFFF"/></w:rPr><w:t>secret</w:t></w:r>';
    const { lines } = await serve({ 'a.docx': docx(`<w:p>${run('a ')}${white}${run(' fee')}</w:p>`) });
    expect(await lines({ pattern: 'a secret fee' })).toEqual(['a.docx', '1:a [white text: secret] fee']);
    expect(await lines({ pattern: 'white' })).toEqual(['No matches.']);
  });

  test('a no-break space or a soft hyphen hides no phrase', async () => {
    const { lines } = await serve({ 'a.docx': word('90\u00A0days of no\u00ADtice') });
    for (const pattern of ['90 days of notice', '90\u00A0days']) expect(await lines({ pattern })).toHaveLength(2);
  });

  test('a typed quote finds a curly one, and a quote alone only itself', async () => {
    const { lines } = await serve({ 'a.docx': word('60 days’ notice (the “Term”).'), 'b.md': 'It isn’t "b"' });
    for (const query of [
      { pattern: "days' notice" },
      { pattern: "[Dd]ays\\' notice" },
      { pattern: '(the "Term").', literal: true },
      { pattern: 'days’ notice' },
    ])
      expect(await lines(query)).toEqual(['a.docx', '1:60 days’ notice (the “Term”).']);
    for (const pattern of ["isn't", '"']) expect(await lines({ pattern })).toEqual(['b.md', '1:It isn’t "b"']);
    for (const pattern of ["'", "days[x'] notice"]) expect(await lines({ pattern })).toEqual(['No matches.']);
  });

  test("a workbook's names and cells match, but not its sizes, row numbers or legend", async () => {
    const { lines } = await serve({ 'a.xlsx': xlsx({ Budget: [['rent'], ['tax']] }, { hidden: ['Budget'] }) });
    for (const pattern of ['row', 'hidden', 'CSV', '2', 'A1'])
      expect(await lines({ pattern })).toEqual(['No matches.']);
    expect(await lines({ pattern: '^tax' })).toEqual(['a.xlsx', 'sheet "Budget":2: tax']);
    expect((await lines({ pattern: 'Budget' }))[1]).toMatch(/^sheets, offset 2:"Budget"/);
  });
});

test('a match in a chapter gives the offset that reads it', async () => {
  const chapters = { 'a.html': '<p>one</p><p>fee a</p>', 'b.html': '', 'c.html': '<p>two</p><p>fee c</p>' };
  const items = Object.keys(chapters).map((id) => `<item id="${id}" href="${id}"/><itemref idref="${id}"/>`);
  const book = withParts(zipSync({}), {
    'META-INF/container.xml': '<container><rootfile full-path="book.opf"/></container>',
    'book.opf': `<package><title>Fees</title>${items.join('')}</package>`,
    ...chapters,
  });
  const { server, lines } = await serve({ 'a.epub': book });
  const found = (await lines({ pattern: 'fee' })).slice(1).map((line) => /html, offset (\d+):(.*)/.exec(line));
  expect(found.map(([, , text]) => text)).toEqual(['fee a', 'fee c']);
  for (const [, offset, text] of found)
    expect(await server.ok('read_file', { path: 'a.epub', offset: Number(offset), limit: 1 })).toContain(text);
});

test('every result counts what it could not search, from the cache too', async () => {
  const { search } = await serve({
    'a.txt': 'hit',
    'blank.pdf': pdf([[], ['text']]),
    'scan.pdf': pdf([SCAN, ['text'], SCAN]),
    'locked.pdf': pdf([['hit']], { trailer: ENCRYPTED }),
    'broken.pdf': '%PDF-1.4 hit',
    'a.zip': Buffer.from(zipSync({ a: Buffer.from('hit') })),
    'a.whl': Buffer.from(zipSync({ a: Buffer.from('hit') })),
    'a.log.gz': gzipSync('hit'),
    'a.bin': '\0\x01hit',
    '.ssh/broken.pdf': '%PDF-1.4 hit',
  });
  const counts =
    'Not searched: 2 scanned pages in 1 document ("scan.pdf"); 1 encrypted file ("locked.pdf"); ' +
    '1 corrupt or unsupported document ("broken.pdf"); 3 archives ("a.log.gz", "a.whl", "a.zip"); 1 binary file ("a.bin").';
  for (const args of [{ pattern: 'hit' }, { pattern: 'miss' }, { pattern: 'hit', filesOnly: true }])
    expect(await search(args)).toContain(counts);
  expect(await search({ pattern: 'hit', documents: false })).toMatch(/in 1 file.*4 documents, as documents is false/);
});

const MANY = Object.fromEntries(
  Array.from({ length: 9 }, (_, index) => {
    const lines = ['hit a', 'miss', 'hit b', 'hit c'];
    return [
      [`${index}.pdf`, pdf([lines])],
      [`${index}.txt`, lines.join('\n')],
      [`${index}.docx`, word(...lines)],
    ][index % 3];
  }),
);
const EACH_MATCH = Object.keys(MANY).flatMap((name) => ['a', 'b', 'c'].map((letter) => `${name} ${letter}`));

function matchesIn(parts) {
  const lines = parts.flatMap(bodyOf);
  const fileAt = (index) => lines.slice(0, index).findLast((line) => line in MANY);
  return lines.flatMap((line, index) => (line.includes(':hit') ? `${fileAt(index)} ${line.at(-1)}` : []));
}

test('the parts of a result hold each match once', async () => {
  const { server } = await serve(MANY);
  for (const args of [{ limit: 2 }, { limit: 5, contextLines: 1 }]) {
    const parts = await allParts(server, 'search_content', { pattern: 'hit', ...args });
    expect(matchesIn(parts)).toEqual(EACH_MATCH);
    for (const part of parts) expect(part).toContain('27 matching lines in 9 files.');
  }
});

describe('a folder too large for one call', () => {
  // The server's clock runs so fast that each call is out of time after its first document.
  const hurry = 'const now = performance.now.bind(performance); performance.now = () => now() * 1e5;';
  const hurried = () => ({ NODE_OPTIONS: `--require ${path.join(tempFolder({ 'hurry.cjs': hurry }), 'hurry.cjs')}` });

  test('gives progress, the matches so far, and the call that goes on', async () => {
    const { server } = await serve(MANY, { env: hurried() });
    const { text: first, steps } = await withProgress(server.client, 'search_content', { pattern: 'hit' });
    expect(first).toMatch(/not finished.*12 matching lines in 4 files so far, with 5 documents left to search/s);
    expect(steps).toMatchObject([{ progress: 1, total: 6 }]);
    const parts = [first, ...(await allParts(server, 'search_content', nextArguments(first)))];
    expect(matchesIn(parts)).toEqual(EACH_MATCH);
    expect(parts.at(-1)).toContain('27 matching lines in 9 files.');
  });

  test('comes to an end even if the cache cannot be written', async () => {
    const { server } = await serve(MANY, { env: hurried(), state: tempFolder({ 'text-cache': 'a file' }) });
    expect(matchesIn(await allParts(server, 'search_content', { pattern: 'hit' }))).toEqual(EACH_MATCH);
    const parts = await allParts(server, 'search_content', { pattern: 'hit', filesOnly: true });
    expect(parts.flatMap(bodyOf)).toEqual(Object.keys(MANY).map((name) => `${name}: 3`));
    expect(parts.at(-1)).toContain('without 5 documents of earlier parts');
  });
});

describe('the cache', () => {
  const replaceIn = (file, from, to) => writeFileSync(file, readFileSync(file, 'utf8').replaceAll(from, to));

  test('is private, and serves the next server of the same build only', async () => {
    const { root, state, cache, entries, search } = await serve({ 'a.docx': word('old'), 'b.pdf': '%PDF-1.4' });
    await search({ pattern: 'old' });
    if (process.platform !== 'win32')
      expect([cache, ...entries()].map((file) => statSync(file).mode & 0o777)).toEqual([0o700, 0o600, 0o600]);
    for (const entry of entries()) replaceIn(entry, /old|corrupt/g, 'encrypted');
    const next = await serve({}, { root, state });
    expect(await next.search({ pattern: '.' })).toMatch(/1:encrypted.*1 encrypted file/s);

    const other = tempFolder();
    for (const name of ['dist', 'package.json'])
      cpSync(path.join(projectFolder, name), path.join(other, name), { recursive: true });
    symlinkSync(path.join(projectFolder, 'node_modules'), path.join(other, 'node_modules'), 'junction');
    writeFileSync(path.join(other, 'dist', 'build-id'), 'another');
    const args = [path.join(other, 'dist', 'index.js'), 'call', 'search_content', '--dir', root, '--arg', 'pattern=.'];
    const env = cleanEnv({ PEGBOARD_STATE_DIR: state });
    expect(execFileSync(process.execPath, args, { env, encoding: 'utf8' })).toMatch(/1:old.*1 corrupt/s);
  });

  test('is not served for a file that changed, went or became hidden', async () => {
    const version = (text) => docx(paragraph(text), {}, 0);
    const { root, state, lines } = await serve({
      'a.docx': version('hit 1'),
      'b.docx': word('hit'),
      'c.docx': word('hit'),
    });
    const file = path.join(root, 'a.docx');
    utimesSync(file, 1.5, 1.5);
    expect(await lines({ pattern: 'hit' })).toContain('1:hit 1');
    // The same size, inode and modification time.
    writeFileSync(file, version('hit 2'));
    utimesSync(file, 1.5, 1.5);
    rmSync(path.join(root, 'b.docx'));
    const denying = await serve({}, { root, state, flags: ['--deny', 'c.docx'] });
    expect(await denying.search({ pattern: 'hit' })).toMatch(/^a.docx\n1:hit 2\n\[1 matching line in 1 file/);
  });

  test('is hidden in a state folder that holds the allowed one', async () => {
    const root = tempFolder({ 'a.docx': word('hit') });
    const { lines, entries, server } = await serve({}, { root, state: root });
    for (let round = 0; round < 2; round++) expect(await lines({ pattern: 'hit' })).toEqual(['a.docx', '1:hit']);
    await server.fails('read_file', { path: entries()[0] });
  });

  test('can be cut short or deleted at any moment, under several servers', async () => {
    const { root, state, cache, entries, search } = await serve(MANY);
    const whole = await search({ pattern: 'hit' });
    entries().forEach((entry, index) => truncateSync(entry, index % 2 ? 8 : statSync(entry).size - 5));
    expect(await search({ pattern: 'hit' })).toBe(whole);

    const other = await serve({}, { root, state });
    const deleting = setInterval(() => {
      try {
        rmSync(cache, { recursive: true, force: true });
      } catch (error) {
        // A server added an entry after the folder was emptied.
        if (error.code !== 'ENOTEMPTY') throw error;
      }
    }, 7);
    try {
      for (let round = 0; round < 2; round++) {
        const results = await Promise.all([search, search, other.search].map((each) => each({ pattern: 'hit' })));
        expect(results).toEqual([whole, whole, whole]);
      }
    } finally {
      clearInterval(deleting);
    }
  });

  test("drops what is old or past its size, and nobody else's files", async () => {
    const { cache, search } = await serve({ 'a.docx': word('hit') });
    const days = { ['a'.repeat(32)]: 1, ['b'.repeat(32)]: 2, ['c'.repeat(32)]: 31, 'notes.txt': 99 };
    for (const [name, age] of Object.entries(days)) {
      const time = new Date(Date.now() - age * 24 * 3600_000);
      writeFiles(cache, { [name]: '' });
      if (age < 30) truncateSync(path.join(cache, name), 300 * 1024 * 1024);
      utimesSync(path.join(cache, name), time, time);
    }
    await search({ pattern: 'hit' });
    expect(readdirSync(cache).filter((name) => name in days)).toEqual(['a'.repeat(32), 'notes.txt']);
  });
});
