import { beforeAll, expect, test } from '@jest/globals';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { gitSetup, script, tripwire } from '../../support/git.js';
import { eventually } from '../../support/server.js';

let setup;
beforeAll(async () => {
  setup = await gitSetup();
});

const commit = (...paths) => ({ message: 'Second', paths });
const committed = (repo) =>
  repo.git('-c', 'core.quotePath=false', 'show', '--format=', '--name-status', '--no-renames');
const snapshot = ({ root }) => ({
  index: readFileSync(path.join(root, '.git/index')),
  files: readdirSync(path.join(root, '.git'), { recursive: true }).sort(),
});

test('the first commit of a repository, with its message as it was given', async () => {
  const repo = setup.repository();
  repo.write({ 'ü 文.txt': 'a\n', 'other.txt': '' });
  repo.git('add', 'other.txt');
  repo.git('update-index', '--split-index');
  const message = '# Résumé\n\n$(date) and "more"';
  const text = await repo.ok('git_commit', { message, paths: ['ü 文.txt'] });
  expect(text).toMatch(/^Committed [0-9a-f]{10} with 1 file on main\.\nadded: ü 文\.txt$/);
  expect(repo.git('log', '--format=%an%n%B')).toBe(`Test User\n${message}`);
  expect(repo.git('status', '--short')).toBe('A  other.txt');
});

test('holds only the named paths, and leaves the rest staged as it was', async () => {
  const repo = setup.repository({ 'a.txt': '1', 'half.txt': '1', 'dir/gone.txt': '1', 'removed.txt': '1' });
  repo.write({ 'half.txt': '2', 'a.txt': '2', 'new.txt': '1', 'intended.txt': '1' });
  repo.git('add', 'half.txt', 'new.txt', 'a.txt');
  repo.git('add', '--intent-to-add', 'intended.txt');
  repo.git('rm', 'removed.txt');
  repo.write({ 'half.txt': '3', 'a.txt': '3', 'dir/deep/new.txt': '1', '*.txt': '' });
  rmSync(path.join(repo.root, 'dir/gone.txt'));

  await repo.ok('git_commit', commit('a.txt', 'dir', '*.txt'));
  expect(committed(repo)).toBe('A\t*.txt\nM\ta.txt\nA\tdir/deep/new.txt\nD\tdir/gone.txt');
  expect([repo.git('show', 'HEAD:a.txt'), repo.git('show', ':half.txt')]).toEqual(['3', '2']);
  expect(repo.git('status', '--short', '--no-renames')).toBe(
    'MM half.txt\n A intended.txt\nA  new.txt\nD  removed.txt',
  );
});

test('commits a rename, a link, a file that became a folder, an untracking and a protected file', async () => {
  const repo = setup.repository({ old: 'text\n', target: '1', was: '1', '.gitignore': '', log: '1' });
  renameSync(path.join(repo.root, 'old'), path.join(repo.root, 'new'));
  symlinkSync('target', path.join(repo.root, 'link'));
  rmSync(path.join(repo.root, 'was'));
  repo.git('rm', '--cached', 'log');
  repo.write({ target: '2', 'was/inner': '1', '.gitignore': 'log\n', '.vscode/tasks.json': '{}' });
  await repo.ok('git_commit', commit('old', 'new', 'link', 'was', 'log', '.gitignore', '.vscode/tasks.json'));
  expect(repo.git('status', '--short')).toBe(' M target');
  expect(committed(repo)).toContain('A\tlink\nD\tlog\nA\tnew\nD\told\nD\twas\nA\twas/inner');
});

test('a path that is counted from the repository gets the one that was meant', async () => {
  const repo = setup.repository({ 'a.txt': '1' });
  expect(await setup.fails('git_commit', { ...commit('a.txt'), path: repo.root })).toContain(
    `Did you mean "${path.join(repo.root, 'a.txt')}"?`,
  );
});

test('a dry run, and each commit that fails, leaves the repository exactly as it was', async () => {
  const repo = setup.repository({ 'a.txt': '1', 'same.txt': '1', '.gitignore': 'build/\n' });
  repo.write({ 'a.txt': '2', 'new.txt': '1', 'build/out.js': '' });
  const nested = setup.repository({ 'b.txt': '' }, { parent: repo.root });
  const before = snapshot(repo);
  expect(await repo.ok('git_commit', { ...commit('a.txt', 'new.txt'), dryRun: true })).toBe(
    'Would commit 2 files on main.\nmodified: a.txt\nadded: new.txt',
  );
  for (const [args, reason] of [
    [commit('same.txt'), 'Nothing to commit'],
    [commit('new.txt', 'typo.txt'), 'typo.txt'],
    [commit('new.txt', 'build/out.js'), 'ignored'],
    [commit('new.txt', path.join(nested.root, 'b.txt')), 'is not in the repository'],
    [commit('.'), 'a repository of its own'],
    [{ ...commit('new.txt'), message: ' \n' }, 'empty'],
  ]) {
    expect(await repo.fails('git_commit', args)).toContain(reason);
  }
  expect(snapshot(repo)).toEqual(before);

  repo.git('config', 'user.name', '');
  for (const dryRun of [true, false]) {
    expect(await repo.fails('git_commit', { ...commit('new.txt'), dryRun })).toContain('empty ident name');
  }
  expect(snapshot(repo).index).toEqual(before.index);
});

test.each(['rebase', 'cherry-pick'])('is refused during a %s', async (operation) => {
  const repo = setup.repository({ 'a.txt': 'base\n' });
  repo.git('checkout', '-b', 'side');
  repo.commit('Side', { 'a.txt': 'side\n' });
  repo.git('checkout', 'main');
  repo.commit('Main', { 'a.txt': 'main\n' });
  repo.tryGit(operation, 'side');
  repo.write({ 'b.txt': '' });
  const before = snapshot(repo);
  expect(await repo.fails('git_commit', commit('b.txt'))).toContain(`A ${operation} is in progress`);
  expect(snapshot(repo)).toEqual(before);
});

test("a conflict that a stash left cannot be committed, and outlasts another file's commit", async () => {
  const repo = setup.repository({ 'a.txt': 'base\n' });
  repo.write({ 'a.txt': 'stashed\n' });
  repo.git('stash');
  repo.commit('Main', { 'a.txt': 'main\n' });
  repo.tryGit('stash', 'pop');
  repo.write({ 'b.txt': '' });
  expect(await repo.fails('git_commit', commit('a.txt'))).toContain('has a conflict');
  await repo.ok('git_commit', commit('b.txt'));
  expect([committed(repo), repo.git('status', '--short')]).toEqual(['A\tb.txt', 'UU a.txt']);
});

test('on a detached head, says that the commit is on no branch', async () => {
  const repo = setup.repository({ 'a.txt': '1' });
  repo.git('checkout', '--detach');
  repo.write({ 'a.txt': '2' });
  expect(await repo.ok('git_commit', commit('a.txt'))).toContain('on no branch');
});

test('a sparse checkout loses none of the files that it leaves out', async () => {
  const repo = setup.repository({ 'in/a.txt': '1', 'out/b.txt': '1' });
  repo.git('sparse-checkout', 'set', '--cone', '--sparse-index', 'in');
  repo.write({ 'in/a.txt': '2', 'staged.txt': '' });
  repo.git('add', 'staged.txt');
  await repo.ok('git_commit', commit('in'));
  expect([committed(repo), repo.git('status', '--short')]).toEqual(['M\tin/a.txt', 'A  staged.txt']);
});

test('commits sent at once all land', async () => {
  const repo = setup.repository({ 'a.txt': '1' });
  const names = ['1', '2', '3', '4', '5'];
  repo.write(Object.fromEntries(names.map((name) => [name, name])));
  await Promise.all(names.map((name) => repo.ok('git_commit', { message: name, paths: [name] })));
  expect([repo.git('log', '--format=%s'), repo.git('status', '--short')]).toEqual(['5\n4\n3\n2\n1\nFirst', '']);
});

test("another program's lock on the index is respected", async () => {
  const repo = setup.repository({ 'a.txt': '1' });
  repo.write({ 'a.txt': '2', '.git/index.lock': 'theirs' });
  expect(await repo.fails('git_commit', commit('a.txt'))).toContain('Another git process');
  expect(readFileSync(path.join(repo.root, '.git/index.lock'), 'utf8')).toBe('theirs');
});

test.each([
  ['pre-commit', ' M a.txt'],
  ['post-commit', ''],
])('cancelled in a %s hook, it leaves no lock, and an index that fits HEAD', async (hook, status) => {
  const { program, runs } = tripwire('sleep 100');
  const repo = setup.repository({ 'a.txt': '1' });
  repo.write({ 'a.txt': '2' });
  script(path.join(repo.root, '.git/hooks', hook), program);
  const { call } = await setup.serve(repo.root, '--git-hooks');
  const controller = new AbortController();
  const calling = call('git_commit', commit('a.txt'), { signal: controller.signal }).catch(() => {});
  await eventually(() => expect(runs()).not.toBe(''));
  controller.abort();
  await calling;
  await eventually(() => expect(existsSync(path.join(repo.root, '.git/index.lock'))).toBe(false));
  expect(repo.git('status', '--short')).toBe(status);
});

test('where the first folder is no repository, the files say which one is meant', async () => {
  const repo = setup.repository({ 'a.txt': '1' });
  repo.write({ 'a.txt': '2' });
  await setup.ok('git_commit', commit(`${path.basename(repo.root)}/a.txt`));
  expect(committed(repo)).toBe('M\ta.txt');
});

test('says when a named file was only partly staged', async () => {
  const repo = setup.repository({ 'a.txt': '1', 'b.txt': '1' });
  repo.write({ 'a.txt': '2', 'b.txt': '2' });
  repo.git('add', '.');
  repo.write({ 'a.txt': '3' });
  expect(await repo.ok('git_commit', commit('.'))).toContain('unstaged changes too, of the partly staged "a.txt".');
});

test('with staged, commits just the index, and can stop tracking a hidden file', async () => {
  const repo = setup.repository({ 'half.txt': '1', 'log.txt': '1', '.env': 'SECRET' });
  const staged = { message: 'Second', staged: true };
  expect(await repo.fails('git_commit', staged)).toContain('nothing is staged');
  expect(await repo.fails('git_commit', { message: 'Second' })).toContain('Give "paths"');
  expect(await repo.fails('git_commit', { ...staged, paths: ['half.txt'] })).toContain('cannot go with');
  repo.write({ 'half.txt': '2', 'intended.txt': '1' });
  repo.git('add', 'half.txt');
  repo.git('add', '--intent-to-add', 'intended.txt');
  repo.git('rm', '--cached', 'log.txt', '.env');
  repo.write({ 'half.txt': '3' });
  expect(await repo.ok('git_commit', staged)).toMatch(
    /3 files.*\n.*1 hidden file.*\nmodified: half.txt\ndeleted: log.txt$/,
  );
  expect([committed(repo), repo.git('show', 'HEAD:half.txt')]).toEqual(['D\t.env\nM\thalf.txt\nD\tlog.txt', '2']);
  expect(repo.git('status', '--short')).toBe(' M half.txt\n A intended.txt\n?? .env\n?? log.txt');
});

test.each(['app/.env', 'outside.txt'])('with staged, refuses the contents of %s', async (name) => {
  const repo = setup.repository({ 'app/a.txt': '1' });
  repo.write({ [name]: 'SECRET', 'app/a.txt': '2' });
  repo.git('add', '.');
  const before = snapshot(repo);
  const { fails } = await setup.serve(path.join(repo.root, 'app'));
  expect(await fails('git_commit', { message: 'Second', staged: true })).toContain('the contents of 1 hidden file.');
  expect(snapshot(repo)).toEqual(before);
});
