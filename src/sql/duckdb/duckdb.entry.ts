import { serveCalls } from '../../system/process/ipc.js';
import { loadDuckDb, MAX_PROCESS_BYTES } from './instance.js';
import { loadTable } from './load.js';
import { countDistinct, sampleTextFields } from './profile.js';
import { queryPage, queryRows, queryToParquet, type ResultBatch } from './query.js';

const JOBS = {
  /** Lets the library load while the server is still reading a file. */
  warmUp: async () => void (await loadDuckDb()),
  loadTable,
  sampleTextFields,
  countDistinct,
  queryPage,
  queryRows,
  queryToParquet,
};

export type Jobs = typeof JOBS;

export interface DuckDbRequest<Job extends keyof Jobs = keyof Jobs> {
  job: Job;
  options: Parameters<Jobs[Job]>[0];
}

// DuckDB's own limit leaves out single values, such as a huge string or list. It computes on other threads.
setInterval(() => process.memoryUsage.rss() > MAX_PROCESS_BYTES && process.kill(process.pid, 'SIGKILL'), 50).unref();

serveCalls<DuckDbRequest, unknown, ResultBatch>(({ job, options }, parent) => JOBS[job](options as never, parent));
