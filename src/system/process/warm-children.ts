import type { Host } from '../../core/host.js';
import { Turns } from '../../core/turns.js';
import { staleInstall } from '../install.js';
import { WarmChild, type CallOptions, type ChildOptions } from './warm-child.js';

export interface WarmOptions extends ChildOptions {
  /** How many children may run. Further calls wait. */
  atOnce?: number;
  /** A child that has had no call for this long ends. */
  idleSeconds?: number;
}

/**
 * Node processes that stay up between calls, for work that may spin, crash or have to be killed. A child has one call
 * at a time, so ending it fails no other. Children start when needed. Values cross as by `structuredClone`.
 */
export class WarmChildren<Request, Reply, Message = never> {
  readonly #host: Host;
  readonly #options: WarmOptions;
  readonly #turns: Turns;
  /** The last used comes last and is taken first, so that those a burst started run out of time. */
  #idle: { child: WarmChild; timer: NodeJS.Timeout }[] = [];

  constructor(host: Host, options: WarmOptions) {
    this.#host = host;
    this.#options = options;
    this.#turns = new Turns(options.atOnce ?? 8);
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

  #take(): WarmChild {
    for (let kept; (kept = this.#idle.pop());) {
      clearTimeout(kept.timer);
      if (kept.child.usable) return kept.child;
    }
    // Another release's program may not understand this one's messages.
    const stale = staleInstall();
    if (stale) throw stale;
    return new WarmChild(this.#host, this.#options);
  }

  #keep(child: WarmChild): void {
    const timer = setTimeout(() => child.stop(), (this.#options.idleSeconds ?? 300) * 1000).unref();
    this.#idle.push({ child, timer });
  }
}
