import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { Semaphore } from '../core/concurrency.js';
import { codeOf } from '../core/errors.js';
import type { ToParent } from './process/ipc.js';
import { WorkerPool, type CallOptions, type WorkerHandle, type WorkerListener } from './worker-pool.js';

const MEMORY_POLL_MS = 20;

interface ThreadPoolOptions {
  /** A script that calls `serveCalls`, usually `entryFile(NAME)`. */
  file: string;
  /** How far one call may grow the process's resident memory: heap, buffers and WebAssembly together. */
  maxMemoryBytes: number;
  idleSeconds: number;
  /** By default, one for each core. */
  maxThreads?: number;
}

/** A call passed `maxMemoryBytes` with no other call running. */
export class MemoryLimitError extends Error {}

/** Makes a request once a thread is free, so that calls that wait hold no memory. */
type RequestMaker<Request> = () => Promise<{ request: Request; transfer?: ArrayBuffer[] }>;

/**
 * Reusable worker threads, for CPU-bound work that may have to be killed. Values are copied as by `structuredClone`,
 * so a `Buffer` arrives as a `Uint8Array`.
 */
export class ThreadPool<Request, Reply, Message = never> {
  readonly #workers: WorkerPool<Request, Reply, Message>;
  readonly #maxThreads: number;
  readonly #maxMemoryBytes: number;
  readonly #threads: Semaphore;
  /** Two calls that each collected some of the permits would wait for each other. */
  readonly #exclusive = new Semaphore(1);
  readonly #running = new Map<{ hadCompany: boolean }, AbortController>();

  constructor({ file, maxMemoryBytes, idleSeconds, maxThreads = availableParallelism() }: ThreadPoolOptions) {
    this.#workers = new WorkerPool(idleSeconds, (listener) => startThread(file, maxMemoryBytes, listener));
    this.#maxThreads = maxThreads;
    this.#maxMemoryBytes = maxMemoryBytes;
    this.#threads = new Semaphore(maxThreads);
  }

  /**
   * Threads share the process's memory, so nothing tells which of several calls has used it up. Each is then stopped
   * and run again alone: `onMessage` may get its messages twice.
   */
  async call(makeRequest: RequestMaker<Request>, options: CallOptions<Message> = {}): Promise<Reply> {
    const run = { hadCompany: false };
    const attempt = (): Promise<Reply> => this.#attempt(run, makeRequest, options);
    try {
      return await this.#threads.run(attempt);
    } catch (error) {
      if (!(error instanceof MemoryLimitError && run.hadCompany)) throw error;
      return this.#exclusive.run(() => this.#withPermits(this.#maxThreads, attempt));
    }
  }

  #withPermits(permits: number, job: () => Promise<Reply>): Promise<Reply> {
    return permits === 0 ? job() : this.#threads.run(() => this.#withPermits(permits - 1, job));
  }

  async #attempt(
    run: { hadCompany: boolean },
    makeRequest: RequestMaker<Request>,
    { signal, onMessage }: CallOptions<Message>,
  ): Promise<Reply> {
    signal?.throwIfAborted();
    const { request, transfer } = await makeRequest();
    signal?.throwIfAborted();
    // Not `AbortSignal.any`, which leaks on Node 20.
    const stop = new AbortController();
    this.#running.set(run, stop);
    if (this.#running.size > 1) for (const each of this.#running.keys()) each.hadCompany = true;
    const onAbort = (): void => stop.abort(signal?.reason);
    signal?.addEventListener('abort', onAbort);
    const watchdog = watchMemory(this.#maxMemoryBytes, () => {
      for (const each of this.#running.values()) each.abort(new MemoryLimitError());
    });
    try {
      return await this.#workers.call(request, { signal: stop.signal, onMessage, transfer });
    } finally {
      clearInterval(watchdog);
      signal?.removeEventListener('abort', onAbort);
      this.#running.delete(run);
    }
  }
}

/** A thread's own limits count neither buffers nor WebAssembly, and a busy thread cannot watch itself. */
function watchMemory(maxGrowth: number, onExcess: () => void): NodeJS.Timeout {
  let lowest = process.memoryUsage.rss();
  return setInterval(() => {
    const now = process.memoryUsage.rss();
    lowest = Math.min(lowest, now);
    if (now - lowest > maxGrowth) onExcess();
  }, MEMORY_POLL_MS);
}

function startThread(file: string, maxMemoryBytes: number, listener: WorkerListener): WorkerHandle {
  const thread = new Worker(file, {
    env: {},
    execArgv: [],
    // What a library prints must not reach the server's stdout, which carries the protocol.
    stdout: true,
    stderr: true,
    // Above the watchdog's limit, as V8 may end the whole process if one large allocation overruns the heap's.
    resourceLimits: { maxOldGenerationSizeMb: (2 * maxMemoryBytes) / 2 ** 20 },
  });
  thread.on('message', (message: ToParent) => listener.receive(message));
  thread.on('error', (error) =>
    listener.stop(codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY' ? new MemoryLimitError() : error),
  );
  thread.on('exit', (code) => listener.stop(new Error(`A worker thread exited with code ${code}.`)));
  return {
    send: (message, transfer) => thread.postMessage(message, transfer),
    ref: () => thread.ref(),
    unref: () => thread.unref(),
    kill: () => void thread.terminate(),
  };
}
