import { lstatSync } from 'node:fs';
import { chmod, readFile } from 'node:fs/promises';
import path from 'node:path';
import { ToolError } from '../../../core/errors.js';
import { limits } from '../../../core/limits.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { quote } from '../../../core/text.js';
import { idOf, KEPT_DAYS, type Version } from '../store/layout.js';
import { copyTree, describe, survey } from '../tree.js';
import type { Change } from './change.js';
import { findWritable, writeContents } from './contents.js';
import { checkNotFixed, checkRemoval, checkUnguarded, replace } from './replace.js';

const VERSIONS_NAMED = 5;

export interface Restored {
  version: string;
  size: string;
  replaced: boolean;
}

export async function restore(change: Change, target: ResolvedPath, id?: string): Promise<Restored> {
  const version = pick(await change.versions.of(target.real), target, id);
  const saved = await survey(version.file, lstatSync(version.file), change.signal);
  checkNotFixed(change, target);
  // It may have been saved by a server that hid less.
  await checkUnguarded(change, target, saved);
  const old = await change.find(target);

  if (old?.stats.isFile() && saved.stats.isFile() && saved.bytes <= limits.wholeFileBytes) {
    await writeContents(change, target, await findWritable(change, target), await readFile(version.file));
  } else {
    if (old) await checkRemoval(change, target, old);
    change.makeFolder(path.dirname(target.real));
    if (!change.dryRun) {
      const staged = change.scratch(target, 'new');
      await copyTree(saved, staged, { exact: true, signal: change.signal });
      if (!saved.stats.isSymbolicLink()) await chmod(staged, version.mode).catch(() => {});
      await replace(change, target, old, staged);
    }
  }
  return { version: idOf(version), size: describe(saved), replaced: old !== undefined };
}

function pick(versions: Version[], { shown }: ResolvedPath, id: string | undefined): Version {
  const version = id ? versions.find((version) => idOf(version) === id) : versions[0];
  if (version) return version;
  if (versions.length === 0) {
    throw new ToolError(
      'not_found',
      `${quote(shown)} has no saved version.`,
      `One is kept for ${KEPT_DAYS} days when a tool overwrites, edits or deletes it. To undo a move, move it back.`,
    );
  }
  const newest = versions.slice(0, VERSIONS_NAMED).map(idOf).join(', ');
  throw new ToolError('not_found', `${quote(shown)} has no version ${quote(id)}.`, `The newest are: ${newest}.`);
}
