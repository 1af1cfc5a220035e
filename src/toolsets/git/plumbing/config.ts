import { isUtf8 } from 'node:buffer';
import { devNull } from 'node:os';
import { ToolError } from '../../../core/errors.js';
import { checkExit, type Git } from './git.js';

interface ConfigEntry {
  /** Lower-cased, except for the subsection. */
  key: string;
  value: string;
  /** Whether the repository set it, and not the user or the system. */
  local: boolean;
}

/** All of git's config as one repository sees it, with includes followed. */
export class GitConfig {
  readonly #settings: ConfigEntry[];

  constructor(settings: ConfigEntry[]) {
    this.#settings = settings;
  }

  get(key: string): string | undefined {
    return this.#settings.findLast((setting) => setting.key === key)?.value;
  }

  isOn(key: string): boolean {
    return !/^(false|no|off|0|)$/i.test(this.get(key) ?? '');
  }

  matching(pattern: RegExp): ConfigEntry[] {
    return this.#settings.filter(({ key }) => pattern.test(key));
  }

  /** The subsection names in `section`: for `remote`, the names of the remotes. */
  namesIn(section: string): string[] {
    const pattern = new RegExp(`^${section}\\.(.*)\\.[^.]+$`, 's');
    return [...new Set(this.#settings.flatMap(({ key }) => pattern.exec(key)?.[1] ?? []))];
  }
}

export async function readConfig(git: Git): Promise<GitConfig> {
  const probe = git.with({ overrides: { 'pegboard.probe': 'true' } });
  const { stdout } = checkExit(await probe.attempt(['config', '--list', '--show-scope', '-z']));
  const settings = [...stdout.toString().matchAll(/(\w+)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)].map(
    ([, scope, key, value = 'true']) => ({
      key: key!,
      value,
      local: scope === 'local' || scope === 'worktree',
    }),
  );
  if (!settings.some(({ key, local }) => key === 'pegboard.probe' && !local)) {
    throw new ToolError('unsupported', 'The git tools need git 2.31 or later.');
  }
  // An override cannot express such a key, so a filter or hook with that name could not be disabled.
  if (!isUtf8(stdout) && settings.some(({ key }) => key.includes('\ufffd'))) {
    throw new ToolError('unsupported', "The repository's config has a section whose name is not UTF-8.");
  }
  return new GitConfig(settings);
}

/** Applied to every git command: no helper programs, no background maintenance, and UTF-8 output. */
export const BASE_OVERRIDES = {
  'core.fsmonitor': '',
  'core.quotePath': 'false',
  'core.alternateRefsCommand': 'exit',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'rerere.enabled': 'false',
  'i18n.commitEncoding': 'UTF-8',
  'i18n.logOutputEncoding': 'UTF-8',
};

export function withoutHooks(config: GitConfig): Record<string, string> {
  const named = config.namesIn('hook').map((name): [string, string] => [`hook.${name}.enabled`, 'false']);
  return { 'core.hooksPath': devNull, ...Object.fromEntries(named) };
}

/** Disables every filter, even the user's global ones: a repository can tell one such as Git LFS what to run. */
export function withoutFilters(config: GitConfig): Record<string, string> {
  const keysOf = (name: string): string[] =>
    ['clean', 'smudge', 'process', 'required'].map((key) => `filter.${name}.${key}`);
  return Object.fromEntries(
    config
      .namesIn('filter')
      .flatMap(keysOf)
      .map((key) => [key, '']),
  );
}
