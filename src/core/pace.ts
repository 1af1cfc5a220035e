import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 4;

/** For long synchronous work: `if (pace.isDue) await pace.rest()` lets other calls in, and stops a cancelled one. */
export class Pace {
  readonly #signal: AbortSignal | undefined;
  #since = performance.now();

  constructor(signal: AbortSignal | undefined) {
    this.#signal = signal;
  }

  get isDue(): boolean {
    return performance.now() - this.#since > SLICE_MS;
  }

  async rest(): Promise<void> {
    await nextTurn();
    this.#signal?.throwIfAborted();
    this.#since = performance.now();
  }
}
