import { accessSync, constants, lstatSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import type { ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import { patiently, rename, renameToNew } from '../durable-writes.js';
import { fileError } from '../file-error.js';
import type { Kind } from '../store/layout.js';
import { describe, type Tree } from '../tree.js';
import type { Change } from './change.js';

/** Saves `old`, and gives its name to `incoming` or, without one, to nothing. A failure leaves `old` where it was. */
export async function replace(
  change: Change,
  target: ResolvedPath,
  old?: Tree,
  incoming?: string,
  kind: Kind = 'removed',
): Promise<void> {
  change.signal?.throwIfAborted();
  if (!old) return incoming === undefined ? undefined : renameToNew(incoming, target.real);
  // Someone else's file may not be linked into the store, and a copy would lose its owner, so it is moved there.
  const isOurs = [0, old.stats.uid].includes(process.geteuid?.() ?? 0);
  const isOneStep = incoming !== undefined && isOurs && !old.stats.isDirectory() && !lstatSync(incoming).isDirectory();
  const saved = await change.save(target, old, kind, isOneStep ? 'link' : 'move');
  let aside = saved?.how === 'move' ? saved.file : undefined;
  try {
    if (aside === undefined) {
      if (saved?.how === 'copy' && old.stats.isDirectory()) await change.confirmTreeUnchanged(target, old);
      const scratch = change.scratch(target, 'old');
      await patiently(() => {
        change.confirmUnchanged(target, old.stats);
        if (isOneStep) renameSync(incoming, target.real);
        else renameSync(target.real, scratch);
      });
      if (!isOneStep) aside = scratch;
    }
    if (!isOneStep && incoming !== undefined) await renameToNew(incoming, target.real);
  } catch (error) {
    if (aside !== undefined) await rename(aside, target.real);
    await change.drop(saved);
    throw error;
  }
  change.keep(saved);
  if (aside !== undefined && aside !== saved?.file) await rm(aside, { recursive: true });
}

/** The checks before something is deleted, or replaced as a whole. */
export async function checkRemoval(change: Change, target: ResolvedPath, old: Tree): Promise<void> {
  checkNotFixed(change, target);
  await checkUnguarded(change, target, old);
  checkRemovable(change, target, old);
  change.checkSaving(target, old);
}

export function checkNotFixed({ fence }: Change, { real, shown }: ResolvedPath): void {
  if (!fence.holdsFixedPlace(real)) return;
  throw new ToolError(
    'denied',
    `${quote(shown)} is or holds an allowed folder, a tool's files or Pegboard's own, so it stays where it is.`,
  );
}

/** Refuses if any part of `tree`, at `target`, is hidden or protected. */
export async function checkUnguarded({ fence, signal }: Change, target: ResolvedPath, tree: Tree): Promise<void> {
  const pacer = new Pacer(signal);
  for (const { tail } of tree.entries) {
    const standing = fence.standing(target.real + tail);
    if (standing !== 'open') {
      // A hidden file's name is not given away.
      const what = standing === 'hidden' ? 'something' : quote(tail.slice(1));
      throw fence.refusal(standing, target.real + tail, quote(target.shown) + (tail && ` holds ${what} that`));
    }
    if (pacer.isDue) await pacer.pause();
  }
}

/** So that a removal does not stop half way. */
export function checkRemovable({ fence }: Change, file: ResolvedPath, { entries }: Pick<Tree, 'entries'>): void {
  const folders = entries.filter(({ stats }) => stats.isDirectory()).map(({ tail }) => file.real + tail);
  try {
    for (const folder of [path.dirname(file.real), ...folders]) accessSync(folder, constants.W_OK);
  } catch (error) {
    throw fileError(error, file, fence);
  }
}

/** Returns what was deleted, in a few words. */
export async function remove(change: Change, target: ResolvedPath, recursive = false): Promise<string> {
  // Before a whole allowed folder is walked for nothing.
  checkNotFixed(change, target);
  const old = await change.require(target);
  await checkRemoval(change, target, old);
  if (old.stats.isDirectory() && !recursive) {
    throw new ToolError(
      'invalid_arguments',
      `${quote(target.shown)} is a folder (${describe(old)}).`,
      'To delete it with all that it holds, add "recursive": true.',
    );
  }
  if (!change.dryRun) await replace(change, target, old);
  return describe(old);
}
