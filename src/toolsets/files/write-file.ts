import { formatBytes } from '../../core/text.js';
import type { WriteFileArgs } from '../../generated/files.js';
import { writeText } from '../../io/workspace/text/write.js';
import { undoNote, withDiff } from './change-report.js';
import type { Context } from './context.js';

export default async function writeFile(
  args: WriteFileArgs,
  { workspace, signal, maxBytes }: Context,
): Promise<string> {
  const { path, append, dryRun } = args;
  const { bytes, oldBytes, saved, diff } = await workspace.change([path], { ...args, signal }, (change) =>
    writeText(change, path, args),
  );
  const size = formatBytes(bytes);
  if (oldBytes === undefined) return `${dryRun ? 'Would create' : 'Created'} ${path.shown} (${size}).`;
  const note = undoNote({ dryRun, permanent: !saved });
  if (append) return `${dryRun ? 'Would append' : 'Appended'} ${size} to ${path.shown}.${saved ? '' : note}`;
  const summary = `${dryRun ? 'Would overwrite' : 'Overwrote'} ${path.shown} (${size}, was ${formatBytes(oldBytes)}).`;
  return withDiff(summary + note, diff ?? [], maxBytes);
}
