import { describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { chmodSync, linkSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { tempFolder, writeFiles } from '../../support/folders.js';
import { connect } from '../../support/server.js';
import { contentsOf, folderOnOtherDevice, hasOtherDevice, sharedServer } from '../../support/workspace.js';

const folderWith = sharedServer();
const files = { a: 'A', b: 'B', 'box/c': 'C', 'box/empty/': '', 'other/d': 'D' };

describe.each(['move_file', 'copy_file'])('%s', (tool) => {
  test('takes a folder with its links and modes, and makes parents', async () => {
    const { at, ok, contents } = folderWith(files);
    symlinkSync(tempFolder({ outside: '' }), at('box/link'));
    chmodSync(at('box/c'), 0o750);
    const before = contentsOf(at('box'));
    expect(await ok(tool, { source: 'box', destination: 'new/place' })).toContain('(2 files');
    expect(contentsOf(at('new/place'))).toEqual(before);
    expect(statSync(at('new/place/c')).mode & 0o777).toBe(0o750);
    expect('box/c' in contents()).toBe(tool === 'copy_file');
  });

  test.each([
    ['a', 'b', false, '"overwrite": true'],
    ['box', 'other', false, '"overwrite": true'],
    ['a', 'box', true, 'box/a"'],
    ['a', 'new/', false, 'new/a"'],
    ['a', './a', true, 'are the same'],
    ['box', 'box/new/in', true, 'one holds the other'],
    ['box/empty', 'box', true, 'one holds the other'],
    ['absent', 'new/b', false, 'does not exist'],
    ['a', 'b/below', false, 'not a folder'],
  ])('refuses %s to %s, in a dry run too', async (source, destination, overwrite, cause) => {
    const { fails, contents } = folderWith(files);
    for (const dryRun of [true, false])
      expect(await fails(tool, { source, destination, overwrite, dryRun })).toContain(cause);
    expect(contents()).toEqual(files);
  });

  test.each([
    ['a', 'b', { b: 'A' }, { b: 'B' }],
    ['box', 'other', { 'other/c': 'C' }, { 'other/d': 'D' }],
    ['box', 'b', { 'b/c': 'C' }, { b: 'B' }],
  ])('puts %s over %s when asked, and that can be undone', async (source, destination, replaced, restored) => {
    const { ok, contents } = folderWith(files);
    expect(await ok(tool, { source, destination, overwrite: true, dryRun: true })).toMatch(/^Would.*replacing/);
    expect(contents()).toEqual(files);
    await ok(tool, { source, destination, overwrite: true });
    expect(contents()).toMatchObject(replaced);
    expect(contents()).not.toMatchObject(restored);
    await ok('restore_file', { path: destination });
    expect(contents()).toMatchObject(restored);
  });

  test('lets one of many win a name, across servers that share no store', async () => {
    const sources = Array.from({ length: 12 }, (_, index) => `file-${index}`);
    const folder = tempFolder(Object.fromEntries(sources.map((name) => [name, name])));
    const servers = await Promise.all([connect([folder]), connect([folder])]);
    const results = await Promise.all(
      sources.map((source, index) => servers[index % 2].call(tool, { source, destination: 'won' })),
    );
    const winners = sources.filter((_, index) => !results[index].isError);
    expect(winners).toEqual([contentsOf(folder).won]);
    expect(new Set(Object.values(contentsOf(folder)))).toEqual(new Set(sources));
  });
});

test('moving and deleting act on a link, and not on where it leads', async () => {
  const outside = tempFolder({ kept: 'text' });
  const { at, ok, contents } = folderWith();
  symlinkSync(outside, at('link'));
  await ok('move_file', { source: 'link', destination: 'moved' });
  expect(contents()).toEqual({ moved: `-> ${outside}` });
  await ok('delete_file', { path: 'moved' });
  expect([contents(), contentsOf(outside)]).toEqual([{}, { kept: 'text' }]);
  await ok('restore_file', { path: 'moved' });
  expect(contents()).toEqual({ moved: `-> ${outside}` });
});

test.each([
  ['its target', { link: 'a' }, 'a'],
  ['the end of its chain', { link: 'via', via: 'a' }, 'a'],
  ['the middle of its chain', { link: 'via', via: 'a' }, 'via'],
  ['where it would lead to itself', { link: 'c' }, 'box/c'],
])('a link is not moved onto %s', async (_, links, destination) => {
  const { at, fails, contents } = folderWith(files);
  for (const [name, target] of Object.entries(links)) symlinkSync(target, at(name));
  const before = contents();
  expect(await fails('move_file', { source: 'link', destination, overwrite: true })).toContain('its own target');
  expect(contents()).toEqual(before);
});

test('a move onto another name of the same file removes the first name', async () => {
  const { at, ok, contents } = folderWith({ a: 'A' });
  linkSync(at('a'), at('b'));
  await ok('move_file', { source: 'a', destination: 'b', overwrite: true });
  expect(contents()).toEqual({ b: 'A' });
});

test('a copy leaves out a FIFO, and does not wait on it', async () => {
  const { at, ok } = folderWith({ 'box/a': 'A' });
  execFileSync('mkfifo', [at('box/pipe')]);
  expect(await ok('copy_file', { source: 'box', destination: 'copy' })).toContain('Left out: 1 entry');
  expect(contentsOf(at('copy'))).toEqual({ a: 'A' });
});

(hasOtherDevice ? test : test.skip)('moves, versions and restores work across devices', async () => {
  const [near, far] = [tempFolder({ ...files, 'box/.env': 'SECRET' }), folderOnOtherDevice()];
  writeFiles(far, { a: 'old', 'box/old': 'old' });
  symlinkSync('c', path.join(near, 'box/link'));
  chmodSync(path.join(near, 'box/c'), 0o750);
  utimesSync(path.join(near, 'box/c'), 1e9, 1e9);
  const box = contentsOf(path.join(near, 'box'), 'box/');
  const { ok } = await connect([near, far]);
  for (const source of ['a', 'box'])
    await ok('move_file', { source, destination: path.join(far, source), overwrite: true });
  expect([contentsOf(near), contentsOf(far)]).toEqual([
    { b: 'B', 'other/d': 'D' },
    { a: 'A', ...box },
  ]);
  expect(statSync(path.join(far, 'box/c'))).toMatchObject({ mode: 0o100750, mtimeMs: 1e12 });
  for (const name of ['a', 'box/old']) await ok('restore_file', { path: path.join(far, name) });
  expect(contentsOf(far)).toEqual({ a: 'old', ...box, 'box/old': 'old' });
});

test('a folder sent to a folder that exists is told how to get inside, and what overwrite would do', async () => {
  const { fails } = folderWith({ 'a/x': '', 'b/y': '' });
  expect(await fails('move_file', { source: 'a', destination: 'b' })).toMatch(/give ".*b.a".*all that it holds/);
});
