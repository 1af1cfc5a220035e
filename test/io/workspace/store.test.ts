import { describe, expect, test } from '@jest/globals';
import { createHash } from 'node:crypto';
import { linkSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { stateFolder } from '../../../src/io/workspace/places.js';
import { tempFolder, writeFiles } from '../../support/folders.js';
import { connect, eventually } from '../../support/server.js';
import { contentsOf } from '../../support/workspace.js';

/** Spelled out as docs/versions.md has it, so that a change to the format fails here. */
function storedName(file, daysAgo, bytes = 3) {
  const key = createHash('sha256').update(file).digest('hex').slice(0, 16).repeat(2);
  return `versions/1/${key.slice(0, 2)}/${key}.${(Date.now() - daysAgo * 86_400_000) * 1000}.${bytes}.640`;
}

async function setUp(files, stored = () => ({})) {
  const [folder, state] = [tempFolder(files), tempFolder()];
  writeFiles(
    state,
    stored((name, ...facts) => storedName(path.join(folder, name), ...facts)),
  );
  const versions = () =>
    Object.entries(contentsOf(state)).flatMap(([name, text]) => (/\.\d+\./.test(name) ? [text] : []));
  return { folder, state, versions, ...(await connect([folder], { env: { PEGBOARD_STATE_DIR: state } })) };
}

describe('the store', () => {
  test('is read in format 1', async () => {
    const { folder, ok } = await setUp({}, (name) => ({ [name('a', 2)]: 'old', [name('a', 1)]: 'new' }));
    await ok('restore_file', { path: 'a' });
    expect([contentsOf(folder), statSync(path.join(folder, 'a')).mode & 0o777]).toEqual([{ a: 'new' }, 0o640]);
  });

  test("is its owner's alone", async () => {
    const { state, ok, versions } = await setUp({ a: 'one' });
    await ok('write_file', { path: 'a', content: 'two' });
    await ok('delete_file', { path: 'a' });
    expect(versions()).toEqual(['one', 'two']);
    for (const name of readdirSync(state, { recursive: true }))
      expect(statSync(path.join(state, name)).mode & 0o77).toBe(0);
  });

  test('drops what is over 7 days old, and what a killed server left', async () => {
    const { ok, versions } = await setUp({ a: 'now' }, (name) => ({
      [name('b', 6)]: 'recent',
      [name('b', 8)]: 'expired',
      [`${name('c', 8)}/inner`]: 'expired',
      [`${name('d', 2)}.part`]: 'unfinished',
    }));
    await ok('delete_file', { path: 'a' });
    await eventually(() => expect(versions().sort()).toEqual(['now', 'recent']));
  });

  test('drops the oldest when it holds over 1 GB', async () => {
    const { ok, versions } = await setUp({ a: 'now' }, (name) =>
      Object.fromEntries([1, 2, 3].map((days) => [name(`file-${days}`, days, 400e6), `${days} days`])),
    );
    await ok('delete_file', { path: 'a' });
    await eventually(() => expect(versions().sort()).toEqual(['1 days', '2 days', 'now']));
  });

  test('does not take a link that a killed server left for a hard link of the user', async () => {
    const { folder, state, ok, versions } = await setUp({ a: 'old' });
    const [file, left] = [path.join(folder, 'a'), storedName(path.join(folder, 'a'), 1)];
    writeFiles(state, { [`${path.dirname(left)}/`]: '' });
    linkSync(file, path.join(state, left));
    await ok('write_file', { path: 'a', content: 'new' });
    expect([versions(), statSync(file).nlink]).toEqual([['old'], 1]);
  });

  test.each([
    ['linux', {}, '/home/me/.local/state/pegboard'],
    ['linux', { XDG_STATE_HOME: '/state' }, '/state/pegboard'],
    ['darwin', {}, '/home/me/Library/Application Support/pegboard'],
    ['win32', { LOCALAPPDATA: '/local' }, '/local/pegboard'],
    ['darwin', { PEGBOARD_STATE_DIR: '~/mine' }, '/home/me/mine'],
  ])('lies on %s with %j in %s', (platform, env, folder) =>
    expect(stateFolder(env, '/home/me', platform)).toBe(folder),
  );
});
