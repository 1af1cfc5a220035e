import { linkSync, lstatSync, renameSync, unlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../core/errors.js';

const WINDOWS_WAITS_MS = [10, 20, 40, 80, 160, 320, 640];

/** On Windows, a virus scanner or an indexer that has the file open fails a rename for a moment. */
export async function patiently(step: () => void, platform = process.platform): Promise<void> {
  for (const wait of platform === 'win32' ? WINDOWS_WAITS_MS : []) {
    try {
      return step();
    } catch (error) {
      if (!['EPERM', 'EACCES', 'EBUSY'].includes(codeOf(error) ?? '')) throw error;
      await sleep(wait);
    }
  }
  step();
}

export function rename(from: string, to: string): Promise<void> {
  return patiently(() => renameSync(from, to));
}

/** Renames unless the name is taken. A hard link does that in one step, so no other program can come between. */
export function renameToNew(from: string, to: string): Promise<void> {
  return patiently(() => {
    if (lstatSync(from).isFile() && linked(from, to)) {
      try {
        return unlinkSync(from);
      } catch (error) {
        unlinkSync(to);
        throw error;
      }
    }
    // The system itself will not rename a folder over anything but an empty one.
    if (!lstatSync(to, { throwIfNoEntry: false })) return renameSync(from, to);
    throw Object.assign(new Error(`${to} exists.`), { code: 'EEXIST', syscall: 'rename' });
  });
}

/** Not every disk has hard links. Any other cause of failure shows again in the rename. */
function linked(from: string, to: string): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch {
    return false;
  }
}
