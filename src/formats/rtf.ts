import { Appendices } from './appendices.js';
import { FormField } from './doc/as-docx.js';
import { Fields } from './docx/fields.js';
import type { DocumentPart, InputFile } from './format.js';
import { XmlElement } from './office/element.js';
import { equationText } from './office/equation.js';
import { bracket, MIN_RAISED_POSITION, oneLine } from './office/marks.js';
import { bulletOf, inUnicode } from './office/symbols.js';
import { commentMark, TextBuilder, type RunFormat } from './text-builder.js';
import { decodeCodePage } from './text/code-page.js';

/** A control word and its number, a byte in hexadecimal, a control symbol, a brace, or text. */
const TOKEN = /\\([a-z]+)(-?\d+)? ?|\\'([\da-f]{2})|\\([^])|([{}])|([^\\{}\r\n]+)/gi;
const mapOf = <T>(entries: Record<string, T>): Map<string, T> => new Map(Object.entries(entries));
// prettier-ignore
const CHARACTERS = mapOf({
  tab: '\t', line: '\n', page: '\n', column: '\n', emdash: '—', endash: '–', emspace: ' ', enspace: ' ', qmspace: ' ',
  bullet: '•', lquote: '‘', rquote: '’', ldblquote: '“', rdblquote: '”', zwj: '\u200d', zwnj: '\u200c',
  '~': '\u00a0', _: '-',
});
// prettier-ignore
const CODE_PAGES_BY_CHARSET = mapOf({
  0: 1252, 77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256,
  186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850,
});
const DEFAULT_CODE_PAGES = mapOf({ ansi: 1252, mac: 10000, pc: 437, pca: 850 });
/** Groups that hold no text, or a second copy of it for old programs. An unknown one that has `\*` is skipped too. */
const SKIPPED =
  /^(colortbl|info|listtable|nonshppict|shprslt|nonesttables|mmathPict|moMathParaPr|xe|tc|NeXTGraphic|a?ftn(sepc?|cn))$/;
/** Groups that have `\*`, and whose content counts. */
const KEPT = /^(shppict|shpinst|picprop|moMathPara)$/;

interface Shape {
  /** The label of its mark, if it needs one. */
  kind?: 'image' | 'drawing';
  description?: string;
  /** The name of the property whose value comes next. */
  property?: string;
}

/** The state inside one pair of braces. A group begins as a copy of its parent. */
interface Group {
  out: TextBuilder;
  fields: Fields;
  /** Takes the text instead of `out`. `null` drops it. */
  collect?: ((text: string) => void) | null;
  skipped?: boolean;
  /** Follows `\*`, until the next control word. */
  optional?: boolean;
  onEnd?: () => void;
  format: RunFormat;
  font: number;
  /** How many characters follow each `\u`, for programs that lack Unicode. */
  fallbackLength: number;
  tableDepth: number;
  heading: number;
  /** The row's left edge, then each cell's right edge. */
  edges: number[];
  /** The cells of the row that are merged with the one above. */
  merged: Set<number>;
  style?: number;
  /** Whether the paragraph is only the first letter of the next one. */
  isDropCap?: boolean;
  inFontTable?: boolean;
  form?: FormField;
  /** The open element of an equation. */
  math?: XmlElement;
  shape?: Shape;
  note?: { kind: 'footnote' | 'endnote' };
}

export function* readParts({ bytes }: Pick<InputFile, 'bytes'>): Generator<DocumentPart> {
  yield* new RtfReader().read(bytes.toString('latin1'));
}

class RtfReader {
  readonly #appendices = new Appendices();
  readonly #fonts = new Map<number, { name: string; codePage?: number }>();
  /** The level of each heading style. */
  readonly #headings = new Map<number | undefined, number>();
  readonly #parents: Group[] = [];
  #group: Group = { ...newStory(), font: 0, fallbackLength: 1 };
  #codePage = 1252;
  #defaultFont = 0;
  #authors: string[] = [];
  #commenter = '';
  /** Bytes not yet decoded, since a character may take two. */
  #pending = '';
  #fallbackLeft = 0;

  *read(source: string): Generator<DocumentPart> {
    if (!source.startsWith('{\\rtf')) throw new Error('it does not begin as RTF does');
    const { out } = this.#group;
    const token = new RegExp(TOKEN);
    for (let match; (match = token.exec(source));) {
      const [, word, number, hex, symbol, brace, text] = match;
      const bytes = hex ? String.fromCharCode(parseInt(hex, 16)) : (text ?? /[\\{}]/.exec(symbol ?? '')?.[0]);
      if (bytes) {
        if (this.#group.collect !== null) this.#pending += bytes.slice(this.#fallbackLeft);
        this.#fallbackLeft = Math.max(0, this.#fallbackLeft - bytes.length);
        continue;
      }
      this.#flush();
      if (word === 'bin') token.lastIndex += Math.max(0, Number(number ?? 0));
      else if (brace === '{') this.#open();
      else if (brace === '}') this.#close();
      else if (!this.#group.skipped) this.#control(word ?? symbol!, number === undefined ? undefined : Number(number));
      if (this.#parents.length === 0) break;
    }
    const cutShort = this.#parents.length > 0;
    this.#flush();
    while (this.#parents.length > 0) this.#close();
    yield { text: out.finish(), warning: cutShort ? 'the file is cut short, so its end is missing' : undefined };
    yield* this.#appendices.parts();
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
    onEnd?.();
  }

  #flush(): void {
    this.#fallbackLeft = 0;
    const bytes = this.#pending;
    if (!bytes) return;
    this.#pending = '';
    const font = this.#fonts.get(this.#group.font);
    const isText = /^[ -~]*$/.test(bytes) || /^(Symbol|Webdings|Wingdings)/i.test(font?.name ?? '');
    this.#writeInFont(isText ? bytes : decodeCodePage(Buffer.from(bytes, 'latin1'), font?.codePage ?? this.#codePage));
  }

  #writeInFont(text: string): void {
    const { font, inFontTable } = this.#group;
    this.#write(inFontTable ? text : inUnicode(text, this.#fonts.get(font)?.name));
  }

  #write(text: string): void {
    const { collect, out, format, fields } = this.#group;
    if (collect !== undefined) collect?.(text);
    else if (text && fields.shows(text)) out.write(text, { ...format, link: fields.marks.at(-1) });
  }

  #control(word: string, number?: number): void {
    const group = this.#group;
    const { optional } = group;
    group.optional = word === '*';
    if (word === 'NeXTGraphic') this.#write(bracket('image'));
    if (this.#startDestination(word)) return;
    if (SKIPPED.test(word) || (optional && !KEPT.test(word))) Object.assign(group, { skipped: true, collect: null });
    else if (CHARACTERS.has(word)) this.#write(CHARACTERS.get(word)!);
    else if (word === 'u') {
      this.#writeInFont(String.fromCharCode(number ?? 0xfffd));
      this.#fallbackLeft = group.fallbackLength;
    } else {
      this.#setCharacterProperty(word, number);
      this.#setParagraphProperty(word, number ?? 0);
      this.#setOtherProperty(word, number ?? 0);
    }
  }

  #setCharacterProperty(word: string, number?: number): void {
    const group = this.#group;
    const on = number !== 0;
    const set = (change: RunFormat): RunFormat => (group.format = { ...group.format, ...change });
    const author = (): string => this.#authors[number ?? 0] ?? '';
    if (word === 'plain') Object.assign(group, { format: {}, font: this.#defaultFont });
    else if (word === 'f') group.font = number ?? 0;
    else if (word === 'super') set({ script: on ? 'raised' : undefined });
    else if (word === 'sub') set({ script: on ? 'lowered' : undefined });
    else if (word === 'nosupersub') set({ script: undefined });
    else if (word === 'up') set({ script: (number ?? 6) >= MIN_RAISED_POSITION ? 'raised' : undefined });
    else if (word === 'strike' || word === 'striked') set({ struck: on });
    else if (word === 'v') set({ hidden: on });
    else if (word === 'revised') set({ insertedBy: on ? (group.format.insertedBy ?? '') : undefined });
    else if (word === 'deleted') set({ deletedBy: on ? (group.format.deletedBy ?? '') : undefined });
    else if (word === 'revauth' && group.format.insertedBy !== undefined) set({ insertedBy: author() });
    else if (word === 'revauthdel' && group.format.deletedBy !== undefined) set({ deletedBy: author() });
  }

  #setParagraphProperty(word: string, number: number): void {
    const group = this.#group;
    const { out, edges, merged } = group;
    if (word === 's') Object.assign(group, { style: number, heading: this.#headings.get(number) ?? 0 });
    if (group.collect !== undefined) return;
    if (word === 'pard') Object.assign(group, { tableDepth: 0, heading: 0, isDropCap: false });
    else if (word === 'dropcapt') group.isDropCap = number > 0;
    else if (word === 'par' && group.isDropCap) return;
    else if (word === 'intbl') group.tableDepth ||= 1;
    else if (word === 'itap') group.tableDepth = number;
    else if (word === 'outlinelevel') group.heading = number >= 0 && number < 9 ? number + 1 : 0;
    else if (word === 'trowd') {
      edges.splice(0, Infinity, 0);
      merged.clear();
    } else if (word === 'clvmrg') merged.add(edges.length - 1);
    else if (word === 'trleft') edges[0] = number;
    else if (word === 'cellx') edges.push(number);
    else if (word === 'row' || word === 'nestrow') out.endRow([...edges], merged);
    else if (/^(par|sect|cell|nestcell|[\r\n])$/.test(word)) {
      out.setTableDepth(word === 'cell' ? 1 : Math.max(group.tableDepth, word === 'nestcell' ? 2 : 0));
      if (group.heading) out.label = `${'#'.repeat(group.heading)} ${out.label}`;
      if (word.endsWith('cell')) out.endCell();
      else out.endParagraph();
      out.label = '';
    }
  }

  #setOtherProperty(word: string, number: number): void {
    const group = this.#group;
    const { form } = group;
    if (word === 'uc') group.fallbackLength = Math.max(0, number);
    else if (word === 'deff') this.#defaultFont = group.font = number;
    else if (word === 'ansicpg') this.#codePage = number || this.#codePage;
    else if (DEFAULT_CODE_PAGES.has(word)) this.#codePage = DEFAULT_CODE_PAGES.get(word)!;
    else if (group.inFontTable && word === 'f') this.#fonts.set(number, { name: '' });
    else if (group.inFontTable && (word === 'fcharset' || word === 'cpg')) {
      const font = this.#fonts.get(group.font);
      if (font) font.codePage = word === 'cpg' ? number : CODE_PAGES_BY_CHARSET.get(String(number));
    } else if (group.note && word === 'ftnalt') group.note.kind = 'endnote';
    else if (form && word === 'fftype') form.type = number;
    else if (form && word === 'ffres') form.value = number;
    else if (form && word === 'ffdefres') form.defaultValue = number;
  }

  /** Returns whether `word` says where the text of its group belongs. */
  #startDestination(word: string): boolean {
    const group = this.#group;
    const { fields, form, shape, out, math } = group;
    const gather = (use: (text: string) => unknown): void => {
      let text = '';
      group.collect = (more) => (text += more);
      group.onEnd = () => use(text);
    };
    const story = (use: (text: string) => unknown): void => {
      const { out } = Object.assign(group, newStory());
      group.onEnd = () => use(out.finish());
    };

    const writeTextBox = (text: string): void => {
      if (!text) return;
      out.write(bracket('text box', text));
      if (shape?.kind === 'drawing') shape.kind = undefined;
    };

    if (word === 'fonttbl') {
      group.inFontTable = true;
      group.collect = (text) => {
        const font = this.#fonts.get(this.#group.font);
        if (font) font.name += text.replace(';', '');
      };
    } else if (word === 'stylesheet') {
      group.collect = (name) => /^heading \d;/i.test(name) && this.#headings.set(this.#group.style, Number(name[8]));
    } else if (word === 'revtbl') gather((text) => (this.#authors = text.split(';').map((name) => name.trim())));
    else if (word === 'listtext' || word === 'pntext') {
      gather(
        (text) =>
          (out.label = /^(o|\[symbol\]|[^\p{L}\p{N}])$/u.test(text.trim())
            ? `${bulletOf(text.trim(), '')} `
            : `${text.trim()} `.trimStart()),
      );
    } else if (word === 'atnauthor') gather((text) => (this.#commenter = text.trim()));
    else if (word === 'annotation') story((text) => out.write(commentMark(text, this.#commenter)));
    else if (word === 'footnote') {
      const note: Group['note'] = (group.note = { kind: 'footnote' });
      const format = { ...group.format, script: undefined };
      story((text) => out.write(this.#appendices.addNote(note.kind, text), format));
    } else if (/^(header|footer)[lrf]?$/.test(word)) {
      story((text) => this.#appendices.add(word.startsWith('h') ? 'header' : 'footer', text));
    } else if (word === 'shptxt' || word === 'dptxbxtext') story(writeTextBox);
    else if (word === 'field') {
      const form = (group.form = new FormField());
      fields.begin(form.element);
      group.onEnd = () => this.#write(fields.end());
    } else if (word === 'fldinst') {
      gather((text) => {
        fields.instruct(text);
        if (text.trim() === 'FORMCHECKBOX' && !form?.type) this.#write(bracket('check box', 'state not stored'));
      });
    } else if (word === 'fldrslt') fields.separate();
    else if (form && word === 'formfield') group.onEnd = () => form.finish();
    else if (form && word === 'ffl') gather((text) => form.choices.push(text));
    else if (shape && word === 'pict') {
      shape.kind = 'image';
      group.collect = null;
    } else if (/^(shp|shpgrp|do|pict)$/.test(word)) {
      const drawn: Shape = { kind: word === 'pict' ? 'image' : word === 'shpgrp' ? undefined : 'drawing' };
      const { collect, format } = group;
      Object.assign(group, { shape: drawn, collect: null });
      // Its description may follow its picture. A picture in a list's label is only a bullet.
      group.onEnd = () =>
        drawn.kind && !collect && out.write(bracket(drawn.kind, oneLine(drawn.description ?? '')), format);
    } else if (shape && word === 'sn') gather((text) => (shape.property = text));
    else if (shape && word === 'sv' && shape.property === 'wzDescription') gather((text) => (shape.description = text));
    else if (shape && word === 'sv' && shape.property === 'gtextUNICODE') gather(writeTextBox);
    else if (word === 'objclass') gather((text) => out.write(bracket('embedded object', text)));
    else if (word === 'moMath' || (math && word.startsWith('m') && !group.onEnd)) {
      // An equation is Office Math with other punctuation: `{\mnum 1}` for `<m:num>`.
      const element = (group.math = new XmlElement(word === 'mr' ? 't' : word.slice(1)));
      math?.children.push(element);
      gather((text) => {
        element.text = element.attributes.val = text;
        if (!math) this.#write(equationText(element));
      });
    } else if (word === 'nesttableprops') Object.assign(group, { edges: [], merged: new Set() });
    else return false;
    return true;
  }
}

/** The state at the start of a text of its own, such as the body or a footnote. */
function newStory(): Omit<Group, 'font' | 'fallbackLength'> {
  return {
    out: new TextBuilder(),
    collect: undefined,
    shape: undefined,
    format: {},
    tableDepth: 0,
    heading: 0,
    edges: [],
    merged: new Set(),
    fields: new Fields(),
  };
}
