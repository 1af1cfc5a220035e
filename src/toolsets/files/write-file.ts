import type { CallContext } from '../../core/operation.js';
import { formatBytes } from '../../core/text.js';
import type { WriteFileArgs } from '../../generated/files.js';
import { runChange, undoNote, withDiff } from '../../workspace/changes/report.js';
import { write } from './editing/write.js';

export default async function writeFile(args: WriteFileArgs, context: CallContext): Promise<string> {
  const { path, dryRun } = args;
  const [{ bytes, oldBytes, appended, diff, notes = [] }, warnings] = await runChange(context, [path], args, (change) =>
    write(change, path, args, context),
  );
  const size = formatBytes(bytes);
  if (oldBytes === undefined)
    return [`${dryRun ? 'Would create' : 'Created'} ${path.shown} (${size}).`, ...notes].join(' ');
  const note = undoNote(args) + warnings;
  if (appended) {
    const summary = `${dryRun ? 'Would append' : 'Appended'} ${size} to ${path.shown}.`;
    return [summary + (args.permanent ? note : warnings), ...notes].join(' ');
  }
  const summary = `${dryRun ? 'Would overwrite' : 'Overwrote'} ${path.shown} (${size}, was ${formatBytes(oldBytes)}).`;
  return withDiff([summary + note, ...notes].join(' '), diff ?? [], context.maxBytes);
}
