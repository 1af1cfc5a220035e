import { ACCENTS, Characters, isSpace, UNKNOWN } from './characters.js';
import { OBJECT_FORM, OBJECT_TEXT, type Box, type Pdfium } from './pdfium.js';

/** A run of characters with no gap. Its coordinates are turned so that it reads along x, with y downwards. */
export interface Word {
  /** From left to right, whatever the script. */
  text: string;
  left: number;
  right: number;
  baseline: number;
  /** The font's size, which is the unit of every distance in the layout. */
  size: number;
  /** The direction of writing, in degrees anticlockwise. */
  angle: number;
  /** Its place in the order of drawing. */
  order: number;
  /** Whether the file has a space before it. */
  spaced: boolean;
  /** Why it cannot be seen, if so. */
  invisible?: 'no ink' | 'off page';
  /** Set if a vertical line stands just before it. */
  isRuled?: boolean;
  /** Set for the value of a form field. */
  isValue?: boolean;
  /** Printed after it, such as a link's address. */
  mark?: string;
}

export interface PageWords {
  words: Word[];
  /** How many characters there are, and how many of them have a font that does not say which character it draws. */
  characters: number;
  unmapped: number;
}

/** What the characters of one text object share. */
interface Style {
  size: number;
  angle: number;
  invisible: Word['invisible'];
}

const RENDER_MODE_INVISIBLE = 3;
/** Text that is skewed by less, as that of a scan is, counts as straight. In degrees. */
const MAX_SKEW = 8;
/** In font sizes: within one text object, where letters may be spaced out, and between two. */
const MAX_LETTER_GAP = 0.3;
const MAX_OBJECT_GAP = 0.18;
/** In points. */
const MIN_PLAUSIBLE_SIZE = 2;
const LAM_ALEF = /\u0644[\u0622\u0623\u0625\u0627]/;
/** Text objects in a row on one line, beyond which PDFium's sorting of them takes too long. */
const MAX_OBJECTS_IN_LINE = 1000;

/** In characters. PDFium may put an accent after the whole text object that holds its letter. */
const MAX_ACCENT_DISTANCE = 100;

const RADIANS = Math.PI / 180;
const COSINES = Array.from({ length: 360 }, (_, angle) => Math.cos(angle * RADIANS));
const SINES = Array.from({ length: 360 }, (_, angle) => Math.sin(angle * RADIANS));

/** A box of the page, in the coordinates of words that are written at `angle`. */
export function turn({ left, top, right, bottom }: Box, angle: number): Box {
  const [cos, sin] = [COSINES[angle]!, SINES[angle]!];
  const [x1, x2] = [left * cos + top * sin, right * cos + bottom * sin];
  const [y1, y2] = [left * sin - top * cos, right * sin - bottom * cos];
  return { left: Math.min(x1, x2), right: Math.max(x1, x2), top: Math.min(y1, y2), bottom: Math.max(y1, y2) };
}

/** The page's words, in the order of drawing. The loop runs for every character of every searched PDF. */
export function readWords(pdfium: Pdfium, page: number, bounds: Box): PageWords {
  const { api, out } = pdfium;
  const textPage = loadTextPage(pdfium, page);
  const drawn = new Characters(pdfium, textPage);
  const total = api.FPDFText_CountChars(textPage);
  const glyphs: Glyph[] = [];
  let [characters, unmapped, lastObject] = [0, 0, -1];
  let style!: Style;
  let spaced = false;
  for (let index = 0; index < total; index++) {
    const code = api.FPDFText_GetUnicode(textPage, index);
    if (isSpace(code)) {
      // PDFium's own line breaks often fall within a word, as after a raised digit.
      spaced ||= code !== 10 && code !== 13;
      continue;
    }
    const object = api.FPDFText_GetTextObject(textPage, index);
    const startsObject = object !== lastObject;
    if (startsObject) style = readStyle(pdfium, textPage, index, object);
    const { size, angle } = style;
    const text = drawn.textOf(code, index, size, startsObject && angle === 0);
    characters++;
    if (text === UNKNOWN || api.FPDFText_HasUnicodeMapError(textPage, index)) unmapped++;

    api.FPDFText_GetLooseCharBox(textPage, index, out);
    api.FPDFText_GetCharOrigin(textPage, index, out + 16, out + 24);
    const x = pdfium.double(2);
    const y = pdfium.double(3);
    const cos = COSINES[angle]!;
    const sin = SINES[angle]!;
    const left = x * cos + y * sin;
    const right = Math.max(left, pdfium.float(cos > 0 ? 2 : 0) * cos + pdfium.float(sin > 0 ? 1 : 3) * sin);
    const isOffPage =
      pdfium.float(2) < bounds.left ||
      pdfium.float(0) > bounds.right ||
      pdfium.float(1) < bounds.bottom ||
      pdfium.float(3) > bounds.top;
    const invisible = isOffPage ? 'off page' : style.invisible;
    glyphs.push({ text, left, right, baseline: x * sin - y * cos, size, angle, spaced, invisible, startsObject });
    spaced = false;
    lastObject = object;
  }
  api.FPDFText_ClosePage(textPage);
  const builder = new WordBuilder();
  placeAccents(glyphs);
  for (const glyph of glyphs) if (glyph.text) builder.add(glyph);
  return { words: builder.words, characters, unmapped };
}

/**
 * PDFium sorts the text objects of each line by insertion, which is quadratic unless they are drawn from left to right.
 * On a page that is turned by 90°, it sees no lines to sort. The characters' coordinates stay the same.
 */
function loadTextPage(pdfium: Pdfium, page: number): number {
  const { api } = pdfium;
  const rotation = api.FPDFPage_GetRotation(page);
  if (!hasCrowdedLine(pdfium, page, rotation)) return api.FPDFText_LoadPage(page);
  api.FPDFPage_SetRotation(page, (rotation + 1) % 4);
  const textPage = api.FPDFText_LoadPage(page);
  api.FPDFPage_SetRotation(page, rotation);
  return textPage;
}

/** `rotation` is in quarter turns. */
function hasCrowdedLine(pdfium: Pdfium, page: number, rotation: number): boolean {
  const { api, out } = pdfium;
  let [inLine, last] = [0, NaN];
  const visit = (object: number): boolean => {
    const type = api.FPDFPageObj_GetType(object);
    if (type === OBJECT_TEXT) {
      api.FPDFPageObj_GetMatrix(object, out);
      const baseline = pdfium.float(rotation % 2 ? 4 : 5);
      if (!(Math.abs(baseline - last) < 1)) inLine = 0;
      last = baseline;
      return ++inLine > MAX_OBJECTS_IN_LINE;
    }
    return type === OBJECT_FORM && pdfium.formObjects(object).some(visit);
  };
  return pdfium.pageObjects(page).some(visit);
}

type Glyph = Omit<Word, 'order'> & { startsObject: boolean };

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

export const RIGHT_TO_LEFT = /[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

function readStyle(pdfium: Pdfium, textPage: number, index: number, object: number): Style {
  const { api, out } = pdfium;
  api.FPDFText_GetMatrix(textPage, index, out);
  const fontSize = api.FPDFText_GetFontSize(textPage, index);
  const a = pdfium.float(0) * fontSize;
  const b = pdfium.float(1) * fontSize;
  const c = pdfium.float(2) * fontSize;
  const d = pdfium.float(3) * fontSize;
  const exact = Math.atan2(b, a) / RADIANS + 360;
  const straight = Math.round(exact / 90) * 90;
  const angle = (Math.abs(exact - straight) < MAX_SKEW ? straight : Math.round(exact)) % 360 || 0;
  let size = Math.abs(a * d - b * c) / Math.sqrt(a * a + b * b);
  // A Type 3 font has a scale of its own, so that its stated size can mean anything.
  if (!(size > MIN_PLAUSIBLE_SIZE)) {
    api.FPDFText_GetLooseCharBox(textPage, index, out);
    const height = Math.abs(angle % 180 ? pdfium.float(2) - pdfium.float(0) : pdfium.float(1) - pdfium.float(3));
    if (!(size > height / 4)) size = height;
  }
  const hasInk = api.FPDFTextObj_GetTextRenderMode(object) !== RENDER_MODE_INVISIBLE;
  return { size: size || 1, angle, invisible: hasInk ? undefined : 'no ink' };
}

/** A paragraph's large initial stands on a later line than the rest of its word. */
function joinDropCap(initial: Word | undefined, rest: Word): void {
  if (initial?.text.length !== 1 || initial.size < 2 * rest.size || !/\p{Lu}/u.test(initial.text)) return;
  const rise = initial.baseline - rest.baseline;
  if (rise < rest.size / 2 || rise > initial.size || Math.abs(rest.left - initial.right) > rest.size) return;
  Object.assign(initial, { baseline: rest.baseline, size: rest.size, right: rest.left });
  rest.spaced = false;
}
