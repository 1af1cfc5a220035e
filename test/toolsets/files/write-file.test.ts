import { describe, expect, test } from '@jest/globals';
import { closeSync, openSync, readFileSync, statSync, symlinkSync, writeSync } from 'node:fs';
import { sharedServer } from '../../support/workspace.js';

const folderWith = sharedServer();
const utf16 = (text) => Buffer.from(text, 'utf16le');

describe('write_file', () => {
  test('creates a file and its folders, overwrites it and appends to it', async () => {
    const { ok, contents } = folderWith();
    expect(await ok('write_file', { path: 'a/b/c', content: 'one', append: true })).toMatch(/^Created/);
    expect(await ok('write_file', { path: 'a/b/c', content: 'two\r\n' })).toMatch(/^Overwrote.*restore_file/);
    expect(await ok('write_file', { path: 'a/b/c', content: 'é\n', append: true })).toMatch(/^Appended 3 B/);
    expect(contents()).toEqual({ 'a/b/c': 'two\r\né\n' });
  });

  test.each([
    ['a UTF-8 BOM', '\ufeffold', { content: 'é' }, '\ufeffé'],
    ['one BOM only', '\ufeffold', { content: '\ufeffé' }, '\ufeffé'],
    ['UTF-16', utf16('\ufeffold'), { content: 'é', encoding: 'utf-8' }, utf16('\ufeffé')],
    ['UTF-16 when appending', utf16('\ufeffa'), { content: 'é', append: true }, utf16('\ufeffaé')],
    ['new UTF-16 readable', '', { content: 'é', encoding: 'utf-16' }, utf16('\ufeffé')],
    ['empty UTF-16 readable', '', { content: 'é', encoding: 'utf-16', append: true }, utf16('\ufeffé')],
    ['a named encoding', Buffer.of(0xe9), { content: '€', append: true, encoding: 'cp1252' }, Buffer.of(0xe9, 0x80)],
  ])('keeps %s', async (_, before, args, after) => {
    const { at, ok } = folderWith({ a: before });
    await ok('write_file', { path: 'a', ...args });
    expect(readFileSync(at('a'))).toEqual(Buffer.from(after));
  });

  test.each([
    ['a.pdf', '%PDF-1.7', {}, 'is a document'],
    ['a.docx', 'PK\x03\x04\0\0', { append: true }, 'is a document'],
    ['a.odt', 'PK\x03\x04\0\0', { encoding: 'utf-8' }, 'is a document'],
    ['a.bin', '\x01\0\0', {}, 'is a binary file'],
    ['a.png', '\x89PNG\r\n\x1a\n\0', { permanent: true }, 'is an image'],
    ['old.txt', `${'a'.repeat(20_000)}\xe9.`, { append: true }, 'not valid utf-8'],
    ['a.txt', 'a', { encoding: 'klingon' }, 'is not known'],
  ])('leaves %s alone, in a dry run too', async (name, text, args, cause) => {
    const { at, fails } = folderWith({ [name]: Buffer.from(text, 'latin1') });
    for (const dryRun of [true, false]) {
      expect(await fails('write_file', { path: name, content: 'é', dryRun, ...args })).toContain(cause);
    }
    expect(readFileSync(at(name), 'latin1')).toBe(text);
  });

  test.each([
    ['a.csv', 'n,m\r\n1,2', '3,4', 'n,m\r\n1,2\r\n3,4', 'one goes first'],
    ['a.csv', 'n\r1', '2', 'n\r1\r2', 'one goes first'],
    ['a.JSONL', '{}', '{}\n', '{}\n{}\n', 'one goes first'],
    ['a.tsv', utf16('\ufeffn\r\n1'), '2', utf16('\ufeffn\r\n1\r\n2'), 'one goes first'],
    ['a.txt', 'to be ', 'continued', 'to be continued', 'the text continues it'],
    ['a.csv', 'n\n1', '\n2', 'n\n1\n2', ''],
    ['a.csv', 'n\n1\n', '2', 'n\n1\n2', ''],
    ['a.tsv', utf16('\ufeffn\n'), '1', utf16('\ufeffn\n1'), ''],
    ['a.csv', '\ufeff', 'n', '\ufeffn', ''],
  ])('an append to %s, holding %j, spoils no record', async (path, before, content, after, note) => {
    const { at, ok } = folderWith({ [path]: before });
    const said = await ok('write_file', { path, content, append: true });
    expect(/no line break, so (.*)\./.exec(said)?.[1] ?? '').toBe(note);
    expect(readFileSync(at(path))).toEqual(Buffer.from(after));
    await ok('restore_file', { path });
    expect(readFileSync(at(path))).toEqual(Buffer.from(before));
  });

  test('an older encoding is not mixed into a UTF-8 file', async () => {
    const { fails, contents } = folderWith({ a: 'café: tea' });
    const [path, encoding] = ['a', 'windows-1252'];
    expect(await fails('write_file', { path, encoding, content: '€', append: true })).toContain('is in utf-8');
    const edits = [{ oldText: 'tea', newText: 'thé' }];
    expect(await fails('edit_file', { path, encoding, edits })).toContain('is in utf-8');
    expect(contents()).toEqual({ a: 'café: tea' });
  });

  test.each(['1', ''])('appends to a log of %j that its program still has open', async (log) => {
    const { at, ok, contents } = folderWith({ log });
    const fd = openSync(at('log'), 'a');
    await ok('write_file', { path: 'log', content: '2', append: true });
    writeSync(fd, '3');
    closeSync(fd);
    expect(contents()).toEqual({ log: `${log}23` });
  });

  test("leaves a log in its program's hands when an append is undone and redone", async () => {
    const { at, ok, contents } = folderWith({ log: '1' });
    const fd = openSync(at('log'), 'a');
    await ok('write_file', { path: 'log', content: '2', append: true });
    for (const [line, log] of [
      ['3', '13'],
      ['4', '124'],
      ['5', '135'],
    ]) {
      await ok('restore_file', { path: 'log' });
      writeSync(fd, line);
      expect(contents()).toEqual({ log });
    }
    closeSync(fd);
  });

  test('writes through a dangling link that stays inside', async () => {
    const { at, ok, contents } = folderWith();
    symlinkSync('target', at('link'));
    await ok('write_file', { path: 'link', content: 'text' });
    expect(contents()).toEqual({ link: '-> target', target: 'text' });
  });

  test('shows in a dry run what would change, and changes nothing', async () => {
    const { ok, contents } = folderWith({ a: 'same\nold\n' });
    expect(await ok('write_file', { path: 'a', content: 'same\nnew\n', dryRun: true })).toContain(' same\n-old\n+new');
    expect(await ok('write_file', { path: 'a', content: 'x', append: true, dryRun: true })).toMatch(/^Would append/);
    expect(await ok('write_file', { path: 'b/c', content: '', dryRun: true })).toMatch(/^Would create/);
    expect(contents()).toEqual({ a: 'same\nold\n' });
  });

  test('refuses a folder, and a path that is written as one', async () => {
    const { fails } = folderWith({ 'a/': '' });
    for (const name of ['a', 'b/'])
      expect(await fails('write_file', { path: name, content: '' })).toContain('a folder');
  });
});

test('create_directory makes parents, accepts a folder that exists, and refuses a file', async () => {
  const { ok, fails, contents } = folderWith({ file: '' });
  expect(await ok('create_directory', { path: 'dry', dryRun: true })).toMatch(/^Would create/);
  expect(await ok('create_directory', { path: 'a/b' })).toMatch(/^Created/);
  expect(await ok('create_directory', { path: 'a' })).toContain('already there');
  expect(await fails('create_directory', { path: 'file' })).toContain('is a file');
  expect(contents()).toEqual({ 'a/b/': '', file: '' });
});

test('check_file_exists and get_file_info describe a path', async () => {
  const { at, call } = folderWith({ 'a/b': 'é' });
  const exists = async (name) => (await call('check_file_exists', { path: name })).data;
  expect(await Promise.all(['a', 'a/b', 'c', 'a/b/c'].map(exists))).toEqual([
    { exists: true, type: 'folder' },
    { exists: true, type: 'file' },
    { exists: false },
    { exists: false },
  ]);
  const { mtime, mode } = statSync(at('a/b'));
  expect((await call('get_file_info', { path: 'a/b' })).data).toMatchObject({
    path: at('a/b'),
    type: 'file',
    size: 2,
    modified: mtime.toISOString(),
    permissions: mode.toString(8).slice(-3),
    versions: [],
  });
});

test('plain text is not passed off as a new document', async () => {
  const { ok, fails, contents } = folderWith();
  for (const path of ['a.pptx', 'a.ODT', 'a.xls', 'a.XLSM', 'a.dotm', 'a.Pdf', 'a.pages'])
    expect(await fails('write_file', { path, content: 'text' })).toMatch(
      /would not open.*End the name in \.(doc|xls)x/s,
    );
  expect(contents()).toEqual({});
  await ok('write_file', { path: 'a.pdf', content: '%PDF-1.4' });
});
