import type { CallContext } from '../../core/operation.js';
import type { MoveFileArgs } from '../../generated/files.js';
import { move } from '../../workspace/changes/move.js';
import { runChange, transferReport } from '../../workspace/changes/report.js';

export default async function moveFile(args: MoveFileArgs, context: CallContext): Promise<string> {
  const paths = [args.source, args.destination];
  const [moved, warnings] = await runChange(context, paths, args, (change) => move(change, args));
  return transferReport(args.dryRun ? 'Would move' : 'Moved', args, moved) + warnings;
}
