import { statSync } from 'node:fs';
import { stampOf } from '../../../workspace/open.js';

const POLL_MS = 250;

/**
 * Calls `changed` whenever the file that `locate` finds is changed, replaced, removed or created, until the returned
 * function is called. It polls, as `fs.watch` stops when the file or its folder is replaced, and misses network drives.
 * `locate` runs at each poll, so a link repointed outside the fence looks like a removed file.
 */
export async function watchFile(locate: () => string | Promise<string>, changed: () => void): Promise<() => void> {
  async function fingerprint(): Promise<string | undefined> {
    try {
      const stats = statSync(await locate(), { throwIfNoEntry: false });
      // A folder's timestamps would reveal changes to the hidden files in it.
      return stats?.isFile() ? stampOf(stats) : undefined;
    } catch {
      return undefined;
    }
  }

  async function poll(): Promise<void> {
    const before = state;
    state = await fingerprint();
    if (stopped) return;
    if (state !== before) changed();
    timer.refresh();
  }

  // Throws now, with the reason, if the file cannot be located.
  await locate();
  let state = await fingerprint();
  let stopped = false;
  const timer = setTimeout(() => void poll(), POLL_MS).unref();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
