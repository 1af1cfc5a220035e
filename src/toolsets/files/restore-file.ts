import type { RestoreFileArgs } from '../../generated/files.js';
import { undoNote } from './change-report.js';
import type { Context } from './context.js';

export default async function restoreFile(args: RestoreFileArgs, { workspace, signal }: Context): Promise<string> {
  const { path, dryRun } = args;
  const { version, size, replaced } = await workspace.change([path], { ...args, signal }, async (change) => {
    const { restore } = await import('../../io/workspace/changes/restore.js');
    return restore(change, path, args.version);
  });
  const note = replaced ? `, replacing what was there.${undoNote(args)}` : '.';
  return `${dryRun ? 'Would restore' : 'Restored'} ${path.shown} to version ${version} (${size})${note}`;
}
