import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { isRunning, processIdentity } from '../../system/process/identity.js';
import { stateFolder } from '../locations.js';
import { foldPath, overlap } from '../paths.js';

const HEARTBEAT_MS = 2000;
const STALE_MS = 10_000;
const ABANDONED_MS = 24 * 3600_000;

export type TempKind = 'new' | 'old';

/** A temporary path beside `real`, for the lock's holder. It must never hold the only copy of data to be kept. */
export function tempPathOf(lockId: string, real: string, kind: TempKind): string {
  return path.join(path.dirname(real), `.pegboard-${lockId}-${kind}.tmp`);
}

/**
 * File locks shared by all Pegboard processes of one user. Each process writes a lock file that lists its paths and
 * then reads the others', so of two that overlap at least one sees the other, and backs off. Unlike a lock file for
 * each path, this covers a folder's contents, locks several paths at once, and lets a dead process's lock be removed
 * without a race.
 */
export class FileLocks {
  readonly #folder: string;
  readonly #holder = processIdentity(process.pid);

  constructor(host: Host) {
    this.#folder = path.join(stateFolder(host.env, homedir()), 'locks');
  }

  async withLock<T>(
    reals: string[],
    signal: AbortSignal | undefined,
    work: (lockId: string) => Promise<T>,
  ): Promise<T> {
    const lockId = `${this.#holder}-${randomUUID().slice(0, 8)}`;
    const file = path.join(this.#folder, lockId);
    const release = (): void => attempt(() => fs.unlinkSync(file));
    const heartbeat = setInterval(() => attempt(() => fs.utimesSync(file, new Date(), new Date())), HEARTBEAT_MS);
    try {
      // If no lock file can be written, go on unlocked, as a permanent delete must still work. No version can be saved
      // then either, so other destructive changes are refused.
      for (let tries = 1; this.#write(file, reals) && (await this.#isContested(lockId, reals)); tries++) {
        release();
        await sleep(Math.random() * Math.min(25, 2 * tries));
        signal?.throwIfAborted();
      }
      return await work(lockId);
    } finally {
      clearInterval(heartbeat);
      release();
    }
  }

  #write(file: string, reals: string[]): boolean {
    const write = (): boolean => {
      if (!fs.existsSync(this.#folder)) fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      fs.writeFileSync(file, reals.map((real) => `${real}\0`).join(''), { mode: 0o600 });
      return true;
    };
    return attempt(write) ?? false;
  }

  async #isContested(own: string, reals: string[]): Promise<boolean> {
    for (const lockId of fs.readdirSync(this.#folder)) {
      if (lockId === own) continue;
      const file = path.join(this.#folder, lockId);
      const locked = attempt(() => fs.readFileSync(file, 'utf8').split('\0').slice(0, -1)) ?? [];
      const age = attempt(() => Date.now() - fs.statSync(file).mtimeMs) ?? 0;
      if (hasDied(lockId) || age > ABANDONED_MS) {
        await removeTempFiles(lockId, locked);
        attempt(() => fs.unlinkSync(file));
      } else if (age < STALE_MS && overlap(locked.flatMap(keysOf), reals.flatMap(keysOf))) {
        return true;
      }
    }
    return false;
  }
}

/** A lock whose name has any other form counts as alive until its heartbeat stops. */
function hasDied(lockId: string): boolean {
  const holder = /^(\w+-\d+-\d+)-\w+$/.exec(lockId)?.[1];
  return holder !== undefined && isRunning(holder) === false;
}

export async function removeTempFiles(lockId: string, reals: string[]): Promise<void> {
  const temp = reals.flatMap((real) => [tempPathOf(lockId, real, 'new'), tempPathOf(lockId, real, 'old')]);
  const left = temp.filter((file) => attempt(() => fs.lstatSync(file, { throwIfNoEntry: false })));
  await Promise.allSettled(left.map((file) => rm(file, { recursive: true, force: true })));
}

/** A file with hard links is locked by its inode too, so that all its names share the lock. */
function keysOf(real: string): string[] {
  const stats = attempt(() => fs.lstatSync(real, { throwIfNoEntry: false }));
  return stats?.isFile() && stats.nlink > 1 ? [foldPath(real), `${stats.dev}:${stats.ino}`] : [foldPath(real)];
}
