import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import type { Readable, Writable } from 'node:stream';
import type { Dispatcher } from '../../catalog/view.js';
import { Semaphore } from '../../core/concurrency.js';
import { cancelledId, namesItsRevision } from '../messages.js';
import { followRoots } from '../roots.js';
import { createSessionServer } from '../server.js';
import { StdioTransport } from './transport.js';

/** Serves one client, and resolves when it has gone. Each message goes to the SDK generation that speaks its revision. */
export async function serveStdio(dispatcher: Dispatcher, input: Readable, output: Writable): Promise<void> {
  const wire = new StdioTransport(input, output);
  const branch = (): Transport => ({
    start: () => Promise.resolve(),
    send: (message) => wire.send(message),
    close: () => wire.close(),
  });
  const [first, second] = [branch(), branch()];
  const server = createSessionServer(dispatcher);
  followRoots(server, dispatcher.host);
  await server.connect(first);

  const inOrder = new Semaphore(1);
  let modern: Promise<(message: JSONRPCMessage) => Promise<void>> | undefined;
  function toModern(message: JSONRPCMessage): void {
    const loading = (modern ??= import('../modern/stdio.js').then(({ serveModern }) =>
      serveModern(dispatcher, second),
    ));
    void inOrder.run(async () => (await loading)(message));
  }

  wire.onmessage = (message) => {
    if (namesItsRevision(message)) return toModern(message);
    // A cancellation need not name a revision.
    if (modern && cancelledId(message) !== undefined) toModern(message);
    first.onmessage?.(message);
  };
  const closed = new Promise<void>((resolve) => (wire.onclose = resolve));
  await wire.start();
  await closed;
  for (const transport of [first, second]) transport.onclose?.();
}
