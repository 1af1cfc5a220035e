import { globTest, type KeyTest } from '../../../workspace/globs.js';
import { normalizeName } from '../../../workspace/paths.js';
import { parentKey } from './folder.js';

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
