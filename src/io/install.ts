import path from 'node:path';

/** The folder of the running bundle. Every file that the build writes lies directly in it. */
const bundleFolder = (): string => import.meta.dirname;

/** The folder that holds Pegboard's `package.json`. */
export function installFolder(): string {
  return path.dirname(bundleFolder());
}

/** The built form of a `NAME.entry.ts` file, to start as a worker thread or a child process. `index` is the server. */
export function entryFile(name: string): string {
  return path.join(bundleFolder(), `${name}.js`);
}
