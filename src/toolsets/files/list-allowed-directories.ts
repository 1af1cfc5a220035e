import type { ListAllowedDirectoriesArgs } from '../../generated/files.js';
import type { Context } from './context.js';

export default async function listAllowedDirectories(
  _: ListAllowedDirectoriesArgs,
  { workspace }: Context,
): Promise<string> {
  return (await workspace.folders()).join('\n');
}
