import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, codeOf, messageOf, ToolError } from '../../../core/errors.js';
import { isRunning, processIdentity } from '../../../system/process/identity.js';

/** An editor's own `git status` holds the lock for a moment at a time. */
const LOCK_WAIT_MS = 2000;
/** How long to wait for a `git commit` that has outlived its server. */
const ORPHAN_WAIT_MS = 5000;
/** Well past the time limit of a commit. It decides only where the process itself cannot be seen. */
const ABANDONED_MS = 5 * 60_000;

/** Beside the index. It holds a token, which the lock holds too, and the identity of the server that owns it. */
const SCRATCH_NAME = /^pegboard-([0-9a-f]{8})-(\w+-\d+-\d+)$/;

type Copy = 'original' | 'next' | 'committed';

/**
 * A repository's index, to be worked on in copies. It changes in one step, or not at all.
 * The folder of the copies also records enough for another server to take over, should this one be killed.
 */
export class IndexFile {
  readonly #file: string;
  readonly #lock: string;
  readonly #token: string;
  #scratch: string | undefined;

  constructor(gitFolder: string, token: string = randomUUID().slice(0, 8)) {
    this.#file = path.join(gitFolder, 'index');
    this.#lock = `${this.#file}.lock`;
    this.#token = token;
  }

  /** Takes over what each killed server left in `gitFolder`, with its lock if that is still there. */
  static async *adoptAbandoned(gitFolder: string, signal: AbortSignal): AsyncGenerator<IndexFile> {
    for (const entry of attempt(() => fs.readdirSync(gitFolder, { withFileTypes: true })) ?? []) {
      const [, token, owner] = SCRATCH_NAME.exec(entry.name) ?? [];
      const scratch = path.join(gitFolder, entry.name);
      if (!owner || !entry.isDirectory() || !(await isAbandoned(scratch, owner, signal))) continue;
      const index = new IndexFile(gitFolder, token);
      index.#scratch = index.#ownScratch();
      // Of several servers that try this at once, one succeeds.
      if (attempt(() => (fs.renameSync(scratch, index.#ownScratch()), true))) yield index;
    }
  }

  /** False also once the user has deleted the lock, whoever may hold a new one. */
  get isLocked(): boolean {
    return readRecord(this.#lock) === this.#lockText;
  }

  /** Takes git's own lock, so that nothing that is staged meanwhile can be lost. */
  async lock(signal: AbortSignal): Promise<void> {
    for (const deadline = Date.now() + LOCK_WAIT_MS; ; await sleep(25)) {
      signal.throwIfAborted();
      try {
        return this.#createLock();
      } catch (error) {
        if (codeOf(error) !== 'EEXIST')
          throw new ToolError('failed', `The index cannot be locked: ${messageOf(error)}.`);
        const hint = `Try again. If none is running, the user can delete ${this.#lock}.`;
        if (Date.now() > deadline) throw new ToolError('conflict', 'Another git process holds the index.', hint);
      }
    }
  }

  /** For `GIT_INDEX_FILE`. */
  pathOf(name: Copy | 'lock' | 'parent' | 'committer' | 'no-original'): string {
    // Without the lock, nothing is written to the repository.
    this.#scratch ??= fs.mkdtempSync(path.join(tmpdir(), 'pegboard-git-'));
    return path.join(this.#scratch, name);
  }

  /** The path of a new copy. Git trusts a file's size and time only if they are older than the index, so it is no younger. */
  async copy(name: Copy, from = this.#file): Promise<string> {
    const copy = this.pathOf(name);
    const stats = fs.statSync(from, { throwIfNoEntry: false });
    if (!stats) return copy;
    // In an adopted folder, a killed git may have left its lock on the copy, and the name may be a link.
    for (const left of [copy, `${copy}.lock`]) fs.rmSync(left, { force: true });
    await copyFile(from, copy);
    fs.utimesSync(copy, stats.atime, Math.floor(stats.mtimeMs / 1000));
    return copy;
  }

  replaceWith(name: Copy): void {
    fs.renameSync(this.pathOf(name), this.#file);
  }

  /** Keeps the index for `rollBack`, and records that a commit on `parent` is about to be made. */
  async begin(parent: string | undefined): Promise<void> {
    if (!fs.existsSync(await this.copy('original'))) fs.writeFileSync(this.pathOf('no-original'), '');
    fs.writeFileSync(this.pathOf('parent'), `${parent ?? ''}\n`);
  }

  /** What `begin` recorded, if it got that far. */
  get begun(): { parent: string | undefined } | undefined {
    const record = /^([0-9a-f]{40,64})?\n$/.exec(readRecord(this.pathOf('parent')) ?? '');
    return record ? { parent: record[1] } : undefined;
  }

  /** A git process can outlive the server. Nothing may be taken over while it runs. */
  recordCommitter(pid: number): void {
    fs.writeFileSync(this.pathOf('committer'), processIdentity(pid));
  }

  rollBack(): void {
    if (fs.existsSync(this.pathOf('no-original'))) fs.rmSync(this.#file, { force: true });
    else if (fs.existsSync(this.pathOf('original'))) this.replaceWith('original');
  }

  /** The lock goes first: without the folder, it could not be told from another program's. */
  close(): void {
    if (this.isLocked) fs.rmSync(this.#lock, { force: true });
    if (this.#scratch) fs.rmSync(this.#scratch, { recursive: true, force: true, maxRetries: 3 });
  }

  get #lockText(): string {
    return `pegboard ${this.#token}\n`;
  }

  #ownScratch(): string {
    return path.join(path.dirname(this.#file), `pegboard-${this.#token}-${processIdentity(process.pid)}`);
  }

  #createLock(): void {
    this.#scratch = this.#ownScratch();
    fs.mkdirSync(this.#scratch, { recursive: true });
    fs.writeFileSync(this.pathOf('lock'), this.#lockText);
    try {
      // As a hard link, the lock never exists without its text.
      fs.linkSync(this.pathOf('lock'), this.#lock);
    } catch {
      // FAT and some network drives have no hard links. Any other cause is met again here.
      fs.writeFileSync(this.#lock, this.#lockText, { flag: 'wx' });
    }
  }
}

async function isAbandoned(scratch: string, owner: string, signal: AbortSignal): Promise<boolean> {
  const isRecent = (): boolean => Date.now() - (attempt(() => fs.statSync(scratch))?.mtimeMs ?? 0) < ABANDONED_MS;
  if (isRunning(owner) ?? isRecent()) return false;
  const committer = readRecord(path.join(scratch, 'committer')) ?? '';
  for (const deadline = Date.now() + ORPHAN_WAIT_MS; isRunning(committer); await sleep(10)) {
    signal.throwIfAborted();
    if (Date.now() > deadline) return false;
  }
  return true;
}

/** The text of a small regular file. A repository may bring anything under such a name, and another's lock can be large. */
export function readRecord(file: string): string | undefined {
  const stats = attempt(() => fs.lstatSync(file, { throwIfNoEntry: false }));
  return stats?.isFile() && stats.size < 256 ? attempt(() => fs.readFileSync(file, 'latin1')) : undefined;
}
