import { beforeAll, expect, test } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { ToolError } from '../../../src/core/errors.js';
import { ProcessPool } from '../../../src/system/process/pool.js';
import { onCleanup } from '../../support/cleanup.js';
import { ended, eventually } from '../../support/server.js';
import { newHost, program } from './fixtures.js';

let file;
beforeAll(() => {
  file = program(`
    import { ToolError } from './src/core/errors.js';
    import { serveCalls } from './src/system/process/ipc.js';
    const jobs = {
      pid: () => process.pid,
      echo: (value) => value,
      ask: (value, parent) => parent.ask(value),
      print: (text) => console.log(text),
      refuse() { throw new ToolError('denied', 'No.', 'Ask nicely.'); },
      unsendable: () => () => {},
      exit: () => process.exit(7),
      spin(_, parent) { process.on('SIGTERM', () => {}); parent.tell(process.pid); for (;;); },
    };
    serveCalls(([job, value], parent) => jobs[job](value, parent));`);
});

const newPool = (options) => new ProcessPool(newHost(), { file, name: 'The child', ...options });

test('one child serves call after call, with exact values and errors', async () => {
  const pool = newPool();
  const pid = await pool.call(['pid']);
  expect(await pool.call(['echo', 2n ** 63n])).toBe(2n ** 63n);
  await expect(pool.call(['refuse'])).rejects.toMatchObject({ code: 'denied', explanation: 'No. Ask nicely.' });
  await expect(pool.call(['unsendable'])).rejects.toThrow('could not be cloned');
  expect(await pool.call(['pid'])).toBe(pid);
});

test('a child can ask and print during a call', async () => {
  let printed = '';
  const pool = newPool({ onPrint: (text) => (printed += text) });
  expect(await pool.call(['ask', 20], { onMessage: async (number) => number + 1 })).toBe(21);
  const onMessage = () => Promise.reject(new ToolError('unsupported', 'Cannot say.'));
  await expect(pool.call(['ask'], { onMessage })).rejects.toMatchObject({ code: 'unsupported' });
  await pool.call(['print', 'hello']);
  await eventually(() => expect(printed).toBe('hello\n'));
});

test('a spinning call delays no other, and an abort kills its child', async () => {
  const pool = newPool();
  const controller = new AbortController();
  let spinning;
  const pid = await new Promise((onMessage) => {
    spinning = pool.call(['spin'], { signal: controller.signal, onMessage });
  });
  expect(await pool.call(['echo', 1])).toBe(1);
  controller.abort(new Error('enough'));
  await expect(spinning).rejects.toThrow('enough');
  await ended([pid]);
});

test('a child that exits fails its own call, and the waiting one gets a new child', async () => {
  const pool = newPool({ maxProcesses: 1 });
  const [first, second] = await Promise.allSettled([pool.call(['exit']), pool.call(['echo', 1])]);
  expect(first.reason.message).toBe('The child exited with code 7 before it answered.');
  expect(second.value).toBe(1);
});

test('a child that cannot start fails the call', async () => {
  await expect(newPool({ cwd: '/no/such/folder' }).call(['pid'])).rejects.toThrow('could not be run');
});

test('retiring lets a call finish, and later calls get a new child', async () => {
  const pool = newPool();
  const pid = await pool.call(['pid']);
  expect(await pool.call(['ask'], { onMessage: () => (pool.retire(), 'done') })).toBe('done');
  expect(await pool.call(['pid'])).not.toBe(pid);
  await ended([pid]);
});

test('an idle child ends', async () => {
  const pid = await newPool({ idleSeconds: 0.01 }).call(['pid']);
  await ended([pid]);
});

function startParent(call) {
  const parent = program(`
    import { Host } from './src/core/host.js';
    import { ProcessPool } from './src/system/process/pool.js';
    const pool = new ProcessPool(new Host({}, process.env, {}), { file: ${JSON.stringify(file)} });
    ${call}`);
  const child = spawn(process.execPath, [parent]);
  onCleanup(() => child.kill('SIGKILL'));
  return child;
}

test('a spinning child dies when its parent is killed', async () => {
  const parent = startParent(`pool.call(['spin'], { onMessage: console.log })`);
  const [pid] = await once(parent.stdout, 'data');
  parent.kill('SIGKILL');
  await ended([Number(pid)]);
});

test('an idle child does not keep its parent alive', async () => {
  const parent = startParent(`pool.call(['echo', 5]).then((code) => (process.exitCode = code))`);
  expect(await once(parent, 'exit')).toEqual([5, null]);
});
