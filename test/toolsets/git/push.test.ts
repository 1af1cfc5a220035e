import { beforeAll, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { createServer } from 'node:http';
import path from 'node:path';
import { onCleanup } from '../../support/cleanup.js';
import { tempFolder } from '../../support/folders.js';
import { gitSetup, script, tripwire } from '../../support/git.js';

let setup;
beforeAll(async () => {
  setup = await gitSetup();
});

function withRemote({ repository } = setup, parent = tempFolder()) {
  const remote = repository(undefined, { parent, init: ['--bare'] });
  const repo = repository({ 'a.txt': '1' });
  repo.git('remote', 'add', 'origin', remote.root);
  return { repo, remote, refs: () => remote.git('for-each-ref', '--format=%(refname) %(subject)') };
}

/** A server that wants a password, and notes the ones that it gets. */
async function lockedServer() {
  const credentials = [];
  const server = createServer(({ headers: { authorization } }, response) => {
    if (authorization) credentials.push(atob(authorization.split(' ')[1]));
    response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onCleanup(() => server.close());
  return { address: `127.0.0.1:${server.address().port}`, credentials };
}

test('pushes the branch and sets its upstream; a dry run does neither', async () => {
  const { repo, refs } = withRemote();
  expect(await repo.ok('git_push', { dryRun: true })).toBe('Would push main to origin: [new branch]');
  expect([refs(), await repo.ok('git_status')]).toEqual(['', expect.stringContaining('On branch main.')]);
  expect(await repo.ok('git_push')).toBe('Pushed main to origin: [new branch]');
  expect(await repo.ok('git_push')).toContain('up to date');
  repo.write({ 'a.txt': '2' });
  await Promise.all([repo.ok('git_commit', { message: 'Second', paths: ['a.txt'] }), repo.ok('git_push')]);
  expect(refs()).toBe('refs/heads/main Second');
  repo.commit('Third');
  expect(await repo.ok('git_status')).toContain('1 ahead of and 0 behind origin/main');
});

test.each([
  ['push.default', 'matching'],
  ['push.followTags', 'true'],
  ['remote.origin.push', '+refs/heads/*:refs/heads/*'],
  ['remote.origin.push', '+refs/heads/main:refs/heads/kept'],
  ['remote.origin.mirror', 'true'],
])('with %s = %s, still sends one branch and never forces', async (key, value) => {
  const { repo, refs } = withRemote();
  repo.commit('Theirs');
  repo.git('push', 'origin', 'main', 'main:kept');
  repo.git('reset', '--hard', 'HEAD~');
  repo.commit('Ours');
  repo.git('tag', '-a', '-m', 'Tag', 'v1');
  repo.git('branch', '+main');
  repo.git('config', key, value);
  expect(await repo.fails('git_push')).toMatch(/rejected.*never forced/);
  await repo.ok('git_push', { branch: '+main' });
  expect(refs()).toBe('refs/heads/+main Ours\nrefs/heads/kept Theirs\nrefs/heads/main Theirs');
});

test('takes only the names of a remote and a branch that exist', async () => {
  const { repo, remote, refs } = withRemote();
  for (const name of [remote.root, '--mirror', '.']) {
    expect(await repo.fails('git_push', { remote: name })).toContain('name of a remote: "origin"');
  }
  for (const branch of ['+main', ':main', 'main:other', '--force', '*', 'main~0']) {
    expect(await repo.fails('git_push', { branch })).toContain('There is no branch');
  }
  repo.git('checkout', '--detach');
  expect(await repo.fails('git_push')).toContain('detached');
  expect(await setup.repository({}).fails('git_push')).toContain('no remote');
  expect(await setup.repository().fails('git_push')).toContain('no commits yet');
  expect(refs()).toBe('');
});

test("passes on the refusal of the user's own server", async () => {
  const { repo, remote } = withRemote();
  script(path.join(remote.root, 'hooks/pre-receive'), 'echo main is protected; exit 1');
  expect(await repo.fails('git_push')).toMatch(/was rejected[^]*main is protected/);
});

test('a remote inside the allowed folders gets to run nothing', async () => {
  const { program, runs } = tripwire();
  const { repo, remote, refs } = withRemote(setup, setup.folder);
  remote.git('config', 'core.alternateRefsCommand', program);
  remote.write({ 'objects/info/alternates': path.join(repo.root, '.git/objects') });
  await repo.ok('git_push');
  repo.commit('Second');
  script(path.join(remote.root, 'hooks/post-receive'), program);
  for (const url of [remote.root, `file://${remote.root}`, `../${path.basename(remote.root)}/`]) {
    repo.git('remote', 'set-url', 'origin', url);
    expect(await repo.fails('git_push')).toContain('post-receive');
  }
  expect([refs(), runs()]).toEqual(['refs/heads/main First', '']);
});

test('a push that would skip a hook is refused, and with --git-hooks runs it', async () => {
  const { program, runs } = tripwire();
  const { repo } = withRemote();
  script(path.join(repo.root, '.git/hooks/pre-push'), program);
  expect(await repo.fails('git_push')).toMatch(/pre-push.*--git-hooks/);
  const { ok } = await setup.serve(repo.root, '--git-hooks');
  await ok('git_push', { dryRun: true });
  expect(runs()).toBe('');
  await ok('git_push');
  expect(runs()).toBe('ran \n');
});

test("refuses each program that the repository's config names for a push", async () => {
  const { program, runs } = tripwire();
  const { address } = await lockedServer();
  const { repo, remote } = withRemote();
  for (const [url, key, named = key] of [
    [remote.root, 'remote.origin.receivepack'],
    [remote.root, 'remote.origin.vcs'],
    [`ssh://${address}/x`, 'core.sshcommand'],
    [`git://${address}/x`, 'core.gitproxy'],
    [`http://${address}/x`, 'credential.helper'],
    [`http://${address}/x`, `credential.http://${address}.helper`, 'credential.<url>.helper'],
    [`ext::${program}`, 'unused.key', 'helper program "ext::"'],
  ]) {
    repo.git('remote', 'set-url', 'origin', url);
    repo.git('config', key, program);
    expect(await repo.fails('git_push')).toContain(named);
    repo.git('config', '--unset', key);
  }
  repo.git('remote', 'set-url', 'origin', remote.root);
  repo.git('config', 'protocol.ext.allow', 'always');
  repo.git('config', `url.ext::${program} .pushInsteadOf`, remote.root);
  expect(await repo.fails('git_push')).toContain('helper program');
  expect(runs()).toBe('');
});

test('never asks for a password, and never shows the one in a URL', async () => {
  const { program, runs } = tripwire();
  const { address, credentials } = await lockedServer();
  const { repo } = withRemote();
  repo.git('config', 'core.askPass', program);
  for (const url of [`http://SECRET@${address}/x`, `http://me:SECRET@${address}/x`, `http://${address}/x?key=SECRET`]) {
    repo.git('remote', 'set-url', 'origin', url);
    const text = await repo.fails('git_push');
    expect(text).toContain(address);
    expect(text).not.toContain('SECRET');
  }
  expect(credentials).toContain('me:SECRET');
  expect(runs()).toBe('');
});

test("the user's own credential helper and ssh command are used", async () => {
  const helper = tripwire('echo username=me; echo password=mine');
  const ssh = tripwire('for last; do :; done; exec sh -c "$last"');
  const config = `[credential]\nhelper = ${helper.program}\n[core]\nsshCommand = ${ssh.program}\n[ssh]\nvariant = simple\n`;
  const { repo, remote, refs } = withRemote(await gitSetup([], config));
  const { address, credentials } = await lockedServer();
  repo.git('remote', 'set-url', 'origin', `127.0.0.1:${remote.root}`);
  await repo.ok('git_push');
  expect(refs()).toBe('refs/heads/main First');
  repo.git('remote', 'set-url', 'origin', `http://${address}/x`);
  await repo.fails('git_push');
  expect(credentials).toContain('me:mine');
});
