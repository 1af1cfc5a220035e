import { beforeAll, describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder, writeFiles } from '../../support/folders.js';
import { allParts, bodyOf, numberedFiles } from '../../support/pages.js';
import { connect } from '../../support/server.js';

let root, server;
let folders = 0;
beforeAll(async () => {
  root = tempFolder();
  server = await connect([root, '--deny', 'private']);
});

/** Searches a new folder. Results are given as if it were the allowed one. */
function within(files) {
  const name = `case${folders++}`;
  const folder = path.join(root, name);
  writeFiles(folder, files);
  const search = async (args) =>
    (await server.ok('search_content', { path: name, ...args })).replaceAll(`${name}/`, '');
  return { folder, name, search, lines: async (args) => bodyOf(await search(args)) };
}

test('matches come by file, in order, with their totals', async () => {
  const { search } = within({ 'b.txt': 'one\ntwo\none more', 'a/.c.txt': 'someone\n', 'd.txt': 'One\n' });
  expect(await search({ pattern: 'one' })).toMatch(
    /^a\/.c.txt\n1:someone\n\nb.txt\n1:one\n3:one more\n\[3 matching lines in 2 files\./,
  );
  expect(await search({ pattern: '^one', ignoreCase: true, filesOnly: true })).toMatch(/^b.txt: 2\nd.txt: 1\n\[/);
});

test('a pattern or a name is never taken for an option', async () => {
  const { lines } = within({ '-': '--version a.b(\n', '--help': '--version axb(\n' });
  expect(await lines({ pattern: '--version a.b(', literal: true })).toEqual(['-', '1:--version a.b(']);
  expect(await lines({ pattern: '--version ax' })).toEqual(['--help', '1:--version axb(']);
});

test('code that was taken for a regular expression gets a hint', async () => {
  expect(await within({ a: 'run("x")' }).search({ pattern: 'run("x")' })).toMatch(/^No matches.*literal/s);
});

test('context lines are marked, and shown once', async () => {
  const { lines } = within({ a: 'a\nb\nHIT\nc\nHIT\nd\ne\nf\nHIT\n', b: 'g\nHIT\n' });
  expect(await lines({ pattern: 'HIT', contextLines: 1 })).toEqual(
    'a 2-b 3:HIT 4-c 5:HIT 6-d 8-f 9:HIT  b 1-g 2:HIT'.split(' '),
  );
});

test.each([
  ['foo(', /unclosed group.*literal/],
  ['a\nb', /line break/],
  ['(?<=a)b', /look-around/],
  ['\\x00', /NUL/],
])('the pattern %j is refused with the cause', async (pattern, cause) => {
  expect(await server.fails('search_content', { pattern })).toMatch(cause);
});

test('a file can be searched by itself, unless it is not text', async () => {
  const { name, folder, lines } = within({
    '.gitignore': '*.log',
    'a.log': 'hit\n',
    b: 'hit\n',
    'c.bin': '\0\x01hit',
  });
  execFileSync('mkfifo', [path.join(folder, 'pipe')]);
  expect(await lines({ path: `${name}/a.log`, pattern: 'hit' })).toEqual(['a.log', '1:hit']);
  expect(await server.fails('search_content', { path: `${name}/c.bin`, pattern: 'hit' })).toMatch(/read_file/);
  expect(await server.fails('search_content', { path: `${name}/pipe`, pattern: 'hit' })).toMatch(/FIFO/);
});

describe('files as people have them', () => {
  const text = 'first\ncafé costs €5\nlast\n';
  const utf16 = Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  const legacy = Buffer.from(text.replace('€', '\x80'), 'latin1');

  test.each([
    ['a BOM', `\ufeff${text}`],
    ['CRLF', text.replaceAll('\n', '\r\n')],
    ['no last newline', text.trimEnd()],
    ['UTF-16LE', utf16],
    ['UTF-16BE', Buffer.from(utf16).swap16()],
    ['a named encoding', legacy, 'latin1'],
    ['UTF-16 with another encoding named', utf16, 'windows-1252'],
  ])('%s gives the same lines as a clean file', async (_, contents, encoding = '') => {
    const found = await within({ a: contents }).lines({ pattern: '^(first|café.*€5|last)$', encoding });
    expect(found).toEqual(['a', '1:first', '2:café costs €5', '3:last']);
  });

  test('an accent is found however it was saved', async () => {
    const { lines } = within({ a: 'Köln\nKo\u0308ln\nKoln\n' });
    for (const pattern of ['Köln', 'Ko\u0308ln'])
      expect(await lines({ pattern })).toEqual(['a', '1:Köln', '2:Ko\u0308ln']);
    expect(await lines({ pattern: 'K[ö]ln' })).toEqual(['a', '1:Köln']);
  });

  test('says that a named encoding misses UTF-8 files, and that a lone CR ends no line', async () => {
    const { search } = within({ a: 'café', b: 'one\rtwo\r', c: 'three\r\n' });
    expect(await search({ pattern: 'café', encoding: 'latin1' })).toContain('search without encoding');
    expect(await search({ pattern: 'two' })).toContain('carriage return');
    expect(await search({ pattern: 'three' })).not.toContain('carriage return');
  });

  test('a legacy encoding that was not named is pointed out', async () => {
    const { search } = within({ a: legacy });
    expect(await search({ pattern: 'costs' })).toMatch(/not valid utf-8.*encoding/);
    expect(await search({ pattern: 'café' })).toMatch(/^No matches.*windows-1252/s);
    expect(await server.fails('search_content', { pattern: 'a', encoding: 'klingon' })).toMatch(/not known/);
  });

  test.each([1, 2000, 200_000])('a log with a block of NULs after %d lines is searched', async (count) => {
    const log = `hit\n${'x\n'.repeat(count)}${'\0'.repeat(64)}hit again\nlast hit\n`;
    const { name, search, lines } = within({ 'app.log': log, 'b.txt': 'hit\n', '.env': log });
    const inLog = ['app.log', '1:hit', `${count + 2}:␀hit again`, `${count + 3}:last hit`];
    expect(await lines({ pattern: 'hit' })).toEqual([...inLog, '', 'b.txt', '1:hit']);
    expect(await lines({ pattern: 'hit', glob: '*.log' })).toEqual(inLog);
    expect(await lines({ pattern: 'hit', path: `${name}/app.log` })).toEqual(inLog);
    expect(await search({ pattern: 'hit', filesOnly: true })).toMatch(/^app.log: 3\n.*4 matching lines in 2 files/s);
  });

  test('binary files are named and counted, unless they are hidden or not asked for', async () => {
    const binaries = ['a.bin', 'b.bin', 'c.bin', 'd\n.bin', 'e.dat', 'hidden.p12'].map((name) => [name, '\0\x01hit\n']);
    const { search } = within({ ...Object.fromEntries(binaries), 'f.txt': 'hit' });
    expect(await search({ pattern: 'hit' })).toMatch(
      /in 1 file.*5 binary files \("a.bin", "b.bin", "c.bin" and 2 others\)\.]$/s,
    );
    expect(await search({ pattern: 'hit', glob: '*.dat' })).toMatch(/^No matches.*1 binary file \("e.dat"\)\.]$/s);
  });

  test('a very long line is cut around its match, between characters', async () => {
    const { lines } = within({ a: `${'語'.repeat(1_000_000)}NEEDLE${'語'.repeat(1_000_000)}\r\nNEEDLE\r\n` });
    expect(await lines({ pattern: 'NEEDLE' })).toEqual([
      'a',
      expect.stringMatching(/^1:…語{33}NEEDLE語{90,}…$/),
      '2:NEEDLE',
    ]);
  });

  test('odd names are kept whole', async () => {
    const { lines } = within({ 'a:1:2': 'hit', 'two\nlines': 'hit', 'é [x] *.txt': 'hit' });
    expect((await lines({ pattern: 'hit' })).filter((line) => line && line !== '1:hit')).toEqual([
      'a:1:2',
      '"two\\nlines"',
      'é [x] *.txt',
    ]);
  });

  (process.platform === 'linux' ? test : test.skip)('a name that is not UTF-8 is reported as unread', async () => {
    const { folder, search } = within({ z: 'hit' });
    writeFileSync(Buffer.from(`${folder}/caf\xe9`, 'latin1'), 'hit');
    expect(await search({ pattern: 'hit' })).toMatch(/^z\n1:hit\n.*Could not read "caf\uFFFD"/);
  });
});

describe('what is left out', () => {
  test.each([
    {},
    { glob: '*' },
    { glob: '.env' },
    { glob: '*.pem' },
    { includeIgnored: true },
    { filesOnly: true, limit: 1 },
  ])('secrets and links change nothing in %j', async (args) => {
    const { folder, search } = within({ 'a.txt': 'TOKEN' });
    const before = await search({ pattern: 'TOKEN', ...args });
    writeFiles(folder, { '.env': 'TOKEN', 'b.pem': 'TOKEN', '.aws/x': 'TOKEN', 'private/x': 'TOKEN' });
    const outside = tempFolder({ x: 'TOKEN' });
    for (const [name, target] of Object.entries({ env: '.env', out: outside, file: `${outside}/x` })) {
      symlinkSync(target, path.join(folder, name));
    }
    expect(await search({ pattern: 'TOKEN', ...args })).toBe(before);
  });

  test.each([{}, { 'z.js': '\0\x01' }])(
    'files that fit a glob and do not match are not counted, beside %j',
    async (more) => {
      const { search } = within({
        'a.js': 'miss',
        'b.js': '',
        'c.js': 'miss',
        'd.js': 'miss',
        'e.js': 'hit\n'.repeat(10),
        ...more,
      });
      expect(await search({ pattern: 'hit', glob: '*.js', filesOnly: true })).toMatch(
        /^e.js: 10\n\[10 matching lines in 1 file\./,
      );
      expect(await search({ pattern: 'hit', glob: '*.js', limit: 1 })).toMatch(/^e.js\n1:hit\n/);
    },
  );

  test('a glob narrows the search, and never brings back an ignored file', async () => {
    const names = ['a.js', 'B.JS', 'c.ts', 'made.js', 'dist/d.js', 'src/e.js', '.git/f.js'];
    const { lines } = within({
      '.gitignore': 'dist\nmade.js',
      ...Object.fromEntries(names.map((name) => [name, 'hit'])),
    });
    const files = async (args) =>
      (await lines({ pattern: 'hit', filesOnly: true, ...args })).join().replaceAll(': 1', '');
    expect(await files({ glob: '*.js' })).toBe('B.JS,a.js,src/e.js');
    expect(await files({ glob: '**' })).toBe('B.JS,a.js,c.ts,src/e.js');
    expect(await files({ glob: 'src/*.{js,ts}' })).toBe('src/e.js');
    expect(await files({ glob: '*.js', includeIgnored: true })).toBe('B.JS,a.js,dist/d.js,made.js,src/e.js');
    expect(await files({ excludePatterns: ['**/src/**', 'b.*'] })).toBe('a.js,c.ts');
  });

  test.each(['src', 'js', '!*.md', '*.js, *.ts'])(
    'the glob %j, which no file fits, is named as the cause',
    async (glob) => {
      const { search } = within({ 'src/a.js': 'hit' });
      expect(await search({ pattern: 'hit', glob })).toMatch(/No file fits the glob/);
      expect(await search({ pattern: 'miss', glob: '*.js' })).not.toMatch(/No file fits/);
    },
  );

  test('ripgrep obeys no file of its own', async () => {
    const { lines } = within({ '.ignore': 'a', '.rgignore': 'a', a: 'hit' });
    expect(await lines({ pattern: 'hit' })).toEqual(['a', '1:hit']);
  });
});

test.each([{ limit: 7 }, { limit: 12, contextLines: 2 }, { limit: 2000 }])(
  'the parts of %j hold each match once',
  async (args) => {
    const files = numberedFiles(args.limit > 100 ? 200 : 8, 'long-name-'.repeat(12), 'hit\nmiss\nhit\nhit\n');
    const { name } = within(files);
    const lines = (await allParts(server, 'search_content', { path: name, pattern: 'hit', ...args })).flatMap(bodyOf);
    const fileAt = (index) => lines.slice(0, index).findLast((line) => line.startsWith(name));
    const found = lines.flatMap((line, index) => (line.endsWith(':hit') ? `${fileAt(index)} ${line}` : []));
    expect(found).toEqual(Object.keys(files).flatMap((file) => [1, 3, 4].map((line) => `${name}/${file} ${line}:hit`)));
  },
);

test('a FIFO named .gitignore, above or below, stalls no search, and the other rules hold', async () => {
  const { folder, name, lines } = within({ '.gitignore': '*.log', 'a.log': 'hit', 'b/c/d.txt': 'hit' });
  execFileSync('mkfifo', [path.join(folder, 'b/.gitignore')]);
  const found = await Promise.all([name, `${name}/b/c`].map((start) => lines({ path: start, pattern: 'hit' })));
  expect(found).toEqual(Array(2).fill(['b/c/d.txt', '1:hit']));
});

test('a pattern with a NUL and an endless glob are refused by name', async () => {
  expect(await server.fails('search_content', { pattern: 'a\0' })).toMatch(/"pattern".*NUL/);
  expect(await server.fails('search_content', { pattern: 'a', glob: 'a'.repeat(70_000) })).toMatch(/glob.*4,096/);
});

test('a cut result names the files that come next', async () => {
  const { ok } = await connect([tempFolder({ 'a.txt': 'due\ndue\n', 'b.txt': 'due\n', 'c.txt': 'due\n' })]);
  expect(await ok('search_content', { pattern: 'due', limit: 1 })).toContain('next in "b.txt", "c.txt"; filesOnly');
});
