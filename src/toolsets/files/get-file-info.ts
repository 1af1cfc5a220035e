import type { CallContext } from '../../core/operation.js';
import type { GetFileInfoArgs, GetFileInfoResult } from '../../generated/files.js';
import { missing } from '../../workspace/file-error.js';
import { savedVersions, statsOf } from '../../workspace/info.js';
import { typeOf } from '../../workspace/open.js';
import { Workspace } from '../../workspace/workspace.js';

const MAX_VERSIONS = 50;
const BYTES_PER_VERSION = 150;

export default async function getFileInfo(
  { path, offset = 0 }: GetFileInfoArgs,
  { host, maxBytes, nextPart }: CallContext,
): Promise<GetFileInfoResult> {
  const workspace = host.service(Workspace);
  const stats = await statsOf(path, workspace);
  const end = offset + Math.min(MAX_VERSIONS, Math.floor(maxBytes / BYTES_PER_VERSION));
  const [versions, total] = await savedVersions(path, host, offset, end);
  if (!stats && total === 0) throw missing(path, workspace);
  return {
    path: path.real,
    type: stats ? typeOf(stats) : 'missing',
    ...(stats && {
      size: stats.isFile() ? stats.size : undefined,
      modified: stats.mtime.toISOString(),
      // Not every file system records a creation time.
      created: stats.birthtimeMs > 0 ? stats.birthtime.toISOString() : undefined,
      permissions: (stats.mode & 0o7777).toString(8).padStart(3, '0'),
    }),
    versions,
    ...(total > end && { more: `There are ${total} versions. ${nextPart({ offset: end })}` }),
  };
}
