import { builtinSource } from '../catalog/builtin.js';
import { Catalog } from '../catalog/catalog.js';
import { Host, type Environment, type Settings } from '../core/host.js';
import { createLog } from '../core/log.js';

/** `live` is true for a server, which logs each call and reloads the user's tools, and false for a one-off command. */
interface Mode {
  live: boolean;
}

/** Builds the host and the catalog, passes the catalog to `use`, and closes the host afterwards. */
export function withCatalog<T>(
  settings: Settings,
  env: Environment,
  { live }: Mode,
  use: (catalog: Catalog) => T | Promise<T>,
): Promise<T> {
  return withHost(settings, env, { live }, async (host) => {
    const builtin = builtinSource(settings);
    const sources = [builtin];
    if (settings.toolFolders.length > 0) {
      const { ToolFolders } = await import('../own-tools/folders.js');
      sources.push(new ToolFolders(host, builtin.entries, { logWarnings: live }));
    }
    const catalog = new Catalog(host, sources);
    if (live) catalog.watch();
    return use(catalog);
  });
}

export async function withHost<T>(
  settings: Settings,
  env: Environment,
  { live }: Mode,
  use: (host: Host) => Promise<T>,
): Promise<T> {
  const log = createLog(() => process.stderr);
  const host = new Host(settings, env, live ? log : { ...log, info() {} });
  try {
    return await use(host);
  } finally {
    await host.close();
  }
}
