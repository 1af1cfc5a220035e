import { isOn, XmlElement } from '../office/element.js';
import { equationText } from '../office/equation.js';
import type { References } from '../office/graphics.js';
import {
  bracket,
  byAuthor,
  headingLabel,
  HIDDEN,
  joinSpans,
  labelled,
  linkTo,
  MERGED_CELL,
  STRUCK,
  tableRow,
  WHITE_TEXT,
  type Mark,
  type Script,
  type Span,
} from '../office/marks.js';
import { untagged } from '../office/source-map.js';
import { inUnicode, symbolLock } from '../office/symbols.js';
import type { Comments, NoteKind, NoteLabels } from './annotations.js';
import { applyBinding, type DataStores } from './bound-data.js';
import { drawingText, isFloating } from './drawing.js';
import { Fields } from './fields.js';
import type { Numbering } from './numbering.js';
import { headingLevel, isShading, type Styles } from './styles.js';

export const CHARACTERS = new Map(Object.entries({ tab: '\t', ptab: '\t', br: '\n', cr: '\n', noBreakHyphen: '-' }));
const CHANGES = new Map(
  Object.entries({
    ins: 'inserted',
    del: 'deleted',
    moveTo: 'moved here',
    moveFrom: 'moved away',
    cellIns: 'inserted',
    cellDel: 'deleted',
  }),
);
/** Word's own limit is 63. */
const MAX_TABLE_COLUMNS = 64;

/** What all stories of a document share. */
export interface DocumentState {
  styles: Styles;
  /** Lists as they are with all tracked changes accepted, and as they were before them. */
  numbering: { current: Numbering; original: Numbering };
  notes: Record<NoteKind, NoteLabels>;
  comments: Comments;
  stores: DataStores;
  /** The text of the files that are embedded as `altChunk`, by the id of the relationship. */
  chunks: Map<string | undefined, string>;
  /** Counts text against the limit. A small file can repeat a long label or chart many times. */
  count: (text: string) => void;
}

/** Where a block stands. */
interface Scope {
  marks: readonly Mark[];
  inCell?: boolean;
  /** Whether there is a colour behind it, on which white text shows. */
  isShaded?: boolean;
}

/** A paragraph whose runs are being read. */
interface OpenParagraph {
  styles: XmlElement[];
  isShaded: boolean;
  spans: Span[];
  /** Comments and floating drawings. They follow the paragraph, so that they split no sentence. */
  after: string[];
}

/** Reads a story, which is Word's term for one flow of text: the body, a header, a note or a text box. */
export class Story {
  readonly #document: DocumentState;
  readonly #references: References;
  readonly #fields = new Fields();
  /** A drop cap is stored as a paragraph of its own, before the rest of its word. */
  #dropCap: Span[] = [];

  constructor(document: DocumentState, references: References) {
    this.#document = document;
    this.#references = references;
  }

  text(container: XmlElement, scope: Scope = { marks: [] }): string {
    return container.children.flatMap((child) => this.lines(child, scope)).join('\n');
  }

  /** A line for each paragraph or table row, with Markdown's marks for headings and tables. */
  lines(block: XmlElement, scope: Scope = { marks: [] }): string[] {
    if (block.name === 'p') return this.#paragraph(block, scope);
    if (block.name === 'tr') return [this.#row(block, scope)];
    if (block.name === 'altChunk')
      return [this.#counted(this.#document.chunks.get(block.attributes.id) ?? bracket('embedded document'))];
    if (block.name === 'subDoc') return [bracket('linked document')];
    // Runs, equations and the ends of a comment's range may also stand between paragraphs.
    if (/^(r|oMath|oMathPara|commentRange(Start|End))$/.test(block.name)) {
      const paragraph = new XmlElement('p');
      paragraph.children.push(block);
      return this.#paragraph(paragraph, scope);
    }
    if (block.name.endsWith('Pr')) return [];
    if (block.name === 'sdt') applyBinding(block, this.#document.stores);
    const inner = { ...scope, marks: withMark(scope.marks, this.#markOf(block)) };
    if (block.name === 'tbl') inner.isShaded ||= this.#document.styles.shadesTable(block);
    return block.children.flatMap((child) => this.lines(child, inner));
  }

  #row(row: XmlElement, scope: Scope): string {
    const marks = withMark(scope.marks, row.flag('trPr', 'hidden') ? HIDDEN : changeIn(row.child('trPr')));
    const empty = (count: number): string[] =>
      Array<string>(Math.min(MAX_TABLE_COLUMNS, Math.max(0, count | 0))).fill('');
    for (const control of row.all('sdt')) applyBinding(control, this.#document.stores);
    // Empty cells stand for merged and missing ones, so that each value stays under its heading.
    const cells = row.descendants('tc').flatMap((cell) => {
      const isShaded = scope.isShaded || isShading(cell.child('tcPr', 'shd'));
      const text = this.text(cell, { marks: withMark(marks, changeIn(cell.child('tcPr'))), inCell: true, isShaded });
      const merge = cell.child('tcPr', 'vMerge');
      const continues = merge && merge.attributes.val !== 'restart';
      const blank = scope.inCell ? undefined : cell.child('p');
      const filler = continues ? MERGED_CELL : (!text && blank && this.#references.tag?.('', blank)) || '';
      return [text || filler, ...empty(Number(cell.value('tcPr', 'gridSpan')) - 1)];
    });
    const line = tableRow([
      ...empty(Number(row.value('trPr', 'gridBefore'))),
      ...cells,
      ...empty(Number(row.value('trPr', 'gridAfter'))),
    ]);
    return scope.inCell ? bracket('row', line.slice(1, -1)) : line;
  }

  #paragraph(element: XmlElement, scope: Scope): string[] {
    const isShaded = scope.isShaded || isShading(element.child('pPr', 'shd'));
    const styles = this.#document.styles.ofParagraph(element);
    const paragraph: OpenParagraph = { styles, isShaded, spans: this.#dropCap.splice(0), after: [] };
    for (const child of element.children) this.#inline(child, scope.marks, paragraph);
    this.#document.comments.quote(' ');
    if (element.child('pPr', 'sectPr')) for (const labels of Object.values(this.#document.notes)) labels.endSection();
    const { spans, after } = paragraph;
    if (/^(drop|margin)$/.test(element.child('pPr', 'framePr')?.attributes.dropCap ?? '')) {
      this.#dropCap = spans;
      return after;
    }

    // The properties of the paragraph's end say whether the paragraph itself was inserted or deleted.
    const end = element.child('pPr', 'rPr');
    const { current, original } = this.#document.numbering;
    const wasAdded = end?.child('ins') ?? end?.child('moveTo');
    const wasRemoved = end?.child('del') ?? end?.child('moveFrom');
    const oldLabel = wasAdded ? '' : original.next(element.child('pPr', 'pPrChange') ?? element, styles);
    const isSectionBreak = spans.length === 0 && element.child('pPr', 'sectPr');
    const label = this.#counted(wasRemoved ? oldLabel : isSectionBreak ? '' : current.next(element, styles));
    if (!spans.some(({ text }) => text.trim()))
      return /[\p{L}\p{N}☐☑☒]/u.test(label) && !wasRemoved ? [label.trimEnd(), ...after] : after;

    const change = changeIn(end);
    const isWhollyChanged = change && spans.every((span) => hasMark(span.marks, change));
    if (change && !isWhollyChanged) spans.push({ text: '¶', marks: [change] });
    if (isWhollyChanged) spans.unshift({ text: label, marks: [change] });
    const heading = headingLabel(headingLevel(element, styles));
    return [heading + (isWhollyChanged ? '' : label) + joinSpans(spans), ...after];
  }

  #inline(element: XmlElement, marks: readonly Mark[], paragraph: OpenParagraph): void {
    const { name, attributes } = element;
    if (name === 'r') return this.#run(element, marks, paragraph);
    if (name === 'oMath' || name === 'oMathPara')
      return this.#write(paragraph, equationText(element), marks, 'equation');
    if (name === 'commentRangeStart') return this.#document.comments.startRange(attributes.id);
    if (name === 'commentRangeEnd') return this.#document.comments.endRange(attributes.id);
    if (name === 'subDoc') return this.#write(paragraph, bracket('linked document'), marks);
    if (name.endsWith('Pr')) return;
    if (name === 'fldSimple') {
      this.#fields.begin();
      this.#fields.instruct(attributes.instr ?? '');
      this.#fields.separate();
    }
    if (name === 'sdt') applyBinding(element, this.#document.stores);
    const inner = withMark(marks, this.#markOf(element));
    for (const child of element.children) this.#inline(child, inner, paragraph);
    if (name === 'fldSimple') this.#write(paragraph, this.#fields.end(), marks);
  }

  /** The mark that an element puts on all that it holds. */
  #markOf(element: XmlElement): Mark | undefined {
    const { name, attributes } = element;
    if (name === 'sdt') return element.flag('sdtPr', 'showingPlcHdr') ? labelled('placeholder') : undefined;
    if (name === 'rt') return { open: '(', close: ')' };
    const address = name === 'hyperlink' && this.#references.links.get(attributes.id);
    return address ? linkTo(address + (attributes.anchor ? `#${attributes.anchor}` : '')) : changeOf(element);
  }

  #run(run: XmlElement, outer: readonly Mark[], paragraph: OpenParagraph): void {
    const { styles, notes, comments } = this.#document;
    const { hidden, white, struck, script, font } = styles.runFormat(run, paragraph.styles);
    const isWhiteText = white && !paragraph.isShaded && !!run.child('t')?.text;
    const unseen = hidden ? HIDDEN : isWhiteText ? WHITE_TEXT : undefined;
    const marks = withMark(withMark(outer, unseen), struck ? STRUCK : undefined);
    const write = (text: string, position?: Script): void => this.#write(paragraph, text, marks, position);
    const { tag } = this.#references;
    const stored = (text: string, element: XmlElement): string =>
      tag && text ? tag(text, element, this.#fields.lock ?? symbolLock(element.text || text, text, font)) : text;
    for (const child of run.children) {
      const { name, attributes } = child;
      if (name === 't' || name === 'delText') write(stored(inUnicode(child.text, font), child), script);
      else if (name === 'sym' || name === 'symEx') write(symbolOf(child), script);
      else if (name === 'instrText' || name === 'delInstrText') this.#fields.instruct(child.text);
      else if (name === 'fldChar') {
        if (attributes.fldCharType === 'begin') this.#fields.begin(child.child('ffData'));
        else if (attributes.fldCharType === 'separate') this.#fields.separate();
        else write(this.#fields.end());
      } else if (name === 'footnoteReference' || name === 'endnoteReference') {
        const sign = isOn(attributes.customMarkFollows)
          ? (run.child('t')?.text ?? symbolOf(run.child('sym')))
          : undefined;
        write(notes[name === 'footnoteReference' ? 'footnote' : 'endnote'].refer(attributes.id, sign));
        if (sign) return;
      } else if (name === 'commentReference') paragraph.after.push(...[comments.take(attributes.id)].filter(Boolean));
      else if (name === 'ruby') {
        for (const part of [...child.all('rubyBase'), ...child.all('rt')]) this.#inline(part, marks, paragraph);
      } else if (name === 'drawing' || name === 'pict' || name === 'object') {
        // A text box has a fill of its own, or lies on a picture.
        const text = drawingText(child, this.#references, (box) =>
          new Story(this.#document, this.#references).text(box, { marks: [], isShaded: true }),
        );
        const link = this.#references.links.get(child.children[0]?.child('docPr', 'hlinkClick')?.attributes.id);
        const linked = withMark(marks, link ? linkTo(link) : undefined);
        if (isFloating(child) || text.includes('\n'))
          paragraph.after.push(this.#counted(joinSpans([{ text, marks: linked }])));
        else this.#write(paragraph, text, linked);
      } else if (name === 'contentPart') write(bracket('drawing', 'ink'));
      else write(stored(CHARACTERS.get(name) ?? '', child));
    }
  }

  #write({ spans }: OpenParagraph, text: string, marks: readonly Mark[], script?: Script): void {
    const plain = this.#references.tag ? untagged(text) : text;
    if (!text || !this.#fields.shows(plain)) return;
    this.#document.comments.quote(plain);
    const span = { text, marks: this.#fields.marks.reduce(withMark, marks), script };
    for (const piece of [plain, ...span.marks.map(({ close }) => close)]) this.#document.count(piece);
    spans.push(span);
  }

  #counted(text: string): string {
    this.#document.count(text);
    return text;
  }
}

function symbolOf(symbol: XmlElement | undefined): string {
  const code = parseInt(symbol?.attributes.char ?? '', 16);
  return code > 0 && code <= 0x10ffff ? inUnicode(String.fromCodePoint(code), symbol?.attributes.font) : '';
}

function changeOf({ name, attributes }: XmlElement): Mark | undefined {
  const change = CHANGES.get(name);
  return change ? labelled(byAuthor(change, attributes.author)) : undefined;
}

/** The tracked change among the properties of a row, a cell or a paragraph's end. */
function changeIn(properties: XmlElement | undefined): Mark | undefined {
  return properties?.children.map(changeOf).findLast(Boolean);
}

function hasMark(marks: readonly Mark[], mark: Mark): boolean {
  return marks.some(({ open, close }) => open === mark.open && close === mark.close);
}

function withMark(marks: readonly Mark[], mark: Mark | undefined): readonly Mark[] {
  return !mark || hasMark(marks, mark) ? marks : [...marks, mark];
}
