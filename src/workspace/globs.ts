import path from 'node:path';
import picomatch from 'picomatch';
import { withOriginals } from './copy-names.js';
import { covers, expandHome, foldPath, realPath } from './paths.js';

/** One `--allow` or `--deny`. */
export interface FenceGlob {
  /** The glob as a case-folded absolute pattern, once for each folder that it is relative to. */
  absolutePatterns: string[];
  matches(folded: string): boolean;
  /** Whether it matches the path, or one that the path is plainly a copy of. */
  matchesOriginal(folded: string): boolean;
}

/** A glob with no slash matches a name at any depth. A match on a folder covers its contents. */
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

/** The glob's literal prefix may pass through a link, as `/tmp` does on macOS, so its real path is a base too. */
function splitAbsolute(glob: string): [bases: string[], pattern: string] {
  const end = glob.lastIndexOf('/', glob.search(/[*?[{]|$/)) + 1;
  const base = path.resolve(glob.slice(0, end));
  return [[base, realPath(base) ?? base], glob.slice(end) || '**'];
}
