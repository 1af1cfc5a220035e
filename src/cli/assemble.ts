import { builtinEntries } from '../catalog/builtin.js';
import { Catalog } from '../catalog/catalog.js';
import { Dispatcher } from '../catalog/dispatcher.js';
import { createLog } from '../core/log.js';
import { Host, type Environment, type Settings } from '../io/host.js';
import { Workspace } from '../io/workspace/workspace.js';

/** Puts the parts together, lends them to `use`, and closes them after it. A server is `live`: it logs and reloads. */
export async function withDispatcher<T>(
  settings: Settings,
  env: Environment,
  { live }: { live: boolean },
  use: (dispatcher: Dispatcher) => T | Promise<T>,
): Promise<T> {
  const log = createLog(() => process.stderr);
  const host = new Host(settings, env, live ? log : { ...log, info() {} }, (host) => new Workspace(host));
  try {
    const catalog = new Catalog(builtinEntries(host));
    return await use(new Dispatcher(catalog, host));
  } finally {
    await host.close();
  }
}
