import { beforeAll, describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { onCleanup } from '../../support/cleanup.js';
import { tempFolder } from '../../support/folders.js';
import { gitSetup, script } from '../../support/git.js';
import { connect, ended, eventually } from '../../support/server.js';

const GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
const COMMIT = { message: 'Second', paths: ['a.txt'] };
const UNDONE = ['First', ' M a.txt\nA  staged.txt'];
const MADE = ['Second\nFirst', 'A  staged.txt'];

let setup;
beforeAll(async () => {
  setup = await gitSetup();
});

/**
 * Starts a commit, and resolves once it has stopped at `hold`. `steps` is shell code that stands in for git's `command`,
 * in which `run` is the real one, and `hold` waits for `release`.
 */
async function heldCommit(steps, { command = 'commit', flags = [], prepare = undefined, first = true } = {}) {
  const repo = setup.repository(first ? { 'a.txt': '1' } : undefined);
  repo.write({ 'a.txt': '2', 'staged.txt': '' });
  if (first) repo.git('add', 'staged.txt');
  const bin = tempFolder();
  const hold = script(
    path.join(bin, 'hold'),
    `echo $PPID > ${bin}/pid; mv ${bin}/pid ${bin}/held; while [ -e ${bin}/held ]; do sleep 0.01; done`,
  );
  script(path.join(bin, 'git'), `[ "$1" = ${command} ] || exec ${GIT} "$@"\n${steps.replace('run', `${GIT} "$@"`)}`);
  prepare?.(repo, hold);
  const env = { PATH: `${bin}:${process.env.PATH}`, HOME: setup.home, GIT_CONFIG_NOSYSTEM: '1' };
  const server = await connect(['--toolsets', 'git', repo.root, ...flags], { env });
  const closed = new Promise((resolve) => (server.client.onclose = resolve));
  const controller = new AbortController();
  const calling = server.call('git_commit', COMMIT, { signal: controller.signal }).catch(() => {});
  const heldPid = Number(await eventually(() => readFileSync(path.join(bin, 'held'), 'utf8')));
  const release = () => rmSync(path.join(bin, 'held'), { force: true });
  onCleanup(release);
  const inGit = (name) => path.join(repo.root, '.git', name);
  return {
    ...{ repo, server, closed, controller, calling, release, inGit },
    state: () => [repo.git('log', '--format=%s'), repo.git('status', '--short')],
    leftovers: () => readdirSync(inGit(''), { recursive: true }).filter((name) => /\.lock$|^pegboard[^/]*$/.test(name)),
    killServer: () => (process.kill(server.pid, 'SIGKILL'), closed),
    /** As when a container is stopped. */
    async killAll() {
      const group = execFileSync('ps', ['-o', 'pgid=', '-p', String(heldPid)], { encoding: 'utf8' });
      // Git dies first, or the server's reaper would end it gently. The server is stopped, so it cannot react.
      process.kill(server.pid, 'SIGSTOP');
      process.kill(-Number(group), 'SIGKILL');
      await this.killServer();
      await ended([Number(group), heldPid]);
    },
  };
}

const inHook = (name, body) => ({
  flags: ['--git-hooks'],
  prepare: (repo, hold) => script(path.join(repo.root, '.git/hooks', name), body.replace('hold', hold)),
});

describe.each([
  ['before HEAD moves', 'hold; run'],
  ['after HEAD moved', 'run; hold'],
])('%s', (_, steps) => {
  test.each(['SIGTERM', 'SIGINT', 'SIGHUP'])('%s waits for the commit', async (signal) => {
    const held = await heldCommit(steps);
    process.kill(held.server.pid, signal);
    await held.server.client.ping().catch(() => {});
    held.release();
    await held.closed;
    expect([held.state(), held.leftovers()]).toEqual([MADE, []]);
  });

  test.each([
    ['a cancel', () => {}],
    ['a cancel and then a closed stdin', ({ client }) => void client.transport._process.stdin.end()],
  ])('%s waits for the commit', async (_, next) => {
    const held = await heldCommit(steps);
    held.controller.abort();
    await held.server.client.ping();
    next(held.server);
    held.release();
    await eventually(() => expect(held.leftovers()).toEqual([]));
    expect(held.state()).toEqual(MADE);
  });

  test('git finishes though the server is killed, and the next call waits for it', async () => {
    const held = await heldCommit(`cat > .git/message; ${steps.replace('run', 'run < .git/message')}`);
    await held.killServer();
    const status = held.repo.ok('git_status');
    held.release();
    expect(await status).toBe('On branch main.\nstaged added: staged.txt');
    expect([held.state(), held.leftovers()]).toEqual([MADE, []]);
  });
});

test('SIGTERM before git commit has started changes nothing', async () => {
  const held = await heldCommit('hold; run', { command: 'update-index' });
  process.kill(held.server.pid, 'SIGTERM');
  await held.closed;
  expect([held.state(), held.leftovers()]).toEqual([UNDONE, []]);
});

test.each([
  ['pre-commit', UNDONE],
  ['post-commit', MADE],
])('SIGTERM ends a %s hook that hangs', async (hook, expected) => {
  const held = await heldCommit('run', inHook(hook, 'hold'));
  process.kill(held.server.pid, 'SIGTERM');
  await held.closed;
  expect([held.state(), held.leftovers()]).toEqual([expected, []]);
});

describe('with the server and git both killed', () => {
  const refsLocked = inHook('reference-transaction', '[ $1 != prepared ] || hold');
  const detached = {
    ...refsLocked,
    prepare: (repo, hold) => (repo.git('checkout', '--detach'), refsLocked.prepare(repo, hold)),
  };

  test.each([
    ['while the files are staged', 'hold; run', { command: 'update-index' }, UNDONE],
    ['before HEAD moves', 'hold; run', {}, UNDONE],
    ['while HEAD and the branch are locked', 'run', refsLocked, UNDONE],
    ['while a detached HEAD is locked', 'run', detached, UNDONE],
    ['after HEAD moved', 'run; hold', {}, MADE],
    ['before HEAD is unlocked', 'run; touch -r .git/refs/heads/main .git/HEAD.lock; hold', {}, MADE],
    ['after a hook rewrote the file', 'run; hold', inHook('pre-commit', 'echo 3 > a.txt; git add a.txt'), MADE],
  ])('%s, the next call mends it', async (_, steps, options, expected) => {
    const held = await heldCommit(steps, options);
    await held.killAll();
    expect(held.leftovers()).toContain('index.lock');
    await held.repo.ok('git_log');
    expect([held.state(), held.leftovers()]).toEqual([expected, []]);
  });

  test('the first commit of a repository is undone, and can be made again', async () => {
    const held = await heldCommit('hold; run', { first: false });
    await held.killAll();
    expect(await held.repo.ok('git_status')).toContain('untracked: a.txt');
    expect(await held.repo.ok('git_commit', COMMIT)).toContain('Committed');
  });

  test('a user who deletes the lock and commits reverts nothing, and keeps their own lock', async () => {
    const held = await heldCommit('run; hold');
    await held.killAll();
    rmSync(held.inGit('index.lock'));
    held.repo.git('commit', '-m', 'Third');
    expect(held.repo.git('show', 'HEAD:a.txt')).toBe('2');
    writeFileSync(held.inGit('index.lock'), '');
    await held.repo.ok('git_status');
    expect([held.state(), held.leftovers()]).toEqual([['Third\nSecond\nFirst', ''], ['index.lock']]);
  });

  test.each(['hold; run', 'run; hold'])("another program's locks on refs stay (%s)", async (steps) => {
    const held = await heldCommit(steps);
    await held.killAll();
    const theirs = held.repo.git(
      'commit-tree',
      '-m',
      'Theirs',
      held.repo.git('hash-object', '-wt', 'tree', '/dev/null'),
    );
    held.repo.write({ '.git/HEAD.lock': '', '.git/refs/heads/main.lock': `${theirs}\n` });
    await held.repo.ok('git_status');
    expect(held.leftovers().sort()).toEqual(['HEAD.lock', 'refs/heads/main.lock']);
  });

  test('a read-only server leaves it all', async () => {
    const held = await heldCommit('hold; run');
    await held.killAll();
    await (await setup.serve(held.repo.root, '--read-only')).ok('git_status');
    expect(held.leftovers()).toContain('index.lock');
  });

  test('a server on another machine counts as killed only once its commit is long overdue', async () => {
    const held = await heldCommit('hold; run');
    await held.killAll();
    const scratch = held.leftovers().find((name) => name.startsWith('pegboard'));
    const foreign = held.inGit(scratch.replace(/^(pegboard-\w+)-\w+/, '$1-elsewhere'));
    renameSync(held.inGit(scratch), foreign);
    await held.repo.ok('git_status');
    expect(existsSync(held.inGit('index.lock'))).toBe(true);
    utimesSync(foreign, 1, 1);
    await held.repo.ok('git_status');
    expect([held.state(), held.leftovers()]).toEqual([UNDONE, []]);
  });
});

test("a running server's lock is respected by another", async () => {
  const held = await heldCommit('hold; run');
  expect(await held.repo.fails('git_commit', COMMIT)).toContain('Another git process');
  held.release();
  expect((await held.calling).text).toContain('Committed');
  expect([held.state(), held.leftovers()]).toEqual([MADE, []]);
});
