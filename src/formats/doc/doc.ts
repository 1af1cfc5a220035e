import { Appendices } from '../appendices.js';
import { Fields } from '../docx/fields.js';
import type { DocumentPart, InputFile } from '../format.js';
import { bracket, headingLabel, MIN_RAISED_POSITION } from '../office/marks.js';
import { inUnicode } from '../office/symbols.js';
import { commentMark, TextBuilder, type RunFormat } from '../text-builder.js';
import { FORM_TYPE, FormField } from './as-docx.js';
import { readLists } from './lists.js';
import { numberOf, overlay, SPRM, type Properties } from './properties.js';
import { plcEntries, stringsIn, type Range } from './structures.js';
import { readFonts, readStyles, type Style } from './styles.js';
import { WordFile, type Run, type StoryName, type TableName } from './word-file.js';

// prettier-ignore
const CONTROL = {
  picture: '\x01', cellEnd: '\x07', pageEnd: '\f', paragraphEnd: '\r', fieldStart: '\x13', fieldResult: '\x14',
  fieldEnd: '\x15',
};
const PARAGRAPH_ENDS = [CONTROL.paragraphEnd, CONTROL.cellEnd, CONTROL.pageEnd];
/** A stretch of text, or one control character. */
const TOKEN = /[ -\uffff]+|[^]/g;
/** What the other control characters stand for. */
const CHARACTERS = new Map(
  Object.entries({
    '\x01': bracket('image'),
    '\b': bracket('drawing'),
    '\t': '\t',
    '\v': '\n',
    '\x0e': '\n',
    '\x1e': '-',
  }),
);
/** The sizes of the entries that refer to notes and comments, and where a comment's has the index of its author. */
const [NOTE_BYTES, COMMENT_BYTES, COMMENT_AUTHOR_AT] = [2, 30, 20];
/** The story of headers begins with the separators of notes. Then each section has these, for even, odd and first pages. */
const NOTE_SEPARATORS = 6;
const MARGINS = ['header', 'header', 'footer', 'footer', 'header', 'footer'] as const;
/** What a table of strings has before them, and a form field's data before its FFData. */
const [STRING_TABLE_HEADER_BYTES, FORM_HEADER_BYTES] = [6, 68];

export function* readParts(input: InputFile): Generator<DocumentPart> {
  yield* new DocReader(new WordFile(input)).read();
}

class DocReader {
  readonly #file: WordFile;
  readonly #styles: Style[];
  readonly #fonts: string[];
  readonly #authors: string[];
  readonly #nextLabel: (list: number, level: number) => string;
  /** By character position, the text for a reference to a note or a comment. */
  readonly #references = new Map<number, string>();

  constructor(file: WordFile) {
    this.#file = file;
    this.#styles = readStyles(file);
    this.#fonts = readFonts(file);
    this.#authors = stringsIn(file.table('SttbfRMark').subarray(STRING_TABLE_HEADER_BYTES));
    this.#nextLabel = readLists(file, this.#fonts);
  }

  *read(): Generator<DocumentPart> {
    const file = this.#file;
    const appendices = new Appendices();
    this.#readReferences(appendices);
    yield { text: this.#text(file.story('body')) };
    appendices.add('text boxes', this.#text(file.story('boxes')));
    for (const [index, text] of this.#texts('headers', 'PlcfHdd').slice(NOTE_SEPARATORS).entries()) {
      appendices.add(MARGINS[index % MARGINS.length]!, text);
    }
    appendices.add('header', this.#text(file.story('headerBoxes')));
    yield* appendices.parts();
  }

  #readReferences(appendices: Appendices): void {
    const refer = (table: TableName, entryBytes: number, textFor: (index: number, entry: Buffer) => string): void => {
      for (const [index, { start, data }] of plcEntries(this.#file.table(table), entryBytes).entries()) {
        this.#references.set(start, textFor(index, data));
      }
    };
    const footnotes = this.#texts('footnotes', 'PlcffndTxt');
    refer('PlcffndRef', NOTE_BYTES, (index) => appendices.addNote('footnote', footnotes[index] ?? ''));
    const endnotes = this.#texts('endnotes', 'PlcfendTxt');
    refer('PlcfendRef', NOTE_BYTES, (index) => appendices.addNote('endnote', endnotes[index] ?? ''));
    const comments = this.#texts('comments', 'PlcfandTxt');
    const authors = stringsIn(this.#file.table('GrpXstAtnOwners'));
    refer('PlcfandRef', COMMENT_BYTES, (index, entry) =>
      commentMark(comments[index], authors[entry.readUInt16LE(COMMENT_AUTHOR_AT)]),
    );
  }

  /** The texts into which `table` divides a story. */
  #texts(story: StoryName, table: TableName): string[] {
    const { start: base, end: limit } = this.#file.story(story);
    let previous = base;
    return plcEntries(this.#file.table(table), 0).map(({ start, end }) => {
      const range = { start: Math.max(base + start, previous), end: Math.min(base + end, limit) };
      previous = Math.max(previous, range.end);
      return this.#text(range);
    });
  }

  #text(range: Range): string {
    const out = new TextBuilder();
    const fields = new Fields();
    /** For each open field: its form, until its instruction ends. */
    const forms: (FormField | undefined)[] = [];
    for (const run of this.#file.runs(range)) {
      const character = this.#characterProperties(run);
      const format = this.#formatOf(character);
      const write = (text: string): void => {
        if (forms.at(-1)) fields.instruct(text);
        else if (text && fields.shows(text)) out.write(text, { ...format, link: fields.marks.at(-1) });
      };

      for (const { 0: text, index } of run.text.matchAll(TOKEN)) {
        const form = forms.at(-1);
        out.write(this.#references.get(run.position + index) ?? '', { ...format, hidden: false, script: undefined });
        if (text >= ' ') write(this.#inFont(text, character));
        else if (PARAGRAPH_ENDS.includes(text)) this.#endParagraph(out, run, text);
        else if (text === CONTROL.fieldStart) {
          forms.push(new FormField());
          fields.begin(forms.at(-1)!.element);
        } else if (text === CONTROL.fieldResult && form) {
          forms[forms.length - 1] = undefined;
          fields.separate();
          if (numberOf(character, SPRM.isObject)) write(bracket('embedded object'));
        } else if (text === CONTROL.fieldEnd) {
          forms.pop();
          write(fields.end());
        } else if (text === CONTROL.picture && form) this.#readForm(form, character);
        else write(CHARACTERS.get(text) ?? '');
      }
    }
    return out.finish();
  }

  #endParagraph(out: TextBuilder, run: Run, ending: string): void {
    const properties = new Map([...(this.#styles[run.style]?.paragraph ?? []), ...run.paragraph]);
    const value = (sprm: number): number | undefined => numberOf(properties, sprm);
    out.setTableDepth(value(SPRM.tableDepth) ?? value(SPRM.inTable) ?? 0);
    if (value(SPRM.endsRow) || value(SPRM.endsInnerRow)) return endRow(out, properties.get(SPRM.cells));
    // A drop cap is stored as a paragraph, but is the start of the next one's first word.
    if (ending === CONTROL.paragraphEnd && (value(SPRM.dropCap) ?? 0) & 7) return;
    const isCounted = ending !== CONTROL.pageEnd && !numberOf(run.character, SPRM.deleted);
    const number = isCounted ? this.#nextLabel(value(SPRM.list) ?? 0, value(SPRM.listLevel) ?? 0) : '';
    out.label = headingLabel(headingLevel(run.style, properties)) + number;
    if (ending === CONTROL.cellEnd || value(SPRM.endsInnerCell)) out.endCell();
    else out.endParagraph();
    out.label = '';
  }

  #characterProperties({ character, style }: Run): Properties {
    const characterStyle = this.#styles[numberOf(character, SPRM.characterStyle) ?? -1];
    const inherited = new Map([...(this.#styles[style]?.character ?? []), ...(characterStyle?.character ?? [])]);
    return overlay(inherited, character);
  }

  #formatOf(properties: Properties): RunFormat {
    const value = (sprm: number): number => numberOf(properties, sprm) ?? 0;
    const isOn = (sprm: number): boolean => (value(sprm) & 1) === 1;
    const isRaised = value(SPRM.script) === 1 || value(SPRM.position) >= MIN_RAISED_POSITION;
    return {
      script: isRaised ? 'raised' : value(SPRM.script) === 2 ? 'lowered' : undefined,
      struck: isOn(SPRM.struck) || isOn(SPRM.doubleStruck),
      hidden: isOn(SPRM.hidden),
      insertedBy: isOn(SPRM.inserted) ? (this.#authors[value(SPRM.insertedBy)] ?? '') : undefined,
      deletedBy: isOn(SPRM.deleted) ? (this.#authors[value(SPRM.deletedBy)] ?? '') : undefined,
    };
  }

  #inFont(text: string, properties: Properties): string {
    const symbol = properties.get(SPRM.symbol);
    if (!symbol) return inUnicode(text, this.#fonts[numberOf(properties, SPRM.font) ?? -1]);
    return inUnicode(symbol.toString('utf16le', 2).repeat(text.length), this.#fonts[symbol.readUInt16LE()]);
  }

  /** Reads an FFData structure. Links keep other data in the same place. */
  #readForm(form: FormField, properties: Properties): void {
    const data = this.#file.data.subarray((numberOf(properties, SPRM.dataOffset) ?? 0) + FORM_HEADER_BYTES);
    if (!numberOf(properties, SPRM.isData) || data.length < 12 || data.readInt32LE() !== -1) return;
    form.type = data[4]! & 3;
    form.value = (data[4]! >> 2) & 31;
    if (form.type === FORM_TYPE.text) return;
    let at = 10;
    const skipString = (): number => (at += 4 + data.readUInt16LE(at) * 2);
    // Its name comes before its default.
    form.defaultValue = data.readUInt16LE(skipString());
    at += 2;
    // Its format, two help texts and two macros.
    for (let left = 5; left > 0; left--) skipString();
    if (form.type === FORM_TYPE.list)
      form.choices = stringsIn(data.subarray(at + STRING_TABLE_HEADER_BYTES), data.readUInt16LE(at + 2));
    form.finish();
  }
}

/** Styles 1 to 9 are the built-in headings. Outline levels count from 0, and 9 is body text. */
function headingLevel(style: number, properties: Properties): number {
  const level = style >= 1 && style <= 9 ? style : (numberOf(properties, SPRM.outlineLevel) ?? 9) + 1;
  return level <= 9 ? level : 0;
}

/** `definition` has the number of cells, their edges, and then 20 bytes for each, which begin with its flags. */
function endRow(out: TextBuilder, definition: Buffer | undefined): void {
  if (!definition) return out.endRow();
  const cells = Array.from({ length: definition[2]! }, (_, index) => index);
  const [VERTICAL_MERGE, CONTINUES] = [0x60, 0x20];
  const edges = cells.map((index) => definition.readInt16LE(3 + index * 2));
  const flagsOf = (index: number): number => definition[5 + cells.length * 2 + index * 20] ?? 0;
  out.endRow(edges, new Set(cells.filter((index) => (flagsOf(index) & VERTICAL_MERGE) === CONTINUES)));
}
