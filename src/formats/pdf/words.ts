import { ACCENTS } from './characters.js';
import type { Glyph } from './glyphs.js';

/** A run of glyphs with no gap. Its `text` runs from left to right, whatever the script. */
export interface Word extends Omit<Glyph, 'startsObject'> {
  /** Its place in the order of drawing. */
  order: number;
  /** Set if a vertical line stands just before it. */
  isRuled?: boolean;
  /** Set for the value of a form field. */
  isValue?: boolean;
  /** Printed after it, such as a link's address. */
  mark?: string;
}

/** In font sizes: within one text object, where letters may be spaced out, and between two. */
const MAX_LETTER_GAP = 0.3;
const MAX_OBJECT_GAP = 0.18;
export const RIGHT_TO_LEFT = /[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const LAM_ALEF = /\u0644[\u0622\u0623\u0625\u0627]/;
/** In characters. PDFium may put an accent after the whole text object that holds its letter. */
const MAX_ACCENT_DISTANCE = 100;

/** The words that a page's glyphs make, in the order of drawing. */
export function joinGlyphs(glyphs: Glyph[]): Word[] {
  const builder = new WordBuilder();
  placeAccents(glyphs);
  for (const glyph of glyphs) if (glyph.text) builder.add(glyph);
  return builder.words;
}

/** TeX draws é as e and ´. The accent goes into the letter that it stands on, and its own text is emptied. */
function placeAccents(glyphs: Glyph[]): void {
  for (let index = 0; index < glyphs.length; index++) {
    const accent = glyphs[index]!;
    const mark = accent.text >= '`' && (accent.text < 'a' || accent.text > 'z') && ACCENTS.get(accent.text);
    if (!mark) continue;
    const middle = (accent.left + accent.right) / 2;
    const letter = glyphs
      .slice(Math.max(0, index - MAX_ACCENT_DISTANCE), index + MAX_ACCENT_DISTANCE)
      .find(
        ({ text, left, right, baseline }) =>
          left < middle &&
          middle < right &&
          Math.abs(baseline - accent.baseline) < accent.size / 2 &&
          /^[\p{Ll}\p{Lu}]$/u.test(text),
      );
    if (!letter) continue;
    letter.text = (letter.text.replace('ı', 'i') + mark).normalize();
    accent.text = '';
    const [last, next] = [glyphs[index - 1], glyphs[index + 1]];
    // PDFium adds spaces where the pen jumps to the accent and back, so only the gap tells a real one.
    if (last && next) next.spaced = next.left - last.right > MAX_OBJECT_GAP * next.size;
  }
}

/** Joins characters into words. PDFium gives right-to-left ones mostly in reading order, so those grow leftwards. */
class WordBuilder {
  readonly words: Word[] = [];
  private lastText = '';
  private lastLeft = 0;
  /** Where the last character ends in its word's text. */
  private cursor = 0;
  /** Whether the last character shared its place with the one before, as the letters of a ligature do. */
  private inLigature = false;

  add(glyph: Glyph): void {
    const { text, left, right, baseline, size, angle, spaced, invisible, startsObject } = glyph;
    const word = this.words.at(-1);
    const isInLine =
      word?.angle === angle &&
      word.invisible === invisible &&
      Math.abs(baseline - word.baseline) < 0.15 * size &&
      Math.abs(size - word.size) < 0.1 * size;
    const advance = left - this.lastLeft;
    const isInPlace = isInLine && Math.abs(advance) < 0.08 * size;
    // Bold type is sometimes made by drawing each character twice.
    if (isInPlace && startsObject && text === this.lastText) return;
    const isRightToLeft = text >= '\u0590' && RIGHT_TO_LEFT.test(text);
    const maxGap = (startsObject ? MAX_OBJECT_GAP : MAX_LETTER_GAP) * size;

    if (word && !spaced && isRightToLeft && Math.abs(advance) < size && this.isReadAfterLast(text, isInPlace)) {
      this.insert(word, text, this.cursor - 1);
      this.cursor++;
      return;
    }
    const canJoin = isInLine && !spaced;
    if (canJoin && (isInPlace || (advance > 0 && left - word.right < maxGap))) {
      this.insert(word, text, isInPlace ? this.cursor : word.text.length);
      word.right = Math.max(word.right, right);
    } else if (canJoin && isRightToLeft && Math.abs(word.left - right) < maxGap) {
      this.insert(word, text, 0);
      word.left = Math.min(word.left, left);
    } else {
      const next = createWord(glyph, this.words.length);
      joinDropCap(word, next);
      this.words.push(next);
      this.cursor = text.length;
    }
    this.lastText = text;
    this.lastLeft = left;
    this.inLigature = isInPlace;
  }

  /** A vowel mark follows its letter. PDFium reverses a ligature's letters, except for a lam-alef that it has split. */
  private isReadAfterLast(text: string, isInPlace: boolean): boolean {
    return /\p{M}/u.test(text) || (isInPlace && !this.inLigature && LAM_ALEF.test(this.lastText + text));
  }

  private insert(word: Word, text: string, at: number): void {
    word.text = at === word.text.length ? word.text + text : word.text.slice(0, at) + text + word.text.slice(at);
    this.cursor = at + text.length;
  }
}

/** Gives all words one hidden class. Each further one would make V8 discard its optimised code for the layout. */
export function createWord(fields: Omit<Word, 'order'>, order: number): Word {
  const {
    text,
    left,
    right,
    baseline,
    size,
    angle,
    spaced,
    invisible,
    isRuled = false,
    isValue = false,
    mark = '',
  } = fields;
  return { text, left, right, baseline, size, angle, order, spaced, invisible, isRuled, isValue, mark };
}

/** A paragraph's large initial stands on a later line than the rest of its word. */
function joinDropCap(initial: Word | undefined, rest: Word): void {
  if (initial?.text.length !== 1 || initial.size < 2 * rest.size || !/\p{Lu}/u.test(initial.text)) return;
  const rise = initial.baseline - rest.baseline;
  if (rise < rest.size / 2 || rise > initial.size || Math.abs(rest.left - initial.right) > rest.size) return;
  Object.assign(initial, { baseline: rest.baseline, size: rest.size, right: rest.left });
  rest.spaced = false;
}
