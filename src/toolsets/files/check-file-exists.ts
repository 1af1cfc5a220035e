import type { CallContext } from '../../core/operation.js';
import type { CheckFileExistsArgs, CheckFileExistsResult } from '../../generated/files.js';
import { statsOf } from '../../workspace/info.js';
import { typeOf } from '../../workspace/open.js';
import { Workspace } from '../../workspace/workspace.js';

export default async function checkFileExists(
  { path }: CheckFileExistsArgs,
  { host }: CallContext,
): Promise<CheckFileExistsResult> {
  const workspace = host.service(Workspace);
  const stats = await statsOf(path, workspace);
  return stats ? { exists: true, type: typeOf(stats) } : { exists: false };
}
