import type { Pacer } from '../../../core/concurrency.js';
import { causeOf } from '../../../workspace/file-error.js';
import { readFolder, type FolderEntry } from './folder.js';
import type { Scope } from './scope.js';
import { TopK } from './top-k.js';

/** A folder with more entries to visit than this is read again for each batch, which bounds memory. */
const BATCH_SIZE = 4000;

interface WalkOptions {
  limit: number;
  /** Only entries whose keys come after this one. */
  after?: string;
  depth?: number;
  wanted?: (entry: FolderEntry) => boolean;
  /**
   * Called before a folder is opened, to end the walk. Another walk resumes there with that folder's key as `after`.
   */
  stopsAt?: (folder: string) => boolean;
  /** Takes each wanted entry in place of the result, so that a whole tree need not be held in memory. */
  take?: (entry: FolderEntry) => void;
}

/** The first wanted entries of a scope, in the order of their keys. It follows no link, and stops when it has enough. */
export async function walk(
  scope: Scope,
  pacer: Pacer,
  { limit, after = '', depth = Infinity, wanted = () => true, stopsAt, take }: WalkOptions,
): Promise<FolderEntry[]> {
  const found: FolderEntry[] = [];

  async function nextBatch(folder: string, from: string): Promise<TopK<FolderEntry>> {
    const batch = new TopK<FolderEntry>(BATCH_SIZE);
    await readFolder(scope.realPath(folder), folder, pacer, (entry) => {
      const { key } = entry;
      if (key <= from) return;
      const matters = entry.kind === 'folder' ? key > after || after.startsWith(key) : key > after && wanted(entry);
      if (matters && scope.includes(key)) batch.add(entry);
    }).catch((error: unknown) => {
      if (!causeOf(error)) throw error;
      scope.unreadable.add(folder);
    });
    return batch;
  }

  /** Resolves with whether the walk is over. */
  async function visit(folder: string, level: number, from = ''): Promise<boolean> {
    const batch = await nextBatch(folder, from);
    for (const entry of batch.items()) {
      const { key } = entry;
      if (key > after && wanted(entry)) {
        if (take) take(entry);
        else if (found.push(entry) >= limit) return true;
      }
      const opens = entry.kind === 'folder' && level < depth;
      if (opens && ((key > after && stopsAt?.(key)) || (await visit(key, level + 1)))) return true;
      from = key;
    }
    return batch.total > BATCH_SIZE && visit(folder, level, from);
  }

  await visit('', 1);
  return found;
}
