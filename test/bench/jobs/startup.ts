import { setTimeout as sleep } from 'node:timers/promises';
import { pegboard, RawClient } from '../client.js';
import { filePeers } from '../file-peers.js';
import { compareFigures } from '../measure.js';
import { scratchFolder } from '../scratch.js';

/** The least that Node can do: answer each request with a list of one. */
const BARE_NODE = `process.stdin.on('data', (lines) => {
  for (const [, id] of String(lines).matchAll(/"id":(\\d+)/g)) process.stdout.write('{"id":' + id + ',"result":{"tools":[0]}}\\n');
});`;

export default async function startup() {
  const folder = scratchFolder();
  const commands = {
    pegboard: [pegboard, folder],
    ...Object.fromEntries(Object.entries(filePeers).map(([name, command]) => [name, command(folder)])),
    'bare Node': ['-e', BARE_NODE],
  };
  const whenListed = (figure) =>
    Object.fromEntries(
      Object.entries(commands).map(([name, args]) => [
        name,
        async () => {
          const started = performance.now();
          const client = await new RawClient(args).handshake();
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
