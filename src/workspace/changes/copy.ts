import { accessSync, constants } from 'node:fs';
import path from 'node:path';
import { Pacer } from '../../core/concurrency.js';
import { ResolvedPath } from '../../core/paths.js';
import { accessOf, isPermitted, noWiderThan, type Access } from '../access.js';
import { flush } from '../durable-writes.js';
import { fileError } from '../file-error.js';
import { isRemoteRecord } from '../guarded-names.js';
import { foldPath } from '../paths.js';
import { copyTree, describe, isSpecial, withEntries, type Entry } from '../tree.js';
import type { Change } from './change.js';
import { ACL, writeContents } from './contents.js';
import { replace } from './replace.js';
import { prepare, type Route, type Transfer } from './transfer.js';

export async function copy(change: Change, route: Route): Promise<Transfer & { leftOut: number }> {
  const { source, destination } = route;
  const whole = await change.require(source);
  const pacer = new Pacer(change.signal);
  const entries: Entry[] = [];
  const left = new Set<string>();
  const staysBehind = secretsOf(change, route);
  for (const entry of whole.entries) {
    const real = source.real + entry.tail;
    if (isSpecial(entry) || left.has(path.dirname(real)) || staysBehind(entry)) left.add(real);
    else entries.push(checkReadable(change, source, entry));
    if (pacer.isDue) await pacer.pause();
  }
  const tree = withEntries(whole, entries);
  const old = await prepare(change, route, tree, 'copied');
  if (old?.stats.isFile() && tree.stats.isFile() && isPermitted(destination.real, constants.W_OK)) {
    // As with `cp -f`, a writable file stays the one that it was. But private text stays private.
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
  return { size: describe(tree), replaced: old !== undefined, leftOut: left.size };
}

/** The source's mode as it applies to the destination's group, who are mere others to another group or ACL. */
function modeFor(destination: Access, { gid, mode, attributes }: Access): number {
  const acl = attributes?.[ACL];
  const isSameGroup = gid === destination.gid && (acl === undefined || acl === destination.attributes?.[ACL]);
  return isSameGroup ? mode : (mode & ~0o070) | ((mode & 0o007) << 3);
}

/** A second copy of a secret is one more to leak. But a repository needs its own files, which go along if they stay hidden. */
function secretsOf({ fence }: Change, { source, destination }: Route): (entry: Entry) => boolean {
  const afterwards = fence.after(source.real, destination.real);
  return ({ tail }) => {
    const real = source.real + tail;
    if (fence.standing(real) !== 'hidden') return false;
    const isNeeded = fence.isInGitFolder(path.dirname(real)) || isRemoteRecord(foldPath(real));
    return !isNeeded || afterwards.standing(destination.real + tail) !== 'hidden';
  };
}

function checkReadable({ fence }: Change, source: ResolvedPath, entry: Entry): Entry {
  try {
    if (entry.stats.isFile()) accessSync(source.real + entry.tail, constants.R_OK);
    return entry;
  } catch (error) {
    throw fileError(error, new ResolvedPath(source.real + entry.tail, source.shown + entry.tail, 'read'), fence);
  }
}
