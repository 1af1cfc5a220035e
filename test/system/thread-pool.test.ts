import { beforeAll, expect, test } from '@jest/globals';
import { buildSync } from 'esbuild';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import path from 'node:path';
import { capMemory } from '../../src/formats/wasm.js';
import { MemoryLimitError, ThreadPool } from '../../src/system/thread-pool.js';
import { tempFolder } from '../support/folders.js';
import { eventually, projectFolder } from '../support/server.js';

const MB = 2 ** 20;

const WORKER = `
  import { threadId } from 'node:worker_threads';
  import { serveCalls } from './src/system/process/ipc.ts';
  const fill = (grow) => { for (const kept = []; ; ) kept.push(grow()); };
  const memory = new WebAssembly.Memory({ initial: 0 });
  const jobs = {
    id: () => threadId,
    retire: (parent) => (parent.retire(), threadId),
    wait: (parent) => parent.ask('waiting').then(() => 'done'),
    spin: (parent) => { for (parent.tell('spinning'); ; ); },
    heap: () => fill(() => Array(100_000).fill(0.5)),
    buffers: () => fill(() => Buffer.alloc(${MB}, 1)),
    wasm: () => fill(() => { const from = memory.grow(16) * 65536; new Uint8Array(memory.buffer).fill(1, from); }),
  };
  serveCalls((job, parent) => jobs[job](parent));`;

let file;
beforeAll(() => {
  file = path.join(tempFolder(), 'worker.cjs');
  buildSync({ stdin: { contents: WORKER, resolveDir: projectFolder }, bundle: true, platform: 'node', outfile: file });
});

function poolOf(options) {
  const pool = new ThreadPool({ file, maxMemoryBytes: 200 * MB, idleSeconds: 1, maxThreads: 2, ...options });
  return (request, callOptions) => pool.call(async () => ({ request }), callOptions);
}

test('a thread is used again, until it asks to be retired', async () => {
  const call = poolOf({ idleSeconds: 20 });
  const first = await call('id');
  expect(await call('retire')).toBe(first);
  expect(await call('retire')).not.toBe(first);
});

test('an idle thread ends', async () => {
  const threads = [];
  const onThread = ({ worker }) => threads.push(worker);
  subscribe('worker_threads', onThread);
  const id = await poolOf()('id').finally(() => unsubscribe('worker_threads', onThread));
  expect(threads.map(({ threadId }) => threadId)).toEqual([id]);
  await eventually(() => expect(threads[0].threadId).toBe(-1));
});

test('a cancel ends a busy thread, and frees its place', async () => {
  const call = poolOf({ maxThreads: 1 });
  const cancel = new AbortController();
  const onMessage = () => cancel.abort(new Error('Cancelled'));
  await expect(call('spin', { signal: cancel.signal, onMessage })).rejects.toThrow('Cancelled');
  expect(await call('id')).toBeGreaterThan(0);
});

test.each(['heap', 'buffers', 'wasm'])('a call that fills its %s fails alone', async (job) => {
  const call = poolOf();
  // Its first run never ends, so it is under way when the memory runs out.
  let onStart;
  let runs = 0;
  const started = new Promise((resolve) => (onStart = resolve));
  const bystander = call('wait', { onMessage: () => ++runs === 1 && new Promise(() => onStart()) });
  await started;
  await expect(call(job)).rejects.toBeInstanceOf(MemoryLimitError);
  expect(await bystander).toBe('done');
});

test.each([
  ['no maximum', '0503010001'],
  ['a high maximum', '0506010101808002'],
])('a WebAssembly module with %s cannot grow past its cap', (_, memorySection) => {
  const exportsMemory = '070501016d0200';
  const wasm = capMemory(Buffer.from(`0061736d01000000${memorySection}${exportsMemory}`, 'hex'), 16 * MB);
  const memory = new WebAssembly.Instance(new WebAssembly.Module(wasm)).exports.m;
  expect(memory.grow(255)).toBe(1);
  expect(() => memory.grow(1)).toThrow(/maximum memory size/i);
});
