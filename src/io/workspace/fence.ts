import path from 'node:path';
import { ToolError } from '../../core/errors.js';
import { once } from '../../core/once.js';
import { ResolvedPath } from '../../core/paths.js';
import type { PathAccess } from '../../core/schema.js';
import { quote } from '../../core/text.js';
import type { Settings } from '../host.js';
import type { Glob } from './globs.js';
import { isParentOfGuarded, isRunByOthers, isSecret, mayBeSecretName } from './guarded-names.js';
import { isGitHead, isInGitFolder, linksIn, runningCode, spellingsOf } from './places.js';
import { realPath } from './real-path.js';
import { absolutePath, covers, expandHome, fold, isInside, overlap } from './spelling.js';

export const NO_FOLDER = 'No folder is allowed. Start Pegboard with one, as in: pegboard ~/notes';

export type Standing = 'hidden' | 'protected' | 'open';

export interface Surroundings {
  settings: Pick<Settings, 'allow' | 'deny' | 'toolFolders'>;
  home: string;
  state: string;
  /** Folded places that others have asked to protect, as they are at the moment. */
  protectedPlaces: () => string[];
}

export async function buildFence(given: string[], surroundings: Surroundings): Promise<Fence> {
  const { settings, home } = surroundings;
  const named = given.map((folder) => path.resolve(expandHome(folder, home)));
  // Found once, so that no link made later can widen the fence.
  const folders = [...new Set(named.map((folder) => realPath(folder) ?? folder))];
  const spellings = [...new Set([...folders, ...named])];
  const compile = (globs: string[]): Promise<Glob[]> =>
    Promise.all(
      globs.filter(Boolean).map(async (glob) => (await import('./globs.js')).compileGlob(glob, spellings, home)),
    );
  return new Fence(folders, spellings, await compile(settings.allow), await compile(settings.deny), surroundings);
}

/** Decides what may be seen and changed, for one set of allowed folders. */
export class Fence {
  /** Real paths. */
  readonly folders: string[];
  readonly #spellings: string[];
  readonly #allow: Glob[];
  readonly #deny: Glob[];
  readonly #home: string;
  readonly #state: string[];
  readonly #linkedSecrets: string[];
  readonly #protectedPlaces: () => string[];

  constructor(folders: string[], spellings: string[], allow: Glob[], deny: Glob[], surroundings: Surroundings) {
    const { settings, home, state, protectedPlaces } = surroundings;
    const links = [home, path.join(home, '.config'), ...folders].flatMap(linksIn);
    const linked = (isGuarded: (folded: string) => boolean): string[] => links.filter((link) => isGuarded(fold(link)));
    const toolFolders = settings.toolFolders.map((folder) => expandHome(folder, home));
    const fixed = once(() => [...runningCode(), ...toolFolders, ...linked(isRunByOthers)].flatMap(spellingsOf));
    this.folders = folders;
    this.#spellings = spellings;
    this.#allow = allow;
    this.#deny = deny;
    this.#home = home;
    // A state folder such as /tmp may hold the user's own folders.
    const isShared = folders.some((folder) => isAmong(spellingsOf(state), fold(folder)));
    this.#state = (isShared ? ['versions', 'locks', 'backups', 'app'] : ['']).flatMap((name) =>
      spellingsOf(path.join(state, name)),
    );
    this.#linkedSecrets = linked(isSecret).flatMap(spellingsOf);
    this.#protectedPlaces = () => [...fixed(), ...protectedPlaces()];
  }

  resolve(typed: string, access: PathAccess): ResolvedPath {
    if (this.folders.length === 0) throw new ToolError('denied', NO_FOLDER);
    const absolute = absolutePath(typed, this.#spellings, this.#home);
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
    if (access !== 'read' && isInGitFolder(real) && !this.#unlocks(fold(real), (glob) => /\.git(\/|$)/.test(glob))) {
      throw this.refusal('protected', real, quote(typed));
    }
    return new ResolvedPath(real, typed || '.', access);
  }

  contains(real: string): boolean {
    return this.folders.some((folder) => isInside(folder, real));
  }

  hides(real: string): boolean {
    const folded = fold(real);
    if (isAmong(this.#state, folded) || this.#deny.some((glob) => glob.matches(folded))) return true;
    if (!isSecret(folded) && !isAmong(this.#linkedSecrets, folded)) return false;
    return !this.#allow.some((glob) => glob.matches(folded));
  }

  /** `hides` for the names in one folder, with the folder's part worked out once. */
  hidesIn(folder: string): (name: string) => boolean {
    const folded = fold(folder);
    const hides = (name: string): boolean => this.hides(path.join(folder, name));
    const places = [...this.#state, ...this.#linkedSecrets];
    const dependsOnFolder =
      this.#deny.length > 0 || isSecret(folded) || isParentOfGuarded(folded) || overlap([folded], places);
    return dependsOnFolder ? hides : (name) => mayBeSecretName(fold(name)) && hides(name);
  }

  standing(real: string): Standing {
    if (this.hides(real)) return 'hidden';
    return this.#protects(real) ? 'protected' : 'open';
  }

  /** Whether it is, or holds, a place that settings name. To move or replace it would change what they mean. */
  holdsFixedPlace(real: string): boolean {
    const places = [...this.#spellings.flatMap(spellingsOf), ...this.#state, ...this.#protectedPlaces()];
    return places.some((place) => covers(fold(real), place));
  }

  /** `subject` begins the sentence. */
  refusal(standing: Exclude<Standing, 'open'>, real: string, subject: string): ToolError {
    const refuse = (reason: string, hint?: string): ToolError => new ToolError('denied', `${subject} ${reason}.`, hint);
    const folded = fold(real);
    if (isAmong(this.#state, folded))
      return refuse("is in Pegboard's own state folder", 'To get a saved version back, use restore_file.');
    if (this.#deny.some((glob) => glob.matches(folded)))
      return refuse('is hidden by --deny, which --allow cannot undo');
    const hint = 'If that is wanted, the user can start Pegboard with --allow and its path.';
    if (standing === 'hidden') return refuse('is hidden, as such files hold secrets', hint);
    return refuse('is protected from changes, as it can make a program run code', hint);
  }

  #protects(real: string): boolean {
    const places = this.#protectedPlaces();
    const isGuarded = (folded: string): boolean => isRunByOthers(folded) || isAmong(places, folded);
    const folded = fold(real);
    if (!isGuarded(folded) && !isGitHead(real)) return false;
    return !this.#unlocks(folded, (glob) => isGuarded(glob) || glob.endsWith('/head'));
  }

  /** Only a glob that spells out a protected name lifts its protection: `--allow '*'` is asked for the secrets. */
  #unlocks(folded: string, isSpecific: (glob: string) => boolean): boolean {
    return this.#allow.some((glob) => glob.spelled.some(isSpecific) && glob.matches(folded));
  }
}

function isAmong(places: string[], folded: string): boolean {
  return places.some((place) => covers(place, folded));
}
