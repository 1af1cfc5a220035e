import type { CreateDirectoryArgs } from '../../generated/files.js';
import { makeFolder } from '../../workspace/changes/make-folder.js';
import type { Context } from './context.js';

export default async function createDirectory(
  { path, dryRun }: CreateDirectoryArgs,
  { workspace, signal }: Context,
): Promise<string> {
  const isNew = await workspace.change([path], { dryRun, signal }, (change) => makeFolder(change, path));
  return isNew ? `${dryRun ? 'Would create' : 'Created'} ${path.shown}.` : `${path.shown} is already there.`;
}
