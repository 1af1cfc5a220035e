import { accessSync, constants, lstatSync, mkdirSync, rmdirSync, type Stats } from 'node:fs';
import path from 'node:path';
import { attempt, ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import type { ResolvedPath } from '../../core/paths.js';
import { count, formatBytes, quote } from '../../core/text.js';
import type { Fence } from '../fence.js';
import { causeOf, fileError, missing } from '../file-error.js';
import { requireFile, typeOf } from '../open.js';
import { FileLocks, removeTempFiles, tempPathOf, type TempKind } from '../store/file-locks.js';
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
  /** Receives each warning for the result: what the change cost, or could not preserve. */
  warn?: (sentence: string) => void;
}

/** One change, while it holds its locks: the checks and steps that all kinds of change share. */
export class Change {
  readonly fence: Fence;
  readonly versions: VersionStore;
  readonly dryRun: boolean;
  readonly permanent: boolean;
  readonly signal: AbortSignal | undefined;
  readonly warn: (sentence: string) => void;
  readonly #lockId: string;
  readonly #kept: PendingVersion[] = [];
  readonly #madeFolders: string[] = [];

  constructor(fence: Fence, versions: VersionStore, lockId: string, options: ChangeOptions) {
    this.fence = fence;
    this.versions = versions;
    this.dryRun = options.dryRun ?? false;
    this.permanent = options.permanent ?? false;
    this.signal = options.signal;
    this.warn = options.warn ?? (() => {});
    this.#lockId = lockId;
  }

  /** A temporary path beside one of the change's paths. Anything left there is removed when the change ends. */
  tempPath({ real }: ResolvedPath, kind: TempKind): string {
    return tempPathOf(this.#lockId, real, kind);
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
    // Recursive, as another change may have made it meanwhile.
    const made = absent.filter((folder) => mkdirSync(folder, { recursive: true, mode }));
    this.#madeFolders.unshift(...made.toReversed());
    return made;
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
    for (const folder of this.#madeFolders) attempt(() => rmdirSync(folder));
  }

  /** Refuses now, and in a dry run too, what `save` is sure to refuse. An append has no `tree` to save. */
  checkSaving(file: ResolvedPath, tree?: Tree): void {
    if (this.permanent) return;
    if (tree && diskUsageOf(tree) > MAX_STORE_BYTES)
      throw cannotSave(file, `on disk it takes over the ${formatBytes(MAX_STORE_BYTES)} that the store holds`);
    try {
      absentFolders(this.versions.root);
    } catch (error) {
      throw this.#storeError(file, error);
    }
  }

  /** Saves a version. Call `keep` once the change is made, or `drop` if it was not. */
  async save(
    file: ResolvedPath,
    tree: Tree,
    kind: VersionKind,
    how: SaveMethod = 'copy',
  ): Promise<PendingVersion | undefined> {
    if (this.permanent) {
      // A marker stops an older version from being restored as this change's undo. A full store must not stop the
      // change.
      const hasOlder = tree.stats.isDirectory() || (await this.versions.of(file.real)).length > 0;
      return hasOlder ? this.versions.record(tree, 'unsaved').catch(() => undefined) : undefined;
    }
    const saving =
      kind === 'appended' ? this.versions.record(tree, kind) : this.versions.save(tree, kind, how, this.signal);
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

  /** Prunes the store for the versions that this change saved, and warns of the paths that lost their last one. */
  async pruneVersions(): Promise<void> {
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

  /** Saves a version of a file that is about to be changed in place. */
  async saveCopy(file: ResolvedPath): Promise<void> {
    const stats = attempt(() => lstatSync(file.real));
    if (!stats || stats.isDirectory()) return;
    const tree = await this.require(file);
    this.checkSaving(file, tree);
    this.keep(await this.save(file, tree, stats.isFile() ? 'edited' : 'removed'));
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

  async function run(lockId: string): Promise<T> {
    options.signal?.throwIfAborted();
    fence.forgetDiskState();
    for (const file of paths) fence.confirm(file);
    const change = new Change(fence, host.service(VersionStore), lockId, options);
    try {
      return await Promise.resolve(change)
        .then(work)
        .finally(() => fence.forgetDiskState())
        .finally(() => removeTempFiles(lockId, reals))
        .finally(() => change.pruneVersions());
    } catch (error) {
      change.removeMadeFolders();
      throw paths.length > 0 ? fileError(error, paths.at(-1)!, fence) : error;
    }
  }

  return options.dryRun ? run('dry-run') : host.service(FileLocks).withLock(reals, options.signal, run);
}
