import { constants, lstatSync, readdirSync, type Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import path from 'node:path';
import { Pacer } from '../core/concurrency.js';
import { ToolError } from '../core/errors.js';
import { count, formatBytes } from '../core/text.js';
import { accessOf, setAccess, type FileAccess } from './access.js';
import { flush } from './durable-writes.js';

const MAX_CONCURRENT_FILES = 8;
export const BLOCK_BYTES = 4096;

export interface TreeEntry {
  /** Appended to the tree's path: empty for the root, otherwise starting with a separator. */
  subpath: string;
  stats: Stats;
  /** For a file with hard links: its device and inode numbers. */
  inode?: string;
  /** For a saved entry: its original owner, mode and attributes, if the store's copy has others. */
  access?: FileAccess;
  /** For a saved file: whether it had a hard link outside what was saved. */
  wasShared?: boolean;
  /** The real path of such a link, if one was found. */
  otherName?: string;
}

/** A file, a link, or a folder with all that it holds. */
export interface Tree {
  real: string;
  stats: Stats;
  /** The root first, and each folder before its contents. */
  entries: TreeEntry[];
  bytes: number;
}

/** Lists everything at and under a path. Follows no link. */
export async function scanTree(real: string, stats: Stats, signal?: AbortSignal): Promise<Tree> {
  const entries: TreeEntry[] = [entryAt(real, '', stats)];
  const pacer = new Pacer(signal);
  for (const folder of entries) {
    if (!folder.stats.isDirectory()) continue;
    for (const name of readdirSync(real + folder.subpath)) {
      const subpath = folder.subpath + path.sep + name;
      const found = lstatSync(real + subpath, { throwIfNoEntry: false });
      if (!found && name.includes('\ufffd')) {
        const hint = 'The user must rename it. Listings show it with \ufffd.';
        throw new ToolError('unsupported', 'The folder holds a name that is not valid UTF-8.', hint);
      }
      if (!found) throw new ToolError('conflict', 'The folder is changing.', 'Try again.');
      entries.push(entryAt(real, subpath, found));
      if (pacer.isDue) await pacer.pause();
    }
  }
  return withEntries({ real, stats }, entries);
}

function entryAt(real: string, subpath: string, stats: Stats): TreeEntry {
  return stats.isFile() && stats.nlink > 1 ? { subpath, stats, inode: inodeOf(real + subpath) } : { subpath, stats };
}

/** Read as bigints, as two 64-bit inode numbers can round to the same double. */
export function inodeOf(real: string): string {
  const { dev, ino } = lstatSync(real, { bigint: true });
  return `${dev}:${ino}`;
}

/** The files that have a hard link outside the tree, through which they can go on changing. */
export function sharedFiles({ entries }: Tree): TreeEntry[] {
  const linked = entries.filter(({ inode }) => inode !== undefined);
  const names = new Map<string | undefined, number>();
  for (const { inode } of linked) names.set(inode, (names.get(inode) ?? 0) + 1);
  return linked.filter(({ inode, stats }) => names.get(inode)! < stats.nlink);
}

/** Bytes on disk, in whole blocks for each entry. A sparse file counts in full, as copying fills its holes. */
export function diskUsageOf({ entries }: Tree): number {
  const counted = new Set<string>();
  let blocks = 0;
  for (const { stats, inode } of entries) {
    if (inode !== undefined && counted.has(inode)) continue;
    if (inode !== undefined) counted.add(inode);
    blocks += Math.max(1, Math.ceil(stats.size / BLOCK_BYTES));
  }
  return blocks * BLOCK_BYTES;
}

export function withEntries({ real, stats }: Pick<Tree, 'real' | 'stats'>, entries: TreeEntry[]): Tree {
  const bytes = entries.reduce((sum, entry) => sum + (entry.stats.isDirectory() ? 0 : entry.stats.size), 0);
  return { real, stats, entries, bytes };
}

/** FIFOs, sockets and devices hold nothing that a copy could keep. */
export function isSpecial({ stats }: Pick<TreeEntry, 'stats'>): boolean {
  return !stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink();
}

/** `12 KB`, `a link`, or `3 files, 40 KB`. */
export function describeTree({ stats, entries, bytes }: Tree): string {
  if (!stats.isDirectory()) return stats.isFile() ? formatBytes(bytes) : 'a link';
  return `${count(entries.filter((entry) => !entry.stats.isDirectory()).length, 'file')}, ${formatBytes(bytes)}`;
}

interface CopyTreeOptions {
  /** For a copy that may replace the original: also keep owners, times and hard links, and flush to disk. */
  exact: boolean;
  signal: AbortSignal | undefined;
}

/** Keeps modes, ACLs and extended attributes. Returns, by subpath, the access that could not be applied. */
export async function copyTree(
  { real, entries }: Tree,
  destination: string,
  { exact, signal }: CopyTreeOptions,
): Promise<Record<string, FileAccess>> {
  const lostAccess: Record<string, FileAccess> = {};
  const copies = new Map<string, string>();

  async function finish({ subpath, stats, access }: TreeEntry): Promise<void> {
    const copy = destination + subpath;
    const original = access ?? (await accessOf(real + subpath, stats));
    if (exact) await fs.lutimes(copy, new Date(), stats.mtimeMs / 1000).catch(() => {});
    if (exact && !stats.isSymbolicLink()) await flush(copy);
    if (!(await setAccess(copy, exact ? original : forNewFile(original, await accessOf(copy)))))
      lostAccess[subpath] = original;
  }

  async function copyEntry(entry: TreeEntry): Promise<void> {
    signal?.throwIfAborted();
    const [from, to] = [real + entry.subpath, destination + entry.subpath];
    const firstCopy = entry.inode && copies.get(entry.inode);
    // Not every file system has hard links.
    if (
      firstCopy &&
      (await fs
        .link(firstCopy, to)
        .then(() => true)
        .catch(() => false))
    )
      return;
    if (entry.stats.isSymbolicLink()) await fs.symlink(await fs.readlink(from), to);
    else await fs.copyFile(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    await finish(entry);
    if (exact && entry.inode) copies.set(entry.inode, to);
  }

  const folders = entries.filter(({ stats }) => stats.isDirectory());
  // Hard links to one file are copied in sequence, so that the later ones can link to the first copy.
  const files = new Map<string, TreeEntry[]>();
  for (const entry of entries.filter((entry) => !entry.stats.isDirectory() && !isSpecial(entry))) {
    if (!files.get(entry.inode ?? entry.subpath)?.push(entry)) files.set(entry.inode ?? entry.subpath, [entry]);
  }
  for (const { subpath } of folders) await fs.mkdir(destination + subpath, 0o700);
  await forEachConcurrently([...files.values()], async (names) => {
    for (const entry of names) await copyEntry(entry);
  });
  const pacer = new Pacer(signal);
  for (const folder of folders.reverse()) {
    await finish(folder);
    if (pacer.isDue) await pacer.pause();
  }
  return lostAccess;
}

/** A plain copy has the owner and the security labels of any new file in its place. */
function forNewFile({ mode, attributes = {} }: FileAccess, made: FileAccess): FileAccess {
  const carried = Object.entries(attributes).filter(([name]) => !/^(security|trusted)\./.test(name));
  return { ...made, mode, attributes: made.attributes && { ...made.attributes, ...Object.fromEntries(carried) } };
}

/** After a failure it starts no more work, and waits for what is running, so that the caller can clean up safely. */
export async function forEachConcurrently<T>(items: T[], work: (item: T) => Promise<void>): Promise<void> {
  const waiting = items.toReversed();
  const workers = Array.from({ length: Math.min(items.length, MAX_CONCURRENT_FILES) }, async () => {
    try {
      while (waiting.length > 0) await work(waiting.pop()!);
    } finally {
      waiting.length = 0;
    }
  });
  await Promise.allSettled(workers);
  await Promise.all(workers);
}
