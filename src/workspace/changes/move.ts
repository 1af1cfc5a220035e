import { readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { codeOf, ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { flush, rename } from '../durable-writes.js';
import { foldPath, normalizeName } from '../paths.js';
import { copyTree, describe, isSpecial, type Tree } from '../tree.js';
import type { Change } from './change.js';
import { checkNotFixed, checkRemovable, replace } from './replace.js';
import { prepare, type Route, type Transfer } from './transfer.js';

export async function move(change: Change, route: Route): Promise<Transfer> {
  const { source } = route;
  const tree = await change.require(source);
  if (await respell(change, route)) return { size: describe(tree), replaced: false };
  checkNotFixed(change, source);
  checkRemovable(change, source, { entries: [] });
  const old = await prepare(change, route, tree, 'moved');
  if (!change.dryRun) {
    await replace(change, route.destination, old, source.real).catch((error: unknown) => {
      if (codeOf(error) !== 'EXDEV') throw error;
      return moveAcrossDevices(change, route, tree, old);
    });
    // A rename between two hard links to one file does nothing.
    if (old?.stats.ino === tree.stats.ino && old.stats.dev === tree.stats.dev) await rm(source.real, { force: true });
  }
  return { size: describe(tree), replaced: old !== undefined };
}

/** The source goes only once its copy is on disk, and only if nothing has written to it meanwhile. */
async function moveAcrossDevices(
  change: Change,
  { source, destination }: Route,
  tree: Tree,
  old?: Tree,
): Promise<void> {
  if (tree.entries.some(isSpecial)) {
    throw new ToolError(
      'unsupported',
      `${quote(source.shown)} holds a FIFO, socket or device, which cannot change disks.`,
    );
  }
  checkRemovable(change, source, tree);
  const staged = change.stage(destination, tree);
  change.warnOfAccess(Object.keys(await copyTree(tree, staged, { exact: true, signal: change.signal })).length);
  await change.confirmTreeUnchanged(source, tree);
  await replace(change, destination, old, staged);
  await flush(path.dirname(destination.real));
  await rename(source.real, change.scratch(source, 'old'));
  await rm(change.scratch(source, 'old'), { recursive: true });
}

/** A change of letter case, accents or spaces alone, where both spellings lead to the one file. */
async function respell(change: Change, { source, destination }: Route): Promise<boolean> {
  const [folder, name, wanted] = [
    path.dirname(source.real),
    path.basename(source.real),
    path.basename(destination.shown),
  ];
  const loosely = (spelling: string): string => foldPath(normalizeName(spelling));
  if (source.real !== destination.real || loosely(name) !== loosely(wanted)) return false;
  if (readdirSync(folder).includes(wanted)) return false;
  checkNotFixed(change, source);
  if (!change.dryRun) await rename(source.real, path.join(folder, wanted));
  return true;
}
