import { overlap } from './paths.js';

/** This server's changes. Those that touch the same files, or the folders around them, run in order of arrival. */
export class ChangeQueue {
  readonly #changes = new Set<{ paths: string[]; done: Promise<unknown> }>();

  get isEmpty(): boolean {
    return this.#changes.size === 0;
  }

  /** `paths` are folded. */
  run<T>(paths: string[], work: () => Promise<T>): Promise<T> {
    const result = Promise.all(this.pending(paths)).then(work);
    const forget = (): unknown => this.#changes.delete(change);
    const change = { paths, done: result.then(forget, forget) };
    this.#changes.add(change);
    return result;
  }

  async drained(): Promise<void> {
    await Promise.all([...this.#changes].map(({ done }) => done));
  }

  pending(paths: string[]): Promise<unknown>[] {
    return [...this.#changes].filter((change) => overlap(change.paths, paths)).map(({ done }) => done);
  }
}
