// What a person types can be stored in several ways, and a search finds them all.
import { escapeRegExp } from '../../../core/text.js';

/** An escaped character, a class, or a quote that touches a word. A quote alone is searched for as it is. */
const QUOTE = /\\[^'"]|\[(?:\\.|[^\]])*\]|(?<=[\p{L}\p{N}][.,]?)\\?(['"])|\\?(['"])(?=[\p{L}\p{N}])/gsu;

/** Regular expressions for the pattern in each of its spellings. */
export function spellingsOf(pattern: string, literal = false): string[] {
  return unicodeFormsOf(pattern, literal).map((form) => withCurlyQuotes(literal ? escapeRegExp(form) : form));
}

/** Text with its quotes as a keyboard has them. */
export function withStraightQuotes(text: string): string {
  return text.replace(/[‘’]/g, "'").replace(/[“”„]/g, '"');
}

/** Word processors curl quotes as they are typed. */
function withCurlyQuotes(regex: string): string {
  return regex.replace(QUOTE, (token, closing?: string, opening?: string) => {
    const mark = closing ?? opening;
    return mark === undefined ? token : mark === "'" ? "['‘’]" : '["“”„]';
  });
}

/**
 * The pattern in NFC and NFD, as text from macOS may be decomposed. Not for a regex with a class or a repeated
 * non-ASCII character, whose meaning decomposing would change.
 */
function unicodeFormsOf(pattern: string, literal: boolean): string[] {
  if (!literal && /\[|\P{ASCII}[?*+{]/u.test(pattern)) return [pattern];
  return [...new Set([pattern, pattern.normalize('NFC'), pattern.normalize('NFD')])];
}
