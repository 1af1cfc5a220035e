import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RawClient } from '../client.js';
import { fileServers } from '../file-servers.js';
import { compareFigures } from '../measure.js';
import { scratchFolder } from '../scratch.js';

/** The least that Node can do: answer each request with a list of one. */
const BARE_NODE = `process.stdin.on('data', (lines) => {
  for (const [, id] of String(lines).matchAll(/"id":(\\d+)/g)) process.stdout.write('{"id":' + id + ',"result":{"tools":[0]}}\\n');
});`;

export default async function startup() {
  const folder = scratchFolder();
  const bare = path.join(folder, 'bare.cjs');
  writeFileSync(bare, BARE_NODE);
  const commands = {
    ...Object.fromEntries(Object.entries(fileServers).map(([name, { command }]) => [name, command(folder)])),
    'bare Node': [[bare]],
  };
  const whenListed = (figure) =>
    Object.fromEntries(
      Object.entries(commands).map(([name, command]) => [
        name,
        async () => {
          const started = performance.now();
          const client = await new RawClient(...command).handshake();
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
