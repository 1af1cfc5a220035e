import { lstatSync, type Stats } from 'node:fs';
import type { Pacer } from '../../../core/concurrency.js';
import { attempt } from '../../../core/errors.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { formatBytes } from '../../../core/text.js';
import type { Workspace } from '../../../workspace/workspace.js';
import { folderError, readFolder, withSeparator, type Entry } from './folder.js';
import { Shortlist } from './shortlist.js';

/** Above any size in bytes and any time in milliseconds, and with as many digits whichever is taken from it. */
const TOP_RANK = 5e15;

export interface Listing {
  limit: number;
  after?: string;
  sortBy?: 'name' | 'size' | 'modified';
  wanted?: (entry: Entry) => boolean;
}

/** The first entries of one folder that are not hidden, and how many there are in all, counting from `after`. */
export async function listFolder(
  workspace: Workspace,
  folder: ResolvedPath,
  pacer: Pacer,
  { limit, after = '', sortBy = 'name', wanted }: Listing,
): Promise<{ entries: Entry[]; total: number }> {
  await workspace.settled(folder);
  const hides = workspace.hidesIn(folder.real);
  const first = new Shortlist<Entry>(limit);
  await readFolder(folder.real, '', pacer, (entry) => {
    if (wanted?.(entry) === false || hides(entry.name)) return;
    // With the rank in front, a key is a cursor in any order.
    if (sortBy !== 'name') entry.key = `${TOP_RANK - measure(statsOf(folder, entry), sortBy)}/${entry.key}`;
    if (entry.key > after) first.add(entry);
  }).catch((error: unknown) => {
    throw folderError(error, folder, workspace);
  });
  return { entries: first.items(), total: first.offered };
}

/** A file's size, and when the entry last changed, in UTC. Each comes after a tab. */
export function detailsOf(folder: ResolvedPath, entry: Entry): string {
  const stats = statsOf(folder, entry);
  if (!stats) return '';
  return `\t${stats.isFile() ? formatBytes(stats.size) : '-'}\t${stats.mtime.toJSON()?.replace(/:[\d.]+Z/, 'Z')}`;
}

/** Those of the entry itself, never of what it links to. It may have gone since it was listed. */
function statsOf(folder: ResolvedPath, { name }: Entry): Stats | undefined {
  return attempt(() => lstatSync(withSeparator(folder.real) + name));
}

function measure(stats: Stats | undefined, sortBy: 'size' | 'modified'): number {
  if (sortBy === 'modified') return Math.floor(stats?.mtimeMs ?? 0);
  return stats?.isFile() ? stats.size : -1;
}
