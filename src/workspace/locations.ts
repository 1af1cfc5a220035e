import { closeSync, constants, existsSync, lstatSync, openSync, readdirSync, readSync } from 'node:fs';
import path from 'node:path';
import { attempt } from '../core/errors.js';
import type { Environment } from '../core/host.js';
import { entryFile, installFolder } from '../system/install.js';
import { expandHome, foldPath, realPath } from './paths.js';

const IN_KEYNOTE_PACKAGE = ['Index.zip', 'Index/Document.iwa', 'index.apxl', 'index.apxl.gz'];

/** Maps a path as it will be after a move or copy to where that entry is now. */
export type Locate = (real: string) => string;

/** Where saved versions and locks are kept. */
export function stateFolder(env: Environment, home: string, platform = process.platform): string {
  if (env.PEGBOARD_STATE_DIR) return path.resolve(expandHome(env.PEGBOARD_STATE_DIR, home));
  if (platform === 'darwin') return path.join(home, 'Library', 'Application Support', 'pegboard');
  if (platform === 'win32') return path.join(env.LOCALAPPDATA || path.join(home, 'AppData', 'Local'), 'pegboard');
  return path.resolve(home, env.XDG_STATE_HOME || path.join('.local', 'state'), 'pegboard');
}

/** The files that run when Pegboard starts. The rest of a checkout is an ordinary project. */
export function ownCodePaths(): string[] {
  const install = installFolder();
  const packages = /^.*?[\\/]node_modules(?=[\\/])/.exec(install)?.[0] ?? path.join(install, 'node_modules');
  return [path.dirname(entryFile('index')), path.join(install, 'package.json'), packages, process.execPath];
}

/** The case-folded paths of one entry: as named, with its parents' links resolved, and fully resolved. */
export function aliasesOf(entry: string): string[] {
  const named = path.resolve(entry);
  const aliases = [named, realPath(named, { keepLink: true }), realPath(named)];
  return [...new Set(aliases.map((alias) => foldPath(alias ?? named)))];
}

/** Unlike `existsSync`, true for a dangling link too. */
export function isPresent(real: string): boolean {
  return attempt(() => lstatSync(real)) !== undefined;
}

/** The links directly in a folder. `~/.zshrc` or `~/.aws` is often a link to a path with an ordinary name. */
export function linksIn(folder: string): string[] {
  const entries = attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => path.join(folder, name));
}

/** A Keynote deck is a ZIP archive, or a package folder. No format of private key is either. */
export function isKeynoteDeck(real: string): boolean {
  if (!attempt(() => lstatSync(real).isDirectory())) return firstBytes(real, 4)?.toString('latin1') === 'PK\x03\x04';
  return IN_KEYNOTE_PACKAGE.some((part) => existsSync(path.join(real, part)));
}

/** The start of an ordinary file that can be read. Links are not followed. */
export function firstBytes(real: string, length: number): Buffer | undefined {
  return attempt(() => {
    if (!lstatSync(real).isFile()) return undefined;
    const fd = openSync(real, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    try {
      const start = Buffer.allocUnsafe(length);
      return start.subarray(0, readSync(fd, start));
    } finally {
      closeSync(fd);
    }
  });
}
