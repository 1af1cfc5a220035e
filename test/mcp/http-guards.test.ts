import { beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import net from 'node:net';
import { pathToFileURL } from 'node:url';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { tempFolder } from '../support/folders.js';
import { handshake, message, startHttp, TOKEN, toolCall } from '../support/http.js';
import { eventually, run } from '../support/server.js';
import { team } from './team.js';
import { talkativeTools } from './tools.js';

const ping = message('ping');
const MB = 1024 * 1024;

describe('a server with a token', () => {
  let server;
  beforeAll(async () => {
    server = await startHttp(['--allow-host', 'MCP.example.com:443', '--allow-origin', 'https://app.example.com/']);
  });

  test.each([undefined, 'Bearer', 'Bearer wrong', `Bearer ${TOKEN}x`, `Basic ${TOKEN}`, TOKEN])(
    'answers 401 on every endpoint to the authorization %j',
    async (authorization) => {
      for (const route of ['POST /mcp', 'GET /mcp', 'DELETE /mcp', 'GET /sse', 'POST /messages']) {
        const { status, headers } = await server.send(...route.split(' '), { headers: { authorization } });
        expect([status, headers['www-authenticate']]).toEqual([401, 'Bearer realm="pegboard"']);
      }
    },
  );

  test('answers /healthz to anyone, and never logs a token that it was given', async () => {
    const headers = { authorization: undefined, host: 'probe.test' };
    expect(await server.send('GET', '/healthz', { headers })).toMatchObject({ status: 200, text: 'ok\n' });
    expect(server.output.stderr).not.toContain(TOKEN);
  });

  test.each([
    [403, { host: 'other.test' }],
    [403, { host: 'localhost.other.test' }],
    [403, { host: 'other.test', origin: 'http://other.test' }],
    [403, { origin: 'https://other.test' }],
    [403, { origin: 'https://app.example.com.other.test' }],
    [403, { origin: 'http://localhost:1' }],
    [403, { origin: 'null' }],
    [200, { host: 'localhost:3001', origin: 'http://localhost:3001' }],
    [200, { host: 'mcp.example.com', origin: 'https://mcp.example.com' }],
    [403, { host: 'mcp.example.com', origin: 'https://mcp.example.com:8443' }],
    [200, { host: '[::1]:3001' }],
    [200, { host: 'mcp.example.com' }],
    [200, { origin: 'https://app.example.com' }],
  ])('answers %i to %j', async (status, headers) => {
    expect((await server.post(ping, headers)).status).toBe(status);
  });

  test("lets a named origin's preflight through without a token", async () => {
    const origin = 'https://app.example.com';
    const headers = { authorization: undefined, origin, 'access-control-request-headers': 'authorization' };
    expect(await server.send('OPTIONS', '/mcp', { headers })).toMatchObject({
      status: 204,
      headers: { 'access-control-allow-origin': origin, 'access-control-allow-headers': 'authorization' },
    });
  });

  test.each([
    ['', -32700],
    ['{"jsonrpc":', -32700],
    ['[]', -32600],
    ['{"id":1}', -32600],
    ['['.repeat(70) + ']'.repeat(70), -32600],
  ])('answers 400 to the body %j', async (body, code) => {
    expect(await server.post(body)).toMatchObject({ status: 400, json: { error: { code } } });
  });

  test('refuses a body over the limit, declared or not, and takes one under it', async () => {
    expect((await server.post('{', { 'content-length': 33 * MB })).status).toBe(413);
    const chunked = { 'transfer-encoding': 'chunked', connection: 'keep-alive' };
    expect((await server.post(Buffer.alloc(33 * MB, ' '), chunked)).status).toBe(413);
    expect((await server.post(JSON.stringify(ping).padEnd(31 * MB))).json.result).toEqual({});
  });

  test('points a lost client to /mcp', async () => {
    expect(await server.send('GET', '/')).toMatchObject({ status: 404, text: expect.stringContaining('/mcp') });
    expect(await server.send('GET', '/mcp')).toMatchObject({ status: 405, headers: { allow: 'POST' } });
    expect(await server.send('POST', '/sse')).toMatchObject({ status: 405, headers: { allow: 'GET' } });
  });

  test.each(['/mcp', '/sse'])("grants no folder for a client's roots on %s", async (path) => {
    const folder = tempFolder({ 'a.txt': 'private' });
    const roots = [{ uri: pathToFileURL(folder).href }];
    const { fails } = await server.connect(path, {
      capabilities: { roots: {} },
      prepare: (client) => client.setRequestHandler(ListRootsRequestSchema, () => ({ roots })),
    });
    expect(await fails('read_file', { path: `${folder}/a.txt` })).toMatch(/No folder/);
  });

  test('says so when its port is taken', async () => {
    const { code, stderr } = await run(['--http', '--port', String(server.port)]);
    expect([code, stderr]).toEqual([1, expect.stringContaining('is in use')]);
  });
});

test('makes up a token and shows it when none is set', async () => {
  const server = await startHttp([], { env: { PEGBOARD_TOKEN: '' } });
  const [, token] = /Token: (\S+)/.exec(server.output.stderr);
  expect((await server.post(ping)).status).toBe(401);
  expect((await server.post(ping, { authorization: `bearer ${token}` })).status).toBe(200);
});

test('--no-auth needs no token, but still keeps out web pages and holds the rate limit', async () => {
  const server = await startHttp(['--no-auth', '--rate-limit=2']);
  expect((await server.post(ping, { origin: 'https://other.test' })).status).toBe(403);
  const call = () => server.post(toolCall('add', { a: 1, b: 2 }), { authorization: undefined });
  expect((await call()).status).toBe(200);
  const refused = (await Promise.all(Array.from({ length: 30 }, call))).find(({ status }) => status === 429);
  expect(refused.headers['retry-after']).toBe('1');
  await eventually(async () => expect((await call()).status).toBe(200));
});

test.each([
  [['--no-auth', '--host', 'team.invalid'], /only on loopback/],
  [['--allow-origin', '*'], /one origin/],
  [['--allow-host', 'a.test,b.test'], /one name/],
])('refuses to start with %j', async (args, reason) => {
  expect(await run(['--http', ...args])).toMatchObject({ code: 2, stderr: expect.stringMatching(reason) });
});

const listen = (server, session) =>
  server.open('GET', '/mcp', { headers: { ...session, accept: 'text/event-stream' } });

test('limits streams and sessions, and frees the place of each that is dropped', async () => {
  const server = await startHttp(['--max-streams=2', '--max-sessions=2']);
  const [first, second] = [await server.session(), await server.session()];
  const streams = [await listen(server, first), await listen(server, second)];
  expect((await server.open('GET', '/sse')).status).toBe(503);
  expect((await server.post(handshake())).status).toBe(503);
  expect((await server.post(ping)).status).toBe(200);

  streams[1].hangUp();
  await eventually(async () => expect((await server.open('GET', '/sse')).status).toBe(200));
  expect((await server.post(handshake())).status).toBe(200);
  expect([(await server.post(ping, first)).status, (await server.post(ping, second)).status]).toEqual([200, 404]);
});

test('ends an idle session, but not one with a stream open', async () => {
  const server = await startHttp(['--idle-seconds=1']);
  // A session can go idle before its stream is open.
  const listening = await eventually(async () => {
    const session = await server.session();
    expect((await listen(server, session)).status).toBe(200);
    return session;
  });
  const idle = await server.session();
  await eventually(async () => {
    // Each ping starts the idle time anew.
    await new Promise((resolve) => setTimeout(resolve, 1100));
    expect((await server.post(ping, idle)).status).toBe(404);
  });
  expect((await server.post(ping, listening)).status).toBe(200);
});

test('holds only so many bytes of open requests, and frees them when their senders hang up', async () => {
  const tools = talkativeTools();
  const people = team();
  const ann = await people.add('ann');
  const server = await startHttp(tools.flags, { env: { ...people.env, PEGBOARD_TOKEN: TOKEN } });
  const hold = (id) => ({
    body: JSON.stringify(toolCall('hold', { id })).padEnd(32 * MB),
    headers: { accept: 'text/event-stream' },
  });
  const ids = ['a', 'b', 'c', 'd'];
  const calls = await Promise.all(ids.map((id) => server.open('POST', '/mcp', hold(id))));
  expect([(await server.post(ping)).status, (await server.post(ping, ann)).status]).toEqual([503, 200]);
  calls[0].hangUp();
  await eventually(async () => expect((await server.post(ping)).status).toBe(200));
});

test('counts each message of a batch against the rate', async () => {
  const server = await startHttp(['--rate-limit=10']);
  const pings = (length) => Array.from({ length }, (_, id) => message('ping', {}, id));
  expect((await server.post(pings(10))).status).toBe(200);
  expect((await server.post(pings(100))).status).toBe(429);
});

test('counts each message of a batch as an open request, until its sender hangs up', async () => {
  const server = await startHttp([...talkativeTools().flags, '--rate-limit=0']);
  const pings = Array.from({ length: 99 }, (_, id) => message('ping', {}, id));
  const batch = (id) => ({ body: [toolCall('hold', { id }, id), ...pings], headers: { accept: 'text/event-stream' } });
  const open = await Promise.all(Array.from({ length: 40 }, (_, n) => server.open('POST', '/mcp', batch(`n${n}`))));
  expect((await server.post(pings)).status).toBe(503);
  open[0].hangUp();
  await eventually(async () => expect((await server.post(pings)).status).toBe(200));
});

test('closes an /sse stream whose client has stopped reading', async () => {
  const server = await startHttp();
  const stream = net.connect(server.port, '127.0.0.1').on('error', () => {});
  stream.write(`GET /sse HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${TOKEN}\r\n\r\n`);
  let received = '';
  while (!received.includes('sessionId=')) received += await once(stream, 'data');
  stream.pause();
  // A reply repeats its request's id, which makes it large.
  const post = (index) => ({ body: message('ping', {}, `${index}`.padEnd(8 * MB)) });
  const statuses = [];
  for (let index = 0; index < 12; index++) {
    statuses.push((await server.send('POST', /\/messages\S+/.exec(received)[0], post(index))).status);
  }
  stream.destroy();
  expect([statuses[0], statuses.at(-1)]).toEqual([202, 404]);
});
