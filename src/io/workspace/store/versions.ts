import * as fs from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../../../core/errors.js';
import type { Log } from '../../../core/log.js';
import { attempt } from '../attempt.js';
import { flush } from '../changes/durable.js';
import { realPath } from '../real-path.js';
import { copyTree, type Tree } from '../tree.js';
import { FORMAT, keyOf, MOST_BYTES, nameOf, parseName, shardOf, type Version } from './layout.js';
import { prune, SLACK_BYTES, weightOf } from './prune.js';

const PRUNE_INTERVAL_MS = 3600_000;

/** `link` suits a file that is about to be renamed over, and `move` what is to go. Both fall back on a copy. */
export type Saving = 'copy' | 'link' | 'move';

export interface Saved extends Version {
  how: Saving;
}

/** What was overwritten, edited or deleted. Callers hold the path's turn, and have passed the fence. */
export class Versions {
  readonly root: string;
  readonly #log: Log;
  #lastTime = 0;
  #next = { pruneAt: 0, pruneAfterBytes: 0 };
  #pruning: Promise<void> | undefined;

  constructor(state: string, log: Log) {
    const root = path.join(state, 'versions', FORMAT);
    this.root = realPath(root) ?? root;
    this.#log = log;
  }

  /** Follow it with `keep` once the change is made, or with `drop` if it was not. */
  async save(tree: Tree, how: Saving, signal?: AbortSignal): Promise<Saved> {
    const { real, stats, bytes } = tree;
    const key = keyOf(real);
    const shard = shardOf(this.root, key);
    const label = path.join(shard, `${key}.path`);
    if (!fs.existsSync(label)) {
      fs.mkdirSync(shard, { recursive: true, mode: 0o700 });
      fs.writeFileSync(label, real, { mode: 0o600 });
    }
    this.#lastTime = Math.max(Date.now() * 1000, this.#lastTime + 1);
    const facts = { key, time: this.#lastTime, bytes, mode: stats.mode & 0o7777 };
    const file = path.join(shard, nameOf(facts));

    // A file with another name can go on changing under that name.
    if (how !== 'copy' && (stats.isFile() ? stats.nlink === 1 : how === 'move')) {
      attempt(() => (how === 'link' ? fs.linkSync : fs.renameSync)(real, file));
      if (fs.lstatSync(file, { throwIfNoEntry: false })) return { ...facts, file, how };
    }
    try {
      await copyTree(tree, `${file}.part`, { exact: true, signal });
      fs.renameSync(`${file}.part`, file);
    } catch (error) {
      await rm(`${file}.part`, { recursive: true, force: true });
      throw error;
    }
    await flush(shard);
    return { ...facts, file, how: 'copy' };
  }

  keep(saved: Saved): void {
    attempt(() => {
      const stats = fs.lstatSync(saved.file);
      if (!stats.isSymbolicLink()) fs.chmodSync(saved.file, stats.isDirectory() ? 0o700 : 0o600);
    });
    this.#next.pruneAfterBytes -= weightOf(saved);
    this.#pruneIfDue();
  }

  async drop({ file }: Version): Promise<void> {
    await rm(file, { recursive: true, force: true });
  }

  /** A server killed between linking a file into the store and replacing it left a version that is the file itself. */
  async dropLinksTo(real: string, { ino, dev }: fs.Stats): Promise<void> {
    const [latest] = await this.#savedAs(real);
    const stats = latest && attempt(() => fs.lstatSync(latest.file));
    if (latest && stats?.ino === ino && stats.dev === dev) await this.drop(latest);
  }

  /** Newest first, with those that were saved as part of a folder. */
  async of(real: string): Promise<Version[]> {
    const versions = await this.#savedAs(real);
    for (let folder = real; folder !== (folder = path.dirname(folder));) {
      for (const version of await this.#savedAs(folder)) {
        const file = path.join(version.file, path.relative(folder, real));
        // A link in a saved folder must not lead the search out of the store.
        const stats = realPath(file, { keepLink: true }) === file && attempt(() => fs.lstatSync(file));
        if (stats) versions.push({ ...version, file, bytes: stats.size, mode: stats.mode & 0o7777 });
      }
    }
    return versions.sort((a, b) => b.time - a.time);
  }

  async close(): Promise<void> {
    while (this.#pruning) await this.#pruning;
  }

  async #savedAs(real: string): Promise<Version[]> {
    const key = keyOf(real);
    const shard = shardOf(this.root, key);
    const names = await readdir(shard).catch(() => []);
    const alike = names.flatMap((name) => (name.startsWith(key.slice(0, 16)) && parseName(shard, name)) || []);
    const own = alike.filter((version) => version.key === key);
    return (own.length > 0 || fs.existsSync(real) ? own : alike).sort((a, b) => b.time - a.time);
  }

  /** In the background. Other servers fill the store too, so our own count is trusted only for a while. */
  #pruneIfDue(): void {
    if (this.#pruning || (this.#next.pruneAfterBytes >= 0 && Date.now() < this.#next.pruneAt)) return;
    this.#next = { pruneAt: Date.now() + PRUNE_INTERVAL_MS, pruneAfterBytes: 0 };
    this.#pruning = prune(this.root).then(
      (weight) => {
        this.#next.pruneAfterBytes += Math.min(SLACK_BYTES, Math.max(0, MOST_BYTES - weight));
        this.#pruning = undefined;
        this.#pruneIfDue();
      },
      (error: unknown) => {
        this.#pruning = undefined;
        this.#log.warn(`Old versions could not be pruned: ${messageOf(error)}`);
      },
    );
  }
}
