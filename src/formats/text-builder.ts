import { ToolError } from '../core/errors.js';
import {
  bracket,
  byAuthor,
  HIDDEN,
  joinSpans,
  labelled,
  MERGED_CELL,
  oneLine,
  STRUCK,
  tableRow,
} from './office/marks.js';
import type { Mark, Script, Span } from './office/marks.js';

/** What a run's format adds to its meaning. An author is `''` if unknown. */
export interface RunFormat {
  script?: Script;
  struck?: boolean;
  hidden?: boolean;
  link?: Mark;
  insertedBy?: string;
  deletedBy?: string;
}

interface Row {
  cells: string[];
  /** The position of each cell's left edge, in twips. */
  edges?: number[];
}

/** The body, or an open table, whose `lines` are those of its open cell. */
interface Frame {
  lines: string[];
  cells: string[];
  rows: Row[];
  /** By column, how many further rows a merged cell covers. */
  covered: number[];
}

const MAX_TABLE_DEPTH = 32;
const MAX_TABLE_COLUMNS = 1000;
/** A few bytes of spans can ask for millions of cells. */
const MAX_CELLS = 2_000_000;
/** Cell edges that are closer than this many twips (1 mm) belong to one column. */
const EDGE_TOLERANCE = 57;

export function commentMark(text: string | undefined, author: string | undefined): string {
  return bracket(byAuthor('comment', author), oneLine(text ?? ''));
}

/** Collects runs of text into a line for each paragraph or table row, with the marks that all formats share. */
export class TextBuilder {
  /** Goes before the next paragraph that has text: a heading's `#`, or a list item's number. */
  label = '';
  /** Goes before each line from now on: the `> ` of a quotation. */
  prefix = '';
  #spans: Span[] = [];
  #cellCount = 0;
  readonly #frames = [newFrame()];

  write(text: string, format: RunFormat = {}): void {
    if (text) this.#spans.push({ text, marks: marksOf(format), script: format.script });
  }

  /** Writes white space as HTML and OpenDocument show it: as one space, and not at the start of a line. */
  writeCollapsed(text: string, format: RunFormat): void {
    const collapsed = text.replace(/[ \t\r\n]+/g, ' ');
    const afterSpace = /^[ \n]?$/.test(this.#spans.at(-1)?.text.at(-1) ?? '');
    this.write(afterSpace ? collapsed.replace(/^ /, '') : collapsed, format);
  }

  endParagraph(): void {
    const text = joinSpans(this.#spans).trimEnd();
    this.#spans = [];
    if (!text) return;
    this.#addLines(this.label + text);
    this.label = '';
  }

  /** Opens or closes tables until `depth` are open. The unfinished paragraph goes into the innermost. */
  setTableDepth(depth: number): void {
    const wanted = Math.min(Math.max(depth, 0), MAX_TABLE_DEPTH) + 1;
    while (this.#frames.length < wanted) this.#frames.push(newFrame());
    while (this.#frames.length > wanted) {
      this.endRow();
      const { rows } = this.#frames.pop()!;
      for (const cells of alignColumns(rows)) this.#addLines(rowText(cells));
    }
  }

  /** A merged cell is followed by empty ones, so that those after it stay under their headings. */
  endCell(columnSpan = 1, rowSpan = 1): void {
    this.endParagraph();
    if (this.#frames.length === 1) return;
    const { lines, cells, covered } = this.#frames.at(-1)!;
    while (covered[cells.length]! > 0) cells.push(MERGED_CELL);
    const end = Math.min(cells.length + columnSpan, MAX_TABLE_COLUMNS);
    do covered[cells.length] = rowSpan;
    while (cells.push(lines.splice(0).join('\n')) < end);
  }

  /** `merged` has the indexes of the cells that continue the one above. */
  endRow(edges?: number[], merged?: Set<number>): void {
    if (this.#frames.length === 1) return;
    const frame = this.#frames.at(-1)!;
    // Text outside any cell, such as a caption.
    if (frame.lines.length > 0) frame.rows.push({ cells: [frame.lines.splice(0).join('\n')] });
    if (frame.cells.length === 0) return;
    while (frame.covered[frame.cells.length]! > 0) frame.cells.push(MERGED_CELL);
    if ((this.#cellCount += frame.cells.length) > MAX_CELLS) {
      throw new ToolError('too_large', `The document's tables have more than ${MAX_CELLS} cells, the limit.`);
    }
    frame.rows.push({
      cells: frame.cells.splice(0).map((cell, index) => cell || (merged?.has(index) ? MERGED_CELL : '')),
      edges,
    });
    frame.covered = frame.covered.map((rows) => rows - 1);
  }

  finish(): string {
    this.endParagraph();
    this.setTableDepth(0);
    return this.#frames[0]!.lines.filter(Boolean).join('\n');
  }

  #addLines(text: string): void {
    const { prefix } = this;
    this.#frames.at(-1)!.lines.push(prefix && text ? prefix + text.replaceAll('\n', `\n${prefix}`) : text);
  }
}

function newFrame(): Frame {
  return { lines: [], cells: [], rows: [], covered: [] };
}

function marksOf({ insertedBy, deletedBy, hidden, link, struck }: RunFormat): Mark[] {
  return [
    insertedBy !== undefined && labelled(byAuthor('inserted', insertedBy)),
    deletedBy !== undefined && labelled(byAuthor('deleted', deletedBy)),
    hidden && HIDDEN,
    link,
    struck && STRUCK,
  ].filter((mark) => !!mark);
}

/** DOC and RTF have no column spans: a cell's column follows from where it begins. */
function alignColumns(rows: Row[]): string[][] {
  if (rows.every(({ cells }) => cells.length === rows[0]!.cells.length)) return rows.map(({ cells }) => cells);
  const columns = [...new Set(rows.flatMap(({ edges = [], cells }) => edges.slice(0, cells.length)))]
    .sort((a, b) => a - b)
    .filter((edge, index, all) => index === 0 || edge - all[index - 1]! > EDGE_TOLERANCE)
    .slice(0, MAX_TABLE_COLUMNS);
  return rows.map(({ cells, edges }) => {
    if (!edges) return cells;
    const aligned: string[] = [];
    for (const [index, cell] of cells.entries()) {
      while (columns[aligned.length + 1]! <= edges[index]!) aligned.push('');
      aligned.push(cell);
    }
    while (aligned.length < columns.length) aligned.push('');
    return aligned;
  });
}

/** A row of one cell only lays text out, as most tables in mail do, so its lines stay as they are. */
function rowText(cells: string[]): string {
  return cells.length === 1 || cells.every((cell) => !cell) ? cells[0]! : tableRow(cells);
}
