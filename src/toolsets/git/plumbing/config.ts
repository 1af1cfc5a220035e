import { isUtf8 } from 'node:buffer';
import { devNull } from 'node:os';
import { ToolError } from '../../../core/errors.js';
import { succeeded, type Git } from './git.js';

interface Setting {
  /** In lower case, but for a subsection. */
  key: string;
  value: string;
  /** Whether the repository set it, and not the user or the system. */
  local: boolean;
}

/** All of git's config as one repository sees it, with includes followed. */
export class Config {
  readonly #settings: Setting[];

  constructor(settings: Setting[]) {
    this.#settings = settings;
  }

  get(key: string): string | undefined {
    return this.#settings.findLast((setting) => setting.key === key)?.value;
  }

  isOn(key: string): boolean {
    return !/^(false|no|off|0|)$/i.test(this.get(key) ?? '');
  }

  matching(pattern: RegExp): Setting[] {
    return this.#settings.filter(({ key }) => pattern.test(key));
  }

  /** Such as the names of the remotes. */
  namesIn(section: string): string[] {
    const pattern = new RegExp(`^${section}\\.(.*)\\.[^.]+$`, 's');
    return [...new Set(this.#settings.flatMap(({ key }) => pattern.exec(key)?.[1] ?? []))];
  }
}

export async function readConfig(git: Git): Promise<Config> {
  const probe = git.with({ overrides: { 'pegboard.probe': 'true' } });
  const { stdout } = succeeded(await probe.attempt(['config', '--list', '--show-scope', '-z']));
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
  // No override could spell such a name, so what it stands for could not be turned off.
  if (!isUtf8(stdout) && settings.some(({ key }) => key.includes('\ufffd'))) {
    throw new ToolError('unsupported', "The repository's config has a section whose name is not UTF-8.");
  }
  return new Config(settings);
}

/** Overrides that no command here is without. */
export const ALWAYS = {
  'core.fsmonitor': '',
  'core.quotePath': 'false',
  'core.alternateRefsCommand': 'exit',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'rerere.enabled': 'false',
  'i18n.commitEncoding': 'UTF-8',
  'i18n.logOutputEncoding': 'UTF-8',
};

export function withoutHooks(config: Config): Record<string, string> {
  const named = config.namesIn('hook').map((name): [string, string] => [`hook.${name}.enabled`, 'false']);
  return { 'core.hooksPath': devNull, ...Object.fromEntries(named) };
}

/** The user's own too: a repository can tell one such as Git LFS what to run. */
export function withoutFilters(config: Config): Record<string, string> {
  const keysOf = (name: string): string[] =>
    ['clean', 'smudge', 'process', 'required'].map((key) => `filter.${name}.${key}`);
  return Object.fromEntries(
    config
      .namesIn('filter')
      .flatMap(keysOf)
      .map((key) => [key, '']),
  );
}
