import { count } from '../../core/text.js';
import type { EditFileArgs } from '../../generated/files.js';
import { editText } from '../../io/workspace/text/edit.js';
import { createSpareBuffers } from '../../io/workspace/text/spare-buffers.js';
import { withDiff } from './change-report.js';
import type { Context } from './context.js';

export default async function editFile(
  args: EditFileArgs,
  { host, workspace, signal, maxBytes }: Context,
): Promise<string> {
  const { path, dryRun } = args;
  const edited = await workspace.change([path], { ...args, signal }, (change) =>
    editText(change, path, { ...args, diffBytes: maxBytes }, host.service(createSpareBuffers)),
  );
  if (!edited) return `The edits leave ${path.shown} as it is.`;
  const summary = `${dryRun ? 'Would make' : 'Made'} ${count(edited.replacements, 'replacement')} in ${path.shown}.`;
  return withDiff(summary, edited.diff, maxBytes);
}
