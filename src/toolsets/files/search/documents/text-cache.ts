import { hash, randomUUID } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, renameSync, rmSync, type Stats } from 'node:fs';
import { readdir, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { Pacer } from '../../../../core/concurrency.js';
import { attempt, messageOf } from '../../../../core/errors.js';
import type { Host } from '../../../../core/host.js';
import { startedBuild } from '../../../../system/install.js';
import { stateFolder } from '../../../../workspace/locations.js';
import { stampOf } from '../../../../workspace/open.js';

const MAX_CACHE_BYTES = 512 * 1024 * 1024;
/** A server prunes again once it has written this much, so pruning leaves that much room. */
const SLACK_BYTES = MAX_CACHE_BYTES / 16;
const BLOCK_BYTES = 4096;
const DAY_MS = 24 * 3600_000;
const RETENTION_DAYS = 30;

/** An entry, or one that is being written. The folder may hold a user's files too, if the state folder is shared. */
const OWN_NAME = /^[\da-f]{32}(\.[\da-f-]{36})?$/;

/**
 * Names the text of one version of a file, as this build extracts it. An entry is only ever looked up for a file that
 * a search has just found, so that of a changed, deleted or hidden file is never asked for.
 */
export function entryName(real: string, stats: Stats, encoding?: string): string {
  return hash('sha256', [startedBuild, real, stampOf(stats), encoding].join('\0')).slice(0, 32);
}

/**
 * Extracted text on disk, a file for each document. Entries appear by rename and never change, so servers share the
 * folder without locks. Any entry may vanish at any moment.
 */
export class TextCache {
  readonly folder: string;
  readonly #host: Host;
  #pruned = { at: -Infinity, bytesSince: 0 };
  #hasWarned = false;

  constructor(host: Host) {
    this.#host = host;
    this.folder = path.join(stateFolder(host.env, homedir()), 'text-cache');
  }

  has(name: string): boolean {
    return existsSync(this.#pathOf(name));
  }

  remove(name: string): void {
    attempt(() => rmSync(this.#pathOf(name)));
  }

  /** Resolves with whether the text was stored. */
  async write(name: string, text: Buffer): Promise<boolean> {
    const temporary = `${name}.${randomUUID()}`;
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      await writeFile(this.#pathOf(temporary), text, { flag: 'wx', mode: 0o600 });
      renameSync(this.#pathOf(temporary), this.#pathOf(name));
    } catch (error) {
      this.remove(temporary);
      if (!this.#hasWarned) this.#host.log.warn(`The text of a document could not be cached: ${messageOf(error)}`);
      this.#hasWarned = true;
      return false;
    }
    this.#pruned.bytesSince += inBlocks(text.length);
    if (this.#pruned.bytesSince > SLACK_BYTES || Date.now() - this.#pruned.at > DAY_MS) await this.#prune();
    return true;
  }

  /** Not `path.join`, which takes as long as looking the entry up. */
  #pathOf(name: string): string {
    return this.folder + path.sep + name;
  }

  /** Keeps the newest entries that fit and have not expired. */
  async #prune(): Promise<void> {
    this.#pruned = { at: Date.now(), bytesSince: 0 };
    const pacer = new Pacer(undefined);
    const entries = [];
    for (const name of await readdir(this.folder).catch(() => [])) {
      const stats = OWN_NAME.test(name) && attempt(() => lstatSync(this.#pathOf(name)));
      if (stats) entries.push({ name, bytes: inBlocks(stats.size), ageMs: Date.now() - stats.mtimeMs });
      if (pacer.isDue) await pacer.pause();
    }
    let room = MAX_CACHE_BYTES - SLACK_BYTES;
    for (const { name, bytes, ageMs } of entries.sort((a, b) => a.ageMs - b.ageMs)) {
      if (ageMs > RETENTION_DAYS * DAY_MS || (room -= bytes) < 0) this.remove(name);
      if (pacer.isDue) await pacer.pause();
    }
  }
}

function inBlocks(bytes: number): number {
  return Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
}
