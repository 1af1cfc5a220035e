import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { execFileSync } from 'node:child_process';
import { closeSync, mkdirSync, openSync, writeFileSync, writeSync } from 'node:fs';
import path from 'node:path';
import { tempFolder, writeFiles } from '../../support/folders.js';
import { connect, nextArguments } from '../../support/server.js';

const MAX_BYTES = 1000;
let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder, '--max-result-bytes', String(MAX_BYTES)]);
});

function read(contents, args = {}, outcome = 'ok') {
  writeFiles(folder, { 'file.txt': contents });
  return server[outcome]('read_file', { path: 'file.txt', ...args });
}

const withoutNote = (text) => text.replace(/\n\[[^\n]*For the next part[^\n]*\]$/, '');

/** Follows each note to the end. */
async function readOn(first) {
  let whole = '';
  for (let text = first; ; text = await server.ok('read_file', nextArguments(text))) {
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(MAX_BYTES);
    whole += withoutNote(text);
    if (!nextArguments(text)) return whole;
  }
}

const numbered = (lines) => Array.from({ length: lines }, (_, index) => `line ${index + 1}\n`).join('');

test.each(['', 'no last newline', 'a\r\nb\nc\r', '\n\n', 'Grüße 😀 \ufffd\n', 'x'.repeat(MAX_BYTES)])(
  'a small file comes back exactly: %#',
  async (text) => expect(await read(text)).toBe(text),
);

describe('ranges', () => {
  test.each([
    [{ head: 2 }, 'a\r\nb\n'],
    [{ tail: 2 }, '\nd'],
    [{ offset: 2, limit: 2 }, 'b\n\n'],
    [{ offset: 2, head: 1 }, 'b\n'],
    [{ offset: 4 }, 'd'],
    [{ head: 99 }, 'a\r\nb\n\nd'],
    [{ tail: 99 }, 'a\r\nb\n\nd'],
  ])('%j', async (args, expected) => expect(await read('a\r\nb\n\nd', args)).toBe(expected));

  test('carriage returns end lines only where there are no line feeds', async () => {
    expect(await read('a\rb\rc\r', { offset: 2, limit: 1 })).toBe('b\r');
    expect(await read('10%\r100%\ndone\n', { head: 1 })).toBe('10%\r100%\n');
  });

  test('a last newline begins no line', async () => {
    expect(await read('a\nb\n', { tail: 1 })).toBe('b\n');
    expect(await read('a\nb\n', { offset: 3 }, 'fails')).toMatch(/past the end.* has 2 lines/);
    expect(await read('', { offset: 2 }, 'fails')).toMatch(/has 0 lines/);
  });

  test.each([
    { head: 1, tail: 1 },
    { tail: 1, offset: 1 },
    { head: 1, limit: 2 },
  ])('%j is refused', async (args) => {
    expect(await read('a\nb\n', args, 'fails')).toMatch(/ranges disagree/);
  });

  test('skipBytes cannot leave its line', async () => {
    expect(await read('abc\ndef\n', { skipBytes: 2, limit: 1 })).toBe('c\n');
    expect(await read('abc\ndef\n', { skipBytes: 4 }, 'fails')).toMatch(/past the end of line 1/);
  });

  test('a tail that does not fit keeps the latest lines, and leads to the others', async () => {
    const text = await read(numbered(200_000), { tail: 500 });
    expect(withoutNote(text)).toMatch(/line 200000\n$/);
    const earlier = await readOn(await server.ok('read_file', nextArguments(text)));
    expect(earlier + withoutNote(text)).toBe(numbered(200_000).slice(numbered(199_500).length));
  });

  test('lines far into a large file are found', async () => {
    expect(await read(numbered(200_000), { offset: 123_456, limit: 1 })).toBe('line 123456\n');
  });

  test('both ends of a 5 GB file are read', async () => {
    const fd = openSync(path.join(folder, 'sparse.log'), 'w');
    writeSync(fd, numbered(2000));
    writeSync(fd, '\nlast\n', 5 * 2 ** 30);
    closeSync(fd);
    expect(await server.ok('read_file', { path: 'sparse.log', head: 1 })).toBe('line 1\n');
    expect(await server.ok('read_file', { path: 'sparse.log', tail: 1 })).toBe('last\n');
  });

  test('following the notes gives any range exactly, in any encoding and with lines of any length', async () => {
    // In UTF-16, 上 and ਊ hold the byte of a line feed.
    const alphabets = {
      utf8: 'aé日😀',
      'utf-16le': 'a😀上Āਊ',
      'utf-16be': 'a😀上Āਊ',
      'windows-1252': 'a€é',
      shift_jis: 'a表ｱ',
      gb18030: 'a日😀',
    };
    const cases = fc.constantFrom(...Object.keys(alphabets)).chain((encoding) => {
      const word = fc.string({ unit: fc.constantFrom(...alphabets[encoding]), maxLength: 6 });
      const line = fc
        .tuple(word, fc.constantFrom(1, 1, 20, 150, 400))
        .map(([text, times]) => `${text.repeat(times)}\n`);
      return fc.tuple(
        fc.constant(encoding),
        fc.array(line, { minLength: 1 }),
        fc.nat(),
        fc.integer({ min: 1, max: 12 }),
      );
    });
    const property = fc.asyncProperty(cases, async ([encoding, lines, from, limit]) => {
      const bytes = iconv.encode(lines.join(''), encoding, { addBOM: limit % 2 === 0 && encoding.startsWith('utf') });
      const index = from % lines.length;
      const range = await read(bytes, { offset: index + 1, limit, encoding });
      expect(await readOn(range)).toBe(lines.slice(index, index + limit).join(''));
      expect(await readOn(await read(bytes, { tail: 1, encoding }))).toBe(lines.at(-1));
    });
    await fc.assert(property, { seed: 1, numRuns: 120 });
  });
});

describe('encodings', () => {
  const latin = iconv.encode('ok\n5 € für\n', 'windows-1252');

  test.each(['utf8', 'utf-16le', 'utf-16be'])('a %s byte order mark is honoured and not shown', async (encoding) => {
    const bytes = iconv.encode('é\nü\n', encoding, { addBOM: true });
    expect(await read(bytes, { encoding: 'windows-1252' })).toBe('é\nü\n');
    expect(await read(bytes, { tail: 5 })).toBe('é\nü\n');
  });

  test('invalid text is refused with its line and the argument that would help', async () => {
    expect(await read(latin, {}, 'fails')).toMatch(/Line 2 of .* not valid utf-8.*"encoding"/);
    expect(await read(latin, { encoding: 'CP1252' })).toBe('ok\n5 € für\n');
  });

  test('bad bytes outside the range do no harm', async () => expect(await read(latin, { head: 1 })).toBe('ok\n'));

  test('bad bytes within a huge line are refused', async () => {
    const bytes = Buffer.concat([Buffer.from('a'), Buffer.of(0xff), Buffer.alloc(5000, 'a')]);
    expect(await read(bytes, {}, 'fails')).toMatch(/Line 1 of .* not valid utf-8/);
  });

  test('an unknown encoding is refused', async () => {
    expect(await read('a', { encoding: 'klingon' }, 'fails')).toMatch(/"klingon" is not known.*windows-1252/);
  });
});

describe('what is not text', () => {
  test('a binary file is described', async () => {
    expect(await read(Buffer.from('SQLite format 3\0'.padEnd(2048, '\0')))).toMatch(
      /binary file of 2 KB \(application\/x-sqlite3\)/,
    );
  });

  test.each(['utf-16le', 'utf-32'])(
    '%s that cannot be told from its start is not passed off as text',
    async (encoding) => {
      expect(await read(iconv.encode('hello', encoding))).toMatch(/binary file/);
    },
  );

  test('text that begins like an image is text', async () => expect(await read('GIF89a is old')).toBe('GIF89a is old'));

  test('a folder is refused', async () => {
    expect(await server.fails('read_file', { path: '.' })).toMatch(/is a folder/);
  });

  (process.platform === 'win32' ? test.skip : test)('a FIFO is refused', async () => {
    execFileSync('mkfifo', [path.join(folder, 'pipe')]);
    expect(await server.fails('read_file', { path: 'pipe' })).toMatch(/is a FIFO/);
  });
});

test.each([
  ['utf-8', Buffer.from('one\ntwo €').subarray(0, -1)],
  ['utf-16le', Buffer.from('\ufeffone\ntwo 😀', 'utf16le').subarray(0, -1)],
])('a %s log caught in the middle of a character is read up to there, with a note', async (name, log) => {
  const lastLine = `two \n[The file ends in the middle of a character: it is still being written, or its "encoding" is not ${name}.]`;
  expect(await read(log)).toBe(`one\n${lastLine}`);
  expect(await read(log, { tail: 1 })).toBe(lastLine);
  expect(await read(log, { offset: 2 })).toBe(lastLine);
  expect(await read(log, { head: 1 })).toBe('one\n');
});

test('a character that is cut short before the end of the file is refused', async () => {
  expect(await read(Buffer.from('one\ncafé\n', 'latin1'), {}, 'fails')).toMatch(/^Line 2 .* not valid utf-8/);
});

(process.platform === 'linux' ? test : test.skip)(
  'for a name that is not UTF-8, the user is asked to act',
  async () => {
    mkdirSync(Buffer.from(`${folder}/latin/d\xe9r`, 'latin1'), { recursive: true });
    writeFileSync(Buffer.from(`${folder}/latin/caf\xe9.txt`, 'latin1'), '');
    const advice = /not valid UTF-8.* The user must rename it\./;
    for (const name of ['caf\ufffd.txt', 'cafe.txt', 'd\ufffdr/a.txt'])
      expect(await server.fails('read_file', { path: `latin/${name}` })).toMatch(advice);
    expect(await server.fails('delete_file', { path: 'latin', recursive: true })).toMatch(advice);
    writeFiles(folder, { 'real/caf\ufffd.txt': '' });
    expect(await server.fails('read_file', { path: 'real/cafe.txt' })).toContain('Did you mean');
  },
);
