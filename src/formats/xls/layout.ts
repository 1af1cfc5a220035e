import { Annotations } from '../sheets/annotations.js';
import {
  cellName,
  drawingMark,
  marginMarks,
  withoutMarginCodes,
  type CellRange,
  type SheetLayout,
} from '../sheets/sheet.js';
import { readLink } from './hyperlink.js';
import { RECORD, type RecordReader } from './records.js';

const CHART_SUBSTREAM = 0x20;
const CHART_TITLE = 1;
const OBJECT = { picture: 8, note: 25 };
/** The header of the drawing record that ties a shape to cells. */
const CLIENT_ANCHOR = Buffer.from('000010f012000000', 'hex');
const COLUMNS = 256;
const COLUMN_IS_HIDDEN = 0x01;

/** All of a sheet but its cells. */
export function readLayout(records: Iterable<RecordReader>): SheetLayout & { annotations: Annotations } {
  const merges: CellRange[] = [];
  const hidden = new Uint8Array(COLUMNS);
  const annotations = new Annotations();
  const drawings = new Drawings();
  for (const record of records) {
    const { type, data } = record;
    if (drawings.read(record)) continue;
    if ((type === RECORD.Header || type === RECORD.Footer) && data.length > 2) {
      const text = withoutMarginCodes(record.text(record.u16()));
      drawings.marks.push(...marginMarks(type === RECORD.Header ? 'header' : 'footer', text));
    } else if (type === RECORD.MergeCells) {
      for (let count = record.u16(); count > 0; count--) merges.push(readRange(record));
    } else if (type === RECORD.ColInfo) {
      const [first, last, width, flags] = [record.u16(), record.u16(), record.u16(), record.skip(2).u8()];
      if (flags & COLUMN_IS_HIDDEN || width === 0) hidden.fill(1, first, last + 1);
    } else if (type === RECORD.HLink) annotations.addLink(readRange(record), readLink(record));
    else if (type === RECORD.Note) {
      const [row, column, id] = [record.u16(), record.u16(), record.skip(2).u16()];
      const author = record.text(record.u16()).trim();
      annotations.addComment(row + 1, column, { author, text: drawings.notes.get(id) ?? '' });
    }
  }
  const hiddenColumns = [...hidden.keys()].filter((column) => hidden[column]);
  return { merges, hiddenColumns, drawings: drawings.marks, annotations };
}

/** What lies over the cells. Each is an anchor, then an `Obj` record, and then any text or chart that it holds. */
class Drawings {
  readonly marks: string[] = [];
  /** The text of each comment, by the id of its object. */
  readonly notes = new Map<number, string>();
  #anchor: string | undefined;
  #object: { type: number; id: number; at?: string } | undefined;
  #chart: { title: string; latestText: string } | undefined;

  /** Returns whether the record was part of a drawing. */
  read(record: RecordReader): boolean {
    const { type, data } = record;
    if (type === RECORD.BOF && data.readUInt16LE(2) === CHART_SUBSTREAM) this.#chart = { title: '', latestText: '' };
    else if (this.#chart) this.#readInChart(this.#chart, record);
    else if (type === RECORD.MsoDrawing) this.#anchor = anchorIn(data) ?? this.#anchor;
    else if (type === RECORD.Obj) {
      this.#object = { type: record.skip(4).u16(), id: record.u16(), at: this.#anchor };
      this.#anchor = undefined;
      if (this.#object.type === OBJECT.picture) this.#mark('image', '');
    } else if (type === RECORD.TxO) {
      const length = record.skip(10).u16();
      const text = length > 0 ? record.nextBlock().text(length) : '';
      if (this.#object?.type === OBJECT.note) this.notes.set(this.#object.id, text);
      else if (text.trim()) this.#mark('text box', text);
    } else return false;
    return true;
  }

  /** A text comes before the record that says what it labels. */
  #readInChart(chart: { title: string; latestText: string }, record: RecordReader): void {
    const { type } = record;
    if (type === RECORD.SeriesText) chart.latestText = record.text(record.skip(2).u8());
    else if (type === RECORD.ObjectLink && record.u16() === CHART_TITLE) chart.title = chart.latestText;
    else if (type === RECORD.EOF) {
      this.#mark('chart', chart.title);
      this.#chart = undefined;
    }
  }

  #mark(kind: 'chart' | 'image' | 'text box', text: string): void {
    this.marks.push(drawingMark(kind, this.#object?.at, text));
  }
}

/** The cell at the top left of the last shape. */
function anchorIn(drawing: Buffer): string | undefined {
  const at = drawing.lastIndexOf(CLIENT_ANCHOR);
  if (at < 0 || at + 16 > drawing.length) return undefined;
  const [column, row] = [drawing.readUInt16LE(at + 10), drawing.readUInt16LE(at + 14)];
  return cellName(row + 1, column);
}

function readRange(record: RecordReader): CellRange {
  return { firstRow: record.u16() + 1, lastRow: record.u16() + 1, firstColumn: record.u16(), lastColumn: record.u16() };
}
