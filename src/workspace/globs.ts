import path from 'node:path';
import picomatch from 'picomatch';
import { withOriginals } from './copy-names.js';
import { covers, expandHome, foldPath, realPath } from './paths.js';

/** One `--allow` or `--deny`. */
export interface FenceGlob {
  /** The glob itself as a folded path, from each folder that it starts at. */
  absolutePatterns: string[];
  matches(folded: string): boolean;
  /** Whether it matches the path, or one that the path is plainly a copy of. */
  matchesOriginal(folded: string): boolean;
}

/** A glob with no slash matches a name at any depth. A folder that matches takes in all that it holds. */
export function compileGlob(typed: string, folders: string[], home: string): FenceGlob {
  const glob = expandHome(typed, home)
    .replaceAll(path.sep, '/')
    .replace(/(?<=.)\/+$/, '');
  const [bases, pattern] = path.isAbsolute(glob)
    ? splitAbsolute(glob)
    : [folders, glob.includes('/') ? path.posix.normalize(glob) : `**/${glob}`];
  const isMatch = picomatch([foldPath(pattern), `${foldPath(pattern)}/**`], { dot: true, nonegate: true, flags: 's' });
  const starts = bases.map((base) => foldPath(base).replace(/\/$/, ''));
  const fromStart = (fits: (relative: string) => boolean) => (folded: string) =>
    starts.some((start) => covers(start, folded) && fits(folded.slice(start.length + 1)));
  return {
    absolutePatterns: starts.map((start) => `${start}/${foldPath(pattern)}`),
    matches: fromStart(isMatch),
    matchesOriginal: fromStart((relative) => withOriginals(relative, { strict: true }).some((one) => isMatch(one))),
  };
}

/** Its fixed start may pass through a link, as `/tmp` does on macOS. */
function splitAbsolute(glob: string): [bases: string[], pattern: string] {
  const end = glob.lastIndexOf('/', glob.search(/[*?[{]|$/)) + 1;
  const base = path.resolve(glob.slice(0, end));
  return [[base, realPath(base) ?? base], glob.slice(end) || '**'];
}
