import type { CheckFileExistsArgs, CheckFileExistsResult } from '../../generated/files.js';
import { statsOf } from '../../workspace/info.js';
import { typeOf } from '../../workspace/open.js';
import type { Context } from './context.js';

export default async function checkFileExists(
  { path }: CheckFileExistsArgs,
  { workspace }: Context,
): Promise<CheckFileExistsResult> {
  const stats = await statsOf(path, workspace);
  return stats ? { exists: true, type: typeOf(stats) } : { exists: false };
}
