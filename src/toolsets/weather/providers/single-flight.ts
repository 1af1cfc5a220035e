interface Flight {
  result: Promise<unknown>;
  controller: AbortController;
  waiting: number;
}

/** Concurrent calls with the same key share one job. It is aborted only when all of its callers have aborted. */
export class SingleFlight {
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
