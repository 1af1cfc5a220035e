import { describe, expect, test } from '@jest/globals';
import { chmodSync, chownSync, linkSync, statSync } from 'node:fs';
import path from 'node:path';
import { onCleanup } from '../support/cleanup.js';
import { tempFolder, writeFiles } from '../support/folders.js';
import { connect } from '../support/server.js';
import { boundByPermissions, connectThrough, contentsOf, smallDisk } from '../support/workspace.js';

const FILE_SIZE_LIMIT = ['sh', '-c', 'ulimit -f 256; exec "$@"', 'sh'];
const LARGE = 'x'.repeat(600_000);

describe('with no room', () => {
  test.each(['a full disk, where one can be mounted', 'a limit on file size'])('%s changes nothing', async (kind) => {
    const disk = kind.includes('disk') ? smallDisk() : undefined;
    const [folder, other] = [disk ?? tempFolder(), tempFolder({ 'box/large': LARGE })];
    writeFiles(folder, { a: 'old', linked: 'old', 'box/b': 'old' });
    linkSync(path.join(folder, 'linked'), path.join(folder, 'twin'));
    const before = [contentsOf(folder), contentsOf(other)];
    const { fails } = await connectThrough(disk ? [] : FILE_SIZE_LIMIT, [folder, other]);
    for (const [tool, args] of [
      ['write_file', { path: 'a', content: LARGE }],
      ['write_file', { path: 'a', content: LARGE, append: true }],
      ['write_file', { path: 'linked', content: LARGE }],
      ['write_file', { path: 'new/deep/file', content: LARGE }],
      ['edit_file', { path: 'a', edits: [{ oldText: 'l', newText: LARGE }] }],
      ['copy_file', { source: path.join(other, 'box/large'), destination: 'a', overwrite: true }],
      [disk ? 'move_file' : 'copy_file', { source: path.join(other, 'box'), destination: 'box', overwrite: true }],
    ]) {
      expect(await fails(tool, args)).toMatch(disk ? 'the disk is full' : 'larger than the system allows');
      expect([contentsOf(folder), contentsOf(other)]).toEqual(before);
    }
  });

  test('for a version, nothing is destroyed without permanent', async () => {
    const folder = tempFolder({ a: LARGE, b: LARGE });
    const state = smallDisk() ?? path.join(tempFolder({ file: '' }), 'file/state');
    const { ok, fails } = await connect([folder], { env: { PEGBOARD_STATE_DIR: state } });
    const calls = [
      ['write_file', { path: 'a', content: 'new' }],
      ['delete_file', { path: 'b' }],
    ];
    for (const call of calls) expect(await fails(...call)).toMatch(/no version of it can be saved.*"permanent"/);
    expect(contentsOf(folder)).toEqual({ a: LARGE, b: LARGE });
    for (const [tool, args] of calls) await ok(tool, { ...args, permanent: true });
    expect(contentsOf(folder)).toEqual({ a: 'new' });
  });
});

test('with no usable state folder, new files can still be made', async () => {
  const folder = tempFolder({ a: 'old' });
  const { ok, fails } = await connect([folder], {
    env: { PEGBOARD_STATE_DIR: path.join(tempFolder({ file: '' }), 'file/state') },
  });
  await ok('write_file', { path: 'b', content: 'new' });
  for (const dryRun of [true, false])
    expect(await fails('delete_file', { path: 'a', dryRun })).toContain('can be saved');
  expect(contentsOf(folder)).toEqual({ a: 'old', b: 'new' });
});

const wrapper = boundByPermissions();

(wrapper ? describe : describe.skip)('without permission', () => {
  test('a change is refused, in a dry run too, and nothing is half done', async () => {
    const files = { 'read-only': 'A', 'box/a': 'A', 'box/shut/b': 'B', unreadable: 'A' };
    const folder = tempFolder(files);
    const modes = Object.entries({ 'read-only': 0o444, 'box/shut': 0o555, unreadable: 0o200 });
    const reopen = () => modes.forEach(([name]) => chmodSync(path.join(folder, name), 0o755));
    for (const [name, mode] of modes) chmodSync(path.join(folder, name), mode);
    onCleanup(reopen);
    const { ok, fails } = await connectThrough(wrapper, [folder]);
    for (const [tool, args] of [
      ['write_file', { path: 'read-only', content: '' }],
      ['write_file', { path: 'box/shut/new/c', content: '' }],
      ['create_directory', { path: 'box/shut/new' }],
      ['move_file', { source: 'box/shut/b', destination: 'b' }],
      ['copy_file', { source: 'unreadable', destination: 'b' }],
      ['delete_file', { path: 'box', recursive: true, permanent: true }],
    ]) {
      for (const dryRun of [true, false])
        expect(await fails(tool, { ...args, dryRun })).toContain('permission is denied');
    }
    await ok('write_file', { path: 'box/shut/b', content: 'writable all the same' });
    reopen();
    expect(contentsOf(folder)).toEqual({ ...files, 'box/shut/b': 'writable all the same' });
  });

  (process.getuid?.() === 0 ? test : test.skip)("to give a file away, another's file keeps its owner", async () => {
    const folder = tempFolder({ a: 'old' });
    chownSync(path.join(folder, 'a'), 1234, 1234);
    chmodSync(path.join(folder, 'a'), 0o666);
    const { ok } = await connectThrough(wrapper, [folder]);
    await ok('write_file', { path: 'a', content: 'new' });
    expect([contentsOf(folder), statSync(path.join(folder, 'a')).uid]).toEqual([{ a: 'new' }, 1234]);
  });
});
