import { beforeAll, expect, test } from '@jest/globals';
import { Agent } from 'node:http';
import { handshake, message, startHttp, toolCall } from '../support/http.js';
import { eventually } from '../support/server.js';
import { talkativeTools } from './tools.js';

const events = { accept: 'application/json, text/event-stream' };
const cancel = (requestId) => ({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } });
const hold = (id) => message('tools/call', { name: 'hold', arguments: { id }, _meta: { progressToken: 1 } });
/** Without the reports that only keep a slow call alive, whose progress is never the handler's own 1. */
const eventsOf = (call) => call.events().filter(({ params }) => !params || params.progress === 1);
const textOf = (reply) => reply.result.content[0].text;

let tools;
let server;
beforeAll(async () => {
  tools = talkativeTools();
  server = await startHttp(tools.flags);
});

test("answers one call with curl's own headers, in plain JSON and with no session", async () => {
  const curl = { accept: '*/*', 'content-type': 'application/x-www-form-urlencoded' };
  const { json, headers } = await server.post(toolCall('add', { a: 0.1, b: 0.2 }), curl);
  expect([textOf(json), headers['mcp-session-id']]).toEqual(['0.1 + 0.2 = 0.3', undefined]);
  expect(textOf((await server.post(toolCall('chatter'), curl)).json)).toBe('said');
});

test('answers a batch in one array', async () => {
  const { json } = await server.post([toolCall('add', { a: 1, b: 2 }, 'x'), toolCall('nothing', {}, 'y')]);
  expect(json).toMatchObject([
    { id: 'x', result: {} },
    { id: 'y', error: { code: -32602 } },
  ]);
});

test.each(['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])(
  'starts a session on %s, and sends audio in a form that it has',
  async (revision) => {
    const { json, headers } = await server.post(handshake(revision));
    expect(json.result.protocolVersion).toBe(revision);
    const { content } = (await server.post(toolCall('sound'), { 'mcp-session-id': headers['mcp-session-id'] })).json
      .result;
    expect(content).toMatchObject([
      revision === '2024-11-05' ? { resource: { blob: 'AAAA', mimeType: 'audio/wav' } } : { type: 'audio' },
    ]);
  },
);

test('starts no session for a malformed handshake', async () => {
  const { json, headers } = await server.post(message('initialize'));
  expect([json.error.code, headers['mcp-session-id']]).toEqual([-32602, undefined]);
});

test('says why a call with no session cannot ask', async () => {
  const { result } = (await server.post(toolCall('confirm', { id: 'a' }))).json;
  expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('cannot be asked') }] });
});

test("keeps clients' replies, progress and cancellations apart, though they use the same ids", async () => {
  const sessions = { a: await server.session(), b: await server.session(), c: {}, d: {} };
  const calls = {};
  for (const [id, session] of Object.entries(sessions)) {
    calls[id] = await server.open('POST', '/mcp', { body: hold(id), headers: { ...session, ...events } });
    await eventually(() => expect(eventsOf(calls[id])).toHaveLength(1));
  }
  await server.post(cancel(1), sessions.a);
  await server.post(cancel(1));
  calls.c.hangUp();
  await Promise.all([tools.marked('a.cancelled'), tools.marked('c.cancelled'), calls.a.ended]);
  expect(eventsOf(calls.a)).toMatchObject([{ params: { message: 'a' } }]);
  for (const id of ['b', 'd']) {
    tools.release(id);
    await calls[id].ended;
    expect(eventsOf(calls[id])).toMatchObject([
      { params: { message: id } },
      { result: { content: [{ text: `held ${id}` }] } },
    ]);
  }
});

test('answers the rest of a batch when one call is cancelled, and refuses an id that is in use', async () => {
  const session = await server.session('2025-03-26');
  const batch = server.post([toolCall('hold', { id: 'e' }, 1), toolCall('add', { a: 1, b: 1 }, 2)], session);
  await tools.marked('e.started');
  expect((await server.post(message('ping'), session)).status).toBe(400);
  await server.post(cancel(1), session);
  expect((await batch).json).toMatchObject([{ error: {} }, { result: { content: [{ text: '1 + 1 = 2' }] } }]);
});

test('ending a session stops its calls, and answers them', async () => {
  const session = await server.session();
  const call = server.post(hold('f'), session);
  await tools.marked('f.started');
  expect((await server.send('DELETE', '/mcp', { headers: session })).status).toBe(200);
  await tools.marked('f.cancelled');
  expect((await call).json).toMatchObject({ id: 1, error: { code: -32000 } });
  expect((await server.post(message('ping'), session)).status).toBe(404);
});

test('on SIGTERM it answers every call that it accepted, ends its streams, and exits 0', async () => {
  const stopping = await startHttp(tools.flags);
  const agent = new Agent({ keepAlive: true });
  await stopping.send('GET', '/healthz', { agent });
  const clients = [await stopping.connect('/mcp'), await stopping.connect('/sse')];
  const calls = [
    ...clients.map(({ ok }, index) => ok('hold', { id: `stop${index}` })),
    stopping.post(hold('stop2')).then(({ json }) => textOf(json)),
  ];
  await Promise.all(calls.map((_, index) => tools.marked(`stop${index}.started`)));

  stopping.child.kill('SIGTERM');
  await eventually(() => expect(stopping.send('GET', '/healthz')).rejects.toThrow(/ECONNREFUSED/));
  const late = await stopping.send('POST', '/mcp', { agent, body: message('ping') });
  expect(late).toMatchObject({ status: 200, headers: { connection: 'close' } });
  calls.forEach((_, index) => tools.release(`stop${index}`));
  expect(await Promise.all(calls)).toEqual(['held stop0', 'held stop1', 'held stop2']);
  expect(await stopping.finished).toMatchObject({ code: 0, stderr: expect.not.stringContaining('warn') });
});
