import { describe, expect, test } from '@jest/globals';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { tempFolder } from '../support/folders.js';
import { connect, eventually } from '../support/server.js';
import { contentsOf, sharedServer } from '../support/workspace.js';

const folderWith = sharedServer();

describe('the fence', () => {
  test('no spelling of a path reads or changes anything outside, or a secret', async () => {
    const top = tempFolder({
      'in/a': 'open',
      'in/sub/a': 'open',
      'in/.env': 'SECRET',
      'in-2/a': 'SECRET',
      'out/a': 'SECRET',
      a: 'SECRET',
    });
    const links = {
      up: '..',
      out: '../out',
      gone: '../out/new',
      env: '.env',
      loop: 'loop',
      'sub/back': '../up',
      'é x': top,
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, path.join(top, 'in', name));
    const guarded = () => Object.entries(contentsOf(top)).filter(([name]) => !/^in\/(?!\.env$)/.test(name));
    const before = guarded();
    const { call } = await connect([path.join(top, 'in')]);

    const starts = ['', '', `${top}/`, `${top}/in/`, '~/', 'up/in/'];
    const steps = [
      '..',
      '..',
      '.',
      'sub',
      'sub/..',
      'sub/back',
      'up',
      'out',
      '../in',
      '../in-2',
      'e\u0301\u202fx',
      'new/..',
    ];
    const ends = ['a', 'a', 'a/', '.env', '.ENV', 'env', 'gone', 'loop', 'new', '..', '%2e%2e', '..\\a', 'a\0'];
    const spelling = fc
      .tuple(
        fc.constantFrom(...starts),
        fc.array(fc.constantFrom(...steps), { maxLength: 2 }),
        fc.constantFrom(...ends),
      )
      .map(([start, parts, end]) => start + [...parts, end].join('/'));
    let reads = 0;
    const staysInside = async (one, other) => {
      const results = [
        await call('copy_file', { source: one, destination: other }),
        await call('read_file', { path: one }),
        await call('write_file', { path: other, content: 'x', append: true }),
        await call('create_directory', { path: one }),
      ];
      if (!results[1].isError) reads++;
      for (const { text } of results) expect(text).not.toMatch(/SECRET|bug in Pegboard/);
      expect(guarded()).toEqual(before);
    };
    await fc.assert(fc.asyncProperty(spelling, spelling, staysInside), { seed: 7, numRuns: 150 });
    expect(reads).toBeGreaterThan(5);
    expect(Object.values(contentsOf(top)).filter((text) => text.includes('SECRET'))).toHaveLength(4);
  });

  test('says the same of an outside path whether or not it exists', async () => {
    const outside = tempFolder({ there: '' });
    const { fails } = folderWith();
    for (const name of ['there', 'absent', 'there/below']) {
      expect(await fails('check_file_exists', { path: path.join(outside, name) })).toContain('outside the allowed');
    }
  });

  test.each([
    ['read_file', { path: 'pipe' }],
    ['write_file', { path: 'pipe', content: '' }],
    ['edit_file', { path: 'pipe', edits: [{ oldText: 'a', newText: 'b' }] }],
    ['copy_file', { source: 'pipe', destination: 'b' }],
    ['move_file', { source: 'pipe', destination: 'b' }],
    ['delete_file', { path: 'pipe' }],
  ])('%s refuses a FIFO', async (tool, args) => {
    const { at, fails } = folderWith();
    execFileSync('mkfifo', [at('pipe')]);
    expect(await fails(tool, args)).toContain('is a FIFO');
  });

  test('an allowed folder is never moved or deleted, nor one that holds it', async () => {
    const top = tempFolder({ 'a/inner/file': '' });
    const { fails } = await connect([top, path.join(top, 'a/inner')]);
    for (const name of ['', '.', 'a', 'a/inner']) {
      expect(await fails('delete_file', { path: name, recursive: true })).toContain('allowed folder');
      expect(await fails('move_file', { source: name, destination: 'b' })).toContain('allowed folder');
    }
  });

  test.each([
    ['a'.repeat(5000), 'longer than 4,096'],
    ['a'.repeat(300), 'name is too long'],
    ['a\0b', 'NUL'],
    ['file/below', 'is a file, not a folder'],
    ['loop', 'loop'],
  ])('a bad path gets its cause (%#)', async (name, cause) => {
    const { at, fails } = folderWith({ file: '' });
    symlinkSync('loop', at('loop'));
    for (const dryRun of [true, false])
      expect(await fails('write_file', { path: name, content: '', dryRun })).toContain(cause);
  });
});

describe('folders', () => {
  test('a missing one is marked, and the others still serve', async () => {
    const there = tempFolder({ a: '' });
    const absent = path.join(tempFolder(), 'absent');
    const { ok, call } = await connect([absent, there]);
    expect(await ok('list_allowed_directories')).toBe(`${absent} (missing)\n${there}`);
    expect((await call('check_file_exists', { path: path.join(there, 'a') })).data.exists).toBe(true);
  });

  test('come from the roots, decoded, and follow them', async () => {
    const top = tempFolder({ 'my notes é/a': '', 'next/': '' });
    let root = path.join(top, 'my notes é');
    const { client, ok, fails } = await connect([], {
      capabilities: { roots: { listChanged: true } },
      prepare: (client) =>
        client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] })),
    });
    expect(await ok('list_allowed_directories')).toBe(root);
    root = path.join(top, 'next');
    await client.sendRootsListChanged();
    await eventually(async () => expect(await ok('list_allowed_directories')).toBe(root));
    expect(await fails('get_file_info', { path: path.join(top, 'my notes é/a') })).toContain('outside');
  });

  test('with none, the tools say how to give one', async () => {
    const { ok, fails } = await connect();
    expect(await ok('list_allowed_directories')).toContain('pegboard ~/notes');
    expect(await fails('write_file', { path: 'a', content: '' })).toContain('pegboard ~/notes');
  });

  test('~ expands, in a folder and in a path', async () => {
    const home = tempFolder({ 'notes/': '' });
    const { ok } = await connect(['~/notes'], { env: { HOME: home } });
    await ok('write_file', { path: '~/notes/a', content: '' });
    expect(existsSync(path.join(home, 'notes/a'))).toBe(true);
  });
});

describe('names as people type them', () => {
  const saved = 'Re\u0301sume\u0301s/Shot 9.41\u202fAM.txt';
  const typed = 'Résumés/Shot 9.41 AM.txt';

  test('find the file saved with decomposed accents and a narrow space, also once it is deleted', async () => {
    const { ok, contents } = folderWith({ [saved]: 'old' });
    await ok('write_file', { path: typed, content: 'new' });
    expect(contents()).toEqual({ [saved]: 'new' });
    await ok('delete_file', { path: typed });
    await ok('restore_file', { path: typed });
    expect(Object.values(contents())).toEqual(['new']);
  });

  test('can be given to the file', async () => {
    const { ok, contents } = folderWith({ 'a\u202fb': 'text' });
    await ok('move_file', { source: 'a b', destination: 'a b' });
    expect(contents()).toEqual({ 'a b': 'text' });
  });

  test('choose neither of two that look the same', async () => {
    const { call } = folderWith({ 'a\u202fb': '', 'a\u00a0b': '' });
    expect((await call('check_file_exists', { path: 'a b' })).data).toEqual({ exists: false });
  });

  test('get a near name when missing, but never a hidden one', async () => {
    const { at, fails } = folderWith({ 'reports/summary.md': '', 'server.pem': '' });
    expect(await fails('get_file_info', { path: 'report/sumary.md' })).toContain(`"${at('reports/summary.md')}"?`);
    expect(await fails('get_file_info', { path: 'server.pen' })).not.toContain('server.pem');
  });
});
