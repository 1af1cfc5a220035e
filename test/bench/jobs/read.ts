import { appendFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { RawClient, startPegboard } from '../client.js';
import { filePeers } from '../file-peers.js';
import { compare, report, slowestPing } from '../measure.js';
import { scratchFolder } from '../scratch.js';

const MILLION = 1_000_000;

function writeLines(file, lines, lineAt) {
  for (let from = 1; from <= lines; from += 50_000) {
    appendFileSync(file, Array.from({ length: 50_000 }, (_, index) => `${lineAt(from + index)}\n`).join(''));
  }
}

async function smallFile(folder) {
  const file = path.join(folder, 'note.txt');
  writeFileSync(file, `${'A line of an ordinary note.\n'.repeat(146)}The end.`);
  const clients = { pegboard: await startPegboard([folder]) };
  for (const [name, command] of Object.entries(filePeers))
    clients[name] = await new RawClient(command(folder)).handshake();
  const reads = Object.fromEntries(
    Object.entries(clients).map(([name, client]) => [name, () => client.call('read_file', { path: file }, 'The end.')]),
  );
  await compare('Read 4 KB', reads, { calls: 500, rounds: 9 });
  await compare('Read 4 KB, 32 in flight', reads, { calls: 2000, inFlight: 32, rounds: 9 });
}

/** A server of its own, so that the peak memory is this job's. */
async function alone(job, folder, ...call) {
  const client = await startPegboard([folder]);
  const work = () => client.call(...call);
  await compare(job, { pegboard: work }, { rounds: 3 });
  report('  slowest ping', { pegboard: await slowestPing(client, work) });
  report('  peak memory', { pegboard: client.megabytes('VmHWM') }, 'MB');
}

export default async function read() {
  const folder = scratchFolder();
  await smallFile(folder);

  writeLines(path.join(folder, 'app.log'), MILLION, (line) => `request ${line} `.padEnd(209, 'served in good time '));
  await alone(
    'Line 1,000,000 of a 200 MB log',
    folder,
    'read_file',
    { path: 'app.log', offset: MILLION },
    'request 1000000 ',
  );

  const day = (row) => new Date(Date.UTC(2020, 0, row % 1500)).toISOString().slice(0, 10);
  writeFileSync(path.join(folder, 'orders.csv'), 'id,customer,day,amount,remark\n');
  writeLines(path.join(folder, 'orders.csv'), MILLION, (row) =>
    [row, `customer ${row % 977}`, day(row), ((row * 37) % 100_000) / 100, row % 9 ? 'fine' : '"late, again"'].join(),
  );
  await alone('A million CSV rows', folder, 'analyze_csv_file', { path: 'orders.csv' }, '"rows":1000000,');
}
