import path from 'node:path';
import { ToolError } from '../../core/errors.js';
import { ResolvedPath } from '../../core/paths.js';
import type { PathAccess } from '../../core/schema.js';
import { quote } from '../../core/text.js';
import type { Glob } from './globs.js';
import { isParentOfGuarded, isRunByOthers, isSecret, mayBeSecretName } from './guarded-names.js';
import { isGitHead, isInGitFolder, spellingsOf } from './places.js';
import { confirmUnmoved, realPath } from './real-path.js';
import { absolutePath, covers, fold, isInside, overlap } from './spelling.js';

export const NO_FOLDER =
  'No folder is allowed. Start Pegboard with one, as in: pegboard ~/notes (for pegboard call: --dir ~/notes)';

export type Standing = 'hidden' | 'protected' | 'open';

/** Places are folded. */
export interface Rules {
  /** Real paths. */
  folders: string[];
  /** The folders, and the other paths by which they were named. */
  spellings: string[];
  home: string;
  allow: Glob[];
  deny: Glob[];
  state: string[];
  linkedSecrets: string[];
  protectedPlaces: () => string[];
}

/** Decides what may be seen and changed, for one set of allowed folders. */
export class Fence {
  readonly folders: string[];
  readonly #rules: Rules;

  constructor(rules: Rules) {
    this.folders = rules.folders;
    this.#rules = rules;
  }

  resolve(typed: string, access: PathAccess): ResolvedPath {
    if (this.folders.length === 0) throw new ToolError('denied', NO_FOLDER);
    const absolute = absolutePath(typed, this.#rules.spellings, this.#rules.home);
    const real = realPath(absolute, { keepLink: access === 'entry' });
    if (!this.contains(real ?? absolute)) {
      throw new ToolError('denied', `${quote(typed)} is outside the allowed folders: ${this.folders.join(', ')}.`);
    }
    if (real === undefined) throw new ToolError('failed', `${quote(typed)} leads through links that form a loop.`);
    // The typed name counts too: whatever `.env` links to is what programs take for `.env`.
    for (const spelling of real === absolute ? [real] : [real, absolute]) {
      if (this.hides(spelling)) throw this.refusal('hidden', spelling, quote(typed));
      if (access !== 'read' && this.#protects(spelling)) throw this.refusal('protected', spelling, quote(typed));
    }
    const file = new ResolvedPath(real, typed || '.', access);
    this.#keepOutOfGitFolders(file);
    return file;
  }

  /** Repeats the checks that depend on the disk, which the changes that went before may have altered. */
  confirm(file: ResolvedPath): void {
    confirmUnmoved(file);
    this.#keepOutOfGitFolders(file);
  }

  contains(real: string): boolean {
    return this.folders.some((folder) => isInside(folder, real));
  }

  hides(real: string): boolean {
    const folded = fold(real);
    if (isAmong(this.#rules.state, folded) || this.#rules.deny.some((glob) => glob.matches(folded))) return true;
    if (!isSecret(folded) && !isAmong(this.#rules.linkedSecrets, folded)) return false;
    return !this.#rules.allow.some((glob) => glob.matches(folded));
  }

  /** `hides` for the names in one folder, with the folder's part worked out once. */
  hidesIn(folder: string): (name: string) => boolean {
    const folded = fold(folder);
    const hides = (name: string): boolean => this.hides(path.join(folder, name));
    const places = [...this.#rules.state, ...this.#rules.linkedSecrets];
    const dependsOnFolder =
      this.#rules.deny.length > 0 || isSecret(folded) || isParentOfGuarded(folded) || overlap([folded], places);
    return dependsOnFolder ? hides : (name) => mayBeSecretName(fold(name)) && hides(name);
  }

  standing(real: string): Standing {
    if (this.hides(real)) return 'hidden';
    return this.#protects(real) ? 'protected' : 'open';
  }

  /** Whether it is, or holds, a place that settings name. To move or replace it would change what they mean. */
  holdsFixedPlace(real: string): boolean {
    const places = [
      ...this.#rules.spellings.flatMap(spellingsOf),
      ...this.#rules.state,
      ...this.#rules.protectedPlaces(),
    ];
    return places.some((place) => covers(fold(real), place));
  }

  /** `subject` begins the sentence. */
  refusal(standing: Exclude<Standing, 'open'>, real: string, subject: string): ToolError {
    const refuse = (reason: string, hint?: string): ToolError => new ToolError('denied', `${subject} ${reason}.`, hint);
    const folded = fold(real);
    if (isAmong(this.#rules.state, folded))
      return refuse("is in Pegboard's own state folder", 'To get a saved version back, use restore_file.');
    if (this.#rules.deny.some((glob) => glob.matches(folded)))
      return refuse('is hidden by --deny, which --allow cannot undo');
    const hint = 'If that is wanted, the user can start Pegboard with --allow and its path.';
    if (standing === 'hidden') return refuse('is hidden, as such files hold secrets', hint);
    return refuse('is protected from changes, as it can make a program run code', hint);
  }

  #keepOutOfGitFolders({ real, shown, access }: ResolvedPath): void {
    if (access === 'read' || !isInGitFolder(real)) return;
    if (!this.#unlocks(fold(real), (glob) => /\.git(\/|$)/.test(glob)))
      throw this.refusal('protected', real, quote(shown));
  }

  #protects(real: string): boolean {
    const places = this.#rules.protectedPlaces();
    const isGuarded = (folded: string): boolean => isRunByOthers(folded) || isAmong(places, folded);
    const folded = fold(real);
    if (!isGuarded(folded) && !isGitHead(real)) return false;
    return !this.#unlocks(folded, (glob) => isGuarded(glob) || glob.endsWith('/head'));
  }

  /** Only a glob that spells out a protected name lifts its protection: `--allow '*'` is asked for the secrets. */
  #unlocks(folded: string, isSpecific: (glob: string) => boolean): boolean {
    return this.#rules.allow.some((glob) => glob.spelled.some(isSpecific) && glob.matches(folded));
  }
}

function isAmong(places: string[], folded: string): boolean {
  return places.some((place) => covers(place, folded));
}
