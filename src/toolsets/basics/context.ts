import type { CallContext } from '../../core/operation.js';
import type { Host } from '../../io/host.js';
import type { Workspace } from '../../io/workspace/workspace.js';

interface Services {
  workspace: Workspace;
}

export type Context = CallContext & Services;

export function createServices({ workspace }: Host): Services {
  return { workspace };
}
