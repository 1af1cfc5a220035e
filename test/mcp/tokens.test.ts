import { beforeAll, describe, expect, test } from '@jest/globals';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder, writeFiles } from '../support/folders.js';
import { authorized, handshake, message, startHttp, TOKEN, toolCall } from '../support/http.js';
import { connect, eventually } from '../support/server.js';
import { modern, openStreams, team } from './team.js';
import { talkativeTools } from './tools.js';

const ping = message('ping');
const sessionOf = async (server, who) => ({
  'mcp-session-id': (await server.post(handshake(), who)).headers['mcp-session-id'],
});

describe('pegboard token', () => {
  test('prints a token once, and keeps only its hash, in a private and versioned file', async () => {
    const { token, file } = team();
    const { stdout } = await token('add', 'ann', '--read-only');
    expect(stdout).toMatch(/^pegboard_[\w-]{43}\n$/);
    expect(readFileSync(file, 'utf8')).not.toContain(stdout.slice(9, 30));
    expect(JSON.parse(readFileSync(file, 'utf8')).version).toBe(1);
    if (process.platform !== 'win32') expect(statSync(file).mode & 0o777).toBe(0o600);
    expect((await token('list')).stdout).toMatch(/^ {2}ann {2}read-only +\d{4}-\S+\n$/);
    expect(await token('add', 'Ann')).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(/revoke/) });
    expect(await token('revoke', 'anne')).toMatchObject({ code: 1, stderr: expect.stringMatching(/mean "ann"/) });
  });

  test.each([[['add', 'Owner']], [['add', 'oauth:ann']], [['add', 'a\nb']], [['add']], [['remove', 'ann']]])(
    'refuses %j',
    async (args) => expect(await team().token(...args)).toMatchObject({ code: 2, stdout: '' }),
  );

  test('loses none of the tokens that are added at once, and gives a name only one', async () => {
    const { token } = team();
    const names = ['a', 'b', 'c', 'd', 'e', 'f'];
    const runs = await Promise.all([...names, 'a'].map((name) => token('add', name)));
    expect(runs.filter(({ code }) => code === 0)).toHaveLength(names.length);
    expect(
      (await token('list')).stdout
        .match(/^ +\w/gm)
        .map((name) => name.trim())
        .sort(),
    ).toEqual(names);
  });

  test('keeps its file from the file tools, even where the state folder is itself an allowed folder', async () => {
    const folder = tempFolder();
    const { add, env } = team(folder);
    await add('ann');
    const { fails } = await connect([folder, '--allow', '**'], { env });
    expect(await fails('read_file', { path: 'tokens/tokens.json' })).toMatch(/state folder/);
    expect(await fails('write_file', { path: 'tokens/tokens.json', content: '{}' })).toMatch(/state folder/);
    expect(await fails('move_file', { source: 'tokens', destination: 'mine' })).toMatch(/state folder/);
  });
});

describe('a server with named tokens', () => {
  let server, people, tools, ann, bob;
  beforeAll(async () => {
    people = team();
    tools = talkativeTools();
    writeFiles(tools.folder, {
      'once.mjs': 'export default () => "done";',
      'once.json': {
        description: 'Runs once an hour.',
        type: 'object',
        'x-tool': { effect: 'read', module: './once.mjs', rateLimit: { calls: 1, perSeconds: 3600 } },
      },
    });
    server = await startHttp([tempFolder(), ...tools.flags], { env: { ...people.env, PEGBOARD_TOKEN: TOKEN } });
    [ann, bob] = await Promise.all([people.add('ann'), people.add('bob', '--read-only')]);
  });

  test.each([
    ['up to 2025-11-25', (method, params, who) => [message(method, params), who]],
    ['on 2026-07-28', modern],
  ])('shows and runs for each only what their rights allow, %s', async (_, request) => {
    const reply = async (...args) => (await server.post(...request(...args))).json;
    const names = async (who) => (await reply('tools/list', {}, who)).result.tools.map(({ name }) => name);
    const write = (who) => reply('tools/call', { name: 'write_file', arguments: { path: 'a', content: 'x' } }, who);
    expect(await names(ann)).toEqual(await names(authorized));
    expect(await names(bob)).toContain('read_file');
    expect(await names(bob)).not.toContain('write_file');
    expect((await write(bob)).error.message).toMatch(/your access is read-only/);
    expect((await write(ann)).result.isError).toBeUndefined();
  });

  test('keeps a session on /mcp for the person who opened it', async () => {
    const session = await sessionOf(server, ann);
    for (const other of [bob, authorized]) {
      const headers = { ...other, ...session, accept: 'text/event-stream' };
      expect((await server.post(ping, headers)).status).toBe(404);
      for (const method of ['GET', 'DELETE']) expect((await server.send(method, '/mcp', { headers })).status).toBe(404);
    }
    expect((await server.post(ping, { ...ann, ...session })).status).toBe(200);
  });

  test('keeps a session on /sse for the person who opened it', async () => {
    const stream = await server.open('GET', '/sse', { headers: ann });
    const target = await eventually(() => /\/messages\S+/.exec(stream.text)[0]);
    const post = async (headers) => (await server.send('POST', target, { body: ping, headers })).status;
    expect([await post(bob), await post(ann)]).toEqual([404, 202]);
  });

  test("takes a round's state only from its person, on any replica with the state folder", async () => {
    const other = await startHttp(tools.flags, { env: people.env });
    const confirm = async (replica, who, more) =>
      (await replica.post(...modern('tools/call', { name: 'confirm', arguments: { id: 'a' }, ...more }, who))).json;
    const { requestState } = (await confirm(server, ann)).result;
    const answer = { requestState, inputResponses: { input: { action: 'accept' } } };
    expect((await confirm(other, ann, answer)).result.content[0].text).toBe('accept');
    for (const who of [bob, authorized]) expect((await confirm(server, who, answer)).error.code).toBe(-32602);
  });

  test("counts a tool's rate limit for each person", async () => {
    const once = async (who) => (await server.post(toolCall('once'), who)).json.result.content[0].text;
    expect([await once(ann), await once(ann), await once(bob)]).toEqual([
      'done',
      expect.stringMatching(/rate/),
      'done',
    ]);
  });

  test('counts --rate-limit for each person, though all have one address', async () => {
    const limited = await startHttp(['--rate-limit=10'], { env: people.env });
    const pings = Array.from({ length: 100 }, (_, id) => message('ping', {}, id));
    expect([(await limited.post(pings, ann)).status, (await limited.post(ping, bob)).status]).toEqual([429, 200]);
  });

  test('lets no token write when it runs with --read-only', async () => {
    const readOnly = await startHttp([tempFolder(), '--read-only'], { env: people.env });
    const { json } = await readOnly.post(toolCall('write_file', { path: 'a', content: '' }), ann);
    expect(json.error.message).toMatch(/--read-only/);
  });

  test("ends a revoked person's streams, sessions and calls, and nobody else's", async () => {
    const cat = await people.add('cat');
    const [session, annsSession] = [await sessionOf(server, cat), await sessionOf(server, ann)];
    const streams = await openStreams(server, cat, session);
    const accept = { accept: 'text/event-stream' };
    const calls = [
      [toolCall('hold', { id: 'alone' }), cat],
      [toolCall('hold', { id: 'session' }), { ...cat, ...session }],
      modern('tools/call', { name: 'hold', arguments: { id: 'modern' } }, cat),
    ].map(([body, headers]) => server.post(body, { ...headers, ...accept }).catch(() => {}));
    const ids = ['alone', 'session', 'modern'];
    await Promise.all(ids.map((id) => tools.marked(`${id}.started`)));
    expect(streams.map(({ status }) => status)).toEqual([200, 200, 200]);

    await people.token('revoke', 'cat');
    await Promise.all([...streams.map(({ ended }) => ended), ...calls]);
    await Promise.all(ids.map((id) => tools.marked(`${id}.cancelled`)));
    expect((await server.post(ping, cat)).status).toBe(401);
    expect((await server.post(ping, { ...(await people.add('cat')), ...session })).status).toBe(404);
    expect((await server.post(ping, { ...ann, ...annsSession })).status).toBe(200);
  });

  test.each([
    ['cut short', (text) => text.slice(0, -9), /damaged/],
    ['without a right', (text) => text.replace(/"readOnly": true,/, ''), /damaged/],
    ['of a later version', (text) => text.replace('"version": 1', '"version": 2'), /newer Pegboard/],
  ])('accepts no named token, and overwrites nothing, while the file is %s', async (_, damage, reason) => {
    const whole = readFileSync(people.file, 'utf8');
    writeFileSync(people.file, damage(whole));
    await eventually(async () => expect((await server.post(ping, ann)).status).toBe(401));
    expect((await server.post(ping)).status).toBe(200);
    expect(await people.token('add', 'dan')).toMatchObject({ code: 1, stderr: expect.stringMatching(reason) });
    expect(server.output.stderr).toMatch(reason);
    writeFileSync(people.file, whole);
    expect((await server.post(ping, ann)).status).toBe(200);
  });

  test.each(['oauth-protected-resource', 'oauth-protected-resource/mcp', 'oauth-authorization-server'])(
    'has no %s without OAuth',
    async (name) => {
      const headers = { authorization: undefined };
      expect((await server.send('GET', path.posix.join('/.well-known', name), { headers })).status).toBe(404);
    },
  );
});

test('revoking the last token lets nobody in, before or after a restart', async () => {
  const { add, token, env } = team();
  const ann = await add('ann');
  const before = await startHttp([], { env });
  expect((await before.post(ping, ann)).status).toBe(200);
  await token('revoke', 'ann');
  for (const server of [before, await startHttp([], { env })]) {
    await eventually(async () => expect((await server.post(ping, ann)).status).toBe(401));
    for (const authorization of [undefined, 'Bearer ', 'Bearer undefined']) {
      expect((await server.post(ping, { authorization })).status).toBe(401);
    }
    expect(server.output.stderr).not.toContain('Token:');
  }
});

test("a client that keeps opening sessions pushes out its own, and not another person's", async () => {
  const people = team();
  const [ann, bob] = await Promise.all([people.add('ann'), people.add('bob')]);
  const server = await startHttp(['--max-sessions=3'], { env: people.env });
  const sessions = [];
  for (const who of [ann, bob, bob, bob, bob]) sessions.push({ ...who, ...(await sessionOf(server, who)) });
  const replies = await Promise.all(sessions.map((session) => server.post(ping, session)));
  expect(replies.map(({ status }) => status)).toEqual([200, 404, 404, 200, 200]);
});

test('a person who takes every stream and session leaves room for others, up to the reserve', async () => {
  const people = team();
  const [ann, bob, cat] = await Promise.all(['ann', 'bob', 'cat'].map((name) => people.add(name)));
  const server = await startHttp(['--max-streams=3', '--max-sessions=3'], { env: people.env });
  const statusOf = async (path, headers) =>
    (await server.open('GET', path, { headers: { ...headers, accept: 'text/event-stream' } })).status;
  for (let n = 0; n < 3; n++) expect(await statusOf('/mcp', { ...ann, ...(await sessionOf(server, ann)) })).toBe(200);
  expect(await statusOf('/sse', ann)).toBe(503);

  const session = { ...bob, ...(await sessionOf(server, bob)) };
  expect((await server.post(handshake(), ann)).status).toBe(503);
  expect(await statusOf('/mcp', session)).toBe(200);
  expect([await statusOf('/sse', bob), await statusOf('/sse', cat)]).toEqual([503, 503]);
});

test("people who hold few sessions use up the reserve before they push out each other's", async () => {
  const people = team();
  const [ann, ...others] = await Promise.all(['ann', 'bob', 'cat', 'dan'].map((name) => people.add(name)));
  const server = await startHttp(['--max-sessions=5'], { env: people.env });
  const open = async (who) => ({ ...who, ...(await sessionOf(server, who)) });
  for (let n = 0; n < 5; n++) {
    await server.open('GET', '/mcp', { headers: { ...(await open(ann)), accept: 'text/event-stream' } });
  }
  const statusOf = async (session) => (await server.post(ping, session)).status;
  const [bob, cat] = [await open(others[0]), await open(others[1])];
  expect([await statusOf(bob), await statusOf(cat)]).toEqual([200, 200]);

  const dan = await open(others[2]);
  expect([await statusOf(bob), await statusOf(cat), await statusOf(dan)]).toEqual([404, 200, 200]);
});
