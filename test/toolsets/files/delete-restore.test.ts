import { describe, expect, test } from '@jest/globals';
import { chmodSync, linkSync, statSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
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

  test('does not follow a deleted link out of the store', async () => {
    const { at, ok, fails } = folderWith({ 'box/': '' });
    const outside = tempFolder({ a: 'SECRET' });
    for (const name of ['link', 'box/link']) symlinkSync(outside, at(name));
    for (const name of ['link', 'box']) await ok('delete_file', { path: name, recursive: true });
    for (const name of ['link/a', 'box/link/a'])
      expect(await fails('restore_file', { path: name })).toContain('no saved');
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
