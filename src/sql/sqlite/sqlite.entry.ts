import { Worker } from 'node:worker_threads';
import { serveCalls } from '../../system/process/ipc.js';
import type { SqliteRequest } from './engine.js';
import { SqliteFile } from './file.js';

/** This build of SQLite has no heap limit, and a query blocks the main thread, so a worker thread watches memory. */
const MEMORY_WATCH = `setInterval(() => {
  if (process.memoryUsage.rss() > 2 ** 30) process.kill(process.pid, 'SIGKILL');
}, 50);`;

new Worker(MEMORY_WATCH, { eval: true }).unref();

let opened: SqliteFile | undefined;
serveCalls(({ file, query }: SqliteRequest) => (opened ??= new SqliteFile(file)).run(query));
