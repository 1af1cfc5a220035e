import { lstatSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { once } from '../../core/once.js';
import type { Host } from '../../io/host.js';
import { attempt } from '../../io/workspace/attempt.js';
import { expandHome } from '../../io/workspace/spelling.js';
import { Config } from './config.js';
import { Git } from './git.js';
import { readLayout, startingAt, type Layout } from './layout.js';

const LARGEST_COMPARED = 1024 * 1024;

/**
 * To ask git for a layout costs more than most commands do. So each is kept for as long as every file that it could have
 * come from is as it was: a filter that was not in the config when it was read would not be turned off.
 */
export class Layouts {
  readonly #host: Host;
  readonly #kept = new Map<string, { layout: Layout; sources: string[]; state: string | undefined }>();

  /** Where it is, or would be. Before version 2.42, git tells that only to an editor. */
  readonly #systemConfig = once(() =>
    new Git(this.#host, { cwd: path.parse(process.execPath).root, env: { GIT_EDITOR: 'echo' } })
      .text(['config', '--system', '--edit'])
      .catch(() => undefined),
  );

  constructor(host: Host) {
    this.#host = host;
  }

  async of(root: string, git: Git): Promise<Layout> {
    const kept = this.#kept.get(root);
    const dotGit = path.join(root, '.git');
    const usual = { top: root, gitFolder: dotGit, commonFolder: dotGit, config: new Config([]) };
    // Taken before git reads, so that a change made meanwhile shows on the next call.
    const state = stateOf(kept?.sources ?? (await this.#sourcesOf(usual)) ?? []);
    if (state !== undefined && state === kept?.state) return kept.layout;

    this.#kept.delete(root);
    const layout = await readLayout(git);
    const sources = layout.top === root ? await this.#sourcesOf(layout) : undefined;
    if (sources) this.#kept.set(root, { layout, sources, state });
    return layout;
  }

  /** The files that decide a layout, present or not. Undefined if they cannot be known for sure. */
  async #sourcesOf(layout: Omit<Layout, 'hooksPath' | 'hash'>): Promise<string[] | undefined> {
    const { top, gitFolder, commonFolder, config } = layout;
    const { HOME = homedir(), XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = this.#host.env;
    const system = await this.#systemConfig();
    const own = [
      ...[top, path.join(top, '.git'), gitFolder, commonFolder, path.join(commonFolder, 'config')],
      ...['commondir', 'config.worktree'].map((name) => path.join(gitFolder, name)),
    ];
    // A path that the repository chose, such as one through /proc/self, may lead git elsewhere than it leads us.
    const includes = config.matching(/^include(if\..*)?\.path$/s);
    const isSure =
      !own.some((file) => attempt(() => lstatSync(file, { throwIfNoEntry: false }))?.isSymbolicLink()) &&
      !includes.some(({ key, value, local }) => local || /^includeif\.onbranch:/.test(key) || /^(~[^/]|%)/.test(value));
    if (!system || !isSure) return undefined;

    const users = [
      ...[system, GIT_CONFIG_GLOBAL ?? `${HOME}/.gitconfig`, `${XDG_CONFIG_HOME || `${HOME}/.config`}/git/config`],
      ...config.matching(/^/).flatMap(({ file, local }) => (local ? [] : (file ?? []))),
      ...includes.map(({ file = '', value }) => startingAt(path.dirname(file), expandHome(value, HOME))),
    ];
    return [...new Set([...own, ...users.map((file) => startingAt(top, file))])];
  }
}

/** Contents count too, as two writes can fall within one tick of the file system's clock. Undefined if one cannot be read. */
function stateOf(files: string[]): string | undefined {
  const states = files.map((file) =>
    attempt(() => {
      const stats = statSync(file, { throwIfNoEntry: false });
      const identity = [file, stats?.dev, stats?.ino, stats?.uid];
      if (!stats?.isFile()) return identity;
      return stats.size > LARGEST_COMPARED ? undefined : [...identity, stats.ctimeMs, readFileSync(file, 'latin1')];
    }),
  );
  return states.includes(undefined) ? undefined : JSON.stringify(states);
}
