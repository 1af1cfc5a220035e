import type { Host } from '../../core/host.js';
import type { CallContext } from '../../core/operation.js';
import type { Workspace } from '../../workspace/workspace.js';

interface Services {
  host: Host;
  workspace: Workspace;
}

export type Context = CallContext & Services;

export function createServices(host: Host): Services {
  return { host, workspace: host.workspace };
}
