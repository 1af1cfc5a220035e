import type { CallContext } from '../../core/operation.js';
import { count } from '../../core/text.js';
import type { CopyFileArgs } from '../../generated/files.js';
import { copy } from '../../workspace/changes/copy.js';
import { runChange, transferReport } from '../../workspace/changes/report.js';

export default async function copyFile(args: CopyFileArgs, context: CallContext): Promise<string> {
  const paths = [args.source, args.destination];
  const [copied, warnings] = await runChange(context, paths, args, (change) => copy(change, args));
  const report = transferReport(args.dryRun ? 'Would copy' : 'Copied', args, copied) + warnings;
  if (copied.leftOut === 0) return report;
  return `${report} Left out: ${count(copied.leftOut, 'entry', 'entries')}, as hidden (see --allow) or not ordinary files.`;
}
