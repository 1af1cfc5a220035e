import picomatch from 'picomatch';
import { ToolError } from '../../../core/errors.js';
import { count, quote } from '../../../core/text.js';
import { normalizeName } from '../../../workspace/paths.js';
import { parentKey } from './folder.js';

/** Each further `*` multiplies the regex's backtracking on a near miss. */
const MAX_STARS_IN_A_NAME = 5;
const MAX_GLOB_LENGTH = 4096;

export type KeyTest = (key: string) => boolean;

/** A glob matches a name at any depth or, if it holds a `/`, a whole key. With a `/` at its end, folders only. */
export function globTest(glob: string): KeyTest {
  if (glob.length > MAX_GLOB_LENGTH) {
    throw new ToolError('too_large', `A glob is over the limit of ${count(MAX_GLOB_LENGTH, 'character')}.`);
  }
  const pattern = normalizeName(glob).replace(/\/$/, '');
  if (pattern.split(/[/,]/).some((name) => name.split(/\*+/).length - 1 > MAX_STARS_IN_A_NAME)) {
    throw new ToolError('invalid_arguments', `${quote(glob)} has more than ${MAX_STARS_IN_A_NAME} * in one name.`);
  }
  // Parentheses, bars and pluses are common in names, and picomatch would give them the meaning they have in a regex.
  const source = pattern.replace(/^\.?\//, '').replace(/(?<!\\)[()|+"]/g, '\\$&');
  if (source === '') return () => false;
  const regex = picomatch.makeRe(source, { dot: true, nonegate: true, posix: true, windows: false, flags: 'is' });
  const [wholeKey, foldersOnly] = [pattern.includes('/'), glob.endsWith('/')];
  return (key) => {
    const isFolder = key.endsWith('/');
    if (foldersOnly && !isFolder) return false;
    return regex.test(normalizeName(key.slice(wholeKey ? 0 : parentKey(key).length, isFolder ? -1 : undefined)));
  };
}

/** A pattern is also tried as plain text, which may be any part of a name: `report`, `[id]`, `src/index`. */
export function nameTest(pattern: string): KeyTest {
  const matchesGlob = globTest(pattern);
  if (/[*?]/.test(pattern)) return matchesGlob;
  const word = normalizeName(pattern).toLowerCase();
  return (key) => {
    const text = normalizeName(key).toLowerCase();
    return text.includes(word, parentKey(text).length - word.length + 1) || matchesGlob(key);
  };
}
