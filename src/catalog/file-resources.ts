import { homedir } from 'node:os';
import path from 'node:path';
import type { Resource } from '../core/entries.js';
import type { Host } from '../core/host.js';
import type { ResolvedPath } from '../core/paths.js';
import type { Validator } from '../core/schema.js';
import { resourceFrom, type ResourceFile } from '../own-tools/entries.js';
import { pathOfUri } from '../workspace/file-uri.js';
import { expandHome, realPath } from '../workspace/paths.js';

type Create = (name: string, file: ResourceFile, compile: () => Promise<Validator>, host: Host) => Resource | undefined;

const fileResource: Create = (name, file, compile, host) => ({
  ...resourceFrom(name, file, compile, async (args, context) => {
    const { embedFile } = await import('../formats/embed.js');
    return embedFile(args.path as ResolvedPath, context, host);
  }),
  match: (uri) => (/^file:\//i.test(uri) ? { path: pathOfUri(uri) } : undefined),
  async list(cursor, caller) {
    const { listFiles } = await import('../toolsets/files/resources/file.js');
    return listFiles(host.workspace, cursor, caller);
  },
  async watch(args, changed) {
    const { watchFile } = await import('../toolsets/files/resources/watch.js');
    return watchFile(async () => (await host.workspace.resolve(args.path as string, 'read')).real, changed);
  },
});

const logResource: Create = (name, file, compile, { settings, workspace }) => {
  if (!settings.logFile) return undefined;
  const named = path.resolve(expandHome(settings.logFile, homedir()));
  const log = { named, real: realPath(named) ?? named };
  const { uri, mimeType } = file['x-resource'];
  return {
    ...resourceFrom(name, file, compile, async (_, context) => {
      const { latestOfLog } = await import('../toolsets/files/resources/log.js');
      return { uri, mimeType, text: await latestOfLog(log, workspace, context) };
    }),
    async watch(_, changed) {
      const { locateLog } = await import('../toolsets/files/resources/log.js');
      const { watchFile } = await import('../toolsets/files/resources/watch.js');
      return watchFile(() => locateLog(log, workspace), changed);
    },
  };
};

/** The built-in resources that need code, by name. */
export const resourcesOnDisk: Record<string, Create> = { file: fileResource, log: logResource };
