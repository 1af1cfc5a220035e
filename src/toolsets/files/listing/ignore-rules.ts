import ignore, { type Ignore } from 'ignore';
import { existsSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { attempt } from '../../../core/errors.js';
import { folderKey, withSeparator } from './folder.js';

const MAX_RULE_BYTES = 1024 * 1024;

/** The `.gitignore` rules in force in one folder. */
export class IgnoreRules {
  /** Whether these are a repository's rules, which stop at a nested repository. */
  readonly inRepository: boolean;
  readonly #folder: string;
  /** The folder's key under the topmost one whose rules count. */
  readonly #prefix: string;
  readonly #matcher: Ignore | undefined;

  private constructor(folder: string, prefix: string, inRepository: boolean, inherited?: Ignore) {
    const own = rulesIn(folder).map((rule) => fromTop(rule, prefix));
    this.inRepository = inRepository;
    this.#folder = folder;
    this.#prefix = prefix;
    this.#matcher =
      own.length > 0
        ? newMatcher()
            .add(inherited ?? [])
            .add(own)
        : inherited;
  }

  /**
   * Rules apply from the repository's root or, outside one, from the `allowed` folder. A caller who names an ignored
   * folder wants to see into it, so the rules start afresh there.
   */
  static at(folder: string, allowed: string): IgnoreRules {
    const repository = repositoryOf(folder);
    const top = repository ?? allowed;
    let rules = new IgnoreRules(withSeparator(top), '', repository !== undefined);
    for (const name of folderKey(top, folder)?.split('/').slice(0, -1) ?? []) {
      rules = rules.ignores(`${name}/`) ? new IgnoreRules(rules.#child(name), '', false) : rules.within(name);
    }
    return rules;
  }

  /** `name` is that of an entry of this folder, with a `/` after a folder's. */
  ignores(name: string): boolean {
    return this.#matcher?.ignores(this.#prefix + name) ?? false;
  }

  within(name: string): IgnoreRules {
    const folder = this.#child(name);
    if (this.inRepository && existsSync(`${folder}.git`)) return new IgnoreRules(folder, '', true);
    return new IgnoreRules(folder, `${this.#prefix}${name}/`, this.inRepository, this.#matcher);
  }

  #child(name: string): string {
    return this.#folder + name + path.sep;
  }
}

function newMatcher(): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true });
}

function repositoryOf(folder: string): string | undefined {
  if (existsSync(path.join(folder, '.git'))) return folder;
  return path.dirname(folder) === folder ? undefined : repositoryOf(path.dirname(folder));
}

function rulesIn(folder: string): string[] {
  const file = `${folder}.gitignore`;
  const stats = attempt(() => statSync(file, { throwIfNoEntry: false }));
  if (!stats?.isFile() || stats.size > MAX_RULE_BYTES) return [];
  // Git too goes on without the rules that it cannot read.
  const lines = new TextDecoder().decode(attempt(() => readFileSync(file))).split(/\r?\n/);
  return lines.filter((line) => !/^(#|!?\/?\s*$)/.test(line)).flatMap(expandBraces);
}

/** Git takes braces literally, but ripgrep reads `*.{js,map}` as its author meant it, and the two must agree. */
function expandBraces(rule: string): string[] {
  const [, before, choices, after] = /^([^{]*)(?<!\\)\{([^{}]*)\}(.*)$/.exec(rule) ?? [];
  return choices?.split(',').map((choice) => `${before}${choice}${after}`) ?? [rule];
}

/** A rule of the folder `prefix`, as the topmost `.gitignore` would have to write it. */
function fromTop(rule: string, prefix: string): string {
  if (prefix === '') return rule;
  const negation = rule.startsWith('!') ? '!' : '';
  const pattern = rule.slice(negation.length);
  const anchored = pattern.trimEnd().slice(0, -1).includes('/');
  return `${negation}/${prefix.replace(/[\\*?[]/g, '\\$&')}${anchored ? pattern.replace(/^\//, '') : `**/${pattern}`}`;
}
