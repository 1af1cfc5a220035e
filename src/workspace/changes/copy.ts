import { accessSync, constants } from 'node:fs';
import path from 'node:path';
import { Pacer } from '../../core/concurrency.js';
import { ResolvedPath } from '../../core/paths.js';
import { accessOf, isPermitted, noWiderThan, type FileAccess } from '../access.js';
import { flush } from '../durable-writes.js';
import { fileError } from '../file-error.js';
import { isRemoteRecord } from '../guarded-names.js';
import { foldPath } from '../paths.js';
import { copyTree, describeTree, isSpecial, withEntries, type TreeEntry } from '../tree.js';
import type { Change } from './change.js';
import { ACL, writeContents } from './contents.js';
import { replace } from './replace.js';
import { prepareTransfer, type Route, type Transfer } from './transfer.js';

export async function copy(change: Change, route: Route): Promise<Transfer & { leftOut: number }> {
  const { source, destination } = route;
  const whole = await change.require(source);
  const pacer = new Pacer(change.signal);
  const entries: TreeEntry[] = [];
  const skipped = new Set<string>();
  const isSecret = secretFilter(change, route);
  for (const entry of whole.entries) {
    const real = source.real + entry.subpath;
    if (isSpecial(entry) || skipped.has(path.dirname(real)) || isSecret(entry)) skipped.add(real);
    else entries.push(checkReadable(change, source, entry));
    if (pacer.isDue) await pacer.pause();
  }
  const tree = withEntries(whole, entries);
  const old = await prepareTransfer(change, route, tree, 'copied');
  if (old?.stats.isFile() && tree.stats.isFile() && isPermitted(destination.real, constants.W_OK)) {
    // As with `cp -f`, a writable destination keeps its owner and links. Its mode is narrowed to keep a private source
    // private.
    const access = await accessOf(destination.real, old.stats);
    const mode = noWiderThan(access.mode, modeFor(access, await accessOf(source.real, tree.stats)));
    await writeContents(
      change,
      destination,
      old,
      { file: source.real, length: tree.bytes },
      { access: { ...access, mode } },
    );
  } else if (!change.dryRun) {
    const staged = change.stage(destination, tree);
    change.warnOfAccess(Object.keys(await copyTree(tree, staged, { exact: false, signal: change.signal })).length);
    if (tree.stats.isFile()) await flush(staged);
    await replace(change, destination, old, staged);
  }
  return { size: describeTree(tree), replaced: old !== undefined, leftOut: skipped.size };
}

/**
 * The source's mode as it applies to the destination's group, whose members count as "others" if the source has another
 * group or ACL.
 */
function modeFor(destination: FileAccess, { gid, mode, attributes }: FileAccess): number {
  const acl = attributes?.[ACL];
  const isSameGroup = gid === destination.gid && (acl === undefined || acl === destination.attributes?.[ACL]);
  return isSameGroup ? mode : (mode & ~0o070) | ((mode & 0o007) << 3);
}

/**
 * Which entries a copy skips: secrets, as each copy is one more to leak. A repository needs its own hidden files, so
 * those are copied if they stay hidden.
 */
function secretFilter({ fence }: Change, { source, destination }: Route): (entry: TreeEntry) => boolean {
  const afterwards = fence.after(source.real, destination.real);
  return ({ subpath }) => {
    const real = source.real + subpath;
    if (fence.protectionOf(real) !== 'hidden') return false;
    const isNeeded = fence.isInGitFolder(path.dirname(real)) || isRemoteRecord(foldPath(real));
    return !isNeeded || afterwards.protectionOf(destination.real + subpath) !== 'hidden';
  };
}

function checkReadable({ fence }: Change, source: ResolvedPath, entry: TreeEntry): TreeEntry {
  try {
    if (entry.stats.isFile()) accessSync(source.real + entry.subpath, constants.R_OK);
    return entry;
  } catch (error) {
    throw fileError(error, new ResolvedPath(source.real + entry.subpath, source.shown + entry.subpath, 'read'), fence);
  }
}
