import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { Semaphore } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import type { Environment, Host } from '../../core/host.js';
import { staleInstall } from '../install.js';
import { ChildProcesses } from './children.js';
import { sendOutcome, valueOf, type Outcome, type ToChild, type ToParent } from './ipc.js';
import { childEnv } from './run.js';

interface ProcessPoolOptions extends ChildOptions {
  /** How many children may run. Further calls wait. */
  maxProcesses?: number;
  /** A child that has had no call for this long ends. */
  idleSeconds?: number;
}

/**
 * Node processes that stay up between calls, for work that may spin, crash or have to be killed. A child has one call
 * at a time, so ending it fails no other. Children start when needed. Values cross as by `structuredClone`.
 */
export class ProcessPool<Request, Reply, Message = never> {
  readonly #host: Host;
  readonly #options: ProcessPoolOptions;
  readonly #turns: Semaphore;
  /** The last used comes last and is taken first, so that those a burst started run out of time. */
  #idle: { child: PooledProcess; timer: NodeJS.Timeout }[] = [];

  constructor(host: Host, options: ProcessPoolOptions) {
    this.#host = host;
    this.#options = options;
    this.#turns = new Semaphore(options.maxProcesses ?? 8);
  }

  call(request: Request, options: CallOptions<Message> = {}): Promise<Reply> {
    return this.#turns.run(async () => {
      options.signal?.throwIfAborted();
      const idle = this.#idle;
      const child = this.#take();
      try {
        return (await child.call(request, options)) as Reply;
      } finally {
        if (child.usable && idle === this.#idle) this.#keep(child);
        else child.stop();
      }
    });
  }

  /** Ends the present children, each once its call is done. Later calls get new ones. */
  retire(): void {
    for (const { child, timer } of this.#idle) {
      clearTimeout(timer);
      child.stop();
    }
    this.#idle = [];
  }

  #take(): PooledProcess {
    for (let kept; (kept = this.#idle.pop());) {
      clearTimeout(kept.timer);
      if (kept.child.usable) return kept.child;
    }
    // Another release's program may not understand this one's messages.
    const stale = staleInstall();
    if (stale) throw stale;
    return new PooledProcess(this.#host, this.#options);
  }

  #keep(child: PooledProcess): void {
    const timer = setTimeout(() => child.stop(), (this.#options.idleSeconds ?? 300) * 1000).unref();
    this.#idle.push({ child, timer });
  }
}

interface ChildOptions {
  /** A program that calls `serveCalls`, as a rule `entryFile(NAME)`. */
  file: string;
  /** What an error calls it, at the start of a sentence: `The SQLite process`. */
  name: string;
  cwd?: string;
  /** Added to the minimal environment. */
  env?: Environment;
  /** Such as `--max-old-space-size=1024`. */
  nodeFlags?: string[];
  /** Takes what the child prints, on stdout or stderr. Without it, that is dropped. */
  onPrint?: (text: string) => void;
}

interface CallOptions<Message> {
  /** Kills the child, and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Takes what the child tells or asks during the call. What it returns or throws is the answer. */
  onMessage?: (message: Message) => unknown;
}

interface Call extends CallOptions<never> {
  resolve: (outcome: Outcome) => void;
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
      // After what it sent and printed last has been read.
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
      const outcome = await new Promise<Outcome>((resolve, reject) => {
        this.#call = { resolve, reject, onMessage };
        this.#send({ kind: 'call', call: ++this.#calls, request });
      });
      return valueOf(outcome);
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
    if (received.kind === 'reply') return call.resolve(received.outcome);
    const { message, question } = received;
    void sendOutcome(
      () => call.onMessage?.(message as never),
      (outcome) => question !== undefined && this.#send({ kind: 'answer', question, outcome }),
    );
  }
}
