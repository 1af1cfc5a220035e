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

  test('no spelling of a revision or of a file in one reaches a hidden object', async () => {
    const ids = ['HEAD:outside.txt', 'HEAD:app/.env', 'HEAD:app-private'].map((name) => repo.git('rev-parse', name));
    ids.forEach((id, index) => repo.git('tag', '-a', '-m', 'Tag', `annotated-${index}`, id));
    const names = [
      ...ids.flatMap((id, index) => [id, `x-g${id.slice(0, 7)}`, `v1-2-g${id}`, `annotated-${index}`]),
      ...['.env', '.en?', '*', ':(top)outside.txt', ':/outside.txt', ':(icase).ENV', 'private/b.txt'],
    ];
    const starts = ['', ':', ':0:', 'HEAD:./', 'HEAD:app/', 'HEAD^{tree}:app/', 'HEAD@{0}:app/', 'HEAD..', 'HEAD^{:}'];
    const ends = ['', '/', '/.', '^{}', '^{blob}', '^{tree}', '^{object}', ':a.txt', '\r', '\0', '\n'];
    const parts = fc.tuple(...[starts, names, ends].map((choices) => fc.constantFrom(...choices)));
    const sampled = fc.sample(parts, { seed: 12, numRuns: 120 }).map((pieces) => pieces.join(''));
    for (const revision of [...names.flatMap((name) => [`HEAD:app/${name}`, `HEAD:app/${name}/`]), ...sampled]) {
      expect(await server.fails('git_show', { revision })).not.toMatch(/SECRET|bug in Pegboard/);
    }
    for (const revision of sampled.slice(0, 30)) {
      for (const tool of ['git_diff', 'git_log']) expect(await server.fails(tool, { revision })).toContain('not name');
    }
  }, 120_000);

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

test('a file whose name looks like a revision or a pattern is shown as itself', async () => {
  const repo = setup.repository({ '.env': 'SECRET\n' });
  const described = `x-g${repo.git('rev-parse', '--short', 'HEAD:.env')}`;
  const names = [described, `${described}^{blob}`, 'a@{0}', ':(top)b', '*', '--help', 'c:d', 'e '];
  repo.commit('Second', Object.fromEntries(names.map((name) => [name, `is ${name}`])));
  for (const name of names) expect(await repo.ok('git_show', { revision: `HEAD:${name}` })).toBe(`is ${name}`);
});

test('what git describe prints names its commit, but not as the name of a file', async () => {
  const repo = setup.repository({ 'a.txt': '' });
  repo.git('tag', '-a', '-m', 'One', 'v1');
  repo.commit('Second');
  const described = repo.git('describe');
  for (const revision of [described, 'HEAD^{/Second|a:b}']) {
    expect(await repo.ok('git_log', { revision, limit: 1 })).toContain('Second');
  }
  for (const tool of ['git_show', 'git_diff', 'git_log']) await repo.fails(tool, { revision: `HEAD:${described}` });
});

test('the text to look for in a log is never a pattern', async () => {
  const repo = setup.repository({ 'a.txt': '' });
  const texts = ['C:\\Emails', '\\E.*\\Q', '^a$', '[b]', 'c{1}', '(d|e)+?', '\\w'];
  for (const text of texts) repo.git('commit', '--allow-empty', '-m', `Has ${text}`, `--author=x${text}x <x@y>`);
  for (const text of texts) {
    for (const args of [{ message: text }, { author: text }]) {
      expect((await repo.ok('git_log', args)).split(': Has ').slice(1)).toEqual([text]);
    }
  }
  for (const name of ['message', 'author']) {
    expect(await repo.fails('git_log', { [name]: 'First\nTest' })).toContain('one line');
  }
});

test("a remote's name is never taken for a folder", async () => {
  const repo = setup.repository({ 'a.txt': '' });
  const [named, configured] = [1, 2].map(() => setup.repository(undefined, { parent: tempFolder(), init: ['--bare'] }));
  repo.git('config', `remote.${named.root}.url`, configured.root);
  expect(await repo.fails('git_push', { remote: named.root })).toContain('no remote');
  expect(named.git('for-each-ref')).toBe('');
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
