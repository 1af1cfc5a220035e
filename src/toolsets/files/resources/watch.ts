import { statSync } from 'node:fs';

const POLL_MS = 250;

/**
 * Calls `changed` whenever the file that `locate` finds is changed, replaced, removed or made, until the returned
 * function is called. It polls, as the system's own watches end with the file or its folder, and miss network drives.
 * `locate` is asked each time, so a link that is turned out of the fence looks like a file that has gone.
 */
export async function watchFile(locate: () => string | Promise<string>, changed: () => void): Promise<() => void> {
  async function fingerprint(): Promise<string | undefined> {
    try {
      const stats = statSync(await locate(), { throwIfNoEntry: false });
      // A folder's times would tell of the hidden files in it.
      return stats?.isFile() ? [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join() : undefined;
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

  // What cannot be located now is refused, with the reason.
  await locate();
  let state = await fingerprint();
  let stopped = false;
  const timer = setTimeout(() => void poll(), POLL_MS).unref();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
