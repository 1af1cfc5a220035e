import type { CallContext } from '../../core/operation.js';
import type { CreateDirectoryArgs } from '../../generated/files.js';
import { Workspace } from '../../workspace/workspace.js';

export default async function createDirectory(
  { path, dryRun }: CreateDirectoryArgs,
  { host, signal }: CallContext,
): Promise<string> {
  const workspace = host.service(Workspace);
  const isNew = await workspace.change([path], { dryRun, signal }, (change) => change.ensureFolder(path));
  return isNew ? `${dryRun ? 'Would create' : 'Created'} ${path.shown}.` : `${path.shown} is already there.`;
}
