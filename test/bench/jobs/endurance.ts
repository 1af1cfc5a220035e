import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startPegboard } from '../client.js';
import { workshop } from '../workshop.js';

const STEPS = 10;
const CALLS_A_STEP = 30_000;
const IN_FLIGHT = 16;
const HEAP_MB = 128;
/** These start a process or wait for the disk, so they come a tenth as often. Commits and pushes would race each other. */
const DEAR =
  /^(git_|search_content|query_files|export_query|show_chart|own_command|(write|edit|copy|move|delete|replace|undo)_|create_directory|list_changes)/;
const LEFT_OUT = ['git_commit', 'git_push', 'git_pull', 'git_diff', 'restore_file'];

function footprint(client) {
  const proc = `/proc/${client.child.pid}`;
  const threads = readdirSync(`${proc}/task`);
  const children = threads.flatMap(
    (thread) => readFileSync(`${proc}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  return {
    MB: Math.round(client.megabytes()),
    'open files': readdirSync(`${proc}/fd`).length,
    threads: threads.length,
    children: children.length,
  };
}

export default async function endurance() {
  const { folder, tools, flags, env, calls, writeTool } = await workshop(1);
  const client = await startPegboard([folder, ...flags], { ...env, NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` });
  const names = Object.keys(calls).filter((name) => !LEFT_OUT.includes(name));
  const mix = names.flatMap((name) => Array(DEAR.test(name) ? 1 : 10).fill(name));
  let next = 0;

  async function oneCall(index) {
    // A prime stride spreads each tool's turns through the mix.
    const name = mix[(index * 7919) % mix.length];
    const [args, expected] = calls[name]();
    if (index % 1000 === 0) {
      writeTool('own_module', { module: './shout.ts' }, `Edition ${index}.`);
      writeFileSync(path.join(tools, 'shout.ts'), `// ${index}\nexport default ({ text }) => text.toUpperCase();`);
    }
    if (index % 97 > 0) return client.call(name, args, expected);
    client.send({ id: `cancel ${index}`, method: 'tools/call', params: { name, arguments: args } });
    await sleep(index % 3);
    client.send({ method: 'notifications/cancelled', params: { requestId: `cancel ${index}` } });
  }

  const footprints = [];
  for (let step = 1; step <= STEPS; step++) {
    const lane = async () => {
      while (next < step * CALLS_A_STEP) await oneCall(next++);
    };
    await Promise.all(Array.from({ length: IN_FLIGHT }, lane));
    await sleep(1500);
    footprints.push(footprint(client));
  }
  for (const figure of Object.keys(footprints[0])) {
    console.log(`After each ${CALLS_A_STEP} calls, ${figure}: ${footprints.map((one) => one[figure]).join(', ')}`);
  }
}
