import { inUnicode } from '../office/symbols.js';
import type { Pdfium } from './pdfium.js';

export const UNKNOWN = '\ufffd';
/** What PDFium puts in place of a hyphen that ends a line. */
const LINE_END_HYPHEN = 2;
const SOFT_HYPHEN = 0xad;
const DIGIT_TWO = 50;
const BACKTICK = 96;
/** After the prefix of a subset. OpenSymbol and Segoe UI Symbol have other codes. */
const SYMBOL_FONT = /^(?:[A-Z]{6}\+)?(Symbol|Webdings|Wingdings)[- ]?([23])?/i;

/** Accents that are drawn as characters of their own, and their combining forms. */
export const ACCENTS = new Map(
  Object.entries({
    '`': '\u0300',
    '´': '\u0301',
    ˆ: '\u0302',
    '˜': '\u0303',
    '¯': '\u0304',
    '˘': '\u0306',
    '˙': '\u0307',
    '¨': '\u0308',
    '˚': '\u030a',
    '˝': '\u030b',
    ˇ: '\u030c',
    '¸': '\u0327',
    '˛': '\u0328',
  }),
);

export function isSpace(code: number): boolean {
  return code === 32 || code === 10 || code === 13 || code === 9 || code === 0xa0 || (code >= 0x2000 && code <= 0x200a);
}

/** The characters of one page as they are drawn, where their font names them wrongly or not at all. */
export class Characters {
  constructor(
    private readonly pdfium: Pdfium,
    private readonly textPage: number,
  ) {}

  /** `size` is the font's. `mayBeSign` is set for the first character of an upright text object. */
  textOf(code: number, index: number, size: number, mayBeSign: boolean): string {
    // Publishers' symbol fonts often give their minus sign the code of a 2, which would turn −5.4 into 25.4.
    if (code === DIGIT_TWO && mayBeSign && this.isBar(index, size)) return '−';
    if (code === BACKTICK && /rupee/i.test(this.fontName(index))) return '₹';
    if (code >= 32 && code < 127) return String.fromCharCode(code);
    if (code === LINE_END_HYPHEN || code === SOFT_HYPHEN) return '-';
    if (code >= 0xf020 && code <= 0xf0ff) {
      const [, family = '', variant] = SYMBOL_FONT.exec(this.fontName(index)) ?? [];
      if (family) return inUnicode(String.fromCharCode(code), variant ? `${family} ${variant}` : family);
    }
    if (code >= 0xa0 && code <= 0x10ffff && code !== 0xfffd) return String.fromCodePoint(code);
    return mayBeSign && this.isBar(index, size) ? '−' : UNKNOWN;
  }

  private isBar(index: number, size: number): boolean {
    const { pdfium } = this;
    const { api, out } = pdfium;
    api.FPDFText_GetCharBox(this.textPage, index, out, out + 8, out + 16, out + 24);
    const { doubles } = pdfium.results();
    const width = doubles[1]! - doubles[0]!;
    const height = doubles[3]! - doubles[2]!;
    return width > 0.3 * size && height > 0.02 * size && height < 0.15 * size;
  }

  private fontName(index: number): string {
    const { pdfium, textPage } = this;
    return pdfium.string((...buffer) => pdfium.api.FPDFText_GetFontInfo(textPage, index, ...buffer, 0), 'latin1');
  }
}
