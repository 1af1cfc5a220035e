/** Keeps connections or processes between uses, and disposes of each one that stays unused for `idleSeconds`. */
export class IdlePool<Resource extends { readonly usable: boolean }> {
  readonly #idleSeconds: number;
  readonly #dispose: (resource: Resource) => void;
  readonly #idle: { resource: Resource; timer: NodeJS.Timeout }[] = [];

  constructor(idleSeconds: number, dispose: (resource: Resource) => void) {
    this.#idleSeconds = idleSeconds;
    this.#dispose = dispose;
  }

  /** Last in, first out, so that the extra resources from a burst of calls time out. */
  take(): Resource | undefined {
    for (let entry; (entry = this.#idle.pop());) {
      clearTimeout(entry.timer);
      if (entry.resource.usable) return entry.resource;
      this.#dispose(entry.resource);
    }
    return undefined;
  }

  put(resource: Resource): void {
    const timer = setTimeout(() => this.#dispose(resource), this.#idleSeconds * 1000).unref();
    this.#idle.push({ resource, timer });
  }

  clear(): void {
    for (let resource; (resource = this.take());) this.#dispose(resource);
  }
}
