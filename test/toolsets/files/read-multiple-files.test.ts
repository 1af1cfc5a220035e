import { beforeAll, expect, test } from '@jest/globals';
import { docx, paragraph } from '../../support/documents.js';
import { tempFolder } from '../../support/folders.js';
import { numberedFiles } from '../../support/pages.js';
import { connect, nextArguments } from '../../support/server.js';

const long = Array.from({ length: 20_000 }, (_, index) => `${index + 1}\n`).join('');
let server;
beforeAll(async () => {
  const files = { 'a.txt': 'A\n', '.env': 'KEY=hidden', long1: long, long2: long, middle: 'm\n'.repeat(6000) };
  const others = { 'old.txt': Buffer.of(0xe9, 0x0a), 'note.docx': docx(paragraph('Hello')) };
  server = await connect([tempFolder({ ...files, ...others })]);
});

const read = async (paths, args) =>
  (await server.call('read_multiple_files', { paths, ...args })).content.map(({ text }) => text);

test('files come in the order asked, and one failure does not fail the rest', async () => {
  expect(await read(['note.docx', 'missing', '../outside', '.env', 'old.txt', 'a.txt'])).toEqual([
    '==> note.docx <==\nHello',
    expect.stringMatching(/Not read: .*does not exist/),
    expect.stringMatching(/Not read: .*outside/),
    expect.stringMatching(/Not read: .*--allow/),
    expect.stringMatching(/Not read: .*not valid utf-8/),
    '==> a.txt <==\nA\n',
  ]);
});

test('the encoding holds for all', async () => {
  expect(await read(['old.txt'], { encoding: 'latin1' })).toEqual(['==> old.txt <==\né\n']);
});

test('small files come whole, and large ones share the rest and say how to go on', async () => {
  const [first, middle, second] = await read(['long1', 'middle', 'long2']);
  expect(middle).toBe(`==> middle <==\n${'m\n'.repeat(6000)}`);
  expect(Math.min(first.length, second.length)).toBeGreaterThan(13_000);
  expect(first.length + middle.length + second.length).toBeLessThanOrEqual(40_000);
  const lastShown = Number(/(\d+)\n\n\[/.exec(first)[1]);
  expect(await server.ok('read_file', { ...nextArguments(first), limit: 1 })).toBe(`${lastShown + 1}\n`);
});

test('each of 50 large files gets a part', async () => {
  const texts = await read(Array(50).fill('long1'));
  expect(texts.filter((text) => nextArguments(text)?.offset > 50)).toHaveLength(50);
});

test('a folder too large to scan gets no guess, and its names are still found as they look', async () => {
  const saved = ['Cafe\u0301 menu.txt', 'Shot at 9.41\u202fAM.txt'].map((name) => [`many/${name}`, 'found']);
  const { call } = await connect([
    tempFolder({ ...numberedFiles(2001, 'many/'), ...Object.fromEntries(saved), 'few/report.txt': '' }),
  ]);
  const paths = ['many/Café menu.txt', 'many/Shot at 9.41 AM.txt', 'many/Cafe menu.txt', 'few/reprot.txt'];
  expect((await call('read_multiple_files', { paths })).content.map(({ text }) => text.split('\n')[1])).toEqual([
    'found',
    'found',
    '[Not read: "many/Cafe menu.txt" does not exist.]',
    expect.stringMatching(/Did you mean ".*report.txt"/),
  ]);
});
