import { readFileSync } from 'node:fs';
import path from 'node:path';
import { ToolError } from '../core/errors.js';

/** The folder of the running bundle. Every file that the build writes lies directly in it. */
const bundleFolder = (): string => import.meta.dirname;

/** A hash of the bundle that this server started from. */
export const startedBuild = installedBuild();

function installedBuild(): string | undefined {
  try {
    return readFileSync(path.join(bundleFolder(), 'build-id'), 'utf8');
  } catch {
    return undefined;
  }
}

/** An error if the bundle was replaced since start-up: its lazily loaded chunks would be missing or mismatched. */
export function staleInstall(): ToolError | undefined {
  if (installedBuild() === startedBuild) return undefined;
  return new ToolError(
    'unavailable',
    'Pegboard has been updated or moved since this server started.',
    'The user must restart it, usually by restarting the client.',
  );
}

/** The folder that holds Pegboard's `package.json`. */
export function installFolder(): string {
  return path.dirname(bundleFolder());
}

/** The built form of a `NAME.entry.ts` file, to start as a worker thread or a child process. `index` is the server. */
export function entryFile(name: string): string {
  return bundledFile(`${name}.js`);
}

/** A file that the build wrote beside the code. */
export function bundledFile(name: string): string {
  return path.join(bundleFolder(), name);
}
