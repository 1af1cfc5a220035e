import { accessSync, constants, lstatSync, mkdirSync, rmdirSync, type Stats } from 'node:fs';
import path from 'node:path';
import { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import type { ResolvedPath } from '../../core/paths.js';
import { count, formatBytes, quote } from '../../core/text.js';
import { succeeds } from '../access.js';
import type { Fence } from '../fence.js';
import { causeOf, fileError, missing } from '../file-error.js';
import { Entry, fingerprintOf } from '../history/fingerprint.js';
import { Journal, type StepRecord } from '../history/journal.js';
import { Recorder, type Origin } from '../history/recorder.js';
import { requireFile, typeOf } from '../open.js';
import { forgetNames } from '../paths.js';
import { FileLocks, type Lock, type TempKind } from '../store/file-locks.js';
import { MAX_STORE_BYTES, type VersionKind } from '../store/layout.js';
import { VersionStore, type PendingVersion, type SaveMethod } from '../store/versions.js';
import { diskUsageOf, isSpecial, scanTree, type Tree, type TreeEntry } from '../tree.js';

const MAX_PATHS_NAMED = 5;

export interface ChangeOptions {
  /** Make the checks, and change nothing. */
  dryRun?: boolean;
  /** Save no version. */
  permanent?: boolean;
  signal?: AbortSignal;
  /** For the history. */
  origin?: Origin;
  /** Receives each warning for the result: what the change cost, or could not preserve. */
  warn?: (sentence: string) => void;
}

/** One change, while it holds its locks: the checks and steps that all kinds of change share. */
export class Change {
  readonly fence: Fence;
  readonly versions: VersionStore;
  readonly journal: Journal;
  readonly history: Recorder;
  readonly dryRun: boolean;
  readonly permanent: boolean;
  /** Unset for a rollback, which must run to its end. */
  signal: AbortSignal | undefined;
  readonly warn: (sentence: string) => void;
  readonly #host: Host;
  /** A dry run has none. */
  readonly #lock: Lock | undefined;
  readonly #kept: PendingVersion[] = [];
  readonly #madeFolders: StepRecord[] = [];
  #isStoreWritable = false;

  constructor(host: Host, fence: Fence, lock: Lock | undefined, options: ChangeOptions) {
    this.fence = fence;
    this.versions = host.service(VersionStore);
    this.journal = host.service(Journal);
    this.history = new Recorder(this.journal, this.versions, options.origin ?? { tool: '', caller: '' });
    this.dryRun = options.dryRun ?? false;
    this.permanent = options.permanent ?? false;
    this.signal = options.signal;
    this.warn = options.warn ?? (() => {});
    this.#host = host;
    this.#lock = lock;
  }

  /** A dry run under this change's locks, with which a batch checks all its parts before it makes the first. */
  rehearsal(): Change {
    return new Change(this.#host, this.fence, undefined, {
      dryRun: true,
      permanent: this.permanent,
      signal: this.signal,
    });
  }

  /** A temporary path beside one of the change's paths. Anything left there is removed when the change ends. */
  tempPath({ real }: ResolvedPath, kind: TempKind): string {
    return this.#lock!.tempPath(real, kind);
  }

  async removeTempFiles(): Promise<void> {
    await this.#lock?.removeTempFiles();
  }

  /** Records, ahead of it, a step that takes away what is at a path. `save` then takes the step. */
  beginOverwrite(intent: Parameters<Recorder['begin']>[0]): StepRecord {
    return this.history.begin({ ...intent, unsaved: this.permanent || undefined });
  }

  /** Where to copy `tree` before it is renamed to `target`. It is private, as the copy gets its owner and ACL last. */
  stage(target: ResolvedPath, tree: Tree): string {
    const temp = this.tempPath(target, 'new');
    // `copyTree` keeps a folder private by itself.
    if (!tree.stats.isFile()) return temp;
    mkdirSync(temp, 0o700);
    return path.join(temp, 'file');
  }

  /** What is at a path, if anything. */
  async find(file: ResolvedPath): Promise<Tree | undefined> {
    try {
      const stats = lstatSync(file.real, { throwIfNoEntry: false });
      if (stats && isSpecial({ stats })) requireFile(file, stats);
      return stats && (await scanTree(file.real, stats, this.signal));
    } catch (error) {
      throw fileError(error, file, this.fence);
    }
  }

  async require(file: ResolvedPath): Promise<Tree> {
    const tree = await this.find(file);
    if (!tree) throw missing(file, this.fence);
    return tree;
  }

  /** Makes a folder and its parents, or in a dry run checks that it could. Returns those made, outermost first. */
  makeFolder(real: string, mode?: number): string[] {
    const absent = absentFolders(real);
    if (this.dryRun) return [];
    return absent.filter((folder) => {
      const step = this.history.begin({ action: 'folder', path: folder, preparatory: true });
      // Recursive, as another change may have made it meanwhile.
      if (!mkdirSync(folder, { recursive: true, mode })) return false;
      this.history.finish(step);
      return this.#madeFolders.push(step);
    });
  }

  /** Makes the folder that a caller named, unless it exists. Returns whether it is new. */
  ensureFolder(target: ResolvedPath): boolean {
    const stats = lstatSync(target.real, { throwIfNoEntry: false });
    if (stats?.isDirectory()) return false;
    if (stats) throw new ToolError('conflict', `${quote(target.shown)} already exists, and is a ${typeOf(stats)}.`);
    this.makeFolder(target.real);
    return true;
  }

  removeMadeFolders(): void {
    for (const step of this.#madeFolders.toReversed())
      if (succeeds(() => rmdirSync(step.path))) this.history.abandon(step);
  }

  /** Refuses now, and in a dry run too, what `save` is sure to refuse. An append has no `tree` to save. */
  checkSaving(file: ResolvedPath, tree?: Tree): void {
    if (this.permanent) return;
    if (tree && diskUsageOf(tree) > MAX_STORE_BYTES)
      throw cannotSave(file, `on disk it takes over the ${formatBytes(MAX_STORE_BYTES)} that the store holds`);
    if (this.#isStoreWritable) return;
    try {
      absentFolders(this.versions.root);
      this.#isStoreWritable = true;
    } catch (error) {
      throw this.#storeError(file, error);
    }
  }

  /** Saves a version. Call `keep` once the change is made, or `drop` if it was not. */
  async save(
    { time }: StepRecord,
    file: ResolvedPath,
    tree: Tree,
    kind: VersionKind,
    how: SaveMethod = 'copy',
  ): Promise<PendingVersion | undefined> {
    if (this.permanent) {
      // A marker stops an older version from being restored as this change's undo. A full store must not stop the
      // change.
      const hasOlder = tree.stats.isDirectory() || (await this.versions.of(file.real)).length > 0;
      return hasOlder ? this.versions.record(tree, 'unsaved', time).catch(() => undefined) : undefined;
    }
    const saving =
      kind === 'appended'
        ? this.versions.record(tree, kind, time)
        : this.versions.save(tree, kind, time, how, this.signal);
    return saving.catch((error: unknown) => {
      throw this.#storeError(file, error);
    });
  }

  keep(saved: PendingVersion | undefined): void {
    if (!saved) return;
    this.versions.keep(saved);
    this.#kept.push(saved);
  }

  async drop(saved: PendingVersion | undefined): Promise<void> {
    if (saved) await this.versions.drop(saved);
  }

  /** Clears up after the change, whether or not it succeeded. */
  async end(): Promise<void> {
    this.fence.forgetDiskState();
    this.history.abandonUnfinished();
    if (!this.history.isComplete) this.warn('The history could not be written, so undo_changes does not know of this.');
    await this.removeTempFiles();
    await this.#pruneVersions();
  }

  /** Prunes the store for the versions that this change saved, and warns of the paths that lost their last one. */
  async #pruneVersions(): Promise<void> {
    const lost = this.#kept.length > 0 ? [...new Set(await this.versions.prune(this.#kept))] : [];
    if (lost.length === 0) return;
    // Servers with other allowed folders share the store.
    const named = lost
      .filter((real) => real && this.fence.contains(real) && !this.fence.isHidden(real))
      .slice(0, MAX_PATHS_NAMED);
    const others = lost.length > named.length ? [count(lost.length - named.length, 'other path')] : [];
    this.warn(
      `To keep saved versions within ${formatBytes(MAX_STORE_BYTES)}, the last version of these, or of files in them, ` +
        `was dropped and can no longer be restored: ${[...named.map((real) => quote(real)), ...others].join(', ')}.`,
    );
  }

  warnOfAccess(entries: number): void {
    if (entries === 0) return;
    this.warn(
      `The owner, permissions or extended attributes of ${count(entries, 'entry', 'entries')} could not all be kept.`,
    );
  }

  /**
   * Saves a version of a file that another program is about to change. Call the returned function afterwards, to
   * record what it did. A folder is neither saved nor read.
   */
  async handOver(file: ResolvedPath): Promise<() => Promise<void>> {
    const { real: path } = file;
    const { stats } = new Entry(path);
    if (stats?.isDirectory()) {
      const step = this.history.begin({ action: 'edited', path, unsaved: true });
      return () => Promise.resolve(this.history.finish(step));
    }
    const before = await fingerprintOf(new Entry(path));
    const step = this.history.begin({ action: stats ? 'edited' : 'created', path });
    if (stats) {
      const tree = await this.require(file);
      this.checkSaving(file, tree);
      this.keep(await this.save(step, file, tree, stats.isFile() ? 'edited' : 'removed'));
    }
    return async () => {
      const after = await fingerprintOf(new Entry(path));
      if (after !== before) this.history.finish(step, after);
    };
  }

  /** The last check before the irreversible step, as editors and other programs do not honour our locks. */
  confirmUnchanged(file: ResolvedPath, before: Stats): void {
    this.signal?.throwIfAborted();
    const now = lstatSync(file.real, { throwIfNoEntry: false });
    if (now?.ino === before.ino && now.size === before.size && now.mtimeMs === before.mtimeMs) return;
    throw changedMeanwhile(file);
  }

  /** For a tree that was copied and is about to be removed. */
  async confirmTreeUnchanged(file: ResolvedPath, before: Tree): Promise<void> {
    const { entries } = await this.require(file);
    const isSame = ({ subpath, stats }: TreeEntry, index: number): boolean => {
      const was = before.entries[index];
      return was?.subpath === subpath && was.stats.size === stats.size && was.stats.mtimeMs === stats.mtimeMs;
    };
    if (entries.length !== before.entries.length || !entries.every(isSame)) throw changedMeanwhile(file);
  }

  #storeError(file: ResolvedPath, error: unknown): unknown {
    const cause = causeOf(error);
    return cause ? cannotSave(file, `${cause.reason} (the store is ${this.versions.root})`) : error;
  }
}

function changedMeanwhile({ shown }: ResolvedPath): ToolError {
  return new ToolError('conflict', `Another program changed ${quote(shown)} during the call.`, 'Look at it again.');
}

function cannotSave({ shown }: ResolvedPath, reason: string): ToolError {
  return new ToolError(
    'failed',
    `${quote(shown)} was left as it is, as no version of it can be saved: ${reason}.`,
    'If the user accepts that it cannot be restored, use "permanent": true where the tool has it.',
  );
}

/** The missing folders of `real`, outermost first. Throws unless their nearest existing parent is writable. */
function absentFolders(real: string): string[] {
  const stats = lstatSync(real, { throwIfNoEntry: false });
  if (!stats && path.dirname(real) !== real) return [...absentFolders(path.dirname(real)), real];
  // The trailing separator makes a file fail with ENOTDIR.
  accessSync(real + path.sep, constants.W_OK);
  return [];
}

/** Runs one change with its paths locked. A system error is reported as an error about the last path. */
export async function runLocked<T>(
  host: Host,
  fence: Fence,
  paths: ResolvedPath[],
  options: ChangeOptions,
  work: (change: Change) => T | Promise<T>,
): Promise<T> {
  const reals = paths.map(({ real }) => real);

  async function run(lock?: Lock): Promise<T> {
    options.signal?.throwIfAborted();
    fence.forgetDiskState();
    forgetNames();
    const pacer = new Pacer(options.signal);
    for (const file of paths) {
      if (pacer.isDue) await pacer.pause();
      fence.confirm(file);
    }
    const change = new Change(host, fence, lock, options);
    try {
      return await Promise.resolve(change)
        .then(work)
        .finally(() => change.end());
    } catch (error) {
      change.removeMadeFolders();
      throw paths.length > 0 ? fileError(error, paths.at(-1)!, fence) : error;
    }
  }

  return options.dryRun ? run() : host.service(FileLocks).withLock(reals, options.signal, run);
}
