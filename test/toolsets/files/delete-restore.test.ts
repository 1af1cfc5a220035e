import { describe, expect, test } from '@jest/globals';
import {
  appendFileSync,
  chmodSync,
  closeSync,
  linkSync,
  mkdirSync,
  openSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { tempFolder } from '../../support/folders.js';
import { nextArguments } from '../../support/server.js';
import { sharedServer } from '../../support/workspace.js';

const folderWith = sharedServer();
const files = { 'box/a': 'A', 'box/deep/b': 'B', 'box/empty/': '' };

describe('delete_file', () => {
  test('needs recursive for a folder, and changes nothing in a dry run', async () => {
    const { ok, fails, contents } = folderWith(files);
    expect(await fails('delete_file', { path: 'box' })).toMatch(/2 files.*"recursive": true/);
    expect(await ok('delete_file', { path: 'box', recursive: true, dryRun: true })).toMatch(/^Would delete.*2 files/);
    expect(contents()).toEqual(files);
    await ok('delete_file', { path: 'box', recursive: true });
    expect(contents()).toEqual({});
  });

  test('destroys what is too large to save only with permanent', async () => {
    const { at, ok, fails, contents } = folderWith({ huge: '' });
    truncateSync(at('huge'), 1024 ** 3 + 1);
    for (const dryRun of [true, false])
      expect(await fails('delete_file', { path: 'huge', dryRun })).toMatch(/1 GB.*permanent/);
    expect(await ok('delete_file', { path: 'huge', permanent: true })).toContain('No version');
    expect(contents()).toEqual({});
    expect(await fails('restore_file', { path: 'huge' })).toContain('no saved version');
  });
});

describe('restore_file', () => {
  test('brings back a deleted folder, or one file of it, with its mode', async () => {
    const { at, ok, contents } = folderWith(files);
    chmodSync(at('box/a'), 0o750);
    chmodSync(at('box'), 0o751);
    await ok('delete_file', { path: 'box/a' });
    await ok('restore_file', { path: 'box/a' });
    await ok('delete_file', { path: 'box', recursive: true });
    await ok('restore_file', { path: 'box', dryRun: true });
    await ok('restore_file', { path: 'box/deep/b' });
    expect(contents()).toEqual({ 'box/deep/b': 'B' });
    await ok('restore_file', { path: 'box' });
    expect(contents()).toEqual(files);
    expect(['box', 'box/a'].map((name) => statSync(at(name)).mode & 0o777)).toEqual([0o751, 0o750]);
  });

  test('puts back the latest version or the one named, and can itself be undone', async () => {
    const { call, ok, fails, contents } = folderWith({ a: '1' });
    await ok('write_file', { path: 'a', content: '22' });
    await ok('write_file', { path: 'a', content: '3', append: true });
    const { versions } = (await call('get_file_info', { path: 'a' })).data;
    expect(versions.map(({ size }) => size)).toEqual([2, 1]);
    for (const [version, expected] of [
      [undefined, '22'],
      [undefined, '223'],
      [versions[1].version, '1'],
    ]) {
      await ok('restore_file', { path: 'a', version });
      expect(contents()).toEqual({ a: expected });
    }
    expect(await fails('restore_file', { path: 'a', version: '../x' })).toContain(versions[0].version);
  });

  test('finds a version unchanged by later writes to another name of the file', async () => {
    const { at, ok, contents } = folderWith({ a: 'old' });
    linkSync(at('a'), at('twin'));
    await ok('delete_file', { path: 'a' });
    writeFileSync(at('twin'), 'new');
    await ok('restore_file', { path: 'a' });
    expect(contents()).toEqual({ a: 'old', twin: 'new' });
  });

  test('finds a deleted snapshot of hard links as it was, and links again what has not changed', async () => {
    const { at, ok, contents } = folderWith({ 'live/a': 'old', 'live/b': 'same' });
    mkdirSync(at('snapshot'));
    for (const name of ['a', 'b']) linkSync(at(`live/${name}`), at(`snapshot/${name}`));
    await ok('delete_file', { path: 'snapshot', recursive: true });
    writeFileSync(at('live/a'), 'new');
    expect(await ok('restore_file', { path: 'snapshot' })).toContain('Hard links were not restored for 1 file');
    expect(contents()).toEqual({ 'live/a': 'new', 'live/b': 'same', 'snapshot/a': 'old', 'snapshot/b': 'same' });
    expect(statSync(at('snapshot/b')).ino).toBe(statSync(at('live/b')).ino);
  });

  test.each([
    ['a loop', 'a'],
    ['another file', 'b'],
    ['nothing', 'absent'],
    ['outside', '/'],
  ])('replaces a link to %s that has taken the name', async (_, target) => {
    const { at, ok, contents } = folderWith({ a: 'A', b: 'old' });
    await ok('write_file', { path: 'b', content: 'B' });
    await ok('delete_file', { path: 'a' });
    symlinkSync(target, at('a'));
    await ok('restore_file', { path: 'a' });
    expect(contents()).toEqual({ a: 'A', b: 'B' });
  });

  test('takes the version that get_file_info lists for a file that a link has replaced', async () => {
    const { at, call, ok, contents } = folderWith({ a: 'A', b: 'B' });
    symlinkSync('b', at('link'));
    await ok('move_file', { source: 'link', destination: 'a', overwrite: true });
    const [{ version }] = (await call('get_file_info', { path: 'a' })).data.versions;
    await ok('restore_file', { path: 'a', version });
    expect(contents()).toEqual({ a: 'A', b: 'B' });
  });

  test.each([
    ['write_file', { path: 'box/a', content: '3', append: true }],
    ['write_file', { path: 'box/a', content: '3' }],
    ['delete_file', { path: 'box/a' }],
    ['delete_file', { path: 'box', recursive: true }],
  ])('does not pass off an older version as the undo of a permanent %s %j', async (tool, args) => {
    const { call, ok, fails, contents } = folderWith({ 'box/a': '1' });
    await ok('write_file', { path: 'box/a', content: '2' });
    await ok(tool, { ...args, permanent: true });
    const { versions } = (await call('get_file_info', { path: 'box/a' })).data;
    expect(versions).toHaveLength(1);
    expect(await fails('restore_file', { path: 'box/a' })).toMatch(
      new RegExp(`saved no version.*${versions[0].version}`),
    );
    await ok('restore_file', { path: 'box/a', version: versions[0].version });
    expect(contents()).toEqual({ 'box/a': '1' });
  });

  test('does not follow a deleted link out of the store', async () => {
    const { at, ok, fails } = folderWith({ 'box/': '' });
    const outside = tempFolder({ a: 'SECRET' });
    for (const name of ['link', 'box/link']) symlinkSync(outside, at(name));
    for (const name of ['link', 'box']) await ok('delete_file', { path: name, recursive: true });
    for (const name of ['link/a', 'box/link/a'])
      expect(await fails('restore_file', { path: name })).toContain('no saved');
  });
});

describe('the undo of an append', () => {
  const append = (content) => ['write_file', { path: 'log', content, append: true }];

  test('cuts a long log back in place, whatever older versions it has', async () => {
    const { at, ok } = folderWith({ log: 'much older' });
    await ok('write_file', { path: 'log', content: '' });
    const fd = openSync(at('log'), 'a');
    writeSync(fd, 'x'.repeat(20e6));
    await ok(...append('ours'));
    await ok('restore_file', { path: 'log' });
    writeSync(fd, 'y');
    closeSync(fd);
    expect(statSync(at('log')).size).toBe(20e6 + 1);
  });

  test('saves what other programs added after it', async () => {
    const { at, ok, contents } = folderWith({ log: '1' });
    await ok(...append('2'));
    appendFileSync(at('log'), '3');
    for (const log of ['1', '123']) {
      await ok('restore_file', { path: 'log' });
      expect(contents()).toEqual({ log });
    }
  });

  test.each([
    ['write_file', { path: 'log', content: 'other' }],
    ['delete_file', { path: 'log' }],
  ])('still works after a later %s', async (...later) => {
    const { call, ok, contents } = folderWith({ log: '1' });
    for (const text of ['2', '3']) await ok(...append(text));
    await ok(...later);
    const { versions } = (await call('get_file_info', { path: 'log' })).data;
    for (const [index, log] of [
      [1, '12'],
      [2, '1'],
      [1, '12'],
      [0, '123'],
    ]) {
      await ok('restore_file', { path: 'log', version: versions[index].version });
      expect(contents()).toEqual({ log });
    }
  });

  test('is refused once another program has rotated the log', async () => {
    const { at, ok, fails, contents } = folderWith({ log: 'Monday' });
    await ok(...append('!'));
    rmSync(at('log'));
    writeFileSync(at('log'), 'Tuesday, longer');
    expect(await fails('restore_file', { path: 'log' })).toContain('no longer begins with');
    expect(contents()).toEqual({ log: 'Tuesday, longer' });
  });
});

test('get_file_info lists the versions of a deleted file, in parts', async () => {
  const { call, ok } = folderWith({ a: '' });
  await Promise.all(Array.from({ length: 54 }, () => ok('write_file', { path: 'a', content: 'x', append: true })));
  await ok('delete_file', { path: 'a' });
  const first = (await call('get_file_info', { path: 'a' })).data;
  const rest = (await call('get_file_info', { ...nextArguments(first.more), path: 'a' })).data;
  expect(first.type).toBe('missing');
  expect([...first.versions, ...rest.versions].map(({ size }) => size).reverse()).toEqual([...Array(55).keys()]);
});
