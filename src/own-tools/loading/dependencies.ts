import { readFileSync, statSync, type Stats } from 'node:fs';
import { attempt, ToolError } from '../../core/errors.js';
import { formatBytes } from '../../core/text.js';

type Fingerprint = [inode: number, size: number, modified: number, changed: number];

/** The files that a loaded file was built from, and whether any has changed since. */
export class FileDependencies {
  readonly #fingerprints = new Map<string, Fingerprint>();

  /** Records the current state of a file, which need not exist. */
  add(file: string): Stats | undefined {
    const stats = statOf(file);
    this.#fingerprints.set(file, fingerprintOf(stats));
    return stats;
  }

  /** The state is recorded before the read, so that a write during the read counts as a change. */
  read(file: string, maxBytes: number): Buffer {
    const stats = this.add(file);
    if (!stats?.isFile())
      throw new ToolError('not_found', 'It is not an ordinary file, or is a link that leads nowhere.');
    if (stats.size > maxBytes) throw new ToolError('too_large', `It is over the limit of ${formatBytes(maxBytes)}.`);
    return readFileSync(file);
  }

  get changed(): boolean {
    for (const [file, fingerprint] of this.#fingerprints)
      if (fingerprintOf(statOf(file)).some((part, at) => part !== fingerprint[at])) return true;
    return false;
  }
}

export function statOf(file: string): Stats | undefined {
  return attempt(() => statSync(file, { throwIfNoEntry: false }));
}

function fingerprintOf(stats: Stats | undefined): Fingerprint {
  return stats?.isFile() ? [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs] : [0, 0, 0, 0];
}
