import { fileURLToPath } from 'node:url';
import type { ResolvedPath } from '../core/paths.js';
import type { Validator } from '../core/schema.js';
import type { Host } from '../io/host.js';
import type { Resource } from './entries.js';
import { resourceFrom } from './resource.js';
import type { ResourceFile } from './schema-files.js';

type Create = (name: string, file: ResourceFile, compile: () => Promise<Validator>, host: Host) => Resource | undefined;

/** The built-in resources that need code, by name. */
export const resourcesOnDisk: Record<string, Create> = {
  file: (name, file, compile) => ({
    ...resourceFrom(name, file, compile, async ({ path }, context) => {
      const { embedFile } = await import('../io/reading/embed.js');
      return embedFile(path as ResolvedPath, context);
    }),
    match: (uri) => (uri.startsWith('file:///') ? { path: fileURLToPath(uri) } : undefined),
  }),
};
