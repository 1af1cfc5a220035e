import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { RootsListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { Workspace } from '../workspace/workspace.js';

const ROOTS_TIMEOUT_MS = 5000;

/** A root that is no folder of this machine, such as an editor's remote one, is passed over. */
export function foldersOf(roots: { uri: string }[]): string[] {
  return roots.flatMap(({ uri }) => {
    try {
      return [fileURLToPath(uri)];
    } catch {
      return [];
    }
  });
}

/** Uses the client's roots as the allowed folders, where none were named. Only for a client on this machine. */
export function followRoots(server: Server, host: Host): void {
  async function listRoots(): Promise<string[]> {
    if (!server.getClientCapabilities()?.roots) return [];
    try {
      const { roots } = await server.listRoots(undefined, { timeout: ROOTS_TIMEOUT_MS });
      return foldersOf(roots);
    } catch (error) {
      host.log.warn(`The client's roots could not be read: ${messageOf(error)}`);
      // So that the next call asks again.
      follow();
      return [];
    }
  }

  const follow = (): void => host.service(Workspace).followRoots(listRoots);
  follow();
  server.oninitialized = follow;
  server.setNotificationHandler(RootsListChangedNotificationSchema, follow);
}
