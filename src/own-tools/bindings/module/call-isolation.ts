import { AsyncLocalStorage } from 'node:async_hooks';
import { inspect } from 'node:util';

interface Call {
  fail: (error: unknown) => void;
}

/**
 * Attributes an uncaught exception or a `process.exit` in a callback to the call that scheduled the callback, so that
 * it cannot fail a later call.
 */
export class CallIsolation {
  readonly #origin = new AsyncLocalStorage<Call>();
  #running: Call | undefined;
  #exitDeferred = false;

  constructor() {
    process.on('uncaughtException', (error) => {
      process.stderr.write(`Uncaught ${inspect(error)}\n`);
      this.#origin.getStore()?.fail(error);
    });
    const exit = process.exit.bind(process);
    process.exit = (code) => {
      const origin = this.#origin.getStore();
      if (!origin || !this.#running || origin === this.#running) return exit(code);
      this.#exitDeferred = true;
      throw new Error('What an earlier call left running called process.exit. The present call goes on.');
    };
  }

  get hasPendingWork(): boolean {
    return this.#exitDeferred || process.getActiveResourcesInfo().includes('Timeout');
  }

  run<T>(work: () => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, fail) => {
      this.#running = { fail };
      this.#origin.run(this.#running, work).then(resolve, fail);
    }).finally(() => (this.#running = undefined));
  }

  /** Performs an exit that was deferred to let another call finish. */
  exitIfDeferred(): void {
    if (this.#exitDeferred) process.exit();
  }
}
