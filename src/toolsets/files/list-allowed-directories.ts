import type { ListAllowedDirectoriesArgs } from '../../generated/files.js';
import { NO_FOLDER } from '../../workspace/fence.js';
import { isPresent } from '../../workspace/info.js';
import type { Context } from './context.js';

export default async function listAllowedDirectories(
  _: ListAllowedDirectoriesArgs,
  { workspace }: Context,
): Promise<string> {
  const folders = await workspace.folders();
  return folders.map((folder) => (isPresent(folder) ? folder : `${folder} (missing)`)).join('\n') || NO_FOLDER;
}
