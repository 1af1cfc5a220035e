import { Worker } from 'node:worker_threads';
import { serveCalls } from '../../system/process/ipc.js';
import type { Request } from './engine.js';
import { SqliteFile } from './file.js';

/** This build of SQLite has no heap limit, and the main thread is deaf during a query, so another one watches. */
const MEMORY_WATCH = `setInterval(() => {
  if (process.memoryUsage.rss() > 2 ** 30) process.kill(process.pid, 'SIGKILL');
}, 50);`;

new Worker(MEMORY_WATCH, { eval: true }).unref();

let opened: SqliteFile | undefined;
serveCalls(({ file, query }: Request) => (opened ??= new SqliteFile(file)).run(query));
