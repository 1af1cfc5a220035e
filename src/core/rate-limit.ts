import { ToolError } from './errors.js';
import { count } from './text.js';

/** Allows `calls` in any window of `perSeconds`. */
export class RateLimit {
  readonly #calls: number;
  readonly #perSeconds: number;
  /** When each of the latest calls leaves the window, as a ring. */
  readonly #expiries: number[] = [];
  #oldest = 0;

  constructor({ calls, perSeconds }: { calls: number; perSeconds: number }) {
    this.#calls = calls;
    this.#perSeconds = perSeconds;
  }

  /** Counts a call and returns 0, or returns the milliseconds until there is room for one. */
  take(): number {
    const now = performance.now();
    const wait = (this.#expiries[this.#oldest] ?? now) - now;
    if (wait > 0) return wait;
    this.#expiries[this.#oldest] = now + this.#perSeconds * 1000;
    this.#oldest = (this.#oldest + 1) % this.#calls;
    return 0;
  }

  enforce(name: string): void {
    const wait = this.take();
    if (wait === 0) return;
    throw new ToolError(
      'rate_limited',
      `${name} has a rate limit of ${count(this.#calls, 'call')} in ${this.#perSeconds} s.`,
      `Try again in ${Math.ceil(wait / 100) / 10} s.`,
    );
  }
}
