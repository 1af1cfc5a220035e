import type { Host } from '../../core/host.js';
import { formatBytes } from '../../core/text.js';
import { entryFile } from '../../system/install.js';
import { ProcessPool } from '../../system/process/pool.js';
import { IDLE_SECONDS } from '../driver.js';
import type { DuckDbRequest, Jobs } from './duckdb.entry.js';
import { MAX_PROCESS_BYTES } from './instance.js';
import type { ResultBatch } from './query.js';

const MAX_PROCESSES = 4;

/**
 * DuckDB runs in child processes, so that a cancel can kill it and all its memory is returned when it is idle. They
 * keep no state: each loaded table is a database file, and each job has a new instance.
 */
export class DuckDb {
  readonly #pool: ProcessPool<DuckDbRequest, unknown, ResultBatch>;

  constructor(host: Host) {
    this.#pool = new ProcessPool(host, {
      file: entryFile('duckdb'),
      name: `The DuckDB process, which may use ${formatBytes(MAX_PROCESS_BYTES)} of memory,`,
      maxProcesses: MAX_PROCESSES,
      idleSeconds: IDLE_SECONDS,
    });
  }

  async run<Job extends keyof Jobs>(
    job: Job,
    options: DuckDbRequest<Job>['options'],
    signal: AbortSignal,
    onMessage?: (batch: ResultBatch) => unknown,
  ): Promise<Awaited<ReturnType<Jobs[Job]>>> {
    return (await this.#pool.call({ job, options }, { signal, onMessage })) as Awaited<ReturnType<Jobs[Job]>>;
  }
}
