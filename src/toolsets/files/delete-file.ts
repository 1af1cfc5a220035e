import type { DeleteFileArgs } from '../../generated/files.js';
import { remove } from '../../io/workspace/changes/remove.js';
import { undoNote } from './change-report.js';
import type { Context } from './context.js';

export default async function deleteFile(args: DeleteFileArgs, { workspace, signal }: Context): Promise<string> {
  const { path, recursive, dryRun } = args;
  const size = await workspace.change([path], { ...args, signal }, (change) => remove(change, path, recursive));
  return `${dryRun ? 'Would delete' : 'Deleted'} ${path.shown} (${size}).${undoNote(args)}`;
}
