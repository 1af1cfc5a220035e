import { parse, stringify, TomlError } from 'smol-toml';
import { ENTRY_NAME, lineEndOf, SyntaxFault, type Format } from './format.js';

export const tomlFormat: Format = {
  parse(text) {
    try {
      return parse(text, { integersAsBigInt: 'asNeeded' });
    } catch (error) {
      // The rest of its message quotes the file, which may hold secrets.
      throw error instanceof TomlError ? new SyntaxFault(error.line, error.message.split('\n')[0]!) : error;
    }
  },

  add(text, key, entry) {
    const rest = tomlFormat.remove(text, key).trimEnd();
    const table = stringify({ [key]: { [ENTRY_NAME]: entry } }).trimEnd();
    return rest + `${rest ? '\n\n' : ''}${table}\n`.replaceAll('\n', lineEndOf(text));
  },

  /** Drops the lines of the entry's tables, but for comments. No TOML library edits in place. */
  remove(text, key) {
    const ours = new RegExp(`^\\s*\\[\\s*["']?${key}["']?\\s*\\.\\s*["']?${ENTRY_NAME}["']?\\s*[.\\]]`);
    let inside = false;
    const kept = text.split(/(?<=\n)/).filter((line) => {
      if (/^\s*\[/.test(line)) inside = ours.test(line);
      return !inside || /^\s*#/.test(line);
    });
    return inside ? kept.join('').replace(/(\r?\n)\s*$/, '$1') : kept.join('');
  },
};
