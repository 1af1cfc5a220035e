import { homedir } from 'node:os';
import path from 'node:path';
import type { ResolvedPath } from '../core/paths.js';
import type { Validator } from '../core/schema.js';
import { pathOfUri } from '../io/browsing/file-uri.js';
import type { Host } from '../io/host.js';
import { realPath } from '../io/workspace/real-path.js';
import { expandHome } from '../io/workspace/spelling.js';
import type { Resource } from './entries.js';
import { resourceFrom } from './resource.js';
import type { ResourceFile } from './schema-files.js';

type Create = (name: string, file: ResourceFile, compile: () => Promise<Validator>, host: Host) => Resource | undefined;

const fileResource: Create = (name, file, compile, host) => ({
  ...resourceFrom(name, file, compile, async (args, context) => {
    const { embedFile } = await import('../io/reading/embed.js');
    return embedFile(args.path as ResolvedPath, context, host);
  }),
  match: (uri) => (/^file:\//i.test(uri) ? { path: pathOfUri(uri) } : undefined),
  async list(cursor, caller) {
    const { listFiles } = await import('../io/browsing/file-list.js');
    return listFiles(host.workspace, cursor, caller);
  },
  async watch(args, changed) {
    const { watchFile } = await import('../io/browsing/watch.js');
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
      const { latestOfLog } = await import('../io/browsing/log-file.js');
      return { uri, mimeType, text: await latestOfLog(log, workspace, context) };
    }),
    async watch(_, changed) {
      const { locateLog } = await import('../io/browsing/log-file.js');
      const { watchFile } = await import('../io/browsing/watch.js');
      return watchFile(() => locateLog(log, workspace), changed);
    },
  };
};

/** The built-in resources that need code, by name. */
export const resourcesOnDisk: Record<string, Create> = { file: fileResource, log: logResource };
