import path from 'node:path';
import { lazy } from '../core/concurrency.js';
import type { Settings } from '../core/host.js';
import { Fence } from './fence.js';
import type { Glob } from './globs.js';
import { isRunByOthers, isSecret } from './guarded-names.js';
import { linksIn, runningCode, spellingsOf } from './locations.js';
import { covers, expandHome, foldPath, realPath } from './paths.js';

const STATE_PARTS = ['versions', 'locks', 'backups', 'app'];

export interface Surroundings {
  settings: Pick<Settings, 'allow' | 'deny' | 'toolFolders'>;
  home: string;
  state: string;
  /** Folded places that others have asked to protect, as they are at the moment. */
  protectedPlaces: () => string[];
}

export async function buildFence(
  given: string[],
  { settings, home, state, protectedPlaces }: Surroundings,
): Promise<Fence> {
  const named = given.map((folder) => path.resolve(expandHome(folder, home)));
  // Found once, so that no link made later can widen the fence.
  const folders = [...new Set(named.map((folder) => realPath(folder) ?? folder))];
  const spellings = [...new Set([...folders, ...named])];

  const links = [home, path.join(home, '.config'), ...folders].flatMap(linksIn);
  const linked = (isGuarded: (folded: string) => boolean): string[] =>
    links.filter((link) => isGuarded(foldPath(link)));
  const toolFolders = settings.toolFolders.map((folder) => expandHome(folder, home));
  const fixed = lazy(() => [...runningCode(), ...toolFolders, ...linked(isRunByOthers)].flatMap(spellingsOf));
  // A state folder such as /tmp may hold the user's own folders.
  const isShared = folders.some((folder) => spellingsOf(state).some((place) => covers(place, foldPath(folder))));

  return new Fence({
    folders,
    spellings,
    home,
    allow: await compileGlobs(settings.allow, spellings, home),
    deny: await compileGlobs(settings.deny, spellings, home),
    state: (isShared ? STATE_PARTS.map((name) => path.join(state, name)) : [state]).flatMap(spellingsOf),
    linkedSecrets: linked(isSecret).flatMap(spellingsOf),
    protectedPlaces: () => [...fixed(), ...protectedPlaces()],
  });
}

async function compileGlobs(globs: string[], folders: string[], home: string): Promise<Glob[]> {
  if (globs.length === 0) return [];
  const { compileGlob } = await import('./globs.js');
  return globs.filter(Boolean).map((glob) => compileGlob(glob, folders, home));
}
