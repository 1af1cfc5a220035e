import { Worker } from 'node:worker_threads';
import { serveCalls, type ParentChannel } from '../../system/process/ipc.js';
import { runJob, type JobName, type JobOptions } from './jobs.js';

export interface ExtractRequest {
  job: JobName;
  options: JobOptions<JobName>;
  shown: string;
  size: number;
  /** How far the job may grow this process's resident memory. */
  maxMemoryBytes: number;
}

export type ExtractMessage = { progress: [done: number, total: number] } | { read: [from: number, to: number] };

/** The file is fetched in chunks, as serialising a large one whole would block the server's event loop. */
const CHUNK_BYTES = 1024 * 1024;

/**
 * Kills this process when its resident memory passes the last limit posted. Decompressors fill buffers, which V8's
 * heap limit does not count, and do so synchronously, so only another thread can notice.
 */
const memoryWatchdog = new Worker(
  `let maxBytes = Infinity;
   require('node:worker_threads').parentPort.on('message', (bytes) => (maxBytes = bytes));
   setInterval(() => process.memoryUsage.rss() > maxBytes && process.kill(process.pid, 'SIGKILL'), 50);`,
  { eval: true, execArgv: [] },
);
memoryWatchdog.unref();

async function receiveFile(size: number, { ask }: ParentChannel<ExtractMessage>): Promise<Buffer> {
  const bytes = Buffer.alloc(size);
  for (let from = 0; from < size; from += CHUNK_BYTES) {
    bytes.set((await ask({ read: [from, from + CHUNK_BYTES] })) as Buffer, from);
  }
  return bytes;
}

serveCalls<ExtractRequest, unknown, ExtractMessage>(async ({ job, options, shown, size, maxMemoryBytes }, parent) => {
  const bytes = await receiveFile(size, parent);
  memoryWatchdog.postMessage(process.memoryUsage.rss() + maxMemoryBytes);
  return runJob(job, { bytes, shown, progress: (...progress) => parent.tell({ progress }) }, options);
});
