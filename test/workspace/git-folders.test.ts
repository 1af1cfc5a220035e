import { beforeAll, expect, test } from '@jest/globals';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { gitSetup } from '../support/git.js';

let setup;
beforeAll(async () => {
  setup = await gitSetup();
});

/** A repository that holds a bare clone, each with a token in its config. */
function withBareClone() {
  const repo = setup.repository({ 'a.txt': 'a' });
  repo.git('clone', '--bare', '.', 'box/.bare');
  for (const folder of ['.git', 'box/.bare']) {
    repo.git('--git-dir', folder, 'config', 'http.extraHeader', 'SECRET');
    repo.write({ [`${folder}/COMMIT_EDITMSG`]: 'SECRET', [`${folder}/rebase-merge/patch`]: 'SECRET' });
    repo.write({ [`${folder}/new-in-git`]: 'SECRET', [`${folder}/modules/a/config`]: 'SECRET' });
  }
  const at = (name) => path.join(repo.root, name);
  return { ...repo, at, namesIn: (name) => readdirSync(at(name), { recursive: true }).sort() };
}

async function expectHidden(gitFolder) {
  expect(await setup.ok('read_file', { path: `${gitFolder}/HEAD` })).toBe('ref: refs/heads/main\n');
  expect(await setup.ok('list_directory', { path: gitFolder })).toMatch(
    /^HEAD\ndescription\nhooks\/\ninfo\/\n(packed-refs\n)?refs\/$/,
  );
  for (const name of ['config', 'COMMIT_EDITMSG', 'rebase-merge/patch', 'new-in-git', 'modules/a/config', 'absent'])
    expect(await setup.fails('read_file', { path: `${gitFolder}/${name}` })).toMatch(/is hidden.*--allow/);
  for (const start of [gitFolder, path.dirname(gitFolder)]) {
    expect(await setup.ok('search_content', { path: start, pattern: 'SECRET' })).toMatch(/^No matches/);
    expect(await setup.ok('search_files', { path: start, pattern: 'config' })).toMatch(/^No matches/);
  }
}

test.each(['.git', 'box/.bare'])('%s shows only what is known to be safe', async (name) => {
  await expectHidden(withBareClone().at(name));
});

test.each([
  ['copy_file', '.', '../whole', '.git', '../whole/.git'],
  ['copy_file', '.git', 'x/plain', '.git', 'x/plain'],
  ['copy_file', 'box/.bare', 'x/plain', 'box/.bare', 'x/plain'],
  ['copy_file', 'box', 'x', 'box/.bare', 'x/.bare'],
  ['move_file', 'box', 'x', 'box/.bare', 'x/.bare'],
])('after %s of %s to %s, the repository is whole and hidden', async (tool, source, destination, from, to) => {
  const { at, git, namesIn } = withBareClone();
  const before = namesIn(from);
  expect(await setup.ok(tool, { source: at(source), destination: at(destination) })).not.toContain('Left out');
  expect(namesIn(to)).toEqual(before);
  expect(git('--git-dir', to, 'show', 'HEAD:a.txt')).toBe('a');
  await expectHidden(at(to));
});

test('a read that is sent right behind the move of a bare repository is refused', async () => {
  const { at } = withBareClone();
  const [, ...reads] = await Promise.all([
    setup.ok('move_file', { source: at('box'), destination: at('x') }),
    setup.call('read_file', { path: at('x/.bare/config') }),
    setup.call('search_content', { path: at('x/.bare/modules'), pattern: 'SECRET' }),
    setup.call('copy_file', { source: at('x/.bare/config'), destination: at('plain') }),
  ]);
  expect(reads.map(({ isError }) => isError)).toEqual([true, true, true]);
});

test('a work tree inside a bare repository is an ordinary folder', async () => {
  const { at, git } = withBareClone();
  git('--git-dir', 'box/.bare', 'worktree', 'add', 'box/.bare/main', 'main');
  expect(await setup.ok('search_content', { path: at('box'), pattern: '^a$|SECRET' })).toMatch(
    /main\/a.txt.*in 1 file/s,
  );
  expect(await setup.ok('git_show', { path: at('box/.bare/main') })).toContain('+a');
});

test('a file named HEAD does not by itself hide its folder', async () => {
  const { at, write } = withBareClone();
  write({ 'release/HEAD': 'a'.repeat(40), 'release/notes': 'text' });
  expect(await setup.ok('read_file', { path: at('release/notes') })).toBe('text');
});

test('--allow shows more of a git folder', async () => {
  const { root } = withBareClone();
  const { ok, fails } = await setup.serve(root, '--allow', 'COMMIT_EDITMSG');
  expect(await ok('read_file', { path: '.git/COMMIT_EDITMSG' })).toBe('SECRET');
  await fails('read_file', { path: '.git/new-in-git' });
});
