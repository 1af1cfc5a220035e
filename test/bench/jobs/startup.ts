import { setTimeout as sleep } from 'node:timers/promises';
import { RawClient } from '../client.js';
import { fileServers } from '../file-servers.js';
import { compareFigures } from '../measure.js';
import { scratchFolder } from '../scratch.js';

export default async function startup() {
  const folder = scratchFolder();
  const whenListed = (figure) =>
    Object.fromEntries(
      Object.entries(fileServers).map(([name, { command }]) => [
        name,
        async () => {
          const launch = command(folder);
          const started = performance.now();
          const client = await new RawClient(...launch).handshake();
          const { tools } = await client.request('tools/list');
          if (tools.length === 0) throw new Error(`${name} listed no tools.`);
          const value = await figure(client, started);
          await client.stop();
          return value;
        },
      ]),
    );

  await compareFigures(
    'Start to the tools/list reply',
    whenListed((_, started) => performance.now() - started),
    { rounds: 21 },
  );
  await compareFigures(
    'Idle memory',
    whenListed((client) => sleep(500).then(() => client.megabytes())),
    { unit: 'MB' },
  );
}
