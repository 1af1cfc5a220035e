import { constants, lstatSync, readdirSync, type Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import path from 'node:path';
import { Pace } from '../../core/pace.js';
import { ToolError } from '../../core/errors.js';
import { count, formatBytes } from '../../core/text.js';
import { flush } from './changes/durable.js';

const COPIES_AT_ONCE = 8;

export interface Entry {
  /** What follows the tree's own path: empty for the top, else starting with a separator. */
  tail: string;
  stats: Stats;
}

/** A file, a link, or a folder with all that it holds. */
export interface Tree {
  real: string;
  stats: Stats;
  /** The top first, and each folder before what it holds. */
  entries: Entry[];
  bytes: number;
}

/** Follows no link. */
export async function survey(real: string, stats: Stats, signal?: AbortSignal): Promise<Tree> {
  const entries: Entry[] = [{ tail: '', stats }];
  const pace = new Pace(signal);
  for (const folder of entries) {
    if (!folder.stats.isDirectory()) continue;
    for (const name of readdirSync(real + folder.tail)) {
      const tail = folder.tail + path.sep + name;
      const found = lstatSync(real + tail, { throwIfNoEntry: false });
      if (!found) throw new ToolError('conflict', 'The folder is changing, or holds a name that is not valid UTF-8.');
      entries.push({ tail, stats: found });
      if (pace.isDue) await pace.rest();
    }
  }
  return withEntries({ real, stats }, entries);
}

export function withEntries({ real, stats }: Pick<Tree, 'real' | 'stats'>, entries: Entry[]): Tree {
  const bytes = entries.reduce((sum, entry) => sum + (entry.stats.isDirectory() ? 0 : entry.stats.size), 0);
  return { real, stats, entries, bytes };
}

/** FIFOs, sockets and devices hold nothing that a copy could keep. */
export function isSpecial({ stats }: Pick<Entry, 'stats'>): boolean {
  return !stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink();
}

/** `12 KB`, `a link`, or `3 files, 40 KB`. */
export function describe({ stats, entries, bytes }: Tree): string {
  if (!stats.isDirectory()) return stats.isFile() ? formatBytes(bytes) : 'a link';
  return `${count(entries.filter((entry) => !entry.stats.isDirectory()).length, 'file')}, ${formatBytes(bytes)}`;
}

/** An `exact` copy may become the only one: it keeps owners and times too, and is flushed to disk. */
export async function copyTree(
  { real, entries }: Tree,
  destination: string,
  { exact, signal }: { exact: boolean; signal: AbortSignal | undefined },
): Promise<void> {
  async function finish({ tail, stats }: Entry): Promise<void> {
    const copy = destination + tail;
    // Not every user may give a file away, and not every disk knows modes.
    if (exact) await fs.lchown(copy, stats.uid, stats.gid).catch(() => {});
    if (exact) await fs.lutimes(copy, new Date(), stats.mtimeMs / 1000).catch(() => {});
    if (stats.isSymbolicLink()) return;
    if (exact) await flush(copy);
    if (stats.isDirectory()) await fs.chmod(copy, stats.mode).catch(() => {});
  }

  const folders = entries.filter(({ stats }) => stats.isDirectory());
  const files = entries.filter((entry) => !entry.stats.isDirectory() && !isSpecial(entry));
  for (const { tail } of folders) await fs.mkdir(destination + tail, 0o700);
  await eachAtOnce(files, async (entry) => {
    signal?.throwIfAborted();
    const [from, to] = [real + entry.tail, destination + entry.tail];
    if (entry.stats.isSymbolicLink()) await fs.symlink(await fs.readlink(from), to);
    else await fs.copyFile(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    await finish(entry);
  });
  for (const folder of folders.reverse()) await finish(folder);
}

/** Ends only when none is still at work, so that what a failure leaves can be cleared away. */
async function eachAtOnce<T>(items: T[], work: (item: T) => Promise<void>): Promise<void> {
  const waiting = items.toReversed();
  const lanes = Array.from({ length: COPIES_AT_ONCE }, async () => {
    try {
      while (waiting.length > 0) await work(waiting.pop()!);
    } finally {
      waiting.length = 0;
    }
  });
  await Promise.allSettled(lanes);
  await Promise.all(lanes);
}
