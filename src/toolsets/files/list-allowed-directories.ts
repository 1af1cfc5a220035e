import type { CallContext } from '../../core/operation.js';
import type { ListAllowedDirectoriesArgs } from '../../generated/files.js';
import { NO_FOLDER } from '../../workspace/fence.js';
import { isPresent } from '../../workspace/locations.js';
import { Workspace } from '../../workspace/workspace.js';

export default async function listAllowedDirectories(
  _: ListAllowedDirectoriesArgs,
  { host }: CallContext,
): Promise<string> {
  const workspace = host.service(Workspace);
  const folders = await workspace.folders();
  return folders.map((folder) => (isPresent(folder) ? folder : `${folder} (missing)`)).join('\n') || NO_FOLDER;
}
