import { builtinEntries } from '../catalog/builtin.js';
import { Catalog } from '../catalog/catalog.js';
import { Dispatcher } from '../catalog/view.js';
import { Host, type Environment, type Settings } from '../core/host.js';
import { createLog } from '../core/log.js';
import { Workspace } from '../workspace/workspace.js';

/** A server is `live`: it logs each call, and follows changes to the user's tools. */
interface Mode {
  live: boolean;
}

/** Puts the parts together, lends them to `use`, and closes them after it. */
export function withDispatcher<T>(
  settings: Settings,
  env: Environment,
  { live }: Mode,
  use: (dispatcher: Dispatcher) => T | Promise<T>,
): Promise<T> {
  return withHost(settings, env, { live }, async (host) => {
    const catalog = new Catalog(builtinEntries(host));
    if (settings.toolFolders.length > 0) {
      const { ToolFolders } = await import('../own-tools/folders.js');
      const folders = new ToolFolders(catalog, host, { warns: live });
      if (live) folders.watch();
    }
    return use(new Dispatcher(catalog, host));
  });
}

export async function withHost<T>(
  settings: Settings,
  env: Environment,
  { live }: Mode,
  use: (host: Host) => Promise<T>,
): Promise<T> {
  const log = createLog(() => process.stderr);
  const host = new Host(settings, env, live ? log : { ...log, info() {} }, (host) => new Workspace(host));
  try {
    return await use(host);
  } finally {
    await host.close();
  }
}
