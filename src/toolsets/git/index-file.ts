import { existsSync, mkdtempSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf, ToolError } from '../../core/errors.js';

/** An editor's own `git status` holds the lock for a moment at a time. */
const LOCK_WAIT_MS = 2000;

/** A repository's index, to be worked on in copies. It changes in one step, or not at all. */
export class IndexFile {
  readonly #file: string;
  readonly #lock: string;
  #scratch: string | undefined;
  #locked = false;

  constructor(gitFolder: string) {
    this.#file = path.join(gitFolder, 'index');
    this.#lock = `${this.#file}.lock`;
    process.on('exit', this.close);
  }

  /** Takes git's own lock, so that nothing that is staged meanwhile can be lost. */
  async lock(signal: AbortSignal): Promise<void> {
    for (const deadline = Date.now() + LOCK_WAIT_MS; !this.#locked; signal.throwIfAborted()) {
      try {
        writeFileSync(this.#lock, '', { flag: 'wx' });
        this.#locked = true;
      } catch (error) {
        if (codeOf(error) !== 'EEXIST')
          throw new ToolError('failed', `The index cannot be locked: ${messageOf(error)}.`);
        const hint = `Try again. If none is running, the user can delete ${this.#lock}.`;
        if (Date.now() > deadline) throw new ToolError('conflict', 'Another git process holds the index.', hint);
        await sleep(25);
      }
    }
  }

  /** The path of a new copy, for `GIT_INDEX_FILE`. */
  async copy(name: string): Promise<string> {
    // Beside the index, a copy can take its place by a rename. Without the lock, nothing is written to the repository.
    this.#scratch ??= mkdtempSync(path.join(this.#locked ? path.dirname(this.#file) : tmpdir(), 'pegboard-git-'));
    const copy = path.join(this.#scratch, name);
    if (existsSync(this.#file)) await copyIndex(this.#file, copy);
    return copy;
  }

  replaceWith(copy: string): void {
    renameSync(copy, this.#file);
  }

  readonly close = (): void => {
    process.off('exit', this.close);
    if (this.#locked) rmSync(this.#lock, { force: true });
    if (this.#scratch) rmSync(this.#scratch, { recursive: true, force: true });
  };
}

/** Git trusts a file's size and time only if they are older than the index, so a copy must be no younger. */
async function copyIndex(from: string, to: string): Promise<void> {
  const { atime, mtimeMs } = statSync(from);
  await copyFile(from, to);
  utimesSync(to, atime, Math.floor(mtimeMs / 1000));
}
