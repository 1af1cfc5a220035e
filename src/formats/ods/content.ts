import { checkUnpackedSize } from '../format.js';
import { decodeEntities } from '../office/xml.js';
import { cellName, checkPosition, MAX_COLUMNS, type CellComment, type Row } from '../sheets/sheet.js';
import { withRaised, type RunFont } from '../sheets/values.js';
import type { RawAttributes, StreamListener } from '../sheets/xml-stream.js';
import { StoredSheet, type Drawing } from './stored-sheet.js';
import { Styles } from './styles.js';
import { cellOf, type OpenCell } from './values.js';

/** Old values of tracked changes, a copy of linked data, and pronunciation guides. */
const SKIPPED = new Set(['tracked-changes', 'dde-links', 'content-validations', 'ruby-text', 'binary-data']);
const SHAPES = new Set(['frame', 'custom-shape', 'rect', 'ellipse', 'caption', 'line', 'connector', 'polygon', 'path']);

/** Collects the sheets of `content.xml`. */
export class ContentListener implements StreamListener {
  readonly sheets: StoredSheet[] = [];
  readonly #shown: string;
  readonly #styles = new Styles();
  /** The style of each column's cells, unless they name their own. */
  #columnStyles: (string | undefined)[] = [];
  #skipping = 0;
  /** How many characters repeat counts have added. */
  #repeatedSize = 0;

  #sheet = new StoredSheet('', false);
  #row: Row = { number: 1, hidden: false, cells: [] };
  #rowRepeats = 1;
  #column = 0;
  #cell: OpenCell | undefined;
  #comment: CellComment | undefined;
  #drawing: Drawing | undefined;
  /** Where the text of the open paragraph, title or author's name goes. */
  #target: { text: string } | undefined;
  /** The element whose end closes `#target`. A field in a paragraph can have the same name as a title. */
  #targetElement = '';
  #author = { text: '' };
  readonly #spans: RunFont[] = [];

  constructor(shown: string) {
    this.#shown = shown;
  }

  open = (name: string, attributes: () => RawAttributes): void => {
    if (this.#skipping > 0 || SKIPPED.has(name)) this.#skipping++;
    else if (name === 'p' || name === 'h') this.#openParagraph(name);
    else if (this.#target) this.#openInline(name, attributes());
    else if (this.#drawing) this.#openInDrawing(this.#drawing, name, attributes());
    else if (name === 'table-cell' || name === 'covered-table-cell') {
      this.#cell = { attributes: attributes(), text: '', runs: [], paragraphs: 0 };
    } else if (name === 'table-row') {
      this.#row.hidden = isHidden(attributes());
      this.#rowRepeats = countOf(attributes()['table:number-rows-repeated']);
    } else if (name === 'annotation') this.#comment = { text: '' };
    else if (name === 'creator' && this.#comment) this.#openTarget(name, (this.#author = { text: '' }));
    else if (SHAPES.has(name)) {
      this.#drawing = { kind: 'text box', at: this.#cell && cellName(this.#row.number, this.#column), text: '' };
    } else if (name === 'table') this.#openSheet(attributes());
    else if (name === 'table-column') this.#declareColumns(attributes());
    else this.#styles.read(name, attributes());
  };

  text = (text: string): void => {
    if (!this.#target || this.#skipping > 0) return;
    const font = this.#spans.at(-1);
    if (this.#target === this.#cell) this.#cell.runs.push({ text, ...font });
    this.#target.text = font?.raised ? withRaised(this.#target.text, text) : this.#target.text + text;
  };

  close = (name: string): void => {
    if (this.#skipping > 0) this.#skipping--;
    else if (name === this.#targetElement) this.#target = undefined;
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

  #openSheet(attributes: RawAttributes): void {
    const { hidden = false, masterPage } = this.#styles.get(attributes['table:style-name']) ?? {};
    this.#sheet = new StoredSheet(decodeEntities(attributes['table:name'] ?? ''), hidden, masterPage);
    this.sheets.push(this.#sheet);
    this.#row = { number: 1, hidden: false, cells: [] };
    this.#columnStyles = [];
  }

  #declareColumns(attributes: RawAttributes): void {
    const first = this.#columnStyles.length;
    const end = Math.min(MAX_COLUMNS, first + countOf(attributes['table:number-columns-repeated']));
    for (let column = first; column < end; column++) {
      this.#columnStyles.push(attributes['table:default-cell-style-name']);
      if (isHidden(attributes)) this.#sheet.hiddenColumns.push(column);
    }
  }

  #openTarget(element: string, target: { text: string } | undefined): void {
    this.#targetElement = element;
    this.#target = target;
  }

  #openParagraph(element: string): void {
    this.#openTarget(element, this.#comment ?? this.#drawing ?? this.#cell);
    if (this.#target && (this.#target !== this.#cell || this.#cell.paragraphs++ > 0)) this.text('\n');
  }

  #openInline(name: string, attributes: RawAttributes): void {
    if (name === 'span') this.#spans.push(this.#styles.get(attributes['text:style-name'])?.font ?? {});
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
    } else if (name === 'title' || name === 'desc') this.#openParagraph(name);
  }

  #closeCell(): void {
    const open = this.#cell;
    if (!open) return;
    const { attributes } = open;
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

    const style = attributes['table:style-name'] ?? this.#columnStyles[column];
    const cell = cellOf(open, this.#styles.get(style)?.font?.struck);
    if (!cell) return;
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
