import { beforeAll, describe, expect, test } from '@jest/globals';
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  LoggingMessageNotificationSchema,
  ResourceUpdatedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { writeFiles } from '../support/folders.js';
import { startHttp } from '../support/http.js';
import { connect, eventually } from '../support/server.js';
import { note, talkativeTools } from './tools.js';

let tools;
let server;
beforeAll(async () => {
  tools = talkativeTools();
  server = await startHttp(tools.flags);
});

describe.each(['stdio', '/mcp', '/sse'])('a client with a handshake, on %s', (transport) => {
  let peer;
  beforeAll(async () => {
    const options = { capabilities: { elicitation: {}, sampling: {} } };
    peer = await (transport === 'stdio' ? connect(tools.flags, options) : server.connect(transport, options));
    peer.client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { value: 'Ada' } }));
  });

  test('is asked for input and a completion', async () => {
    const reply = { role: 'assistant', model: 'test', content: { type: 'text', text: 'hello' } };
    peer.client.setRequestHandler(CreateMessageRequestSchema, () => reply);
    expect(await peer.ok('interview')).toBe('Ada hello');
  });

  test("fails the call with the client's reason for not answering", async () => {
    peer.client.setRequestHandler(CreateMessageRequestSchema, () => Promise.reject(new Error('No model here.')));
    expect(await peer.fails('interview')).toContain('No model here.');
  });

  test('gets the log messages of the level that it set', async () => {
    const logged = [];
    peer.client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => void logged.push(params.data));
    await peer.ok('chatter');
    await peer.client.setLoggingLevel('warning');
    await peer.ok('chatter');
    await eventually(() => expect(logged).toEqual(['detail', 'trouble', 'trouble']));
  });

  test('gets progress, and can cancel', async () => {
    const id = transport.replace('/', '');
    const controller = new AbortController();
    const options = { signal: controller.signal, onprogress: ({ message }) => message === id && controller.abort() };
    await expect(peer.call('hold', { id }, options)).rejects.toThrow(/abort/i);
    await tools.marked(`${id}.cancelled`);
  });

  test('hears of a change to a resource that it subscribed to', async () => {
    const updated = new Promise((resolve) =>
      peer.client.setNotificationHandler(ResourceUpdatedNotificationSchema, resolve),
    );
    await peer.client.subscribeResource({ uri: 'note://a' });
    writeFiles(tools.folder, { 'resources/note.json': note(transport) });
    expect((await updated).params.uri).toBe('note://a');
  });
});
