import { cpSync, existsSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import type { Environment } from '../../core/host.js';
import { version } from '../../generated/version.js';
import { entryFile } from '../../system/install.js';
import { stateFolder } from '../../workspace/locations.js';

/** Folders that a package runner or a version manager makes for one use, and may clear. */
const TEMPORARY_FOLDER =
  /[\\/](_npx|dlx|dlx-\d+|bunx-[^\\/]+|fnm_multishells|node_modules[\\/]\.bin|node-gyp-bin)([\\/]|$)/;

/** The folders of `PATH` that are absolute, exist and are not temporary. */
export function stablePath(env: Environment): string[] {
  const folders = new Set((env.PATH ?? '').split(path.delimiter));
  return [...folders].filter(
    (folder) => path.isAbsolute(folder) && !TEMPORARY_FOLDER.test(folder) && existsSync(folder),
  );
}

/** This Node, through its link on `PATH` if it has one: Homebrew and its like keep that link across upgrades. */
export function stableNode(env: Environment): string {
  const real = realpathSync(process.execPath);
  const links = stablePath(env).map((folder) => path.join(folder, path.basename(real)));
  return links.find((link) => existsSync(link) && realpathSync(link) === real) ?? process.execPath;
}

/**
 * A permanent path to this server. If it runs from a cache such as npx's, `copyFromCache` must be called to create that
 * path.
 */
export function stableServer(env: Environment): { file: string; copyFromCache?: () => void } {
  const file = entryFile('index');
  const [, runnerFolder, within] = /^(.*?)[\\/](node_modules[\\/].*)$/.exec(file) ?? [];
  if (!runnerFolder || !within || !TEMPORARY_FOLDER.test(runnerFolder)) return { file };
  const copy = path.join(stateFolder(env, homedir()), 'app', version);
  return {
    file: path.join(copy, within),
    copyFromCache() {
      const fresh = `${copy}.new`;
      rmSync(fresh, { recursive: true, force: true });
      cpSync(path.join(runnerFolder, 'node_modules'), path.join(fresh, 'node_modules'), {
        recursive: true,
        verbatimSymlinks: true,
      });
      rmSync(copy, { recursive: true, force: true });
      renameSync(fresh, copy);
    },
  };
}
