import type { Host } from '../../core/host.js';
import type { CallContext } from '../../core/operation.js';
import type { Workspace } from '../../workspace/workspace.js';

interface Services {
  workspace: Workspace;
}

export type Context = CallContext & Services;

export function createServices({ workspace }: Host): Services {
  return { workspace };
}
