import { decodeCodePage } from '../text/code-page.js';

// prettier-ignore
const CODE_PAGES_BY_CHARSET: Record<number, number> = {
  0: 1252, 77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256,
  186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850,
};
const DEFAULT_CODE_PAGES = new Map(Object.entries({ ansi: 1252, mac: 10000, pc: 437, pca: 850 }));

/** The font table, which also says how the bytes of each font's text are encoded. */
export class Fonts {
  defaultFont = 0;
  #defaultCodePage = 1252;
  readonly #fonts = new Map<number, { name: string; codePage?: number }>();

  /** Takes a control word that may set the document's encoding. */
  setDefault(word: string, number: number): void {
    const codePage = word === 'ansicpg' ? number : DEFAULT_CODE_PAGES.get(word);
    if (codePage) this.#defaultCodePage = codePage;
  }

  /** Takes a control word of the table's entry for `font`. */
  define(font: number, word: string, number: number): void {
    const entry = this.#fonts.get(font);
    if (word === 'f') this.#fonts.set(font, { name: '' });
    else if (entry && word === 'fcharset') entry.codePage = CODE_PAGES_BY_CHARSET[number];
    else if (entry && word === 'cpg') entry.codePage = number;
  }

  addToName(font: number, text: string): void {
    const entry = this.#fonts.get(font);
    if (entry) entry.name += text.replace(';', '');
  }

  nameOf(font: number): string | undefined {
    return this.#fonts.get(font)?.name;
  }

  /** The bytes of a symbol font are the codes of its symbols, and stay as they are. */
  decode(font: number, bytes: string): string {
    const { name = '', codePage = this.#defaultCodePage } = this.#fonts.get(font) ?? {};
    if (/^[ -~]*$/.test(bytes) || /^(Symbol|Webdings|Wingdings)/i.test(name)) return bytes;
    return decodeCodePage(Buffer.from(bytes, 'latin1'), codePage);
  }
}
