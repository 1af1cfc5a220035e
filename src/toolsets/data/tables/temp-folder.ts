import { lstatSync, mkdirSync, mkdtempSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { attempt, messageOf, ToolError } from '../../../core/errors.js';
import type { Host } from '../../../core/host.js';
import { isRunning, processIdentity } from '../../../system/process/identity.js';

const PREFIX = 'pegboard-data-';

/** This server's private folder for tables and spilled rows. It goes when the server ends, or with the next server. */
export class TempFolder {
  #root: string | undefined;
  #names = 0;

  constructor(host: Host) {
    host.onClose(() => this.#root && remove(this.#root));
    void removeAbandoned().catch(() => {});
  }

  /** A path in the folder that has not been used. */
  newPath(extension = ''): string {
    try {
      // The system may clean its temporary folder under a server that runs for weeks.
      if (!this.#root || !isOurs(this.#root)) {
        this.#root = mkdtempSync(path.join(tmpdir(), `${PREFIX}${processIdentity(process.pid)}-`));
      }
    } catch (error) {
      const hint = 'The user must set TMPDIR to a folder that can be written.';
      throw new ToolError('unavailable', `No temporary folder can be made: ${messageOf(error)}.`, hint);
    }
    return path.join(this.#root, `${++this.#names}${extension}`);
  }

  /** Runs `use` with an empty folder, and then removes it. */
  async withFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
    const folder = this.newPath();
    mkdirSync(folder);
    try {
      return await use(folder);
    } finally {
      await remove(folder);
    }
  }
}

/** It retries, as a process that has just been killed may still be writing there. */
export function remove(entry: string): Promise<void> {
  return rm(entry, { recursive: true, force: true, maxRetries: 5 }).catch(() => {});
}

function isOurs(folder: string): boolean {
  const stats = attempt(() => lstatSync(folder));
  return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
}

/** Removes the folders of servers that were killed. */
async function removeAbandoned(): Promise<void> {
  for (const name of await readdir(tmpdir())) {
    const folder = path.join(tmpdir(), name);
    if (name.startsWith(PREFIX) && isRunning(name.slice(PREFIX.length)) === false && isOurs(folder))
      await remove(folder);
  }
}
