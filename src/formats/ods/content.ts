import { deserialize, serialize } from 'node:v8';
import { checkUnpackedSize } from '../format.js';
import { decodeEntities } from '../office/xml.js';
import { cellName, checkPosition, MAX_COLUMNS, type CellComment, type CellRange, type Row } from '../sheets/sheet.js';
import { linkInFormula, struckIf, textCell, withRaised, type TextRun } from '../sheets/values.js';
import type { RawAttributes, StreamListener } from '../sheets/xml-stream.js';
import { formulaText, valueOf } from './values.js';

const BATCH_ROWS = 500;
/** Old values of tracked changes, a copy of linked data, and pronunciation guides. */
const SKIPPED = new Set(['tracked-changes', 'dde-links', 'content-validations', 'ruby-text', 'binary-data']);
const SHAPES = new Set(['frame', 'custom-shape', 'rect', 'ellipse', 'caption', 'line', 'connector', 'polygon', 'path']);

type Font = Omit<TextRun, 'text'>;

export interface Drawing {
  kind: 'image' | 'text box' | 'embedded object';
  at?: string;
  text: string;
  /** The folder of an embedded object, such as a chart. */
  folder?: string;
}

/**
 * All of a workbook's sheets are in one XML part, which is parsed once. Their rows are kept serialised, in a fraction
 * of the memory that the XML or the objects would take.
 */
export class StoredSheet {
  readonly name: string;
  readonly hidden: boolean;
  /** The page style that it is printed with. */
  masterPage: string | undefined;
  readonly merges: CellRange[] = [];
  readonly hiddenColumns: number[] = [];
  readonly drawings: Drawing[] = [];
  readonly #batches: Buffer[] = [];
  #latest: Row[] = [];

  constructor(name: string, hidden: boolean) {
    this.name = name;
    this.hidden = hidden;
  }

  add(row: Row): void {
    if (this.#latest.push(row) === BATCH_ROWS) this.flush();
  }

  flush(): void {
    if (this.#latest.length > 0) this.#batches.push(serialize(this.#latest));
    this.#latest = [];
  }

  *rows(): Generator<Row[]> {
    for (const batch of this.#batches) yield deserialize(batch) as Row[];
  }
}

/** Collects the sheets of `content.xml`. */
export class ContentListener implements StreamListener {
  readonly sheets: StoredSheet[] = [];
  readonly #shown: string;
  readonly #hidingStyles = new Set<string | undefined>();
  /** By the name of a style. */
  readonly #fonts = new Map<string | undefined, Font>();
  /** The style of each column's cells, unless they name their own. */
  #columnStyles: (string | undefined)[] = [];
  readonly #masterPages = new Map<string | undefined, string | undefined>();
  #style: string | undefined;
  #skipping = 0;
  /** Of what repeat counts have multiplied, in characters. */
  #repeatedSize = 0;

  #sheet = new StoredSheet('', false);
  #declaredColumns = 0;
  #row: Row = { number: 1, hidden: false, cells: [] };
  #rowRepeats = 1;
  #column = 0;
  #cell:
    { attributes: RawAttributes; text: string; runs: TextRun[]; link?: string; comments?: CellComment[] } | undefined;
  #comment: CellComment | undefined;
  #drawing: Drawing | undefined;
  /** Where the text of the open paragraph, title or author's name goes. */
  #target: { text: string } | undefined;
  #author = { text: '' };
  #paragraphs = 0;
  readonly #spans: Font[] = [];

  constructor(shown: string) {
    this.#shown = shown;
  }

  open = (name: string, attributes: () => RawAttributes): void => {
    if (this.#skipping > 0 || SKIPPED.has(name)) this.#skipping++;
    else if (name === 'p' || name === 'h') this.#openParagraph();
    else if (this.#target) this.#openInline(name, attributes());
    else if (this.#drawing) this.#openInDrawing(this.#drawing, name, attributes());
    else if (name === 'table-cell' || name === 'covered-table-cell') {
      this.#cell = { attributes: attributes(), text: '', runs: [] };
      this.#paragraphs = 0;
    } else if (name === 'table-row') {
      this.#row.hidden = isHidden(attributes());
      this.#rowRepeats = countOf(attributes()['table:number-rows-repeated']);
    } else if (name === 'annotation') this.#comment = { text: '' };
    else if (name === 'creator' && this.#comment) this.#target = this.#author = { text: '' };
    else if (SHAPES.has(name)) {
      this.#drawing = { kind: 'text box', at: this.#cell && cellName(this.#row.number, this.#column), text: '' };
    } else this.#openDeclaration(name, attributes());
  };

  text = (text: string): void => {
    if (!this.#target || this.#skipping > 0) return;
    const font = this.#spans.at(-1);
    if (this.#target === this.#cell) this.#cell.runs.push({ text, ...font });
    this.#target.text = font?.raised ? withRaised(this.#target.text, text) : this.#target.text + text;
  };

  close = (name: string): void => {
    if (this.#skipping > 0) this.#skipping--;
    else if (['p', 'h', 'title', 'desc', 'creator'].includes(name)) this.#target = undefined;
    else if (name === 'span') this.#spans.pop();
    else if (this.#drawing) {
      if (!SHAPES.has(name)) return;
      this.#sheet.drawings.push(this.#drawing);
      this.#drawing = undefined;
    } else if (name === 'table-cell' || name === 'covered-table-cell') this.#closeCell();
    else if (name === 'table-row') this.#closeRow();
    else if (name === 'table') this.#sheet.flush();
    else if (name === 'annotation' && this.#comment) {
      const comment = { author: this.#author.text || undefined, text: this.#comment.text.trim() };
      if (this.#cell) (this.#cell.comments ??= []).push(comment);
      [this.#comment, this.#author] = [undefined, { text: '' }];
    }
  };

  #openDeclaration(name: string, attributes: RawAttributes): void {
    if (name === 'style') {
      this.#style = attributes['style:name'];
      this.#masterPages.set(this.#style, attributes['style:master-page-name']);
    } else if (name === 'table-properties' && attributes['table:display'] === 'false')
      this.#hidingStyles.add(this.#style);
    else if (name === 'text-properties') {
      const line = attributes['style:text-line-through-style'] ?? attributes['style:text-line-through-type'];
      const raised = /^(super|[1-9])/.test(attributes['style:text-position'] ?? '');
      this.#fonts.set(this.#style, { raised, struck: line === undefined ? undefined : line !== 'none' });
    } else if (name === 'table') {
      const hidden = this.#hidingStyles.has(attributes['table:style-name']);
      this.sheets.push((this.#sheet = new StoredSheet(decodeEntities(attributes['table:name'] ?? ''), hidden)));
      this.#row = { number: 1, hidden: false, cells: [] };
      this.#sheet.masterPage = this.#masterPages.get(attributes['table:style-name']);
      this.#declaredColumns = 0;
      this.#columnStyles = [];
    } else if (name === 'table-column') {
      const end = Math.min(MAX_COLUMNS, this.#declaredColumns + countOf(attributes['table:number-columns-repeated']));
      while (this.#columnStyles.length < end) this.#columnStyles.push(attributes['table:default-cell-style-name']);
      while (isHidden(attributes) && this.#declaredColumns < end)
        this.#sheet.hiddenColumns.push(this.#declaredColumns++);
      this.#declaredColumns = end;
    }
  }

  #openParagraph(): void {
    this.#target = this.#comment ?? this.#drawing ?? this.#cell;
    if (this.#target && (this.#target !== this.#cell || this.#paragraphs++ > 0)) this.text('\n');
  }

  #openInline(name: string, attributes: RawAttributes): void {
    if (name === 'span') this.#spans.push(this.#fonts.get(attributes['text:style-name']) ?? {});
    else if (name === 'tab') this.text('\t');
    else if (name === 'line-break') this.text('\n');
    else if (name === 's') this.text(' '.repeat(this.#countRepeats(countOf(attributes['text:c']))));
    else if (name === 'a' && this.#cell && this.#target === this.#cell) {
      const [link, earlier] = [decodeEntities(attributes['xlink:href'] ?? ''), this.#cell.link];
      this.#cell.link = earlier && earlier !== link ? `${earlier} ${link}` : link;
    }
  }

  #openInDrawing(drawing: Drawing, name: string, attributes: RawAttributes): void {
    // An object is followed by a picture of itself.
    if (name === 'image' && drawing.kind === 'text box') drawing.kind = 'image';
    else if (name === 'object' || name === 'object-ole') {
      drawing.kind = 'embedded object';
      drawing.folder = decodeEntities(attributes['xlink:href'] ?? '').replace(/^\.\/|\/$/g, '');
    } else if (name === 'title' || name === 'desc') this.#openParagraph();
  }

  #closeCell(): void {
    if (!this.#cell) return;
    const { attributes, text, runs, link, comments } = this.#cell;
    this.#cell = undefined;
    const [row, column] = [this.#row.number, this.#column];
    const repeats = countOf(attributes['table:number-columns-repeated']);
    this.#column += repeats;
    const rows = countOf(attributes['table:number-rows-spanned']);
    const columns = countOf(attributes['table:number-columns-spanned']);
    if (rows > 1 || columns > 1) {
      const range = { firstRow: row, lastRow: row + rows - 1, firstColumn: column, lastColumn: column + columns - 1 };
      this.#sheet.merges.push(range);
    }

    const value = valueOf(attributes, text);
    const struck = this.#fonts.get(attributes['table:style-name'] ?? this.#columnStyles[column])?.struck;
    const hasOwnFonts = value?.kind === 'text' && runs.some((run) => run.struck !== undefined);
    let cell = hasOwnFonts ? textCell(runs, struck) : struckIf(struck, value);
    if (attributes['table:formula']) {
      const formula = formulaText(attributes['table:formula']);
      const hasResult = attributes['office:value-type'] !== undefined || this.#paragraphs > 0;
      cell ??= { kind: hasResult ? 'empty' : 'unsaved', text: '' };
      cell.formula = attributes['table:number-matrix-rows-spanned'] ? `{${formula}}` : formula;
      cell.link = linkInFormula(formula);
    }
    if (comments) cell = { ...(cell ?? { kind: 'empty', text: '' }), comments };
    if (!cell) return;
    if (link) cell.link = link;
    checkPosition(row, this.#column - 1);
    if (repeats > 1) this.#countRepeats(repeats * (cell.text.length + 1));
    for (let index = column; index < this.#column; index++) this.#row.cells[index] = cell;
  }

  #closeRow(): void {
    const { number, hidden, cells } = this.#row;
    const next = number + this.#rowRepeats;
    if (cells.length > 0) {
      checkPosition(next - 1, 0);
      if (this.#rowRepeats > 1) this.#countRepeats(this.#rowRepeats * cells.length);
      for (let index = number; index < next; index++) this.#sheet.add({ number: index, hidden, cells });
    }
    this.#row = { number: next, hidden: false, cells: [] };
    this.#column = 0;
  }

  /** A few bytes can repeat a cell over the whole grid. */
  #countRepeats(size: number): number {
    checkUnpackedSize((this.#repeatedSize += size), this.#shown);
    return size;
  }
}

function countOf(attribute: string | undefined): number {
  return attribute ? Math.max(1, parseInt(attribute) || 1) : 1;
}

function isHidden(attributes: RawAttributes): boolean {
  return (attributes['table:visibility'] ?? 'visible') !== 'visible';
}
