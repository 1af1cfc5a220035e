import type { CallContext } from '../../core/operation.js';
import type { RestoreFileArgs } from '../../generated/files.js';
import { runChange, undoNote } from '../../workspace/changes/report.js';
import { isLink } from '../../workspace/info.js';
import { Workspace } from '../../workspace/workspace.js';

export default async function restoreFile(args: RestoreFileArgs, context: CallContext): Promise<string> {
  const { path, dryRun } = args;
  // A symbolic link may have replaced the saved file, or a change may have been written through it, so versions of
  // both the link and its target count. A target that cannot be resolved for writing is left out.
  const followed = isLink(path)
    ? await context.host
        .service(Workspace)
        .resolve(path.shown, 'write')
        .catch(() => undefined)
    : undefined;
  const targets = followed ? [path, followed] : [path];
  const [{ version, size, replaced }, warnings] = await runChange(context, targets, args, async (change) => {
    const { restore } = await import('../../workspace/changes/restore.js');
    return restore(change, targets, args.version);
  });
  const note = replaced ? `, replacing what was there.${undoNote(args)}` : '.';
  return `${dryRun ? 'Would restore' : 'Restored'} ${path.shown} to version ${version} (${size})${note}${warnings}`;
}
