import { describe, expect, test } from '@jest/globals';
import iconv from 'iconv-lite';
import { chmodSync, chownSync, linkSync, readFileSync, statSync, symlinkSync, truncateSync } from 'node:fs';
import { sharedServer } from '../../support/workspace.js';

const folderWith = sharedServer();
const edit = (oldText, newText, more = {}) => ['edit_file', { path: 'a', edits: [{ oldText, newText }], ...more }];

describe('edit_file', () => {
  test('applies edits in order, and returns a diff with line numbers', async () => {
    const { ok, contents } = folderWith({ a: '1\n2\n3\n4\nfive\n6\n7\n8\n9\n' });
    const edits = [
      { oldText: 'five', newText: 'x\nx' },
      { oldText: 'x', newText: '$& $1 $$', replaceAll: true },
    ];
    const [summary, ...diff] = (await ok('edit_file', { path: 'a', edits })).split('\n');
    expect(summary).toContain('Made 3 replacements');
    expect(diff).toEqual(['@@ -2,7 +2,8 @@', ' 2', ' 3', ' 4', '-five', '+$& $1 $$', '+$& $1 $$', ' 6', ' 7', ' 8']);
    expect(contents().a).toBe('1\n2\n3\n4\n$& $1 $$\n$& $1 $$\n6\n7\n8\n9\n');
  });

  test.each([
    ['CRLF', 'a\r\nb\r\nc\r\n', 'a\nb', 'x\ny\nz', 'x\r\ny\r\nz\r\nc\r\n'],
    ['CRLF, for lines added to the last one', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['LF, when the edit is typed with CRLF', 'a\nb\n', 'a\r\nb', 'x\r\ny', 'x\ny\n'],
    ['mixed endings', 'a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'a\nB\nc\nd', 'a\r\nB\nc\r\nd\n'],
    ['mixed endings below an added line', 'a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'a\n+\nb\nc\nd', 'a\r\n+\nb\nc\r\nd\n'],
    ['a BOM, and no last newline', '\ufeffa\nb', 'a', 'x', '\ufeffx\nb'],
  ])('keeps %s', async (_, before, oldText, newText, after) => {
    const { ok, contents } = folderWith({ a: before });
    await ok(...edit(oldText, newText));
    expect(contents().a).toBe(after);
  });

  test('converts line endings when that is all that the edit says', async () => {
    const { ok, contents } = folderWith({ a: 'a\r\nb\r\n' });
    await ok('edit_file', { path: 'a', edits: [{ oldText: '\r\n', newText: '\n', replaceAll: true }] });
    expect(contents().a).toBe('a\nb\n');
  });

  test('keeps mode, owner and links of both kinds', async () => {
    const { at, ok, contents } = folderWith({ file: '1' });
    symlinkSync('file', at('a'));
    if (process.getuid() === 0) chownSync(at('file'), 1234, 2345);
    chmodSync(at('file'), 0o751);
    const { mode, uid, gid } = statSync(at('file'));
    await ok(...edit('1', '22'));
    expect(statSync(at('file'))).toMatchObject({ mode, uid, gid });
    linkSync(at('file'), at('twin'));
    await ok(...edit('22', '3'));
    expect(contents()).toEqual({ a: '-> file', file: '3', twin: '3' });
    await ok('restore_file', { path: 'a' });
    expect(contents()).toEqual({ a: '-> file', file: '22', twin: '22' });
  });

  test.each([
    ['utf-16le', undefined, Buffer.from('\ufeffcafé\r\n', 'utf16le'), Buffer.from('\ufeff€\r\n', 'utf16le')],
    ['utf-16be', undefined, Buffer.from('\ufeffcafé', 'utf16le').swap16(), Buffer.from('\ufeff€', 'utf16le').swap16()],
    ['windows-1252', 'latin1', Buffer.from('café ü', 'latin1'), Buffer.from([0x80, 0x20, 0xfc])],
  ])('keeps %s', async (_, encoding, before, after) => {
    const { at, ok } = folderWith({ a: before });
    await ok(...edit('café', '€', { encoding }));
    expect(readFileSync(at('a'))).toEqual(after);
  });

  test.each([
    ['an empty oldText', 'a', edit('', 'b'), 'edits[0].oldText is empty'],
    ['text found twice', 'x\ny\nx\n', edit('x', 'b'), /found 2 times, at lines 1, 3\..*replaceAll/],
    ['lines found twice', `${'-\r\n'.repeat(20)}x\r\ny\nx\ny`, edit('x\ny', 'b'), 'at lines 21, 23.'],
    ['matches that overlap', 'aaa', edit('aa', 'b'), 'found 2 times'],
    [
      'other indentation',
      'top\nif (a) {\n\trun();\n}\n',
      edit('if (a) {\n  run();', ''),
      /line 2, .* tabs.*\n"if \(a\) {\\n\\trun/,
    ],
    [
      'other accents and spaces',
      'le\u00a0cafe\u0301\rnoir',
      edit('le café\nnoir', ''),
      '"le\\u00a0cafe\\u0301\\rnoir"',
    ],
    ['a misspelling', 'one\nwe receive it\n', edit('recieve', ''), 'line 2:\nwe receive it'],
    [
      'a slip among like lines',
      [...Array(99).keys()].map((n) => `item ${n} = on\n`).join(''),
      edit('item 77 = no', ''),
      'line 78:',
    ],
    ['text like nothing there', 'one\n', edit('quite different', ''), 'Nothing in the file comes near'],
    ['bytes that are not UTF-8', Buffer.from('café a', 'latin1'), edit(' a', ''), /not valid utf-8.*"encoding"/],
    ['a character that the encoding lacks', 'a', edit('a', '日', { encoding: 'latin1' }), '"日" cannot be written'],
    [
      'bytes that would not come back',
      Buffer.from([0x87, 0x90, 0x61]),
      edit('a', '', { encoding: 'sjis' }),
      'same bytes',
    ],
    ['half a character', 'a', edit('a', '\ud83d'), 'surrogate'],
    ['a document', '%PDF-1.4 a', edit('a', 'b'), 'is a document'],
  ])('refuses %s, in a dry run too', async (_, before, [tool, args], cause) => {
    const { at, fails } = folderWith({ a: before });
    for (const dryRun of [true, false]) expect(await fails(tool, { ...args, dryRun })).toMatch(cause);
    expect(readFileSync(at('a'))).toEqual(Buffer.from(before));
  });

  test('makes all of its edits or none, and none in a dry run', async () => {
    const { ok, fails, contents } = folderWith({ a: 'one' });
    const edits = ['one', 'one'].map((oldText) => ({ oldText, newText: 'two' }));
    expect(await fails('edit_file', { path: 'a', edits })).toContain('edits[1].oldText is not found');
    expect(await ok(...edit('one', 'two', { dryRun: true }))).toMatch(/^Would make.*\+two/s);
    expect(contents()).toEqual({ a: 'one' });
    expect(await fails('restore_file', { path: 'a' })).toContain('no saved version');
  });

  test('shows only the surroundings in a huge line, and cuts a long diff', async () => {
    const { ok, contents } = folderWith({ a: `${'é'.repeat(2e6)}old${'é'.repeat(2e6)}`, b: 'old\n'.repeat(30_000) });
    expect(await ok(...edit('old', 'new'))).toMatch(/\n\+…é{250}newé{250}…$/);
    const edits = [{ oldText: 'old', newText: 'new', replaceAll: true }];
    expect(await ok('edit_file', { path: 'b', edits })).toMatch(/30,000 replacements.*The diff is cut/s);
    expect(contents().b).toBe('new\n'.repeat(30_000));
  });

  test('refuses a file, or a result, past the limit', async () => {
    const { at, fails } = folderWith({ a: '', b: 'a'.repeat(10_000) });
    truncateSync(at('a'), 65 * 1024 * 1024);
    expect(await fails(...edit('a', 'b'))).toContain('limit of 64 MB');
    const edits = [{ oldText: 'a', newText: 'b'.repeat(10_000), replaceAll: true }];
    expect(await fails('edit_file', { path: 'b', edits })).toContain('over 64 MB');
  });
});

test.each([
  ['utf-16le', '\ufeff', 'é😀'],
  ['shift_jis', '', '日本語'],
])('a long %s file keeps every character around an edit', async (encoding, mark, word) => {
  const bytesWith = (middle) => iconv.encode(mark + `${word}x`.repeat(60_000) + middle + word, encoding);
  const { at, ok } = folderWith({ file: bytesWith('old') });
  await ok('edit_file', { path: 'file', encoding, edits: [{ oldText: 'old', newText: 'newer' }] });
  expect(readFileSync(at('file')).equals(bytesWith('newer'))).toBe(true);
});
