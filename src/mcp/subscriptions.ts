import { ToolError } from '../core/errors.js';
import type { Handlers } from './handlers.js';

const MOST_SUBSCRIPTIONS = 1000;

/** The resources that one client has subscribed to. */
export class Subscriptions {
  readonly #handlers: Handlers;
  readonly #changed: (uri: string) => void;
  readonly #watches = new Map<string, Promise<() => void>>();

  constructor(handlers: Handlers, changed: (uri: string) => void) {
    this.#handlers = handlers;
    this.#changed = changed;
  }

  async add(uri: string): Promise<void> {
    if (!this.#watches.has(uri)) {
      if (this.#watches.size >= MOST_SUBSCRIPTIONS) {
        throw new ToolError('too_large', `A client may subscribe to at most ${MOST_SUBSCRIPTIONS} resources.`);
      }
      const watch = this.#handlers.watchResource(uri, () => this.#changed(uri));
      this.#watches.set(uri, watch);
      watch.catch(() => this.#watches.delete(uri));
    }
    await this.#watches.get(uri);
  }

  remove(uri: string): void {
    // A watch that failed to start has been reported by `add`.
    this.#watches
      .get(uri)
      ?.then((stop) => stop())
      .catch(() => {});
    this.#watches.delete(uri);
  }

  clear(): void {
    for (const uri of this.#watches.keys()) this.remove(uri);
  }
}
