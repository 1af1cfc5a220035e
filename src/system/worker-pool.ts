import { IdlePool } from './idle-pool.js';
import { staleInstall } from './install.js';
import { sendSettled, unwrapSettled, type Settled, type ToChild, type ToParent } from './process/ipc.js';

/** A child process or a thread that runs a script which calls `serveCalls`. */
export interface WorkerHandle {
  send(message: ToChild, transfer?: ArrayBuffer[]): void;
  /** While it has a call, it keeps the server alive. */
  ref(): void;
  unref(): void;
  kill(): void;
}

/** What a `WorkerHandle` reports to. */
export interface WorkerListener {
  receive(message: ToParent | null): void;
  /** It may finish its call, but takes no other. */
  retire(): void;
  /** Kills it. A call that is under way fails with `reason`. */
  stop(reason?: unknown): void;
}

export interface CallOptions<Message> {
  /** Kills the worker, and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Receives the worker's `tell` and `ask` messages during the call. What it returns or throws is the response. */
  onMessage?: (message: Message) => unknown;
  /** Buffers in the request that a thread takes over instead of copying. */
  transfer?: ArrayBuffer[];
}

/**
 * What `ProcessPool` and `ThreadPool` share. A worker runs one call at a time, so killing it fails no other call.
 * Workers start on demand, and end once they have been idle for `idleSeconds`.
 */
export class WorkerPool<Request, Reply, Message> {
  readonly #start: (listener: WorkerListener) => WorkerHandle;
  readonly #idleSeconds: number;
  #idle: IdlePool<PooledWorker>;

  constructor(idleSeconds: number, start: (listener: WorkerListener) => WorkerHandle) {
    this.#start = start;
    this.#idleSeconds = idleSeconds;
    this.#idle = this.#newIdlePool();
  }

  async call(request: Request, options: CallOptions<Message>): Promise<Reply> {
    options.signal?.throwIfAborted();
    const idle = this.#idle;
    const worker = idle.take() ?? this.#newWorker();
    try {
      return (await worker.call(request, options)) as Reply;
    } finally {
      // If retire() ran during the call, the idle pool is a new one and this worker is outdated.
      if (worker.usable && idle === this.#idle) idle.put(worker);
      else worker.stop();
    }
  }

  /** Stops the current workers, each once its call is done. Later calls start new ones. */
  retire(): void {
    this.#idle.clear();
    this.#idle = this.#newIdlePool();
  }

  #newWorker(): PooledWorker {
    // After an upgrade, the entry file on disk may not understand this server's messages.
    const stale = staleInstall();
    if (stale) throw stale;
    return new PooledWorker(this.#start);
  }

  #newIdlePool(): IdlePool<PooledWorker> {
    return new IdlePool(this.#idleSeconds, (worker) => worker.stop());
  }
}

interface Call extends CallOptions<never> {
  resolve: (result: Settled) => void;
  reject: (reason: unknown) => void;
}

class PooledWorker implements WorkerListener {
  readonly #handle: WorkerHandle;
  #calls = 0;
  #call: Call | undefined;
  #usable = true;

  constructor(start: (listener: WorkerListener) => WorkerHandle) {
    this.#handle = start(this);
  }

  get usable(): boolean {
    return this.#usable;
  }

  async call(request: unknown, { signal, onMessage, transfer }: CallOptions<never>): Promise<unknown> {
    const onAbort = (): void => this.stop(signal?.reason);
    signal?.addEventListener('abort', onAbort);
    this.#handle.ref();
    try {
      const result = await new Promise<Settled>((resolve, reject) => {
        this.#call = { resolve, reject, onMessage };
        this.#handle.send({ kind: 'call', call: ++this.#calls, request }, transfer);
      });
      return unwrapSettled(result);
    } finally {
      this.#call = undefined;
      this.#handle.unref();
      signal?.removeEventListener('abort', onAbort);
    }
  }

  retire(): void {
    this.#usable = false;
  }

  stop(reason?: unknown): void {
    this.retire();
    this.#call?.reject(reason);
    this.#handle.kill();
  }

  receive(received: ToParent | null): void {
    const call = this.#call;
    if (!call || received?.call !== this.#calls) return;
    if (received.kind === 'retire') return this.retire();
    if (received.kind === 'reply') return call.resolve(received.result);
    const { message, requestId } = received;
    void sendSettled(
      () => call.onMessage?.(message as never),
      (result) => requestId !== undefined && this.#handle.send({ kind: 'response', requestId, result }),
    );
  }
}
