import { Worker } from 'node:worker_threads';

/** How much one file may make the extracting process grow. */
export const MEMORY_BYTES = 1024 * 1024 * 1024;

const WATCH = `
  let most = Infinity;
  require('node:worker_threads').parentPort.on('message', (bytes) => (most = bytes));
  setInterval(() => process.memoryUsage.rss() > most && process.kill(process.pid, 'SIGKILL'), 50);
`;

/**
 * Returns a function to call before each job. A PDF's streams unpack into buffers, which V8's heap limit does not
 * count, and without a pause, so only another thread can notice.
 */
export function capMemory(): () => void {
  const watcher = new Worker(WATCH, { eval: true, execArgv: [] });
  watcher.unref();
  return () => watcher.postMessage(process.memoryUsage.rss() + MEMORY_BYTES);
}
