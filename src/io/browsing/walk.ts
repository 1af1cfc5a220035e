import { causeOf } from '../workspace/file-error.js';
import { readFolder, type Entry } from './folder.js';
import type { Pace } from './pace.js';
import type { Scope } from './scope.js';
import { Shortlist } from './shortlist.js';

/** A folder with more entries to visit than this is read again for the next lot. */
const ENTRIES_A_LOT = 4000;

export interface Walk {
  limit: number;
  /** Only entries whose keys come after this one. */
  after?: string;
  depth?: number;
  wanted?: (entry: Entry) => boolean;
}

/** The first wanted entries of a scope, in the order of their keys. It follows no link, and stops when it has enough. */
export async function walk(
  scope: Scope,
  pace: Pace,
  { limit, after = '', depth = Infinity, wanted = () => true }: Walk,
): Promise<Entry[]> {
  const found: Entry[] = [];

  async function nextLot(folder: string, from: string): Promise<Shortlist<Entry>> {
    const lot = new Shortlist<Entry>(ENTRIES_A_LOT);
    await readFolder(scope.realPath(folder), folder, pace, (entry) => {
      const { key } = entry;
      if (key <= from) return;
      const matters = entry.kind === 'folder' ? key > after || after.startsWith(key) : key > after && wanted(entry);
      if (matters && scope.includes(key)) lot.add(entry);
    }).catch((error: unknown) => {
      if (!causeOf(error)) throw error;
      scope.unreadable.add(folder);
    });
    return lot;
  }

  async function visit(folder: string, level: number, from = ''): Promise<void> {
    const lot = await nextLot(folder, from);
    for (const entry of lot.items()) {
      if (entry.key > after && wanted(entry)) found.push(entry);
      if (entry.kind === 'folder' && level < depth && found.length < limit) await visit(entry.key, level + 1);
      if (found.length >= limit) return;
      from = entry.key;
    }
    if (lot.offered > ENTRIES_A_LOT) await visit(folder, level, from);
  }

  await visit('', 1);
  return found;
}
