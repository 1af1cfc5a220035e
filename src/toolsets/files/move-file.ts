import type { MoveFileArgs } from '../../generated/files.js';
import { move } from '../../io/workspace/changes/move.js';
import { transferReport } from './change-report.js';
import type { Context } from './context.js';

export default async function moveFile(args: MoveFileArgs, { workspace, signal }: Context): Promise<string> {
  const paths = [args.source, args.destination];
  const moved = await workspace.change(paths, { ...args, signal }, (change) => move(change, args));
  return transferReport(args.dryRun ? 'Would move' : 'Moved', args, moved);
}
