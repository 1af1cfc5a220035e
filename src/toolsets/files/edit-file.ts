import type { CallContext } from '../../core/operation.js';
import { count } from '../../core/text.js';
import type { EditFileArgs } from '../../generated/files.js';
import { runChange, withDiff } from '../../workspace/changes/report.js';
import { editText } from './editing/edit.js';

export default async function editFile(args: EditFileArgs, context: CallContext): Promise<string> {
  const { path, dryRun } = args;
  const [edited, warnings] = await runChange(context, [path], args, (change) =>
    editText(change, path, { ...args, diffBytes: context.maxBytes }, context),
  );
  if (!edited) return `The edits leave ${path.shown} as it is.`;
  const made = count(edited.replacements, args.trackChanges ? 'tracked replacement' : 'replacement');
  const summary = `${dryRun ? 'Would make' : 'Made'} ${made} in ${path.shown}.${edited.note ? ` ${edited.note}` : ''}`;
  return withDiff(summary + warnings, edited.diff(), context.maxBytes);
}
