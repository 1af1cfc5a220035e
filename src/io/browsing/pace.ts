import { setImmediate } from 'node:timers/promises';
import type { CallContext } from '../../core/operation.js';

const SLICE_MS = 4;
const ENTRIES_A_LOOK = 64;

type Call = Partial<Pick<CallContext, 'signal' | 'progress'>>;

/** Cuts long synchronous work into slices. Between them, other requests are served and a cancel is noticed. */
export class Pace {
  readonly #call: Call;
  #entries = 0;
  #sliceEnds = performance.now() + SLICE_MS;

  constructor(call: Call) {
    this.#call = call;
  }

  /** Counts an entry, and says whether to await `pause`, which would cost more than most entries do. */
  step(): boolean {
    return ++this.#entries % ENTRIES_A_LOOK === 0;
  }

  /** Returns at once if the slice has time left. */
  async pause(): Promise<void> {
    if (performance.now() < this.#sliceEnds) return;
    this.#call.progress?.(this.#entries);
    await setImmediate();
    this.#call.signal?.throwIfAborted();
    this.#sliceEnds = performance.now() + SLICE_MS;
  }
}
