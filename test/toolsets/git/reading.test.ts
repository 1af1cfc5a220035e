import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { chmodSync, readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { recordSplitter } from '../../../src/toolsets/git/plumbing/bytes.js';
import { gitSetup } from '../../support/git.js';
import { nextArguments } from '../../support/server.js';

let setup;
beforeAll(async () => {
  setup = await gitSetup();
});

test('a repository with no commits yet can be looked at', async () => {
  const repo = setup.repository();
  repo.write({ 'a.txt': 'one\n', 'docs/b.txt': '' });
  repo.git('add', 'a.txt');
  expect(await repo.ok('git_status')).toBe(
    'On branch main, with no commits yet.\nstaged added: a.txt\nuntracked: docs/',
  );
  expect(await repo.ok('git_diff')).toBe('=== added: a.txt\n@@ -0,0 +1 @@\n+one');
  expect(await repo.ok('git_log')).toBe('No commits yet.');
  expect(await repo.fails('git_show')).toContain('no commits yet');
});

test('a folder outside any repository is named as such, even if it looks like a bare one', async () => {
  const bare = setup.repository(undefined, { init: ['--bare'] });
  expect(await bare.fails('git_log')).toContain('is not in a git repository');
});

test('a rename is one under either name, and under a folder that it leaves or enters', async () => {
  const text = 'one\ntwo\nthree\nfour\n';
  const repo = setup.repository({ 'a/old.txt': text, 'b/other.txt': 'x\n', 'c.txt': 'x\n' });
  repo.git('mv', 'a/old.txt', 'b/new.txt');
  repo.write({ 'b/new.txt': `${text}five\n`, 'c.txt': 'y\n' });
  const renamed = 'renamed: a/old.txt -> b/new.txt (+1 -0)';
  const at = (name) => ({ path: path.join(repo.root, name), summary: true });
  expect(await repo.ok('git_diff', at('b'))).toBe(renamed);
  repo.git('commit', '-am', 'Rename');
  for (const name of ['b/new.txt', 'a/old.txt', 'b'])
    expect((await repo.ok('git_show', at(name))).match(/^\w+: .*\)$/gm)).toEqual([renamed]);
});

test('a diff names what is staged but undone in the work tree', async () => {
  const repo = setup.repository({ 'a.txt': 'one\n', 'b.txt': 'one\n' });
  repo.write({ 'a.txt': 'two\n', 'new.txt': 'new\n' });
  repo.git('add', '.');
  repo.write({ 'a.txt': 'one\n' });
  rmSync(path.join(repo.root, 'new.txt'));
  const note = '[Staged, but undone in the work tree: "a.txt", "new.txt". "staged": true shows that.]';
  expect(await repo.ok('git_diff')).toBe(note);
  expect(await repo.ok('git_diff', { staged: true })).toContain('-one\n+two');
  repo.write({ 'b.txt': 'two\n' });
  repo.git('add', 'b.txt');
  expect(await repo.ok('git_diff', { summary: true })).toBe(`modified: b.txt (+1 -1)\n${note}`);
});

test('status and diff tell staged from unstaged, and know renames and names in any script', async () => {
  const repo = setup.repository({
    'old name.txt': 'same\n',
    '日本語.txt': 'a\n',
    'gone.txt': 'x\n',
    'q"\t.txt': '1\n',
  });
  repo.git('mv', 'old name.txt', 'новое имя.txt');
  repo.write({ '日本語.txt': 'é\n', 'q"\t.txt': '2\n' });
  rmSync(path.join(repo.root, 'gone.txt'));
  expect((await repo.ok('git_status')).split('\n')).toEqual([
    'On branch main.',
    'unstaged deleted: gone.txt',
    'unstaged modified: "q\\"\\t.txt"',
    'staged renamed: old name.txt -> новое имя.txt',
    'unstaged modified: 日本語.txt',
  ]);
  expect(await repo.ok('git_diff', { staged: true })).toBe('=== renamed: old name.txt -> новое имя.txt');
  const diff = await repo.ok('git_diff');
  expect(diff).toContain('=== modified: 日本語.txt\n@@ -1 +1 @@\n-a\n+é');
  expect(diff).toContain('-1\n+2');
  expect(await repo.ok('git_diff', { summary: true })).toContain('deleted: gone.txt (+0 -1)');
});

test('a file that was only touched is no change, and reading leaves the index alone', async () => {
  const repo = setup.repository({ 'a.txt': 'a\n' });
  const index = () => readFileSync(path.join(repo.root, '.git/index'));
  const before = index();
  utimesSync(path.join(repo.root, 'a.txt'), 1, 1);
  expect(await repo.ok('git_diff', { summary: true })).toBe('No changes to tracked files.');
  expect(await repo.ok('git_status')).toContain('clean');
  expect(index()).toEqual(before);
});

test('a status of one folder does not call the whole work tree clean', async () => {
  const repo = setup.repository({ 'dir/a.txt': '' });
  repo.write({ 'b.txt': '' });
  expect(await repo.ok('git_status', { path: `${repo.root}/dir` })).toMatch(/No changes in .*dir\.$/);
});

test('binary files, modes, links and text that is not UTF-8 are named for what they are', async () => {
  const repo = setup.repository({ bin: Buffer.from([0, 1]), run: '', link: 'text\n', latin: 'a\n' });
  repo.write({ bin: Buffer.from([0, 2]), latin: Buffer.from('café\n', 'latin1') });
  chmodSync(path.join(repo.root, 'run'), 0o755);
  rmSync(path.join(repo.root, 'link'));
  symlinkSync('run', path.join(repo.root, 'link'));
  const diff = await repo.ok('git_diff');
  for (const part of ['bin\nBinary file.', 'new mode 100755', 'type changed: link', '+caf\\xe9 [not UTF-8]']) {
    expect(diff).toContain(part);
  }
  expect(await repo.ok('git_show', { revision: 'HEAD:bin' })).toBe('A binary file of 2 B.');
});

test('a conflict and a detached head are reported', async () => {
  const repo = setup.repository({ 'a.txt': 'base\n' });
  repo.git('checkout', '-b', 'side');
  repo.commit('Side', { 'a.txt': 'side\n' });
  repo.git('checkout', '--detach', 'main');
  const id = repo.commit('Main', { 'a.txt': 'main\n' });
  repo.tryGit('merge', 'side');
  expect(await repo.ok('git_status')).toBe(
    `HEAD is detached at ${id.slice(0, 10)}.\nA merge is in progress.\nconflict: a.txt`,
  );
  expect(await repo.ok('git_diff')).toContain('+<<<<<<< HEAD');
  expect(await repo.ok('git_diff', { staged: true })).toBe('=== conflict: a.txt');
});

test('log, show and diff take revisions, ranges and filters', async () => {
  const repo = setup.repository({ 'a.txt': 'one\n', 'dir/c.txt': 'no last break' });
  repo.git('tag', '-a', '-m', 'One', 'v1');
  repo.git('checkout', '-b', 'side');
  repo.commit('Add b\n\nBecause (of) b.', { 'b.txt': 'b\n' });
  repo.git('checkout', 'main');
  repo.commit('Change a', { 'a.txt': 'two\n' });
  const subjects = async (args) => (await repo.ok('git_log', args)).split('\n').map((line) => line.split(': ')[1]);

  expect(await repo.ok('git_log', { revision: 'v1' })).toMatch(/^[0-9a-f]{7} \d{4}-\d\d-\d\d Test User: First$/);
  expect(await subjects({ revision: 'main..side' })).toEqual(['Add b']);
  expect(await subjects({ revision: 'side', message: '(OF' })).toEqual(['Add b']);
  expect(await subjects({ path: path.join(repo.root, 'dir') })).toEqual(['First']);
  expect(await repo.ok('git_log', { author: 'nobody' })).toBe('No commits match.');
  expect(await repo.ok('git_diff', { revision: 'main...side', summary: true })).toBe('added: b.txt (+1 -0)');
  expect(await repo.ok('git_diff', { revision: 'main..side' })).toContain('-two\n+one');
  expect(await repo.ok('git_diff', { revision: 'v1' })).toContain('-one\n+two');
  expect(await repo.ok('git_show', { revision: 'side' })).toMatch(
    /Add b\n.*\n {2}Because \(of\) b\.\n+=== added: b.txt/,
  );
  expect(await repo.ok('git_show', { revision: 'v1' })).toContain('+no last break');
  expect(await repo.ok('git_show', { revision: 'v1:a.txt' })).toBe('one\n');
  expect(await repo.ok('git_show', { revision: 'v1:./c.txt', path: `${repo.root}/dir` })).toBe('no last break');
  expect(await repo.fails('git_show', { revision: 'v1:b.txt' })).toContain('has no file "b.txt"');
});

test('a linked worktree and a SHA-256 repository work', async () => {
  const repo = setup.repository(undefined, { parent: setup.home, init: ['--object-format=sha256'] });
  repo.commit('First', { 'a.txt': 'a\n' });
  repo.git('worktree', 'add', path.join(setup.folder, 'linked'));
  const linked = setup.repositoryAt(path.join(setup.folder, 'linked'));
  expect(await linked.ok('git_show')).toContain('=== added: a.txt');
  linked.write({ 'a.txt': 'b\n' });
  expect(await linked.ok('git_commit', { message: 'B', paths: ['a.txt'] })).toContain('on linked');
  expect(linked.git('status', '--short')).toBe('');
});

test('a submodule can be looked into where its parent is not allowed', async () => {
  const library = setup.repository({ 'a.txt': 'a\n' });
  const parent = setup.repository({});
  parent.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.root, 'library');
  const { ok } = await setup.serve(path.join(parent.root, 'library'));
  expect(await ok('git_show')).toContain('=== added: a.txt');
});

test('following the pages gives every line once', async () => {
  const lines = Array.from({ length: 400 }, (_, index) => `line ${index} é`);
  const repo = setup.repository({ 'long.txt': lines.join('\n'), 'wide.txt': 'é'.repeat(2e6) });
  for (const number of [1, 2, 3]) repo.commit(`Commit ${number}`);
  repo.write(Object.fromEntries(lines.map((line) => [line, ''])));
  const { ok } = await setup.serve(repo.root, '--max-result-bytes', '2000');
  async function allOf(tool, args) {
    const text = await ok(tool, args);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(2000);
    const next = nextArguments(text);
    return next ? [...text.split('\n').slice(0, -1), ...(await allOf(tool, next))] : text.split('\n');
  }

  expect(await allOf('git_show', { revision: 'HEAD:long.txt' })).toEqual(lines);
  const added = (await allOf('git_show', { revision: 'HEAD~3' })).filter((line) => line.startsWith('+'));
  expect(added).toEqual([...lines.map((line) => `+${line}`), expect.stringMatching(/^\+é+… \[rest of line cut\]$/)]);
  expect(await allOf('git_status', {})).toHaveLength(401);
  expect(await allOf('git_log', { limit: 3 })).toHaveLength(4);
});

test('records come out the same however the output is chunked', () => {
  const record = fc.string().filter((text) => !text.includes('\n'));
  const property = fc.property(fc.array(record), fc.integer({ min: 1, max: 9 }), (records, size) => {
    const got = [];
    const split = recordSplitter('\n', (one) => void got.push(one));
    const bytes = Buffer.from(records.map((one) => `${one}\n`).join(''));
    for (let at = 0; at < bytes.length; at += size) split(bytes.subarray(at, at + size));
    expect(got).toEqual(records);
  });
  fc.assert(property, { seed: 1 });
});

test('a mistyped path does not pass for one without changes, though a deleted one can be looked at', async () => {
  const repo = setup.repository({ 'notes.txt': 'a\n', 'gone.txt': 'a\n' });
  repo.git('rm', 'gone.txt');
  for (const tool of ['git_status', 'git_diff']) {
    expect(await repo.fails(tool, { path: `${repo.root}/notse.txt` })).toContain('notes.txt');
    expect(await repo.ok(tool, { path: `${repo.root}/gone.txt` })).toContain('deleted: gone.txt');
  }
});
