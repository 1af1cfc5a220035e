import path from 'node:path';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import { ResolvedPath } from '../../../core/paths.js';
import { quote } from '../../../core/text.js';
import { realPath } from '../../../workspace/real-path.js';
import type { Workspace } from '../../../workspace/workspace.js';
import { latestPart } from './latest.js';

/** The `--log-file`, which may lie outside the fence. */
export interface LogFile {
  named: string;
  /** Where that led at start-up. */
  real: string;
}

/** Log rotation may turn a link to a neighbouring file. A link to anywhere else is not what the user offered. */
export async function locateLog(log: LogFile, workspace: Workspace): Promise<string> {
  const real = realPath(log.named) ?? log.named;
  if (real === log.real) return real;
  await workspace.folders();
  if (path.dirname(real) === path.dirname(log.real) && !workspace.hides(real)) return real;
  throw new ToolError('denied', `${quote(log.named)} now leads to another place than when Pegboard started.`);
}

export async function latestOfLog(log: LogFile, workspace: Workspace, context: CallContext): Promise<string> {
  return latestPart(new ResolvedPath(await locateLog(log, workspace), log.named, 'read'), context, workspace);
}
