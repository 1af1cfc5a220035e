import { closeSync, lstatSync, openSync, readdirSync, readlinkSync, readSync } from 'node:fs';
import path from 'node:path';
import type { Environment } from '../host.js';
import { entryFile, installFolder } from '../install.js';
import { attempt } from './attempt.js';
import { realPath } from './real-path.js';
import { expandHome, fold } from './spelling.js';

/** Where saved versions and locks are kept. */
export function stateFolder(env: Environment, home: string, platform = process.platform): string {
  if (env.PEGBOARD_STATE_DIR) return path.resolve(expandHome(env.PEGBOARD_STATE_DIR, home));
  if (platform === 'darwin') return path.join(home, 'Library', 'Application Support', 'pegboard');
  if (platform === 'win32') return path.join(env.LOCALAPPDATA || path.join(home, 'AppData', 'Local'), 'pegboard');
  return path.resolve(home, env.XDG_STATE_HOME || path.join('.local', 'state'), 'pegboard');
}

/** What runs when Pegboard starts. The rest of a checkout is a project like any other. */
export function runningCode(): string[] {
  const install = installFolder();
  const packages = /^.*?[\\/]node_modules(?=[\\/])/.exec(install)?.[0] ?? path.join(install, 'node_modules');
  return [path.dirname(entryFile('index')), path.join(install, 'package.json'), packages, process.execPath];
}

/** A place as it was named, as the link that it may be, and as where that leads. All are folded. */
export function spellingsOf(place: string): string[] {
  const named = path.resolve(place);
  const spellings = [named, realPath(named, { keepLink: true }), realPath(named)];
  return [...new Set(spellings.map((spelling) => fold(spelling ?? named)))];
}

/** The links directly in a folder. Many people's `~/.zshrc` or `~/.aws` is one, to a place with an everyday name. */
export function linksIn(folder: string): string[] {
  const entries = attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => path.join(folder, name));
}

/** Git takes any folder with a fitting `HEAD` for a repository, and runs what its `config` and `hooks` name. */
export function isInGitFolder(real: string): boolean {
  if (/^(ref:|refs\/|[\da-f]{40})/i.test(attempt(() => startOf(path.join(real, 'HEAD'))) ?? '')) return true;
  return path.dirname(real) !== real && isInGitFolder(path.dirname(real));
}

function startOf(head: string): string | undefined {
  const stats = lstatSync(head, { throwIfNoEntry: false });
  if (!stats?.isFile()) return stats?.isSymbolicLink() ? readlinkSync(head) : undefined;
  const [fd, start] = [openSync(head, 'r'), Buffer.alloc(40)];
  try {
    return start.toString('latin1', 0, readSync(fd, start));
  } finally {
    closeSync(fd);
  }
}

export function isGitHead(real: string): boolean {
  return process.platform === 'linux' ? path.basename(real) === 'HEAD' : fold(real).endsWith('/head');
}
