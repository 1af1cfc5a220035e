import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

/**
 * An HTTP server on a free loopback port. `answer(request, response)` writes the reply, or returns a value to send as
 * JSON. `requests` holds each `{ method, url, headers, body }` that came. The caller must `close` it.
 */
export async function listen(answer, server = createServer()) {
  const requests = [];
  server.on('request', async (incoming, response) => {
    const { method, headers } = incoming;
    const body = String(await buffer(incoming).catch(() => ''));
    const request = { method, url: new URL(incoming.url, origin), headers, body };
    requests.push(request);
    const value = await answer(request, response);
    if (value === undefined || value === response) return;
    response.setHeader('content-type', 'application/json').end(JSON.stringify(value));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `${server.setSecureContext ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { origin, requests, server, close };
}
