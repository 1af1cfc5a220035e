import { lstatSync } from 'node:fs';
import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import type { ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import type { CreateDirectoryArgs } from '../../generated/files.js';
import type { Change } from '../../workspace/changes/change.js';
import { typeOf } from '../../workspace/open.js';
import { Workspace } from '../../workspace/workspace.js';

export default async function createDirectory(
  { path, dryRun }: CreateDirectoryArgs,
  { host, signal }: CallContext,
): Promise<string> {
  const workspace = host.service(Workspace);
  const isNew = await workspace.change([path], { dryRun, signal }, (change) => makeFolder(change, path));
  return isNew ? `${dryRun ? 'Would create' : 'Created'} ${path.shown}.` : `${path.shown} is already there.`;
}

/** Returns whether the folder is new. */
function makeFolder(change: Change, target: ResolvedPath): boolean {
  const stats = lstatSync(target.real, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return false;
  if (stats) throw new ToolError('conflict', `${quote(target.shown)} already exists, and is a ${typeOf(stats)}.`);
  change.makeFolder(target.real);
  return true;
}
