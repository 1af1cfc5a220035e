import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { Semaphore } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import type { Environment, Host } from '../../core/host.js';
import { IdlePool } from '../idle-pool.js';
import { staleInstall } from '../install.js';
import { ChildProcesses } from './children.js';
import { sendSettled, unwrapSettled, type Settled, type ToChild, type ToParent } from './ipc.js';
import { childEnv } from './programs.js';

interface ProcessPoolOptions extends ChildOptions {
  /** How many children may run. Further calls wait. */
  maxProcesses?: number;
  /** A child that has had no call for this long ends. */
  idleSeconds?: number;
}

/**
 * Reusable Node child processes, for work that may hang, crash or have to be killed. A child runs one call at a time,
 * so killing it fails no other call. Children start on demand. Values are copied as by `structuredClone`.
 */
export class ProcessPool<Request, Reply, Message = never> {
  readonly #host: Host;
  readonly #options: ProcessPoolOptions;
  readonly #semaphore: Semaphore;
  #idle: IdlePool<PooledProcess>;

  constructor(host: Host, options: ProcessPoolOptions) {
    this.#host = host;
    this.#options = options;
    this.#semaphore = new Semaphore(options.maxProcesses ?? 8);
    this.#idle = this.#newIdlePool();
  }

  call(request: Request, options: CallOptions<Message> = {}): Promise<Reply> {
    return this.#semaphore.run(async () => {
      options.signal?.throwIfAborted();
      const idle = this.#idle;
      const child = idle.take() ?? this.#start();
      try {
        return (await child.call(request, options)) as Reply;
      } finally {
        // If retire() ran during the call, the idle pool is a new one and this child is outdated.
        if (child.usable && idle === this.#idle) idle.put(child);
        else child.stop();
      }
    });
  }

  /** Stops the current children, each once its call is done. Later calls start new ones. */
  retire(): void {
    this.#idle.clear();
    this.#idle = this.#newIdlePool();
  }

  #start(): PooledProcess {
    // After an upgrade, the entry file on disk may not understand this server's messages.
    const stale = staleInstall();
    if (stale) throw stale;
    return new PooledProcess(this.#host, this.#options);
  }

  #newIdlePool(): IdlePool<PooledProcess> {
    return new IdlePool(this.#options.idleSeconds ?? 300, (child) => child.stop());
  }
}

interface ChildOptions {
  /** A script that calls `serveCalls`, usually `entryFile(NAME)`. */
  file: string;
  /** The subject of error messages, such as `The SQLite process`. */
  name: string;
  cwd?: string;
  /** Added to the minimal environment. */
  env?: Environment;
  /** Such as `--max-old-space-size=1024`. */
  nodeFlags?: string[];
  /** Receives the child's stdout and stderr, which are otherwise discarded. */
  onPrint?: (text: string) => void;
}

interface CallOptions<Message> {
  /** Kills the child, and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Receives the child's `tell` and `ask` messages during the call. What it returns or throws is the response. */
  onMessage?: (message: Message) => unknown;
}

interface Call extends CallOptions<never> {
  resolve: (result: Settled) => void;
  reject: (reason: unknown) => void;
}

/** One Node process of a `ProcessPool`. It takes one call at a time, and keeps the server alive only during one. */
class PooledProcess {
  readonly #host: Host;
  readonly #process: ChildProcess;
  #calls = 0;
  #call: Call | undefined;
  #usable = true;

  constructor(host: Host, { file, name, cwd, env, nodeFlags = [], onPrint }: ChildOptions) {
    const output = onPrint ? 'pipe' : 'ignore';
    const child = host.service(ChildProcesses).start(process.execPath, [...nodeFlags, file], {
      cwd,
      env: childEnv(host, env),
      stdio: ['ignore', output, output, 'ipc'],
      serialization: 'advanced',
    });
    this.#host = host;
    this.#process = child;
    for (const stream of [child.stdout, child.stderr]) {
      if (onPrint) (stream as Socket | undefined)?.setEncoding('utf8').on('data', onPrint).unref();
    }
    child.channel?.unref();
    child.on('message', (message: ToParent | null) => this.#receive(message));
    child.on('disconnect', () => (this.#usable = false));
    child.on('error', (error) => this.stop(new ToolError('failed', `${name} could not be run: ${error.message}.`)));
    child.on('exit', (code, signal) => {
      const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
      // Deferred, so that its last messages and output are read first.
      setImmediate(() => this.stop(new ToolError('failed', `${name} ${how} before it answered.`)));
    });
  }

  get usable(): boolean {
    return this.#usable;
  }

  async call(request: unknown, { signal, onMessage }: CallOptions<never>): Promise<unknown> {
    const onAbort = (): void => this.stop(signal?.reason);
    signal?.addEventListener('abort', onAbort);
    this.#process.ref();
    try {
      const result = await new Promise<Settled>((resolve, reject) => {
        this.#call = { resolve, reject, onMessage };
        this.#send({ kind: 'call', call: ++this.#calls, request });
      });
      return unwrapSettled(result);
    } finally {
      this.#call = undefined;
      this.#process.unref();
      signal?.removeEventListener('abort', onAbort);
    }
  }

  /** A call that is under way fails with `reason`. */
  stop(reason?: unknown): void {
    this.#usable = false;
    this.#call?.reject(reason);
    void this.#host.service(ChildProcesses).stop(this.#process);
  }

  /** A send fails only if the child is gone, which its `exit` or `error` event reports better. */
  #send(message: ToChild): void {
    if (this.#process.connected) this.#process.send(message, () => {});
  }

  #receive(received: ToParent | null): void {
    const call = this.#call;
    if (!call || received?.call !== this.#calls) return;
    if (received.kind === 'reply') return call.resolve(received.result);
    const { message, requestId } = received;
    void sendSettled(
      () => call.onMessage?.(message as never),
      (result) => requestId !== undefined && this.#send({ kind: 'response', requestId, result }),
    );
  }
}
