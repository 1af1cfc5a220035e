import type { Entries } from '../core/entries.js';

export type Kind = keyof Entries;

const KINDS: Kind[] = ['tools', 'prompts', 'resources'];

/** The dispatch table: the built-in entries, then the user's, which may change while the server runs. */
export class Catalog {
  readonly builtin: Entries;
  readonly #listeners = new Set<(kind: Kind) => void>();
  #table: { [K in Kind]: Map<string, Entries[K][number]> };

  constructor(builtin: Entries) {
    this.builtin = builtin;
    this.#table = {
      tools: byName(builtin.tools),
      prompts: byName(builtin.prompts),
      resources: byName(builtin.resources),
    };
  }

  get<K extends Kind>(kind: K): ReadonlyMap<string, Entries[K][number]> {
    return this.#table[kind];
  }

  /** Replaces all the user's entries, whose names must be free. An entry that has not changed must be the same object. */
  setUserEntries({ tools, prompts, resources }: Entries): void {
    const before = this.#table;
    this.#table = {
      tools: byName([...this.builtin.tools, ...tools]),
      prompts: byName([...this.builtin.prompts, ...prompts]),
      resources: byName([...this.builtin.resources, ...resources]),
    };
    for (const kind of KINDS) {
      const now = this.#table[kind];
      const same = now.size === before[kind].size && [...before[kind]].every(([name, old]) => now.get(name) === old);
      if (!same) this.#listeners.forEach((listener) => listener(kind));
    }
  }

  /** Returns the function that stops the listening. */
  onChange(listener: (kind: Kind) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

function byName<Entry extends { name: string }>(entries: Entry[]): Map<string, Entry> {
  return new Map(entries.map((entry) => [entry.name, entry]));
}
