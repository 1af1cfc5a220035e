import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { once } from 'node:events';
import http from 'node:http';
import { onCleanup } from './cleanup.js';
import { callers, eventually, start } from './server.js';

export const TOKEN = 'a-token-for-tests';
export const authorized = { authorization: `Bearer ${TOKEN}` };

export const message = (method, params = {}, id = 1) => ({ jsonrpc: '2.0', id, method, params });
export const toolCall = (name, args = {}, id = 1) => message('tools/call', { name, arguments: args }, id);
export const handshake = (protocolVersion = '2025-11-25', capabilities = {}) =>
  message('initialize', { protocolVersion, capabilities, clientInfo: { name: 'test', version: '0' } });

/** Starts the built server with `--http` on a free port of loopback. */
export async function startHttp(args = [], { env } = {}) {
  const server = start(['--http', '--port=0', ...args], { env: { PEGBOARD_TOKEN: TOKEN, ...env } });
  const port = await eventually(() => {
    const found = /serving http:\S+:(\d+)\/mcp/.exec(server.output.stderr);
    if (!found) throw new Error(`The server has not started: ${server.output.stderr}`);
    return Number(found[1]);
  });
  return { ...server, ...httpAt(port) };
}

/** Ways to reach whatever listens on `port`. */
export function httpAt(port) {
  const url = `http://127.0.0.1:${port}`;

  /** Sends the token and no other header of its own. Resolves once the headers are in; `text` grows as the body comes. */
  async function open(method, path, { headers, body, agent = false } = {}) {
    const given = Object.entries({ ...authorized, ...headers }).filter(([, value]) => value !== undefined);
    const request = http.request(url + path, { method, agent, headers: Object.fromEntries(given) });
    onCleanup(() => request.destroy());
    request.end(typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
    const [response] = await once(request, 'response');
    request.on('error', () => {});
    const ended = new Promise((resolve) => response.on('error', () => {}).on('close', resolve));
    const reply = { status: response.statusCode, headers: response.headers, text: '', ended };
    response.setEncoding('utf8').on('data', (text) => (reply.text += text));
    const events = () => [...reply.text.matchAll(/^data: (\{.*)\n/gm)].map(([, json]) => JSON.parse(json));
    return Object.assign(reply, { events, hangUp: () => request.destroy() });
  }

  async function send(method, path, options) {
    const reply = await open(method, path, options);
    await reply.ended;
    return {
      ...reply,
      json: reply.headers['content-type'] === 'application/json' ? JSON.parse(reply.text) : undefined,
    };
  }

  const post = (body, headers) => send('POST', '/mcp', { body, headers });

  /** The header that names a new session. */
  async function session(...settings) {
    return { 'mcp-session-id': (await post(handshake(...settings))).headers['mcp-session-id'] };
  }

  /** The first generation's client, on `/mcp` or `/sse`. */
  async function connect(path = '/mcp', { capabilities, prepare } = {}) {
    const Transport = path === '/sse' ? SSEClientTransport : StreamableHTTPClientTransport;
    const client = new Client({ name: 'test', version: '0' }, { capabilities });
    prepare?.(client);
    onCleanup(() => client.close());
    await client.connect(new Transport(new URL(path, url), { requestInit: { headers: authorized } }));
    return { client, ...callers(client) };
  }

  return { port, url, open, send, post, session, connect };
}
