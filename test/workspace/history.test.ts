import { describe, expect, test } from '@jest/globals';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tempFolder, writeFiles } from '../support/folders.js';
import { connect, nextArguments, run } from '../support/server.js';
import { contentsOf, sharedServer } from '../support/workspace.js';

const EVER = '2000-01-01';
const idsIn = (text) => text.match(/^\w{12}(?= \d{4}-)/gm) ?? [];
const idOfUndo = (text) => /the id (\w+)/.exec(text)[1];

async function setUp(files, flags = [], more = {}) {
  const [folder, state] = [tempFolder(files), tempFolder()];
  const env = { PEGBOARD_STATE_DIR: state, ...more };
  const journal = path.join(state, 'versions/history/1');
  return {
    folder,
    state,
    env,
    journal,
    at: (name) => path.join(folder, name),
    ...(await connect([folder, ...flags], { env })),
  };
}

describe('with one server', () => {
  const use = sharedServer();
  function inFolder(files) {
    const place = use(files);
    const list = () => place.ok('list_changes', { path: '.' });
    const undoAll = async (options) => place.ok('undo_changes', { ids: idsIn(await list()), ...options });
    return { ...place, list, undoAll };
  }

  test('lists each call, newest first, and no dry run or refusal', async () => {
    const { ok, fails, list } = inFolder({ a: 'A', b: 'B' });
    await ok('write_file', { path: 'new/c', content: 'C' });
    await ok('delete_file', { path: 'a', dryRun: true });
    await fails('move_file', { source: 'a', destination: 'b' });
    await ok('move_file', { source: 'a', destination: 'b', overwrite: true });
    await ok('delete_file', { path: 'b', permanent: true });
    expect((await list()).replace(/^\w{12} \S+ |test-\w+\/|\n\[It is now .*/gm, '').split('\n')).toEqual([
      ...['delete_file', '  deleted b (cannot be undone: no version was saved)'],
      ...['move_file', '  deleted b', '  moved a to b'],
      ...['write_file', '  created new/', '  created new/c'],
    ]);
  });

  test('an undo says what it does to each path, and is listed so', async () => {
    const { ok, list, undoAll } = inFolder({ a: 'A', b: 'B', c: 'C' });
    await ok('write_file', { path: 'a', content: 'new' });
    await ok('delete_file', { path: 'b' });
    await ok('move_file', { source: 'c', destination: 'new/c' });
    const stepsIn = (text) => text.replace(/test-\w+\//g, '').match(/(?<=^ {2}).*/gm);
    expect(stepsIn(await undoAll({ dryRun: true }))).toEqual([
      'would move new/c back to c',
      'would remove new/',
      'would restore b',
      'would restore a',
    ]);
    expect(stepsIn(await undoAll())).toEqual(['moved new/c back to c', 'removed new/', 'restored b', 'restored a']);
    expect(stepsIn(await list()).slice(0, 4)).toEqual(['moved new/c to c', 'deleted new', 'restored b', 'restored a']);
  });

  test("leaves someone else's later work alone unless told, and can then bring it back", async () => {
    const { ok, at, contents, undoAll } = inFolder({
      edited: 'one',
      deleted: 'one',
      moved: 'one',
      plain: 'one',
      log: 'one',
    });
    await ok('write_file', { path: 'edited', content: 'two' });
    await ok('write_file', { path: 'plain', content: 'two' });
    await ok('write_file', { path: 'log', content: 'two', append: true });
    await ok('write_file', { path: 'in/created', content: 'two' });
    await ok('delete_file', { path: 'deleted' });
    await ok('move_file', { source: 'moved', destination: 'there' });
    const theirs = { edited: 'own', deleted: 'own', there: 'own', log: 'oneown', 'in/created': 'own' };
    for (const [name, text] of Object.entries(theirs)) writeFileSync(at(name), text);

    const said = await undoAll();
    expect(contents()).toEqual({ ...theirs, plain: 'one' });
    for (const name of Object.keys(theirs)) expect(said).toContain(`${name}: someone else`);
    const forced = await undoAll({ overwrite: true });
    expect(contents()).toEqual({ edited: 'one', deleted: 'one', moved: 'own', plain: 'one', log: 'one' });
    await ok('undo_changes', { ids: [idOfUndo(forced)] });
    expect(contents()).toEqual({ ...theirs, plain: 'one' });
  });

  test("stops at someone else's edit between two calls, as its dry run says", async () => {
    const { ok, at, contents, undoAll } = inFolder({ a: 'one' });
    await ok('write_file', { path: 'a', content: 'two' });
    writeFileSync(at('a'), 'own');
    await ok('write_file', { path: 'a', content: 'three' });
    expect(await undoAll({ dryRun: true })).toMatch(/Would undo 1 change.*Left alone, 1 change/s);
    expect(await undoAll()).toMatch(/Undid 1 change.*Left alone, 1 change/s);
    expect(contents()).toEqual({ a: 'own' });
  });

  test("never removes a made folder with someone else's file in it", async () => {
    const { ok, at, contents, undoAll } = inFolder();
    await ok('write_file', { path: 'in/ours', content: '' });
    writeFileSync(at('in/theirs'), 'own');
    expect(await undoAll({ overwrite: true })).toContain('it is not an empty folder');
    expect(contents()).toEqual({ 'in/theirs': 'own' });
  });

  test.each(['a', 'b'])('undoes no part of a swap of which %s has changed', async (name) => {
    const { ok, at, contents, undoAll } = inFolder({ a: 'A', b: 'B' });
    await ok('move_files', {
      moves: [
        { source: at('a'), destination: at('b') },
        { source: at('b'), destination: at('a') },
      ],
    });
    writeFileSync(at(name), 'own');
    const said = await undoAll();
    expect(said).toContain(`/${name}: someone else`);
    expect(said).not.toContain('moving-');
    expect(contents()).toEqual({ a: 'B', b: 'A', [name]: 'own' });
  });

  test('does not follow a link that has replaced a folder', async () => {
    const { ok, at, list } = inFolder({ 'in/a': 'A' });
    const outside = tempFolder();
    await ok('delete_file', { path: 'in/a' });
    const ids = idsIn(await list());
    rmSync(at('in'), { recursive: true });
    symlinkSync(outside, at('in'));
    expect(await ok('undo_changes', { ids, overwrite: true })).toContain('outside the allowed folders');
    expect(readdirSync(outside)).toEqual([]);
  });

  test('undoes a rename that changed only accents', async () => {
    const { ok, contents, undoAll } = inFolder({ 'cafe\u0301': 'A' });
    await ok('move_file', { source: 'cafe\u0301', destination: 'caf\u00e9' });
    await undoAll();
    expect(contents()).toEqual({ 'cafe\u0301': 'A' });
  });

  test("restore_file says when it replaces someone else's work, and how to get that back", async () => {
    const { ok, at, contents } = inFolder({ a: 'one' });
    await ok('write_file', { path: 'a', content: 'two' });
    expect(await ok('restore_file', { path: 'a' })).not.toContain('someone else');
    writeFileSync(at('a'), 'own');
    expect(await ok('restore_file', { path: 'a', dryRun: true })).toContain("holds someone else's later work");
    const { version } = JSON.parse(
      /someone else's later work.*?(\{.*\})/.exec(await ok('restore_file', { path: 'a' }))[1],
    );
    await ok('restore_file', { path: 'a', version });
    expect(contents()).toEqual({ a: 'own' });
  });

  test.each([
    ['nothing', () => {}],
    ['a new file', (at) => writeFileSync(at('d/theirs'), 'own')],
    ['an edit', (at) => writeFileSync(at('d/b'), 'own')],
    ['a deletion', (at) => rmSync(at('d/b'))],
  ])("restore_file on a folder looks past the caller's own changes in it, and finds %s", async (what, work) => {
    for (const remake of [
      (ok) => ok('write_file', { path: 'd/b', content: 'B' }),
      (ok) => ok('copy_file', { source: 'other', destination: 'd' }),
    ]) {
      const { ok, at } = inFolder({ 'd/a': 'A', 'other/b': 'B', in: 'I' });
      await ok('delete_file', { path: 'd', recursive: true });
      await remake(ok);
      work(at);
      await ok('write_file', { path: 'd/new/c', content: 'one' });
      await ok('write_file', { path: 'd/new/c', content: 'two', append: true });
      await ok('move_file', { source: 'in', destination: 'd/in' });
      await ok('write_file', { path: 'd/in', content: 'three' });
      await ok('move_file', { source: 'd/in', destination: 'out' });
      await ok('delete_file', { path: 'd/new', recursive: true });
      expect((await ok('restore_file', { path: 'd' })).includes("someone else's later work")).toBe(what !== 'nothing');
    }
  });

  test("loses no edit that a move's fingerprint misses, and restore_file tells of it", async () => {
    const large = (start) => start + 'x'.repeat(100_000);
    const { ok, at, contents, undoAll } = inFolder({ a: large('old'), b: 'B', 'c/d': 'D', 'e/f': 'F' });
    await ok('move_file', { source: 'a', destination: 'b', overwrite: true });
    await ok('move_file', { source: 'c', destination: 'e', overwrite: true });
    for (const [moved, name, text] of [
      ['b', 'b', large('own')],
      ['e', 'e/d', 'own'],
    ]) {
      expect(await ok('restore_file', { path: moved, dryRun: true })).not.toContain('someone else');
      writeFileSync(at(name), text);
      utimesSync(at(name), new Date(), new Date(Date.now() + 60_000));
      expect(await ok('restore_file', { path: moved, dryRun: true })).toContain('someone else');
    }
    await undoAll();
    expect(contents()).toMatchObject({ a: large('own'), b: 'B', 'c/d': 'own', 'e/f': 'F' });
  });

  test.each([1, 300])('calls sent right after %i moves come after them', async (length) => {
    const names = Array.from({ length }, (_, index) => `note-${index}`);
    const { ok, at, contents } = inFolder(Object.fromEntries(names.map((name) => [name, name])));
    const last = `new/${names.at(-1)}`;
    const [, , read] = await Promise.all([
      ok('move_files', { moves: names.map((name) => ({ source: at(name), destination: at(`new/${name}`) })) }),
      ok('write_file', { path: last, content: '!', append: true }),
      ok('read_file', { path: last }),
    ]);
    expect([read, contents()[last]]).toEqual([`${names.at(-1)}!`, `${names.at(-1)}!`]);
  });

  test('refuses a bad selection', async () => {
    const { fails } = use();
    expect(await fails('undo_changes', {})).toContain('either');
    expect(await fails('undo_changes', { since: EVER, ids: ['a'] })).toContain('either');
    expect(await fails('undo_changes', { since: 'yesterday' })).toContain('not an ISO date');
    for (const id of ['', '../x', '0000000001aa'])
      expect(await fails('undo_changes', { ids: [id] })).toContain('has the id');
  });
});

test('since takes back what came later, states how it was read, and redoes nothing when asked twice', async () => {
  const { ok, folder } = await setUp({}, [], { TZ: 'Asia/Tokyo' });
  for (const name of ['a', 'b', 'c']) await ok('write_file', { path: name, content: '' }).then(() => sleep(2));
  const since = /(\S+)\+09:00 write_file\n {2}created b/.exec(await ok('list_changes'))[1];
  expect(await ok('undo_changes', { since })).toContain(
    `Undid 2 changes of 2 calls since ${since.slice(0, 19)}+09:00.`,
  );
  expect(await ok('undo_changes', { since })).toContain('nothing left to undo');
  expect(contentsOf(folder)).toEqual({ a: '' });
  expect(await ok('list_changes')).toMatch(/created b \(undone by \w{12}\)/);
});

test('pages through many calls, and through one large call', async () => {
  const { ok } = await setUp({}, ['--max-result-bytes=1000']);
  const names = Array.from({ length: 60 }, (_, index) => `a-note-with-the-number-${index}`);
  await Promise.all(names.map((name) => ok('write_file', { path: name, content: 'x' })));
  async function all(args, pattern) {
    const text = await ok('list_changes', args);
    return [...text.match(pattern), ...(nextArguments(text) ? await all(nextArguments(text), pattern) : [])].sort();
  }
  expect(await all({}, /(?<=created )\S+/g)).toEqual(names.sort());
  const id = idOfUndo(await ok('replace_in_files', { oldText: 'x', newText: 'y' }));
  expect(await all({ id }, /(?<=edited )\S+/g)).toEqual(names);
});

test('the shell sees and undoes what a server did, within its own fence', async () => {
  const files = { 'in/a': 'A', 'in/.env': 'E', 'out/b': 'B' };
  const { ok, env, at, folder } = await setUp(files, ['--allow', '.env']);
  for (const name of Object.keys(files)) await ok('delete_file', { path: name });
  const shell = (...args) => run(args, { env, cwd: at('in') });
  const { stdout } = await shell('history');
  expect(stdout.match(/deleted .*/g)).toEqual(['deleted a']);
  const hiddenId = idsIn(await ok('list_changes', { path: 'in/.env' }))[0];
  expect(await shell('undo', hiddenId)).toMatchObject({ code: 1, stderr: expect.stringContaining('No change') });
  writeFileSync(at('in/a'), 'own');
  expect(await shell('undo', '--since', EVER)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Left alone'),
  });
  expect((await shell('undo', ...idsIn(stdout), '--overwrite')).code).toBe(0);
  expect(contentsOf(folder)).toEqual({ 'in/a': 'A', 'out/': '' });
});

test('reads format 1 as documented, names callers, and undoes by time only their own', async () => {
  const { ok, folder, journal, at } = await setUp({});
  const segment = (time) => `${Math.floor(time / 600e6) * 600}-elsewhere.jsonl`;
  function plant(name, time) {
    const call = `${time.toString(36).padStart(10, '0')}aa`;
    const step = {
      call,
      tool: 'write_file',
      caller: 'ann',
      time,
      action: 'created',
      path: at(name),
      after: 'file:1:3554254475',
    };
    const lines = [
      JSON.stringify(step),
      '{"call":"cut of',
      JSON.stringify({ step: `${call}:${time}`, outcome: 'done' }),
    ];
    writeFiles(folder, { [name]: 'A' });
    mkdirSync(journal, { recursive: true });
    appendFileSync(path.join(journal, segment(time)), `\n${lines.join('\n')}`);
    return call;
  }
  const [recent, old] = [Date.now() * 1000 - 3600e6, Date.now() * 1000 - 8 * 24 * 3600e6];
  const id = plant('anns', recent);
  plant('old', old);
  await ok('write_file', { path: 'mine', content: '' });
  expect(existsSync(path.join(journal, segment(old)))).toBe(false);
  expect(await ok('list_changes')).toMatch(
    /write_file\n {2}created mine\n.* write_file by "ann"\n {2}created anns\n\[/,
  );
  expect(await ok('undo_changes', { since: EVER })).toContain('Left 1 call made by others');
  expect(contentsOf(folder)).toEqual({ anns: 'A', old: 'A' });
  await ok('undo_changes', { ids: [id] });
  expect(contentsOf(folder)).toEqual({ old: 'A' });
});

test('says when a version is gone', async () => {
  const { ok, state } = await setUp({ a: 'A' });
  await ok('delete_file', { path: 'a' });
  rmSync(path.join(state, 'versions/2'), { recursive: true });
  expect(await ok('list_changes')).toContain('cannot be undone: its saved version is no longer kept');
  expect(await ok('undo_changes', { since: EVER })).toContain('deleted a: its saved version is no longer kept');
});

test("records what a tool of the user's own did", async () => {
  const tool = {
    description: 'Stamps a file.',
    type: 'object',
    properties: { path: { type: 'string', description: 'The file.', 'x-path': 'write' } },
    required: ['path'],
    'x-tool': { effect: 'write', module: './stamp.mjs' },
  };
  const code = "import fs from 'node:fs'; export default ({ path }) => (fs.appendFileSync(path, '!'), 'Done.');";
  const tools = tempFolder({ 'stamp.json': JSON.stringify(tool), 'stamp.mjs': code });
  const { ok, folder } = await setUp({ a: 'A' }, ['--tools', tools]);
  for (const name of ['a', 'b']) await ok('stamp', { path: name });
  expect(await ok('list_changes')).toMatch(/stamp\n {2}created b\n.* stamp\n {2}edited a/);
  await ok('undo_changes', { since: EVER });
  expect(contentsOf(folder)).toEqual({ a: 'A' });
});

describe('in the middle of a batch', () => {
  const names = Array.from({ length: 80 }, (_, index) => `note-${index}`);
  const files = Object.fromEntries(names.map((name) => [name, `old ${name}`]));
  const BATCHES = {
    replace_in_files: { oldText: 'old', newText: 'new' },
    move_files: { moves: names.map((source, index) => ({ source, destination: names.at(index - 1) })) },
  };
  /** The environment of a server that runs `action` right before or after its 40th change of a name in its folder. */
  function atFortieth(when, action) {
    const preload = `const fs = require('node:fs'); let left = 40;
      for (const name of ['renameSync', 'linkSync']) {
        const real = fs[name];
        fs[name] = (from, to) => {
          const isDue = /note-\\d+$/.test(to) && --left === 0;
          if (isDue && ${when === 'before'}) { ${action} }
          real(from, to);
          if (isDue) { ${action} }
        };
      }`;
    return { NODE_OPTIONS: `--require ${path.join(tempFolder({ 'preload.cjs': preload }), 'preload.cjs')}` };
  }
  const cases = Object.keys(BATCHES).flatMap((tool) => ['before', 'after'].map((when) => [tool, when]));

  test.each(cases)('%s, killed just %s a rename, loses nothing and can be undone', async (tool, when) => {
    const { call, folder, state } = await setUp(files, [], atFortieth(when, "process.kill(process.pid, 'SIGKILL')"));
    await expect(call(tool, BATCHES[tool])).rejects.toThrow(/closed/);
    const left = contentsOf(folder);
    expect(left).not.toEqual(files);
    const kept = Object.entries(left).flatMap(([name, text]) =>
      name.endsWith('.tmp') ? [] : [text.replace('new', 'old')],
    );
    expect(new Set(kept)).toEqual(new Set(Object.values(files)));

    const { ok } = await connect([folder], { env: { PEGBOARD_STATE_DIR: state } });
    const [id] = idsIn(await ok('list_changes'));
    expect(await ok('list_changes', { id })).toContain('(cut short)');
    expect(await ok('undo_changes', { ids: [id] })).not.toContain('Left alone');
    expect(contentsOf(folder)).toEqual(files);
    expect(names.filter((name) => statSync(path.join(folder, name)).nlink > 1)).toEqual([]);
  });

  test.each(Object.keys(BATCHES))('%s takes back its own part when the disk fails', async (tool) => {
    const fail =
      "left = name === 'linkSync' ? 1 : 0; throw Object.assign(new Error(), { code: 'ENOSPC', syscall: 'rename' })";
    const { fails, ok, folder } = await setUp(files, [], atFortieth('before', fail));
    expect(await fails(tool, BATCHES[tool])).toMatch(/note-\d+.*the disk is full\. Nothing was changed\./);
    expect(contentsOf(folder)).toEqual(files);
    expect(await ok('list_changes')).toContain('No changes.');
  });
});
