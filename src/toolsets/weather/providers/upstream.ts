import { LRUCache } from 'lru-cache';
import { setTimeout as sleep } from 'node:timers/promises';
import { Semaphore } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import { RateLimit } from '../../../core/rate-limit.js';
import { count } from '../../../core/text.js';
import type { HttpClient, HttpResponse } from '../../../system/http/client.js';

export interface UpstreamOptions {
  /** The service's name in error messages. */
  name: string;
  concurrency: number;
  rates: { calls: number; perSeconds: number }[];
  ttlSeconds: number;
  /** The timeout of one attempt. The default lets all three attempts end within a call's deadline. */
  timeoutSeconds?: number;
}

interface UpstreamRequest<T> {
  url: URL;
  /** Makes the value to cache, from the response alone. To have the request retried, it throws `unavailable`. */
  read: (response: HttpResponse) => T;
  /** How many calls it counts as against the rate limits. */
  cost?: number;
  signal: AbortSignal;
}

export interface Cached<T> {
  value: T;
  ageSeconds: number;
}

const BACKOFF_MS = [200, 800];
/** If `Retry-After` asks for longer, the error goes to the caller instead. */
const MAX_RETRY_WAIT_MS = 2000;
const MAX_CACHE_ENTRIES = 200;

/** GET requests to a remote service, with caching, deduplication, concurrency and rate limits, and retries. */
export class Upstream {
  readonly #client: HttpClient;
  readonly #options: UpstreamOptions;
  readonly #semaphore: Semaphore;
  readonly #rates: RateLimit[];
  readonly #cache: LRUCache<string, { value: unknown; at: number }>;
  readonly #singleFlight = new SingleFlight();

  constructor(client: HttpClient, options: UpstreamOptions) {
    this.#client = client;
    this.#options = options;
    this.#semaphore = new Semaphore(options.concurrency);
    this.#rates = options.rates.map((rate) => new RateLimit(rate));
    this.#cache = new LRUCache({ max: MAX_CACHE_ENTRIES });
  }

  async get<T>(request: UpstreamRequest<T>): Promise<Cached<T>> {
    const key = request.url.href;
    const cached = this.#cache.get(key);
    // Not the cache's own TTL, whose monotonic clock stops while a laptop sleeps.
    const ageSeconds = cached ? (Date.now() - cached.at) / 1000 : -1;
    if (ageSeconds >= 0 && ageSeconds < this.#options.ttlSeconds) {
      return { value: cached!.value as T, ageSeconds: Math.floor(ageSeconds) };
    }
    return this.#singleFlight.run(key, request.signal, async (signal) => {
      const value = await this.#withRetries({ ...request, signal });
      this.#cache.set(key, { value, at: Date.now() });
      return { value, ageSeconds: 0 };
    });
  }

  async #withRetries<T>(request: UpstreamRequest<T>): Promise<T> {
    for (let tries = 0; ; tries++) {
      let response: HttpResponse | undefined;
      try {
        response = await this.#semaphore.run(() => this.#attempt(request));
        return request.read(response);
      } catch (error) {
        const isTransient = error instanceof ToolError && (error.code === 'unavailable' || error.code === 'timeout');
        const wait = Math.max(retryAfterMs(response), (BACKOFF_MS[tries] ?? Infinity) * (1 + Math.random() / 2));
        if (!isTransient || wait > MAX_RETRY_WAIT_MS) throw error;
        await sleep(wait, undefined, { signal: request.signal });
      }
    }
  }

  async #attempt({ url, cost = 1, signal }: UpstreamRequest<unknown>): Promise<HttpResponse> {
    const { name, timeoutSeconds = 8 } = this.#options;
    signal.throwIfAborted();
    for (let spent = 0; spent < cost; spent++) this.#countCall();
    const attempt = new AbortController();
    const giveUp = (): void => {
      const hint = 'Check the network connection, or try again later.';
      attempt.abort(new ToolError('timeout', `${name} timed out: no answer within ${timeoutSeconds} s.`, hint));
    };
    const timer = setTimeout(giveUp, timeoutSeconds * 1000);
    signal.addEventListener('abort', giveUp);
    return this.#client.send({ url, signal: attempt.signal }).finally(() => clearTimeout(timer));
  }

  #countCall(): void {
    for (const [index, rate] of this.#rates.entries()) {
      const wait = rate.take();
      if (wait === 0) continue;
      const { calls, perSeconds } = this.#options.rates[index]!;
      throw new ToolError(
        'rate_limited',
        `${this.#options.name} has a rate limit of ${count(calls, 'call')} in ${count(perSeconds, 'second')}.`,
        `Try again in ${count(Math.ceil(wait / 1000), 'second')}.`,
      );
    }
  }
}

/** `Retry-After` holds seconds or a date. */
function retryAfterMs(response: HttpResponse | undefined): number {
  const asked = response?.headers['retry-after'] ?? '0';
  return (/^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now()) || 0;
}

interface Flight {
  result: Promise<unknown>;
  controller: AbortController;
  waiting: number;
}

/** Concurrent calls with the same key share one job. It is aborted only when all of its callers have aborted. */
class SingleFlight {
  readonly #flights = new Map<string, Flight>();

  async run<T>(key: string, signal: AbortSignal, job: (signal: AbortSignal) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const flight = this.#flights.get(key) ?? this.#start(key, job);
    let leave!: () => void;
    const left = new Promise<never>((_, reject) => (leave = () => reject(signal.reason as Error)));
    signal.addEventListener('abort', leave);
    flight.waiting++;
    try {
      return (await Promise.race([flight.result, left])) as T;
    } finally {
      signal.removeEventListener('abort', leave);
      if (--flight.waiting === 0) {
        this.#flights.delete(key);
        if (signal.aborted) flight.controller.abort();
      }
    }
  }

  #start(key: string, job: (signal: AbortSignal) => Promise<unknown>): Flight {
    const controller = new AbortController();
    const flight = { result: job(controller.signal), controller, waiting: 0 };
    this.#flights.set(key, flight);
    return flight;
  }
}
