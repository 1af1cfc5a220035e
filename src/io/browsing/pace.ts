import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 4;

/** Cuts long synchronous work into slices, so that other requests are served and a cancel is noticed between them. */
export class Pace {
  readonly #call: { readonly signal?: AbortSignal };
  #sliceEnds = performance.now() + SLICE_MS;

  constructor(call: { readonly signal?: AbortSignal }) {
    this.#call = call;
  }

  /** Ask before awaiting `pause`: an await for each entry would cost more than the entry. */
  get due(): boolean {
    return performance.now() > this.#sliceEnds;
  }

  async pause(): Promise<void> {
    await setImmediate();
    this.#call.signal?.throwIfAborted();
    this.#sliceEnds = performance.now() + SLICE_MS;
  }
}
