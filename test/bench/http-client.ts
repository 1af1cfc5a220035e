import { once } from 'node:events';
import net from 'node:net';
import { RawClient } from './client.js';
import { afterJob } from './scratch.js';

/** One kept-alive connection, with as little work of its own as can be, so that the time measured is the server's. */
export class RawHttpClient {
  headers = {};
  #lastId = 0;
  #received = '';
  #waiting;

  constructor(port) {
    this.socket = net.connect({ port, host: '127.0.0.1', noDelay: true }).setEncoding('latin1');
    this.socket.on('data', (text) => this.#take(text)).on('error', () => {});
    this.socket.on('close', () => this.#waiting?.reject(new Error('The server hung up.')));
  }

  static async connect(port, headers) {
    const client = new RawHttpClient(port);
    afterJob(() => client.socket.destroy());
    await once(client.socket, 'connect');
    return Object.assign(client, { headers });
  }

  write(method, path, body = '') {
    const headers = {
      host: '127.0.0.1',
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      'content-length': body.length,
      ...this.headers,
    };
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    this.socket.write(`${method} ${path} HTTP/1.1\r\n${lines.join('')}\r\n${body}`);
  }

  /** Resolves with the whole response, as it came. */
  post(message) {
    this.write('POST', '/mcp', JSON.stringify({ jsonrpc: '2.0', ...message }));
    return new Promise((resolve, reject) => (this.#waiting = { resolve, reject }));
  }

  async handshake() {
    const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '0' } };
    const [, session] = /^mcp-session-id: (\S+)/im.exec(await this.post({ id: 0, method: 'initialize', params }));
    this.headers = { ...this.headers, 'mcp-session-id': session, 'mcp-protocol-version': params.protocolVersion };
    await this.post({ method: 'notifications/initialized' });
    return this;
  }

  /** The response must hold `expected`: a fast wrong answer is no answer. */
  async call(params, expected) {
    const response = await this.post({ id: ++this.#lastId, method: 'tools/call', params });
    if (!response.includes(expected) || response.includes('"isError":true'))
      throw new Error(`${params.name} did not give ${expected}: ${response}`);
  }

  #take(text) {
    const response = (this.#received += text);
    const bodyAt = response.indexOf('\r\n\r\n') + 4;
    const length = /^content-length: (\d+)/im.exec(response)?.[1];
    if (bodyAt < 4 || (length ? response.length < bodyAt + Number(length) : !response.endsWith('0\r\n\r\n'))) return;
    this.#received = '';
    this.#waiting?.resolve(response);
  }
}

/** Starts a server that prints its loopback URL on stderr. */
export async function startServer(args, env) {
  const server = new RawClient(args, { env });
  for (;;) {
    const port = /http:\/\/127\.0\.0\.1:(\d+)\//.exec(await once(server.child.stderr, 'data'))?.[1];
    if (port) return Object.assign(server, { port: Number(port) });
  }
}
