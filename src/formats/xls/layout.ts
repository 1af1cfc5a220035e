import { Annotations } from '../sheets/annotations.js';
import {
  cellName,
  drawingMark,
  marginMarks,
  withoutMarginCodes,
  type CellRange,
  type SheetLayout,
} from '../sheets/sheet.js';
import { RECORD, type RecordReader } from './records.js';

const CHART_SUBSTREAM = 0x20;
const CHART_TITLE = 1;
const OBJECT = { picture: 8, note: 25 };
/** The header of the drawing record that ties a shape to cells. */
const CLIENT_ANCHOR = Buffer.from('000010f012000000', 'hex');
const [URL_MONIKER, FILE_MONIKER] = ['e0c9ea79', '03030000'];

/** All of a sheet but its cells. */
export function readLayout(records: Iterable<RecordReader>): SheetLayout & { annotations: Annotations } {
  const merges: CellRange[] = [];
  const hidden = new Uint8Array(256);
  const drawings: string[] = [];
  const annotations = new Annotations();
  const notes = new Map<number, string>();
  let object: { type: number; id: number; at?: string } | undefined;
  let anchor: string | undefined;
  let chart: { title: string; latestText: string } | undefined;

  for (const record of records) {
    const { type, data } = record;
    if (type === RECORD.BOF && data.readUInt16LE(2) === CHART_SUBSTREAM) chart = { title: '', latestText: '' };
    else if (chart) {
      if (type === RECORD.SeriesText) chart.latestText = record.text(record.skip(2).u8());
      else if (type === RECORD.ObjectLink && record.u16() === CHART_TITLE) chart.title = chart.latestText;
      else if (type === RECORD.EOF) {
        drawings.push(drawingMark('chart', object?.at, chart.title));
        chart = undefined;
      }
    } else if ((type === RECORD.Header || type === RECORD.Footer) && data.length > 2) {
      const text = withoutMarginCodes(record.text(record.u16()));
      drawings.push(...marginMarks(type === RECORD.Header ? 'header' : 'footer', text));
    } else if (type === RECORD.MergeCells) {
      for (let count = record.u16(); count > 0; count--) merges.push(readRange(record));
    } else if (type === RECORD.ColInfo) {
      if (data[8]! & 1 || data.readUInt16LE(4) === 0) hidden.fill(1, record.u16(), record.u16() + 1);
    } else if (type === RECORD.HLink) annotations.addLink(readRange(record), readLink(record));
    else if (type === RECORD.MsoDrawing) {
      const at = data.lastIndexOf(CLIENT_ANCHOR);
      if (at >= 0 && at + 16 <= data.length)
        anchor = cellName(data.readUInt16LE(at + 14) + 1, data.readUInt16LE(at + 10));
    } else if (type === RECORD.Obj) {
      object = { type: record.skip(4).u16(), id: record.u16(), at: anchor };
      anchor = undefined;
      if (object.type === OBJECT.picture) drawings.push(drawingMark('image', object.at, ''));
    } else if (type === RECORD.TxO) {
      const length = data.readUInt16LE(10);
      const text = length > 0 ? record.nextBlock().text(length) : '';
      if (object?.type === OBJECT.note) notes.set(object.id, text);
      else if (text.trim()) drawings.push(drawingMark('text box', object?.at, text));
    } else if (type === RECORD.Note) {
      const [row, column, id] = [record.u16(), record.u16(), record.skip(2).u16()];
      annotations.addComment(row + 1, column, { author: record.text(record.u16()).trim(), text: notes.get(id) ?? '' });
    }
  }
  return { merges, hiddenColumns: [...hidden.keys()].filter((column) => hidden[column]), drawings, annotations };
}

function readRange(record: RecordReader): CellRange {
  return { firstRow: record.u16() + 1, lastRow: record.u16() + 1, firstColumn: record.u16(), lastColumn: record.u16() };
}

/** The address in a Hyperlink object of [MS-OSHARED]. */
function readLink(record: RecordReader): string {
  const HAS = { moniker: 0x01, location: 0x08, label: 0x10, frame: 0x80, monikerAsString: 0x100 };
  const text = (bytes: number, encoding: BufferEncoding = 'utf16le'): string =>
    record.bytes(bytes).toString(encoding).split('\0')[0]!;
  const string = (): string => text(record.u32() * 2);
  const moniker = (): string => {
    const kind = record.bytes(16).toString('hex', 0, 4);
    if (kind === URL_MONIKER) return text(record.u32());
    if (kind !== FILE_MONIKER) return 'an address that cannot be read';
    const parents = '../'.repeat(record.u16());
    const shortPath = text(record.u32(), 'latin1');
    if (record.skip(24).u32() === 0) return parents + shortPath;
    const bytes = record.u32();
    record.skip(2);
    return parents + text(bytes);
  };
  const flags = record.skip(20).u32();
  if (flags & HAS.label) string();
  if (flags & HAS.frame) string();
  let address = '';
  if (flags & HAS.moniker) address = flags & HAS.monikerAsString ? string() : moniker();
  return flags & HAS.location ? `${address}#${string()}` : address;
}
