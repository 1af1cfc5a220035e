// smol-toml drops comments, so the text is edited statement by statement.
import { isDeepStrictEqual } from 'node:util';
import { parse, stringify, TomlError } from 'smol-toml';
import { isObject } from '../../core/json.js';
import { lineEndOf, SERVER_NAME, SettingsSyntaxError, type SettingsFormat } from './formats.js';

const STRING_OR_COMMENT = /"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\r\n]*/gs;

/** A table's header, or a key and its value. */
interface Statement {
  /** The blank lines and comments before it. */
  above: string;
  /** Its whole lines. */
  text: string;
  parsed: unknown;
  /** The keys that lead to it from the top of the file. */
  keys: string[];
  isInEntry: boolean;
}

export const tomlFormat: SettingsFormat = {
  parse(text) {
    try {
      return parse(text, { integersAsBigInt: 'asNeeded' });
    } catch (error) {
      // The rest of its message quotes the file, which may hold secrets.
      throw error instanceof TomlError ? new SettingsSyntaxError(error.line, error.message.split('\n')[0]!) : error;
    }
  },

  add(text, key, entry) {
    const eol = lineEndOf(text);
    const tables = `${stringify({ [key]: { [SERVER_NAME]: entry } }).trimEnd()}\n`.replaceAll('\n', eol);
    const { statements, end } = split(text.endsWith('\n') ? text : text + eol, key);
    const old = statements.filter(({ isInEntry }) => isInEntry);
    if (old.length === 0) return (text.trim() && text.trimEnd() + eol + eol) + tables;
    const merged = withComments(split(tables, key).statements, old, eol);
    return (
      statements.map((one) => (one === old[0] ? merged : one.isInEntry ? '' : one.above + one.text)).join('') + end
    );
  },

  /** Comments on lines of their own stay. */
  remove(text, key) {
    const { statements, end } = split(text, key);
    return (
      statements.map(({ above, text, isInEntry }) => (isInEntry ? above.trim() && above : above + text)).join('') + end
    );
  },
};

/** `end` is the blank lines and comments after the last statement. */
function split(toml: string, key: string): { statements: Statement[]; end: string } {
  const statements: Statement[] = [];
  let table: string[] = [];
  let above = '';
  let text = '';
  for (const line of toml.split(/(?<=\n)/)) {
    if (!text && /^\s*(#|$)/.test(line)) {
      above += line;
      continue;
    }
    text += line;
    const parsed = parseIfWhole(text);
    if (!parsed) continue;
    const isHeader = /^\s*\[/.test(text);
    if (isHeader) table = keysOf(parsed);
    const keys = isHeader ? table : [...table, ...keysOf(parsed)];
    statements.push({ above, text, parsed, keys, isInEntry: table[0] === key && table[1] === SERVER_NAME });
    above = text = '';
  }
  return { statements, end: above };
}

/** Gives nothing for a string or an array that goes on in the next line. */
function parseIfWhole(statement: string): unknown {
  try {
    return tomlFormat.parse(statement);
  } catch {
    return undefined;
  }
}

function keysOf(parsed: unknown): string[] {
  const [only, other] = isObject(parsed) ? Object.entries(parsed) : [];
  return only && !other ? [only[0], ...keysOf(only[1])] : [];
}

/** The text of `fresh`, each with the comments of the old statement of its key. Those of a key that is gone come last. */
function withComments(fresh: Statement[], old: Statement[], eol: string): string {
  const left = new Set(old);
  const asLines = (comments: string[]): string => comments.map((comment) => comment + eol).join('');
  const texts = fresh.map(({ above, text, parsed, keys }) => {
    const was = [...left].find((one) => isDeepStrictEqual(one.keys, keys));
    if (!was) return above + text;
    left.delete(was);
    if (isDeepStrictEqual(was.parsed, parsed)) return was.above + was.text;
    const comments = commentsIn(was.text);
    const isOneLine = !was.text.trimEnd().includes('\n');
    return was.above + (isOneLine ? [text.trimEnd(), ...comments].join(' ') + eol : asLines(comments) + text);
  });
  return texts.join('') + asLines([...left].flatMap(({ above, text }) => commentsIn(above + text)));
}

function commentsIn(toml: string): string[] {
  return toml.match(STRING_OR_COMMENT)?.filter((found) => found.startsWith('#')) ?? [];
}
