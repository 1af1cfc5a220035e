import { beforeAll, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { readFileSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../../../support/folders.js';
import { gitSetup, script, tripwire } from '../../../support/git.js';
import { connect } from '../../../support/server.js';

let setup, trusting;
beforeAll(async () => {
  setup = await gitSetup();
  trusting = await gitSetup(['--git-hooks']);
});

const commitA = { message: 'Second', paths: ['a.txt'] };

function changed({ repository }, files) {
  const repo = repository({ 'a.txt': 'one\n', ...files });
  repo.write({ 'a.txt': 'two\n' });
  return repo;
}

function wireUp(repo, program) {
  const keys = ['core.fsmonitor', 'core.pager', 'core.editor', 'diff.external', 'diff.x.textconv', 'diff.x.command'];
  const filters = ['filter.a=b.clean', 'filter.a=b.smudge', 'filter.y.process'];
  for (const key of [...keys, ...filters, 'gpg.program', 'pager.status']) repo.git('config', key, program);
  repo.git('config', 'filter.y.required', 'true');
  repo.git('config', 'log.showSignature', 'true');
  repo.git('config', 'diff.submodule', 'diff');
  repo.git('config', 'status.submoduleSummary', 'true');
  repo.write({ '.gitattributes': 'a.txt diff=x filter=a=b\nb.txt filter=y\n' });
}

test('reading runs no program that the repository names', async () => {
  const { program, runs } = tripwire();
  const repo = changed(setup, { 'b.txt': 'b\n' });
  const signed = repo
    .git('cat-file', 'commit', 'HEAD')
    .replace('\n\n', '\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n\n');
  repo.write({ '.git/signed': signed, 'b.txt': 'c\n' });
  repo.git('update-ref', 'HEAD', repo.git('hash-object', '-w', '-t', 'commit', '.git/signed'));
  wireUp(repo, program);
  script(path.join(repo.root, '.git/hooks/post-index-change'), program);

  expect(await repo.ok('git_diff')).toContain('-one\n+two');
  for (const tool of ['git_status', 'git_log', 'git_show']) await repo.ok(tool);
  await repo.ok('git_show', { revision: 'HEAD:a.txt' });
  expect(runs()).toBe('');
  repo.git('show');
  expect(runs()).toContain('--verify');
});

test("nor one that a submodule names, whose files also stay out of its parent's diff", async () => {
  const { program, runs } = tripwire();
  const repo = changed(setup);
  const inner = setup.repository({ 'a.txt': 'SECRET\n' }, { parent: repo.root });
  repo.commit('Add a submodule');
  const moved = inner.commit('Inner', { '.env': 'SECRET\n' });
  utimesSync(path.join(inner.root, 'a.txt'), 1, 1);
  wireUp(inner, program);
  repo.git('config', 'diff.submodule', 'diff');

  await repo.ok('git_status');
  const diff = await repo.ok('git_diff');
  expect(diff).toContain(`+Subproject commit ${moved}`);
  expect(diff).not.toContain('SECRET');
  await repo.ok('git_commit', { message: 'Move it', paths: [inner.root] });
  expect(repo.git('ls-tree', 'HEAD')).toContain(moved);
  expect(runs()).toBe('');
});

test('a partial clone fetches nothing to read', async () => {
  const { program, runs } = tripwire();
  const origin = setup.repository({ 'a.txt': 'one\n' });
  origin.git('config', 'uploadpack.allowFilter', 'true');
  const clone = setup.repositoryAt(path.join(setup.folder, 'partial'));
  origin.git('clone', '--filter=blob:none', '--no-checkout', `file://${origin.root}`, clone.root);
  clone.git('config', 'remote.origin.uploadpack', program);
  await clone.fails('git_show');
  expect(await clone.ok('git_log')).toContain('First');
  expect(runs()).toBe('');
});

test.each([
  ['.git/hooks/pre-commit', undefined],
  ['.git/hooks/commit-msg', undefined],
  ['.git/hooks/post-commit', undefined],
  ['own-hooks/pre-commit', 'own-hooks'],
])('a commit that would skip %s is refused, and with --git-hooks runs it', async (hook, hooksPath) => {
  const { program, runs } = tripwire();
  const [refused, allowed] = [setup, trusting].map((one) => {
    const repo = changed(one);
    script(path.join(repo.root, hook), program);
    if (hooksPath) repo.git('config', 'core.hooksPath', hooksPath);
    return repo;
  });
  expect(await refused.fails('git_commit', commitA)).toMatch(new RegExp(`${path.basename(hook)}.*--git-hooks`));
  await allowed.ok('git_commit', { ...commitA, dryRun: true });
  expect(runs()).toBe('');
  await allowed.ok('git_commit', commitA);
  expect(runs()).toBe('ran \n');
});

test('a dry run runs no hook, even with --git-hooks', async () => {
  const { program, runs } = tripwire();
  const repo = changed(trusting);
  script(path.join(repo.root, '.git/hooks/post-index-change'), program);
  await repo.ok('git_commit', { ...commitA, dryRun: true });
  expect(runs()).toBe('');
});

test('a hook that is named in the config counts as one', async () => {
  const { program, runs } = tripwire();
  const repo = changed(setup);
  repo.git('config', 'hook.lint.event', 'pre-commit');
  repo.git('config', 'hook.lint.command', program);
  expect(await repo.fails('git_commit', commitA)).toContain('pre-commit');
  expect(runs()).toBe('');
});

test("a hook's refusal is passed on and changes nothing; what a hook rewrites reaches the index", async () => {
  const repo = changed(trusting);
  const hook = path.join(repo.root, '.git/hooks/pre-commit');
  const before = readFileSync(path.join(repo.root, '.git/index'));
  script(hook, 'echo Lint failed; exit 1');
  expect(await repo.fails('git_commit', commitA)).toContain('Lint failed');
  expect(readFileSync(path.join(repo.root, '.git/index'))).toEqual(before);
  script(hook, 'echo formatted > a.txt; git add a.txt');
  await repo.ok('git_commit', commitA);
  expect([repo.git('show', 'HEAD:a.txt'), repo.git('status', '--short')]).toEqual(['formatted', '']);
});

test('a file that needs a filter is refused, others are not, and with --git-hooks it is filtered', async () => {
  const { program, runs } = tripwire('tr a-z A-Z');
  const [refused, allowed] = [setup, trusting].map((one) => {
    const repo = changed(one);
    repo.write({ '.gitattributes': 'a.txt filter=upper\n' });
    repo.git('config', 'filter.upper.clean', program);
    return repo;
  });
  expect(await refused.fails('git_commit', commitA)).toContain('"a.txt" needs the filter "upper"');
  await refused.ok('git_commit', { message: 'Other', paths: ['.gitattributes'] });
  expect(runs()).toBe('');
  await allowed.ok('git_commit', commitA);
  expect(allowed.git('show', 'HEAD:a.txt')).toBe('TWO');
});

test("the user's own signing program signs; one that the repository names, even by an include, is refused", async () => {
  const signer = tripwire(`cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature`);
  const repo = changed(await gitSetup([], `[commit]\ngpgSign = true\n[gpg]\nprogram = ${signer.program}\n`));
  await repo.ok('git_commit', commitA);
  expect(repo.git('cat-file', 'commit', 'HEAD')).toContain('gpgsig signature');

  const { program, runs } = tripwire();
  repo.write({ 'a.txt': 'three\n', included: `[gpg]\nprogram = ${program}\n` });
  repo.git('config', 'include.path', '../included');
  expect(await repo.fails('git_commit', commitA)).toContain('gpg.program');
  expect(runs()).toBe('');
});

test('a git that cannot be told to turn programs off is not used', async () => {
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const old = script(path.join(tempFolder(), 'git'), `unset GIT_CONFIG_COUNT; exec ${git} "$@"`);
  const { fails } = await connect(['--toolsets', 'git', changed(setup).root], { env: { PATH: path.dirname(old) } });
  expect(await fails('git_status')).toContain('git 2.31 or later');
});
