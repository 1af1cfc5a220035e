import { describe, expect, test } from '@jest/globals';
import { posix, win32 } from 'node:path';
import { retryIfBusy } from '../../src/workspace/durable-writes.js';
import { isExecutableConfig, isSecret } from '../../src/workspace/guarded-names.js';
import { absolutePath, foldPath, isInside } from '../../src/workspace/paths.js';

const { raw } = String;
// The last two are one mapped drive, as its real path and as it was named.
const folders = [raw`C:\Notes`, raw`\\nas\team\docs`, raw`Z:\docs`];
const absolute = (typed) => absolutePath(typed, folders, raw`C:\Users\me`, win32);

describe('Windows paths', () => {
  test.each([
    ['a/b.txt', raw`C:\Notes\a\b.txt`],
    [raw`~\a`, raw`C:\Users\me\a`],
    ['c:a', raw`c:\Notes\a`],
    [raw`\a`, raw`C:\a`],
    ['/c:/Notes/a', raw`c:\Notes\a`],
    [raw`\\?\C:\Notes\a`, raw`C:\Notes\a`],
    [raw`\\?\UNC\nas\team\docs\a`, raw`\\nas\team\docs\a`],
    ['//NAS/Team/docs/a', raw`\\NAS\Team\docs\a`],
    [raw`z:\docs\a`, raw`z:\docs\a`],
    ['console.log', raw`C:\Notes\console.log`],
  ])('%s is %s', (typed, expected) => expect(absolute(typed)).toBe(expected));

  test.each([
    ['NUL', 'device'],
    [raw`a\con.txt`, 'device'],
    [raw`COM1 \a`, 'device'],
    [raw`\\.\PhysicalDrive0`, 'device'],
    [raw`\\?\GLOBALROOT\Device\a`, 'device'],
    [raw`\\other\share\a`, 'share'],
    [raw`\\nas\team2\a`, 'share'],
    ['.env::$DATA', 'cannot hold'],
    ['.env.', 'end in a dot'],
    [raw`.git \config`, 'end in a dot or a space'],
  ])('%s is refused before the disk is asked', (typed, cause) => expect(() => absolute(typed)).toThrow(cause));

  test.each([
    [raw`C:\Notes`, raw`c:\Notes\a`, true],
    [raw`C:\Notes`, raw`C:\Notes2`, false],
    [raw`C:\Notes`, raw`D:\Notes`, false],
    ['C:\\', raw`c:\a`, true],
    ['\\\\nas\\team\\', raw`\\NAS\TEAM\a`, true],
    [raw`\\nas\team`, raw`\\nas\team2\a`, false],
  ])('%s holds %s: %s', (folder, inner, expected) => expect(isInside(folder, inner, win32)).toBe(expected));

  test('meet the same guarded names', () => {
    expect(isSecret(foldPath(raw`C:\Users\me\AppData\Roaming\GitHub CLI\hosts.yml`, win32))).toBe(true);
    expect(isExecutableConfig(foldPath(raw`C:\Notes\.Git\config`, win32))).toBe(true);
    expect(isSecret(foldPath(raw`C:\Notes\.env.example`, win32))).toBe(false);
  });
});

test('a rename that meets EPERM is tried again on Windows, and only there', async () => {
  let tries = 0;
  const busyTwice = () => {
    if (++tries % 3 !== 0) throw Object.assign(new Error('in use'), { code: 'EPERM' });
  };
  await retryIfBusy(busyTwice, 'win32');
  expect(tries).toBe(3);
  await expect(retryIfBusy(busyTwice, 'linux')).rejects.toThrow('in use');
});

test('a path with a drive letter is refused on other systems, and not taken for a name', () => {
  expect(() => absolutePath(raw`C:\Users\me\a.txt`, ['/work'], '/home', posix)).toThrow('is a Windows path');
  expect(absolutePath('./c:/a', ['/work'], '/home', posix)).toBe('/work/c:/a');
});
