import { accessSync, constants, lstatSync, mkdirSync, rmdirSync, type Stats } from 'node:fs';
import path from 'node:path';
import { ToolError } from '../../../core/errors.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { formatBytes, quote } from '../../../core/text.js';
import { attempt } from '../attempt.js';
import type { Fence } from '../fence.js';
import { causeOf, fileError, missing } from '../file-error.js';
import { requireFile } from '../open.js';
import { scratchPath, type ScratchUse } from '../store/claims.js';
import { MOST_BYTES } from '../store/layout.js';
import type { Saved, Saving, Versions } from '../store/versions.js';
import { isSpecial, survey, type Entry, type Tree } from '../tree.js';

export interface ChangeOptions {
  /** Make the checks, and change nothing. */
  dryRun?: boolean;
  /** Save no version. */
  permanent?: boolean;
  signal?: AbortSignal;
}

/** One change, while it has its turn: the checks and steps that all kinds of change share. */
export class Change {
  readonly fence: Fence;
  readonly versions: Versions;
  readonly dryRun: boolean;
  readonly permanent: boolean;
  readonly signal: AbortSignal | undefined;
  readonly #claim: string;
  readonly #madeFolders: string[] = [];

  constructor(fence: Fence, versions: Versions, claim: string, options: ChangeOptions) {
    this.fence = fence;
    this.versions = versions;
    this.dryRun = options.dryRun ?? false;
    this.permanent = options.permanent ?? false;
    this.signal = options.signal;
    this.#claim = claim;
  }

  /** A free name beside one of the change's paths. Whatever has it is removed when the change ends. */
  scratch({ real }: ResolvedPath, use: ScratchUse): string {
    return scratchPath(this.#claim, real, use);
  }

  /** What is at a path, if anything. */
  async find(file: ResolvedPath): Promise<Tree | undefined> {
    try {
      const stats = lstatSync(file.real, { throwIfNoEntry: false });
      if (stats && isSpecial({ stats })) requireFile(file, stats);
      return stats && (await survey(file.real, stats, this.signal));
    } catch (error) {
      throw fileError(error, file, this.fence);
    }
  }

  async require(file: ResolvedPath): Promise<Tree> {
    const tree = await this.find(file);
    if (!tree) throw missing(file, this.fence);
    return tree;
  }

  /** Makes a folder and its parents, or in a dry run checks that it could. */
  makeFolder(real: string): void {
    const absent = absentFolders(real);
    if (this.dryRun) return;
    for (const folder of absent) {
      // Recursive, as another change may have made it meanwhile.
      if (mkdirSync(folder, { recursive: true })) this.#madeFolders.unshift(folder);
    }
  }

  removeMadeFolders(): void {
    for (const folder of this.#madeFolders) attempt(() => rmdirSync(folder));
  }

  /** Refuses now, and in a dry run too, what `save` is sure to refuse. */
  checkSaving(file: ResolvedPath, { bytes }: Tree): void {
    if (this.permanent) return;
    if (bytes > MOST_BYTES) throw unsaved(file, `it is over the ${formatBytes(MOST_BYTES)} that the store holds`);
    try {
      absentFolders(this.versions.root);
    } catch (error) {
      throw this.#storeError(file, error);
    }
  }

  async save(file: ResolvedPath, tree: Tree, how: Saving): Promise<Saved | undefined> {
    if (this.permanent) return undefined;
    return this.versions.save(tree, how, this.signal).catch((error: unknown) => {
      throw this.#storeError(file, error);
    });
  }

  /** For a file that is about to be changed where it is. */
  async saveCopy(file: ResolvedPath): Promise<void> {
    const stats = attempt(() => lstatSync(file.real));
    if (!stats || stats.isDirectory()) return;
    const tree = await this.require(file);
    this.checkSaving(file, tree);
    const saved = await this.save(file, tree, 'copy');
    if (saved) this.versions.keep(saved);
  }

  /** The last check before the step that cannot be taken back. Editors and other programs take no turns. */
  confirmUnchanged(file: ResolvedPath, before: Stats): void {
    this.signal?.throwIfAborted();
    const now = lstatSync(file.real, { throwIfNoEntry: false });
    if (now?.ino === before.ino && now.size === before.size && now.mtimeMs === before.mtimeMs) return;
    throw changedMeanwhile(file);
  }

  /** After a copy that is to take its place. */
  async confirmTreeUnchanged(file: ResolvedPath, before: Tree): Promise<void> {
    const { entries } = await this.require(file);
    const isSame = ({ tail, stats }: Entry, index: number): boolean => {
      const was = before.entries[index];
      return was?.tail === tail && was.stats.size === stats.size && was.stats.mtimeMs === stats.mtimeMs;
    };
    if (entries.length !== before.entries.length || !entries.every(isSame)) throw changedMeanwhile(file);
  }

  #storeError(file: ResolvedPath, error: unknown): unknown {
    const cause = causeOf(error);
    return cause ? unsaved(file, `${cause.reason} (the store is ${this.versions.root})`) : error;
  }
}

function changedMeanwhile({ shown }: ResolvedPath): ToolError {
  return new ToolError('conflict', `Another program changed ${quote(shown)} during the call.`, 'Look at it again.');
}

function unsaved({ shown }: ResolvedPath, reason: string): ToolError {
  return new ToolError(
    'failed',
    `${quote(shown)} was left as it is, as no version of it can be saved: ${reason}.`,
    'If the user accepts that it cannot be restored, use "permanent": true where the tool has it.',
  );
}

/** The folders to make, from the top, for `real` to be one. Throws unless the one above them may be written in. */
function absentFolders(real: string): string[] {
  const stats = lstatSync(real, { throwIfNoEntry: false });
  if (!stats && path.dirname(real) !== real) return [...absentFolders(path.dirname(real)), real];
  // With the separator, a file fails as not being a folder.
  accessSync(real + path.sep, constants.W_OK);
  return [];
}
