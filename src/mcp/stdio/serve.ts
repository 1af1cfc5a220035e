import type { Readable, Writable } from 'node:stream';
import type { Dispatcher } from '../../catalog/dispatcher.js';
import { followRoots } from '../roots.js';
import { createServer } from '../server.js';
import { StdioTransport } from './transport.js';

/** Serves one client, and resolves when it has gone. */
export async function serveStdio(dispatcher: Dispatcher, input: Readable, output: Writable): Promise<void> {
  const server = createServer(dispatcher);
  followRoots(server, dispatcher.host);
  const transport = new StdioTransport(input, output);
  const closed = new Promise<void>((resolve) => (transport.onclose = resolve));
  await server.connect(transport);
  await closed;
}
