import { LRUCache } from 'lru-cache';
import { setTimeout as sleep } from 'node:timers/promises';
import { Semaphore } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import { RateLimit } from '../../../core/rate-limit.js';
import { count } from '../../../core/text.js';
import type { HttpClient, HttpResponse } from '../../../system/http/client.js';
import { Flights } from './single-flight.js';

export interface UpstreamRules {
  /** As errors should call it. */
  name: string;
  atOnce: number;
  rates: { calls: number; perSeconds: number }[];
  keepSeconds: number;
  /** The default lets all three tries end within a call's deadline. */
  trySeconds?: number;
}

export interface Query<T> {
  url: URL;
  /** Makes the value to keep, from the reply alone. It throws `unavailable` for a fault that may pass. */
  read: (response: HttpResponse) => T;
  /** How many calls it counts as. */
  cost?: number;
  signal: AbortSignal;
}

export interface Aged<T> {
  value: T;
  ageSeconds: number;
}

const BACKOFF_MS = [200, 800];
/** A longer wait is the caller's to decide on. */
const LONGEST_WAIT_MS = 2000;
const MAX_KEPT = 200;

/** A service that we only read from, and ask as seldom and as gently as we can. */
export class Upstream {
  readonly #client: HttpClient;
  readonly #rules: UpstreamRules;
  readonly #turns: Semaphore;
  readonly #rates: RateLimit[];
  readonly #kept: LRUCache<string, { value: unknown; at: number }>;
  readonly #flights = new Flights();

  constructor(client: HttpClient, rules: UpstreamRules) {
    this.#client = client;
    this.#rules = rules;
    this.#turns = new Semaphore(rules.atOnce);
    this.#rates = rules.rates.map((rate) => new RateLimit(rate));
    this.#kept = new LRUCache({ max: MAX_KEPT });
  }

  async get<T>(query: Query<T>): Promise<Aged<T>> {
    const key = query.url.href;
    const kept = this.#kept.get(key);
    // By the wall clock: the cache's own clock stands still while a laptop sleeps.
    const ageSeconds = kept ? (Date.now() - kept.at) / 1000 : -1;
    if (ageSeconds >= 0 && ageSeconds < this.#rules.keepSeconds) {
      return { value: kept!.value as T, ageSeconds: Math.floor(ageSeconds) };
    }
    return this.#flights.join(key, query.signal, async (signal) => {
      const value = await this.#withRetries({ ...query, signal });
      this.#kept.set(key, { value, at: Date.now() });
      return { value, ageSeconds: 0 };
    });
  }

  async #withRetries<T>(query: Query<T>): Promise<T> {
    for (let tries = 0; ; tries++) {
      let response: HttpResponse | undefined;
      try {
        response = await this.#turns.run(() => this.#try(query));
        return query.read(response);
      } catch (error) {
        const passing = error instanceof ToolError && (error.code === 'unavailable' || error.code === 'timeout');
        const wait = Math.max(askedWait(response), (BACKOFF_MS[tries] ?? Infinity) * (1 + Math.random() / 2));
        if (!passing || wait > LONGEST_WAIT_MS) throw error;
        await sleep(wait, undefined, { signal: query.signal });
      }
    }
  }

  async #try({ url, cost = 1, signal }: Query<unknown>): Promise<HttpResponse> {
    const { name, trySeconds = 8 } = this.#rules;
    signal.throwIfAborted();
    for (let spent = 0; spent < cost; spent++) this.#countCall();
    const attempt = new AbortController();
    const giveUp = (): void => {
      const hint = 'Check the network connection, or try again later.';
      attempt.abort(new ToolError('timeout', `${name} timed out: no answer within ${trySeconds} s.`, hint));
    };
    const timer = setTimeout(giveUp, trySeconds * 1000);
    signal.addEventListener('abort', giveUp);
    return this.#client.send({ url, signal: attempt.signal }).finally(() => clearTimeout(timer));
  }

  #countCall(): void {
    for (const [index, rate] of this.#rates.entries()) {
      const wait = rate.take();
      if (wait === 0) continue;
      const { calls, perSeconds } = this.#rules.rates[index]!;
      throw new ToolError(
        'rate_limited',
        `${this.#rules.name} has a rate limit of ${count(calls, 'call')} in ${count(perSeconds, 'second')}.`,
        `Try again in ${count(Math.ceil(wait / 1000), 'second')}.`,
      );
    }
  }
}

/** In milliseconds. `Retry-After` holds seconds or a date. */
function askedWait(response: HttpResponse | undefined): number {
  const asked = response?.headers['retry-after'] ?? '0';
  return (/^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now()) || 0;
}
