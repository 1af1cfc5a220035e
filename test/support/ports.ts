import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below the ports that systems hand out by themselves, with a range for each of Jest's workers. */
let next = 20_000 + 100 * Number(process.env.JEST_WORKER_ID ?? 0);

/** A port that stays free: for a program that cannot pick its own, or for a connection that must be refused. */
export async function freePort() {
  for (;;) {
    const port = next++;
    const probe = createServer().listen(port, '127.0.0.1');
    try {
      await once(probe, 'listening');
      await once(probe.close(), 'close');
      return port;
    } catch (error) {
      if (error.code !== 'EADDRINUSE') throw error;
    }
  }
}
