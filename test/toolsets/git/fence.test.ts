import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { existsSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../../support/folders.js';
import { gitSetup } from '../../support/git.js';

let setup;
beforeAll(async () => {
  setup = await gitSetup();
});

describe('with only part of a repository allowed', () => {
  const FORBIDDEN = /SECRET|\.env|outside|private/;
  const lines = (word) => `${word}\n`.repeat(20);
  let repo, server;

  beforeAll(async () => {
    const version = (n) => ({
      'outside.txt': `SECRET ${n}\n`,
      'app-private/a.txt': `SECRET ${n}\n`,
      'app/.env': `SECRET ${n}\n`,
      'app/private/b.txt': `SECRET ${n}\n`,
      'app/open.txt': `open ${n}\n`,
    });
    repo = setup.repository({ ...version(1), 'app/old.env': lines('SECRET'), 'moved-outside.txt': lines('moved') });
    repo.git('mv', 'app/old.env', 'app/new.env');
    repo.git('mv', 'moved-outside.txt', 'app/moved.txt');
    repo.commit('Rename');
    repo.git('checkout', '-b', 'side');
    repo.commit('Side', version(2));
    repo.git('checkout', 'main');
    repo.commit('Main', version(3));
    repo.tryGit('merge', 'side');
    repo.commit('Merge', version(4));
    repo.write({ ...version(5), 'app/.env.local': 'SECRET' });
    repo.git('stash', '--include-untracked');
    repo.commit('Again', version(6));
    repo.tryGit('stash', 'apply');
    server = await setup.serve(path.join(repo.root, 'app'), '--deny', 'private');
  });

  test.each([
    ['git_status', {}],
    ['git_diff', {}],
    ['git_diff', { staged: true }],
    ['git_diff', { revision: 'HEAD~4..HEAD' }],
    ['git_diff', { revision: 'side', summary: true }],
    ['git_show', { revision: 'HEAD~1' }],
    ['git_show', { revision: 'HEAD~4' }],
    ['git_show', { revision: 'stash' }],
  ])('%s %j shows open files alone, and says so', async (tool, args) => {
    const text = await server.ok(tool, args);
    expect(text).toMatch(/: open\.txt[^]*Left out: \d hidden file/);
    expect(text).not.toMatch(FORBIDDEN);
  });

  test.each(['HEAD~3', 'stash^3'])('a rename or a stash gives nothing away (%s)', async (revision) => {
    expect(await server.ok('git_show', { revision })).not.toMatch(FORBIDDEN);
  });

  test('a file outside or hidden cannot be had by its path in a commit', async () => {
    expect(await server.ok('git_show', { revision: 'HEAD:app/open.txt' })).toBe('open 6\n');
    expect(await server.fails('git_show', { revision: 'HEAD:app/.env' })).toContain('--allow');
    const paths = ['outside.txt', './../outside.txt', 'app/../outside.txt', 'app//.env', './.env', 'app/private/b.txt'];
    const others = [':app/.env', ':2:outside.txt', 'HEAD:', 'HEAD:app', 'HEAD:app/open.txt\nHEAD:outside.txt'];
    for (const revision of [...paths.map((file) => `HEAD:${file}`), ...others]) {
      expect(await server.fails('git_show', { revision })).not.toContain('SECRET');
    }
  });

  test('a blob or a tree is no revision, even behind a tag', async () => {
    const [blob, tree] = ['HEAD:outside.txt', 'HEAD:app-private'].map((name) => repo.git('rev-parse', name));
    repo.git('tag', 'blob-tag', blob);
    for (const revision of [blob, tree, 'blob-tag', `${tree}:app/open.txt`, `${blob}..${blob}`, 'HEAD^{tree}']) {
      for (const tool of ['git_show', 'git_diff', 'git_log']) {
        expect(await server.fails(tool, { revision })).toContain('does not name a commit');
      }
    }
  });

  test('a path is never a pattern, and cannot lead out', async () => {
    for (const path of [':/', ':(top)outside.txt', '*', ':!open.txt', '[o]pen.txt']) {
      expect(await server.ok('git_diff', { path, revision: 'HEAD~4..HEAD' })).toBe('No changes.');
    }
    expect(await server.fails('git_log', { path: '..' })).toContain('outside the allowed folders');
    expect(await server.fails('git_diff', { path: '.env' })).toContain('hidden');
  });
});

test('a rename between a hidden name and an open one shows neither side', async () => {
  const text = 'SECRET\n'.repeat(20);
  const repo = setup.repository({ '.env': `${text}old\n` });
  repo.git('mv', '.env', 'settings.txt');
  repo.write({ 'settings.txt': text });
  expect(await repo.ok('git_diff')).toBe('[Left out: 1 hidden file.]');
  expect(await repo.ok('git_status')).not.toContain('.env');
});

test('however files are named and whatever they hold, open ones show and hidden ones do not', async () => {
  const piece = fc.constantFrom('a', ' ', ' b', '"', '\\', '\n', '\t', 'é', ':', '*', '-', 'diff --git a', '\x7f');
  const names = new Set(
    fc
      .sample(fc.array(piece, { minLength: 1, maxLength: 5 }), { seed: 6, numRuns: 80 })
      .map((pieces) => pieces.join('')),
  );
  const files = [...names].flatMap((name, index) => [
    [`x b/${name}.txt`, `open ${index}.\n`],
    [`x b/${name}.env`, `diff --git a/x b/a.txt b/x b/a.txt\n@@ SECRET ${index}\n`],
  ]);
  const text = await setup.repository(Object.fromEntries(files)).ok('git_show');
  expect(text).not.toMatch(/SECRET|\.env/);
  expect(text.match(/^\+open \d+\.$/gm)).toHaveLength(names.size);
});

test('no argument can become an option', async () => {
  const repo = setup.repository({ 'a.txt': 'a\n' });
  const option = `--output=${path.join(repo.root, 'written')}`;
  for (const tool of ['git_diff', 'git_log', 'git_show']) await repo.fails(tool, { revision: option });
  await repo.ok('git_log', { author: option, message: option });
  repo.write({ '--all': '', 'a.txt': 'b\n' });
  await repo.ok('git_commit', { message: '--amend', paths: ['--all'] });
  expect(repo.git('log', '--format=%s', '--name-only')).toBe('--amend\n\n--all\nFirst\n\na.txt');
  expect(existsSync(path.join(repo.root, 'written'))).toBe(false);
});

test('a .git that leads to the history of a folder outside is refused', async () => {
  const outside = setup.repository({ 'a.txt': 'SECRET\n' }, { parent: tempFolder() });
  const gitFolder = path.join(outside.root, '.git');
  const at = (name, files) => {
    const repo = setup.repositoryAt(path.join(setup.folder, name));
    repo.write({ 'a.txt': '', ...files });
    return repo;
  };
  const linked = at('by-link');
  symlinkSync(gitFolder, path.join(linked.root, '.git'));
  const pointing = at('by-file', { '.git': `gitdir: ${gitFolder}\n` });
  const sharing = at('by-commondir', { '.git/HEAD': 'ref: refs/heads/main\n', '.git/commondir': gitFolder });
  const redirected = setup.repository({ 'a.txt': '' });
  redirected.git('config', 'core.worktree', outside.root);
  for (const repo of [linked, pointing, sharing, redirected]) {
    expect(await repo.fails('git_diff')).toContain('repository of another folder');
  }
});

test('a hidden file cannot be committed, by name or with its folder', async () => {
  const repo = setup.repository({ 'a.txt': '' });
  repo.write({ '.env': 'SECRET', 'dir/key.pem': 'SECRET', 'dir/b.txt': 'b' });
  repo.git('add', 'dir/key.pem');
  expect(await repo.fails('git_commit', { message: 'M', paths: ['dir/b.txt', '.env'] })).toContain('hidden');
  expect(await repo.ok('git_commit', { message: 'M', paths: ['.'] })).toContain('Left out: 2 hidden files');
  expect(repo.git('ls-tree', '-r', '--name-only', 'HEAD')).toBe('a.txt\ndir/b.txt');
  expect(repo.git('status', '--short')).toBe('A  dir/key.pem\n?? .env');
});
