import { beforeAll, expect, test } from '@jest/globals';
import { utimesSync } from 'node:fs';
import path from 'node:path';
import { photoTaken } from '../../support/documents.js';
import { tempFolder, writeFiles } from '../../support/folders.js';
import { allParts, bodyOf, numberedFiles } from '../../support/pages.js';
import { connect } from '../../support/server.js';

const DECOMPOSED = 'Re\u0301sume\u0301.pdf';
const SCREENSHOT = 'Shot 9.41\u202fAM.png';
const NAMES = [
  'a.ts',
  'src/a.ts',
  'src/b.js',
  'src/deep/c.ts',
  'src/.rc.ts',
  'Report (1).PDF',
  'reports/q.md',
  'c++.md',
  '(shop)/[id].tsx',
  '~',
  '!x',
  DECOMPOSED,
  SCREENSHOT,
];

let root, second, server;
beforeAll(async () => {
  root = tempFolder(Object.fromEntries([...NAMES, '.env', 'src/a.pem', '.aws/a.ts'].map((name) => [name, ''])));
  second = tempFolder({ 'sub/other.ts': '' });
  server = await connect([root, second]);
});

const find = async (args) => bodyOf(await server.ok('search_files', args));

test.each([
  ['*.ts', ['a.ts', 'src/.rc.ts', 'src/a.ts', 'src/deep/c.ts']],
  ['**/a.ts', ['a.ts', 'src/a.ts']],
  ['./*.ts', ['a.ts']],
  ['src/?.{js,ts}', ['src/a.ts', 'src/b.js']],
  ['src/**/c.ts', ['src/deep/c.ts']],
  ['[!a].ts', ['src/deep/c.ts']],
  ['report', ['Report (1).PDF', 'reports/']],
  ['report*/', ['reports/']],
  ['*.pdf', ['Report (1).PDF', DECOMPOSED]],
  ['* (1).*', ['Report (1).PDF']],
  ['c++.*', ['c++.md']],
  ['[id]', ['(shop)/[id].tsx']],
  ['(shop)/*', ['(shop)/[id].tsx']],
  ['1 report', ['Report (1).PDF']],
  ['shot_9.41', [SCREENSHOT]],
  ['_ts', ['No matches.']],
  ['*(1).pdf', ['Report (1).PDF']],
  ['deep/c', ['src/deep/c.ts']],
  ['!x', ['!x']],
  ['~', ['./~']],
  ['résumé', [DECOMPOSED]],
  ['resume', [DECOMPOSED]],
  ['*41 AM*', [SCREENSHOT]],
  ['.env', ['No matches.']],
  ['*.pem', ['No matches.']],
  ['.aws/**', ['No matches.']],
  ['../*', ['No matches.']],
])('%j finds %j', async (pattern, paths) => {
  expect(await find({ pattern })).toEqual(paths);
});

test('a path is given as the other tools take it', async () => {
  expect(await find({ path: path.join(root, 'src'), pattern: 'deep/*' })).toEqual(['src/deep/c.ts']);
  expect(await find({ path: second, pattern: 'other' })).toEqual([path.join(second, 'sub/other.ts')]);
});

test('excludePatterns takes names and globs', async () => {
  expect(await find({ pattern: '*.ts', excludePatterns: ['deep', '.*'] })).toEqual(['a.ts', 'src/a.ts']);
});

test('a cut result counts the matches that follow', async () => {
  expect(await server.ok('search_files', { pattern: '*.ts', limit: 1 })).toMatch(/^a.ts\n\[3 more matches\. For/);
});

test.each(['.*\\.ts$', 'a.ts|b.js', 'src\\a.ts', '/home/me/*.ts'])('%j is told to be a glob', async (pattern) => {
  expect(await server.ok('search_files', { pattern })).toMatch(/^No matches.*glob/);
});

test('a glob that could take minutes to miss is refused', async () => {
  expect(await server.fails('search_files', { pattern: `${'*a'.repeat(20)}b` })).toMatch(/more than 5 \*/);
});

test('parts hold each match once, also in a folder too large to sort at once', async () => {
  const files = { ...numberedFiles(4100, 'big/'), 'big/4000/in.txt': '' };
  writeFiles(second, files);
  const parts = await allParts(server, 'search_files', { path: second, pattern: '*.txt', limit: 2000 });
  expect(parts.flatMap(bodyOf)).toEqual(
    Object.keys(files)
      .map((name) => path.join(second, name))
      .sort(),
  );
});

test.each(['*.+(js|ts)', '!(a).ts', '*.ts?(x)', '@(a).ts', '*(a|b).ts'])(
  'the extglob %j is refused',
  async (pattern) => {
    expect(await server.fails('search_files', { pattern })).toMatch(/extglob.*\{a,b\}/);
    expect(await server.fails('search_content', { pattern: 'x', glob: pattern })).toMatch(/extglob/);
  },
);

test('words find a name however it separates them', async () => {
  const names = ['SalesReport.doc', 'report - sales.pdf', 'sales_report.xlsx'];
  writeFiles(path.join(second, 'words'), Object.fromEntries([...names, 'sales.txt'].map((name) => [name, ''])));
  expect(await find({ path: path.join(second, 'words'), pattern: 'sales report' })).toEqual(
    names.map((name) => path.join(second, 'words', name)),
  );
});

test('modifiedAfter and details tell the exact size, the time, and when a photo was taken', async () => {
  const files = {
    'a.JPG': photoTaken('2024:06:01 10:11:12'),
    'b.jpg': photoTaken('0000:00:00 00:00:00'),
    'c.jpg': 'not a photo',
    'd.txt': 'x'.repeat(12_345),
    'old.txt': '',
  };
  const folder = tempFolder(files);
  for (const name of Object.keys(files)) {
    const time = new Date(name === 'old.txt' ? '2025-03-01T14:59:00Z' : '2025-03-01T15:01:00Z');
    utimesSync(path.join(folder, name), time, time);
  }
  const tokyo = await connect([folder], { env: { TZ: 'Asia/Tokyo' } });
  const time = '2025-03-02T00:01:00+09:00';
  expect(bodyOf(await tokyo.ok('search_files', { modifiedAfter: '2025-03-02', details: true }))).toEqual([
    `a.JPG\t78 B\t${time}\ttaken 2024-06-01T10:11:12`,
    `b.jpg\t78 B\t${time}\tno date taken`,
    `c.jpg\t11 B\t${time}\tdate taken unreadable`,
    `d.txt\t12345 B\t${time}`,
  ]);
  expect(await tokyo.ok('search_files', { pattern: 'old', modifiedAfter: '2025-03-01 15:58+01' })).toBe('old.txt');
});

test.each([
  ['<a exif:DateTimeOriginal="2021-03-04T05:06:07.25+02:00"/>', 'taken 2021-03-04T05:06:07+02:00'],
  ['<photoshop:DateCreated>2003-08-31</photoshop:DateCreated>', 'taken 2003-08-31'],
  ['<a xmp:CreateDate="2021-03-04T05:06:07"/>', 'no date taken'],
])('a photo with only the XMP %s has the detail %j', async (property, detail) => {
  const xmp = Buffer.from(`http://ns.adobe.com/xap/1.0/\0<x:xmpmeta>${property}</x:xmpmeta>`);
  const photo = Buffer.from([0xff, 0xd8, 0xff, 0xe1, 0, xmp.length + 2, ...xmp, 0xff, 0xd9]);
  const folder = path.join(second, 'xmp');
  writeFiles(folder, { 'edited.jpg': photo });
  expect((await server.ok('search_files', { path: folder, details: true })).split('\t').at(-1)).toBe(detail);
});

test('sortBy gives the newest or largest files of a tree first, and parts hold each once', async () => {
  // Each time is shared by two files, and the newest come last by name.
  const names = Array.from({ length: 30 }, (_, index) => `d${Math.floor(index / 10)}/f${10 + index}.txt`);
  const folder = tempFolder({
    ...Object.fromEntries(names.map((name) => [name, ''])),
    'd1/f25.txt': 'large',
    '.env': '',
  });
  names.forEach((name, index) => utimesSync(path.join(folder, name), 0, 1e9 + Math.floor(index / 2)));
  const newest = names.map((_, index) => names[(29 - index) ^ 1]);
  const own = await connect([folder]);
  const paths = (part) => part.match(/^d\d\/[^\t]*(?=\t)/gm);
  const sorted = (args) => own.ok('search_files', { sortBy: 'modified', ...args });

  const first = await sorted({});
  expect(paths(first)).toEqual(newest.slice(0, 20));
  expect(first).toMatch(/10 more matches.*\n\[Folders are left out/);
  const parts = await allParts(own, 'search_files', { sortBy: 'modified', pattern: '*.txt', limit: 7 });
  expect(parts.flatMap(paths)).toEqual(newest);
  expect(paths(await sorted({ modifiedAfter: '2001-09-09T01:46:53Z' }))).toEqual(newest.slice(0, 2));
  expect(paths(await sorted({ pattern: 'd1*/' }))).toEqual(['d1/']);
  expect(paths(await sorted({ sortBy: 'size', limit: 1 }))).toEqual(['d1/f25.txt']);
});

test.each(['yesterday', '03/04/2025', '2025-02-30', '2025-01-01T25:00'])('%j is not a time', async (modifiedAfter) => {
  expect(await server.fails('search_files', { modifiedAfter })).toMatch(/"modifiedAfter".*YYYY-MM-DD/);
});
