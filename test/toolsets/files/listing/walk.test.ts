import { expect, jest, test } from '@jest/globals';
import { Dirent, symlinkSync } from 'node:fs';
import { Pacer } from '../../../../src/core/concurrency.js';
import { Scope } from '../../../../src/toolsets/files/listing/scope.js';
import { walk } from '../../../../src/toolsets/files/listing/walk.js';
import { tempFolder } from '../../../support/folders.js';

const KEYS = ['a-b', 'a.txt', 'a/', 'a/b/', 'a/b/c', 'a/d', 'a0', 'e/', 'f/', 'f/g'];

function scopeOfKeys() {
  const root = tempFolder(Object.fromEntries(KEYS.map((key) => [key, ''])));
  return new Scope({ hidesIn: () => () => false }, [root], root);
}

const keysOf = async (scope, options) =>
  (await walk(scope, new Pacer(), { limit: 99, ...options })).map(({ key }) => key);

test('a walk goes on from any key, whether or not it still exists', async () => {
  const scope = scopeOfKeys();
  for (const after of ['', ...KEYS, 'a/c/gone', 'z']) {
    expect(await keysOf(scope, { after })).toEqual(KEYS.filter((key) => key > after));
  }
});

test('walks that each stop at the first folder they can still see everything once', async () => {
  const scope = scopeOfKeys();
  const parts = [];
  for (let stop = ''; stop !== undefined;) {
    const after = stop;
    stop = undefined;
    parts.push(await keysOf(scope, { after, stopsAt: (folder) => (stop = folder) }));
  }
  expect(parts).toHaveLength(5);
  expect(parts.flat()).toEqual(KEYS);
});

test('a cancel ends a walk at its next pause', async () => {
  const pacer = new Pacer(AbortSignal.abort(new Error('cancelled')));
  const slowly = () => !!Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  await expect(walk(scopeOfKeys(), pacer, { limit: 99, wanted: slowly })).rejects.toThrow('cancelled');
});

test('a junction that Node on Windows reports as a folder is a link, and is not entered', async () => {
  const scope = scopeOfKeys();
  symlinkSync(tempFolder({ outside: '' }), scope.realPath('junction'), 'junction');
  const platform = Object.getOwnPropertyDescriptor(process, 'platform');
  Object.defineProperty(process, 'platform', { value: 'win32' });
  const misreport = jest.spyOn(Dirent.prototype, 'isDirectory').mockImplementation(function () {
    return !this.isFile();
  });
  try {
    const entries = await walk(scope, new Pacer(), { limit: 99 });
    expect(entries.map(({ key }) => key)).toEqual([...KEYS, 'junction']);
    expect(entries.at(-1).kind).toBe('link');
  } finally {
    misreport.mockRestore();
    Object.defineProperty(process, 'platform', platform);
  }
});
