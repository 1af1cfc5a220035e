import { beforeAll, describe, expect, test } from '@jest/globals';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { pathToFileURL } from 'node:url';
import { onCleanup } from '../support/cleanup.js';
import { tempFolder, writeFiles } from '../support/folders.js';
import { authorized, handshake, message, startHttp } from '../support/http.js';
import { cleanEnv, eventually, run, serverFile } from '../support/server.js';
import { note, talkativeTools } from './tools.js';

const REVISION = '2026-07-28';
const envelope = (capabilities = {}) => ({
  'io.modelcontextprotocol/protocolVersion': REVISION,
  'io.modelcontextprotocol/clientCapabilities': capabilities,
});
const yes = { action: 'accept', content: { value: 'Ada' } };

let tools;
let server;
beforeAll(async () => {
  tools = talkativeTools();
  server = await startHttp(tools.flags);
});

async function connect(over, capabilities) {
  const client = new Client(
    { name: 'test', version: '0' },
    { capabilities, versionNegotiation: { mode: { pin: REVISION } } },
  );
  onCleanup(() => client.close());
  await client.connect(
    over === 'stdio'
      ? new StdioClientTransport({
          command: process.execPath,
          args: [serverFile, ...tools.flags],
          env: cleanEnv(),
          stderr: 'ignore',
        })
      : new StreamableHTTPClientTransport(new URL('/mcp', server.url), { requestInit: { headers: authorized } }),
  );
  const text = async (name, args, options) =>
    (await client.callTool({ name, arguments: args }, options)).content[0].text;
  return { client, text };
}

describe.each(['stdio', 'HTTP'])("the second generation's client, over %s", (over) => {
  let client;
  let text;
  let roots = [];
  beforeAll(async () => {
    ({ client, text } = await connect(over, { elicitation: {}, sampling: {}, roots: {} }));
    client.setRequestHandler('elicitation/create', () => yes);
    client.setRequestHandler('sampling/createMessage', () => ({
      role: 'assistant',
      model: 'test',
      content: { type: 'text', text: 'hello' },
    }));
    client.setRequestHandler('roots/list', () => ({ roots }));
  });

  test('lists, calls, reads, and is told what is missing', async () => {
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('add');
    expect(await text('add', { a: 0.1, b: 0.2 })).toBe('0.1 + 0.2 = 0.3');
    expect((await client.readResource({ uri: 'greeting://Ada' })).contents[0].text).toContain('Ada');
    await expect(client.readResource({ uri: 'no://such' })).rejects.toMatchObject({ code: -32602 });
    await expect(text('ad')).rejects.toMatchObject({ code: -32602, message: expect.stringContaining('"add"') });
  });

  test('answers one question after another', async () => {
    expect(await text('interview')).toBe('Ada hello');
  });

  test("never has a tool's changes made twice", async () => {
    expect(await text('charge', { id: `${over}1` })).toContain('asksFirst');
    expect(await text('order', { id: `${over}2` })).toBe('ordered');
    expect([await tools.marked(`${over}1.charged`), await tools.marked(`${over}2.charged`)]).toEqual(['x', 'x']);
  });

  test('gets progress, and can cancel', async () => {
    const controller = new AbortController();
    const options = { signal: controller.signal, onprogress: ({ message }) => message === over && controller.abort() };
    await expect(text('hold', { id: over }, options)).rejects.toThrow();
    await tools.marked(`${over}.cancelled`);
  });

  test('listens for changes, and is promised only those of resources that exist', async () => {
    const heard = [];
    client.setNotificationHandler('notifications/resources/updated', ({ params }) => void heard.push(params.uri));
    const listening = await client.listen({ resourceSubscriptions: ['note://a', 'no://such'] });
    expect(listening.honoredFilter).toEqual({ resourceSubscriptions: ['note://a'] });
    writeFiles(tools.folder, { 'resources/note.json': note(over) });
    await eventually(() => expect(heard).toContain('note://a'));
    await listening.close();
  });

  test(over === 'stdio' ? 'has its roots of the moment as folders' : 'gets no folder for its roots', async () => {
    const [first, second] = [tempFolder({ 'a.txt': 'one' }), tempFolder()];
    const read = () => text('read_file', { path: `${first}/a.txt` });
    roots = [{ uri: pathToFileURL(first).href }];
    expect(await read()).toMatch(over === 'stdio' ? /^one$/ : /No folder/);
    roots = [{ uri: pathToFileURL(second).href }];
    expect(await read()).toMatch(over === 'stdio' ? /outside/ : /No folder/);
  });
});

describe('round by round', () => {
  async function call(replica, params, capabilities = { elicitation: {} }) {
    const headers = { 'mcp-protocol-version': REVISION, 'mcp-method': 'tools/call', 'mcp-name': params.name };
    const reply = await replica.post(
      message('tools/call', { ...params, _meta: { ...envelope(capabilities), ...params._meta } }),
      headers,
    );
    return { ...reply, ...reply.json };
  }
  const confirm = (id, more) => ({ name: 'confirm', arguments: { id }, ...more });

  test('another replica with the same token takes the answer, unless the state was altered', async () => {
    const { requestState } = (await call(server, confirm('a'))).result;
    const other = await startHttp(tools.flags);
    const answer = (requestState) => call(other, confirm('a', { requestState, inputResponses: { input: yes } }));
    expect((await answer(requestState)).result.content[0].text).toBe('accept');
    expect((await answer(requestState.replace('.', '.e'))).error.code).toBe(-32602);
  });

  test('an answer does not count for a question that has changed', async () => {
    const { requestState } = (await call(server, confirm('one file'))).result;
    const { result } = await call(server, confirm('everything', { requestState, inputResponses: { input: yes } }));
    expect(result.inputRequests.input.params.message).toBe('Delete everything?');
  });

  test('a client that cannot be asked is told what it lacks', async () => {
    expect(await call(server, confirm('a'), {})).toMatchObject({
      status: 400,
      error: { code: -32021, data: { requiredCapabilities: { elicitation: {} } } },
    });
  });

  test('log messages come only at the level that the request names', async () => {
    const logged = async (_meta) =>
      (await call(server, { name: 'chatter', _meta })).events().flatMap(({ params }) => params?.data ?? []);
    expect(await logged({})).toEqual([]);
    expect(await logged({ 'io.modelcontextprotocol/logLevel': 'warning' })).toEqual(['trouble']);
  });
});

test('over stdio, a client may probe and then shake hands, and an open listen does not keep the server', async () => {
  const input = [
    message('subscriptions/listen', { _meta: envelope(), notifications: { toolsListChanged: true } }, 'listen'),
    message('server/discover', { _meta: envelope() }, 'probe'),
    handshake(),
  ];
  const { code, stdout } = await run([], { input: input.map((line) => JSON.stringify(line)).join('\n') });
  const replies = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(replies.find(({ id }) => id === 'probe').result.supportedVersions).toEqual([REVISION]);
  expect(replies.find(({ id }) => id === 1).result.protocolVersion).toBe('2025-11-25');
  expect(code).toBe(0);
});
