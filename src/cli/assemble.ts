import { builtinSource } from '../catalog/builtin.js';
import { Catalog } from '../catalog/catalog.js';
import { Host, type Environment, type Settings } from '../core/host.js';
import { createLog } from '../core/log.js';

/** A server is `live`: it logs each call, and follows changes to the user's tools. */
interface Mode {
  live: boolean;
}

/** Puts the parts together, lends them to `use`, and closes them after it. */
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
