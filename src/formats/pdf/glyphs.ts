import { COSINES, RADIANS, SINES, type Box } from './geometry.js';
import { Characters, isSpace, UNKNOWN } from './characters.js';
import { OBJECT_FORM, OBJECT_TEXT, type Pdfium } from './pdfium.js';

/** A character as it is drawn. Its coordinates are turned so that it reads along x, with y downwards. */
export interface Glyph {
  text: string;
  left: number;
  right: number;
  baseline: number;
  /** The font's size, which is the unit of every distance in the layout. */
  size: number;
  /** The direction of writing, in degrees anticlockwise. */
  angle: number;
  /** Whether the file has a space before it. */
  spaced: boolean;
  /** Why it cannot be seen, if so. */
  invisible?: 'no ink' | 'off page';
  /** Whether it is the first of a text object, which is what one drawing operator draws. */
  startsObject: boolean;
}

interface PageGlyphs {
  /** In the order of drawing, without spaces. */
  glyphs: Glyph[];
  /** How many of them have a font that does not say which character it draws. */
  unmapped: number;
}

/** What the glyphs of one text object share. */
type Style = Pick<Glyph, 'size' | 'angle' | 'invisible'>;

const RENDER_MODE_INVISIBLE = 3;
/** Text that is skewed by less, as that of a scan is, counts as straight. In degrees. */
const MAX_SKEW = 8;
/** In points. */
const MIN_PLAUSIBLE_SIZE = 2;
/** Text objects in a row on one line, beyond which PDFium's sorting of them takes too long. */
const MAX_OBJECTS_IN_LINE = 1000;

export function readGlyphs(pdfium: Pdfium, page: number, bounds: Box): PageGlyphs {
  const { api } = pdfium;
  const textPage = loadTextPage(pdfium, page);
  const reader = new GlyphReader(pdfium, textPage, bounds);
  const total = api.FPDFText_CountChars(textPage);
  for (let index = 0; index < total; index++) reader.read(index);
  api.FPDFText_ClosePage(textPage);
  return reader;
}

class GlyphReader implements PageGlyphs {
  readonly glyphs: Glyph[] = [];
  unmapped = 0;
  private readonly characters: Characters;
  private object = -1;
  private style!: Style;
  private spaced = false;

  constructor(
    private readonly pdfium: Pdfium,
    private readonly textPage: number,
    private readonly bounds: Box,
  ) {
    this.characters = new Characters(pdfium, textPage);
  }

  /** Runs for every character of every searched PDF. */
  read(index: number): void {
    const { pdfium, textPage, bounds, spaced } = this;
    const { api, out } = pdfium;
    const code = api.FPDFText_GetUnicode(textPage, index);
    if (isSpace(code)) {
      // PDFium's own line breaks often fall within a word, as after a raised digit.
      this.spaced ||= code !== 10 && code !== 13;
      return;
    }
    const object = api.FPDFText_GetTextObject(textPage, index);
    const startsObject = object !== this.object;
    if (startsObject) this.style = readStyle(pdfium, textPage, index, object);
    const { size, angle } = this.style;
    const text = this.characters.textOf(code, index, size, startsObject && angle === 0);
    if (text === UNKNOWN || api.FPDFText_HasUnicodeMapError(textPage, index)) this.unmapped++;

    api.FPDFText_GetLooseCharBox(textPage, index, out);
    api.FPDFText_GetCharOrigin(textPage, index, out + 16, out + 24);
    const { floats, doubles } = pdfium.results();
    const x = doubles[2]!;
    const y = doubles[3]!;
    const cos = COSINES[angle]!;
    const sin = SINES[angle]!;
    const left = x * cos + y * sin;
    const right = Math.max(left, floats[cos > 0 ? 2 : 0]! * cos + floats[sin > 0 ? 1 : 3]! * sin);
    const isOffPage =
      floats[2]! < bounds.left || floats[0]! > bounds.right || floats[1]! < bounds.bottom || floats[3]! > bounds.top;
    const invisible = isOffPage ? 'off page' : this.style.invisible;
    this.glyphs.push({ text, left, right, baseline: x * sin - y * cos, size, angle, spaced, invisible, startsObject });
    this.spaced = false;
    this.object = object;
  }
}

function readStyle(pdfium: Pdfium, textPage: number, index: number, object: number): Style {
  const { api, out } = pdfium;
  api.FPDFText_GetMatrix(textPage, index, out);
  const fontSize = api.FPDFText_GetFontSize(textPage, index);
  const matrix = pdfium.results().floats;
  const a = matrix[0]! * fontSize;
  const b = matrix[1]! * fontSize;
  const c = matrix[2]! * fontSize;
  const d = matrix[3]! * fontSize;
  const exact = Math.atan2(b, a) / RADIANS + 360;
  const straight = Math.round(exact / 90) * 90;
  const angle = ((Math.abs(exact - straight) < MAX_SKEW ? straight : Math.round(exact)) | 0) % 360;
  let size = Math.abs(a * d - b * c) / Math.sqrt(a * a + b * b);
  // A Type 3 font has a scale of its own, so that its stated size can mean anything.
  if (!(size > MIN_PLAUSIBLE_SIZE)) {
    api.FPDFText_GetLooseCharBox(textPage, index, out);
    const { left, top, right, bottom } = pdfium.box();
    const height = angle % 180 ? right - left : top - bottom;
    if (!(size > height / 4)) size = height;
  }
  const hasInk = api.FPDFTextObj_GetTextRenderMode(object) !== RENDER_MODE_INVISIBLE;
  return { size: size || 1, angle, invisible: hasInk ? undefined : 'no ink' };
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
  let inLine = 0;
  let last = NaN;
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
