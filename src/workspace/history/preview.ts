import path from 'node:path';
import type { Version } from '../store/layout.js';
import { metadataOf } from '../store/versions.js';
import { Entry, entryBefore } from './fingerprint.js';
import type { Step } from './journal.js';

/** The disk as it would be without the steps that were given to `undo`. Nothing is written. */
export class Preview {
  readonly #roots = new Map<string, Entry>();
  readonly #hardLinks = new Map<string, Entry>();

  at(real: string): Entry {
    const folder = path.dirname(real);
    if (folder !== real) return this.at(folder).child(path.basename(real));
    if (!this.#roots.has(real)) this.#roots.set(real, new Entry(real, undefined, this.#hardLinks));
    return this.#roots.get(real)!;
  }

  undo({ path: real, from }: Step, version: Version | undefined): void {
    const entry = this.at(real);
    if (!version) {
      this.set(real, new Entry());
      if (from !== undefined) this.set(from, entry);
    } else if (version.kind !== 'removed' && entry.stats?.isFile()) {
      // In place, so that the file's other names change with it.
      const { file, size } = entryBefore(version, entry);
      Object.assign(entry, { file, size });
    } else {
      this.set(real, new Entry(version.file, undefined, this.#hardLinks));
      for (const [subpath, otherName] of Object.entries(metadataOf(version).links ?? {})) {
        const other = this.at(otherName);
        if (other.stats?.isFile()) this.set(real + subpath, other);
      }
    }
  }

  set(real: string, entry: Entry): void {
    this.at(path.dirname(real)).set(path.basename(real), entry);
  }
}
