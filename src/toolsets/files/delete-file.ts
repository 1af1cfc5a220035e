import type { CallContext } from '../../core/operation.js';
import type { DeleteFileArgs } from '../../generated/files.js';
import { remove } from '../../workspace/changes/replace.js';
import { runChange, undoNote } from '../../workspace/changes/report.js';

export default async function deleteFile(args: DeleteFileArgs, context: CallContext): Promise<string> {
  const { path, recursive, dryRun } = args;
  const [size, warnings] = await runChange(context, [path], args, (change) => remove(change, path, recursive));
  return `${dryRun ? 'Would delete' : 'Deleted'} ${path.shown} (${size}).${undoNote(args)}${warnings}`;
}
