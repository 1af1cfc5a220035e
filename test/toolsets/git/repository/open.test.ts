import { beforeAll, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { appendFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { tempFolder, writeFiles } from '../../../support/folders.js';
import { gitSetup, script, tripwire } from '../../../support/git.js';
import { connect } from '../../../support/server.js';

const INCLUDES = '[include]\npath = later\n[includeIf "gitdir:/"]\npath = ~/also-later\n';

let setup;
beforeAll(async () => {
  setup = await gitSetup([], INCLUDES);
});

/** A repository that the server has seen before. */
async function known(prepare) {
  const repo = setup.repository({ 'a.txt': 'one\n' });
  repo.write({ 'a.txt': 'two\n', '.gitattributes': `a.txt filter=${path.basename(repo.root)}\n` });
  prepare?.(repo);
  await repo.ok('git_log');
  return repo;
}

test('besides reading the layout, a reading tool runs git once, and a diff once more for the index', async () => {
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const { program, runs } = tripwire(`exec ${git} "$@"`);
  const bin = tempFolder();
  symlinkSync(program, path.join(bin, 'git'));
  const env = { PATH: `${bin}:${process.env.PATH}`, HOME: tempFolder(), GIT_CONFIG_NOSYSTEM: '1' };
  const { ok } = await connect(['--toolsets', 'git', setup.repository({ 'a.txt': '' }).root], { env });
  await ok('git_status');
  const first = runs();
  for (const tool of ['git_status', 'git_diff', 'git_log', 'git_show']) await ok(tool);
  const commands = runs()
    .slice(first.length)
    .match(/(?<=^ran )\S+/gm);
  const readsLayout = (command) => command === 'config' || command === 'rev-parse';
  expect(commands.filter((one) => !readsLayout(one))).toEqual([
    'status',
    'diff-index',
    'diff-index',
    'log',
    'diff-tree',
  ]);
  expect(commands.filter(readsLayout)).toHaveLength(4);
});

test.each([
  ['.git/config'],
  ['.git/config.worktree', (repo) => repo.git('config', 'extensions.worktreeConfig', 'true')],
  ['included', (repo) => repo.git('config', 'include.path', '../included')],
  ['~/.gitconfig'],
  ['~/.config/git/config'],
  ['~/later'],
  ['~/also-later'],
])('a filter that %s gains between two calls is not run', async (file, prepare = undefined) => {
  const { program, runs } = tripwire('cat');
  const repo = await known(prepare);
  const config = path.resolve(repo.root, file.replace('~', setup.home));
  writeFiles(setup.home, { '.config/git/ignore': '' });
  appendFileSync(config, `[filter "${path.basename(repo.root)}"]\nclean = ${program}\n`);
  expect(await repo.ok('git_diff')).toContain('+two');
  expect(runs()).toBe('');
  repo.git('diff');
  expect(runs()).not.toBe('');
});

test('a hook that appears between two calls, behind a link, is not skipped', async () => {
  const repo = await known((one) => one.git('config', 'core.hooksPath', 'hooks'));
  symlinkSync(path.dirname(script(path.join(tempFolder(), 'pre-commit'), '')), path.join(repo.root, 'hooks'));
  expect(await repo.fails('git_commit', { message: 'M', paths: ['a.txt'] })).toContain('pre-commit');
});

test('a .git that comes to lead elsewhere shows nothing of the history there', async () => {
  const outside = path.join(setup.repository({ 'a.txt': 'SECRET\n' }, { parent: tempFolder() }).root, '.git');
  const replaced = await known();
  rmSync(path.join(replaced.root, '.git'), { recursive: true });
  replaced.write({ '.git': `gitdir: ${outside}\n` });
  expect(await replaced.fails('git_show')).toContain('repository of another folder');

  const linked = await known(({ root, write }) => {
    renameSync(path.join(root, '.git'), path.join(root, 'store'));
    symlinkSync('store', path.join(root, 'link'));
    write({ '.git': 'gitdir: link\n' });
  });
  rmSync(path.join(linked.root, 'link'));
  symlinkSync(outside, path.join(linked.root, 'link'));
  expect(await linked.fails('git_show')).toContain('repository of another folder');
});

test('new commits and a change of branch show at once', async () => {
  const repo = await known();
  repo.git('checkout', '-b', 'side');
  repo.commit('Second');
  expect(await repo.ok('git_log')).toContain('Second');
  expect(await repo.ok('git_status')).toContain('On branch side');
});
