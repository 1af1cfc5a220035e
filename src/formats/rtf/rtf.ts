import { Appendices } from '../appendices.js';
import type { DocumentPart, InputFile } from '../format.js';
import { bracket } from '../office/marks.js';
import { inUnicode } from '../office/symbols.js';
import { startDestination } from './destinations.js';
import { Fonts } from './fonts.js';
import { setProperty } from './properties.js';
import { newStory, write, type DocumentState, type Group } from './state.js';
import { tokensOf, type Token } from './tokens.js';

// prettier-ignore
const CHARACTERS = new Map(Object.entries({
  tab: '\t', line: '\n', page: '\n', column: '\n', emdash: '—', endash: '–', emspace: ' ', enspace: ' ', qmspace: ' ',
  bullet: '•', lquote: '‘', rquote: '’', ldblquote: '“', rdblquote: '”', zwj: '\u200d', zwnj: '\u200c',
  '~': '\u00a0', _: '-', chpgn: bracket('page number'),
}));
/** The control words that can be the fallback of a `\u`. A tab or a break there means that the fallback was left out. */
const FALLBACK_WORD = /^([~_-]|bullet|e[mn](dash|space)|[lr](dbl)?quote)$/;
/** Groups that hold no text, or a second copy of it for old programs. An unknown one that has `\*` is skipped too. */
const SKIPPED =
  /^(colortbl|info|listtable|nonshppict|shprslt|nonesttables|mmathPict|moMathParaPr|xe|tc|NeXTGraphic|a?ftn(sepc?|cn))$/;
/** Groups that have `\*`, and whose content counts. */
const KEPT = /^(shppict|shpinst|picprop|moMathPara)$/;

export function* readParts({ bytes }: Pick<InputFile, 'bytes'>): Generator<DocumentPart> {
  yield* new RtfReader().read(bytes.toString('latin1'));
}

class RtfReader {
  readonly #document: DocumentState = {
    appendices: new Appendices(),
    fonts: new Fonts(),
    headings: new Map(),
    authors: [],
    commenter: '',
  };
  readonly #parents: Group[] = [];
  #group: Group = { ...newStory(), font: 0, fallbackLength: 1 };
  /** Bytes not yet decoded, since a character may take two. */
  #pending = '';
  /** How much of the last `\u`'s fallback is still to be dropped. */
  #fallbackLeft = 0;

  *read(source: string): Generator<DocumentPart> {
    if (!source.startsWith('{\\rtf')) throw new Error('it does not begin as RTF does');
    const { out } = this.#group;
    for (const token of tokensOf(source)) {
      this.#take(token);
      if (this.#parents.length === 0) break;
    }
    const cutShort = this.#parents.length > 0;
    this.#flush();
    while (this.#parents.length > 0) this.#close();
    yield { text: out.finish(), warning: cutShort ? 'the file is cut short, so its end is missing' : undefined };
    yield* this.#document.appendices.parts();
  }

  #take(token: Token): void {
    if (token.kind === 'bytes') {
      if (this.#group.collect !== null) this.#pending += token.bytes.slice(this.#fallbackLeft);
      this.#fallbackLeft = Math.max(0, this.#fallbackLeft - token.bytes.length);
      return;
    }
    if (token.kind === 'control' && this.#fallbackLeft > 0 && FALLBACK_WORD.test(token.word)) {
      this.#fallbackLeft--;
      return;
    }
    this.#flush();
    if (token.kind === 'control') this.#control(token.word, token.number);
    else if (token.kind === '{') this.#open();
    else this.#close();
  }

  #open(): void {
    this.#parents.push(this.#group);
    this.#group = { ...this.#group, onEnd: undefined };
  }

  #close(): void {
    const { onEnd, out, tableDepth } = this.#group;
    // The last paragraph needs no `\par`.
    if (this.#parents.length === 1) out.setTableDepth(tableDepth);
    this.#group = this.#parents.pop()!;
    onEnd?.(this.#group);
  }

  #flush(): void {
    if (this.#pending) this.#writeInFont(this.#document.fonts.decode(this.#group.font, this.#pending));
    this.#pending = '';
    this.#fallbackLeft = 0;
  }

  #writeInFont(text: string): void {
    const { font, inFontTable } = this.#group;
    write(this.#group, inFontTable ? text : inUnicode(text, this.#document.fonts.nameOf(font)));
  }

  #control(word: string, number?: number): void {
    const group = this.#group;
    const { optional, skipped } = group;
    if (skipped) return;
    group.optional = word === '*';
    if (word === 'NeXTGraphic') write(group, bracket('image'));
    if (startDestination(this.#document, group, word)) return;
    if (SKIPPED.test(word) || (optional && !KEPT.test(word))) Object.assign(group, { skipped: true, collect: null });
    else if (CHARACTERS.has(word)) write(group, CHARACTERS.get(word)!);
    else if (word === 'u') {
      this.#writeInFont(String.fromCharCode(number ?? 0xfffd));
      this.#fallbackLeft = group.fallbackLength;
    } else setProperty(this.#document, group, word, number);
  }
}
