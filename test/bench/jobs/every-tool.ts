import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { pegboard, startPegboard } from '../client.js';
import { RawHttpClient, startServer } from '../http-client.js';
import { median } from '../measure.js';
import { workshop } from '../workshop.js';

/** Each interface as `[calls to time, call]`, with everything on. */
async function interfaces({ folder, flags, env }) {
  const stdio = await startPegboard([folder, ...flags], env);
  const { port } = await startServer(
    [pegboard, folder, ...flags, '--http', '--port=0', '--no-auth', '--rate-limit=0'],
    env,
  );
  const http = await (await RawHttpClient.connect(port, {})).handshake();
  // So that restore_file has a version to restore.
  await stdio.call('write_file', { path: 'c.ts', content: 'new' }, 'c.ts');
  async function shell(name, args, expected) {
    const command = [pegboard, 'call', name, JSON.stringify(args), `--dir=${folder}`, ...flags];
    const { stdout } = await promisify(execFile)(process.execPath, command, { env });
    if (!stdout.includes(expected)) throw new Error(`${name} did not give ${expected}: ${stdout}`);
  }
  const { tools } = await stdio.request('tools/list');
  return {
    names: tools.map(({ name }) => name),
    ways: [
      [15, (...call) => stdio.call(...call)],
      [15, (name, args, expected) => http.call({ name, arguments: args }, expected)],
      [3, shell],
    ],
  };
}

async function time(calls, send, name, prepare) {
  const times = [];
  while (times.length < calls) {
    const call = prepare();
    const started = performance.now();
    await send(name, ...call);
    times.push(performance.now() - started);
  }
  return Number(median(times).toPrecision(2));
}

async function firstCalls({ folder, flags, env, calls }) {
  const figures = [];
  for (const name of [
    'read_file',
    'write_file',
    'add',
    'get_weather',
    'query_database',
    'query_files',
    'git_status',
    'own_module',
  ]) {
    const times = [];
    while (times.length < 5) {
      const client = await startPegboard([folder, ...flags], env);
      await client.request('tools/list');
      times.push(await time(1, (...call) => client.call(...call), name, calls[name]));
      await client.stop();
    }
    figures.push(`${name} ${median(times)}`);
  }
  console.log(`A new server's first call, in ms: ${figures.join(' | ')}`);
}

export default async function everyTool() {
  const sizes = [];
  for (const scale of [1, 10]) {
    const shop = await workshop(scale);
    sizes.push({ ...shop, ...(await interfaces(shop)) });
  }
  console.log('| Tool, in ms: usual / ten times the size | stdio | HTTP | `pegboard call` |\n|---|---|---|---|');
  for (const name of sizes[0].names) {
    if (!sizes[0].calls[name]) throw new Error(`workshop.ts has no call for ${name}.`);
    const cells = [];
    for (const way of sizes[0].ways.keys()) {
      const figures = [];
      for (const { ways, calls } of sizes) figures.push(await time(...ways[way], name, calls[name]));
      cells.push(figures.join(' / '));
    }
    console.log(`| \`${name}\` | ${cells.join(' | ')} |`);
  }
  await firstCalls(sizes[0]);
}
