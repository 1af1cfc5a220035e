import { describe, expect, test } from '@jest/globals';
import { linkSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Host } from '../../src/core/host.js';
import { ResolvedPath } from '../../src/core/paths.js';
import { processIdentity } from '../../src/system/process/identity.js';
import { findWritable, writeContents } from '../../src/workspace/changes/contents.js';
import { Workspace } from '../../src/workspace/workspace.js';
import { tempFolder, writeFiles } from '../support/folders.js';
import { connect, run, start } from '../support/server.js';
import { contentsOf } from '../support/workspace.js';

const line = (name, args, id = 1) =>
  `${JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } })}\n`;

/** The texts that answer calls sent in one piece. */
async function piped(folder, calls) {
  const { stdout } = await run([folder], { input: calls.map(([name, args], id) => line(name, args, id)).join('') });
  const replies = stdout.trim().split('\n').map(JSON.parse);
  return replies.sort((a, b) => a.id - b.id).map(({ result }) => result.content[0].text);
}

describe('changes take turns', () => {
  test.each([
    ['one name', ['a', 'a']],
    ['two hard links', ['a', 'twin']],
  ])('two servers keep all of 40 edits made at once to %s', async (_, names) => {
    const numbers = [...Array(40).keys()];
    const folder = tempFolder({ a: numbers.map((number) => `<${number}>`).join('\n') });
    if (names[1] !== 'a') linkSync(path.join(folder, 'a'), path.join(folder, names[1]));
    const env = { PEGBOARD_STATE_DIR: tempFolder() };
    const servers = await Promise.all(names.map(() => connect([folder], { env })));
    const edit = (number) => ({ path: names[number % 2], edits: [{ oldText: `<${number}>`, newText: `${number}` }] });
    await Promise.all(numbers.map((number) => servers[number % 2].ok('edit_file', edit(number))));
    expect(contentsOf(folder)).toEqual(Object.fromEntries(names.map((name) => [name, numbers.join('\n')])));
  });

  test('calls piped in together see the changes sent before them', async () => {
    const calls = [
      ['write_file', { path: 'a/file', content: 'one' }],
      ['move_file', { source: 'a', destination: 'b' }],
      ['edit_file', { path: 'b/file', edits: [{ oldText: 'one', newText: 'two' }] }],
      ['check_file_exists', { path: 'a' }],
      ['read_file', { path: 'b/file' }],
    ];
    expect((await piped(tempFolder(), calls)).slice(3)).toEqual(['{"exists":false}', 'two']);
  });

  test('the fence holds for calls that were waiting while a link or a repository came into their way', async () => {
    const [folder, outside] = [
      tempFolder({ 'box/': '', '.git/HEAD': 'ref: refs/heads/main' }),
      tempFolder({ a: 'SECRET' }),
    ];
    symlinkSync(outside, path.join(folder, 'box/out'));
    const [, write, read, , configure] = await piped(folder, [
      ['move_file', { source: 'box', destination: 'moved' }],
      ['write_file', { path: 'moved/out/a', content: 'x' }],
      ['read_file', { path: 'moved/out/a' }],
      ['copy_file', { source: '.git', destination: 'bare' }],
      ['write_file', { path: 'bare/config', content: 'x' }],
    ]);
    for (const text of [write, read]) expect(text).toContain('changed during the call');
    expect(configure).toContain('is protected');
    expect(contentsOf(outside)).toEqual({ a: 'SECRET' });
  });

  test('a change that another program makes meanwhile is not written over', async () => {
    const folder = tempFolder({ a: 'old' });
    const file = new ResolvedPath(path.join(folder, 'a'), 'a', 'write');
    const settings = { folders: [folder], allow: [], deny: [], toolFolders: [] };
    const workspace = new Host(settings, { PEGBOARD_STATE_DIR: tempFolder() }, console).service(Workspace);
    const changing = workspace.change([file], {}, async (change) => {
      const old = await findWritable(change, file);
      writeFiles(folder, { a: "the editor's" });
      await writeContents(change, file, old, Buffer.from('ours'));
    });
    await expect(changing).rejects.toThrow('Another program changed');
    expect([contentsOf(folder), statSync(file.real).nlink]).toEqual([{ a: "the editor's" }, 1]);
  });

  test("another machine's claim on a folder holds up the files in it, until it falls silent", async () => {
    const folder = tempFolder();
    const state = tempFolder({ 'locks/elsewhere-1-a': `${folder}/box\0` });
    const heartbeatAt = (time) => utimesSync(path.join(state, 'locks/elsewhere-1-a'), new Date(), new Date(time));
    heartbeatAt(Date.now() + 60_000);
    const { ok } = await connect([folder], { env: { PEGBOARD_STATE_DIR: state } });
    const waiting = ok('write_file', { path: 'box/a', content: '' });
    await ok('write_file', { path: 'box2', content: '' });
    expect(contentsOf(folder)).toEqual({ box2: '' });
    heartbeatAt(Date.now() - 60_000);
    await waiting;
    expect(contentsOf(folder)).toEqual({ 'box/a': '', box2: '' });
  });

  (process.platform === 'linux' ? test : test.skip)(
    "a dead server's claim goes, though its process id is in use again",
    async () => {
      const claim = `${processIdentity(process.pid).replace(/\d+$/, '1')}-a`;
      const folder = tempFolder({ [`.pegboard-${claim}-new.tmp`]: 'left' });
      const state = tempFolder({ [`locks/${claim}`]: `${folder}/a\0` });
      const { ok } = await connect([folder], { env: { PEGBOARD_STATE_DIR: state } });
      await ok('write_file', { path: 'a', content: '' });
      expect([contentsOf(folder), readdirSync(path.join(state, 'locks'))]).toEqual([{ a: '' }, []]);
    },
  );
});

test('killed in the middle of writes, again and again, it leaves every file whole and nothing behind', async () => {
  const SIZE = 300_000;
  const folder = tempFolder();
  const env = { PEGBOARD_STATE_DIR: tempFolder() };
  const names = ['written', 'edited', 'copied'];
  writeFiles(folder, Object.fromEntries(names.map((name) => [name, 'a'.repeat(SIZE)])));
  let claimsLeft = 0;

  for (let round = 0; round < 12; round++) {
    const { child, finished } = start([folder], { env });
    let letter = readFileSync(path.join(folder, 'edited'), 'utf8')[0];
    for (const next of 'bcdefghijk') {
      child.stdin.write(line('write_file', { path: 'written', content: next.repeat(SIZE) }));
      const edits = [{ oldText: letter.repeat(1000), newText: (letter = next).repeat(1000), replaceAll: true }];
      child.stdin.write(line('edit_file', { path: 'edited', edits }));
      child.stdin.write(line('copy_file', { source: 'written', destination: 'copied', overwrite: true }));
    }
    await new Promise((resolve) => child.stdout.once('data', resolve));
    await sleep(round);
    child.kill('SIGKILL');
    await finished;
    claimsLeft += readdirSync(path.join(env.PEGBOARD_STATE_DIR, 'locks')).length;
    for (const name of names) {
      const text = readFileSync(path.join(folder, name), 'utf8');
      expect([name, text === text[0]?.repeat(SIZE)]).toEqual([name, true]);
    }
  }

  expect(claimsLeft).toBeGreaterThan(0);
  const { ok } = await connect([folder], { env });
  for (const name of names) await ok('write_file', { path: name, content: 'end' });
  expect(contentsOf(folder)).toEqual({ written: 'end', edited: 'end', copied: 'end' });
  expect(readdirSync(path.join(env.PEGBOARD_STATE_DIR, 'locks'))).toEqual([]);
}, 120_000);
