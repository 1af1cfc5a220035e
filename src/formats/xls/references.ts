import { RECORD, type RecordReader } from './records.js';

const BUILT_IN_NAME = 0x20;
const BUILT_IN_NAMES = new Map([
  ['\x04', 'Database'],
  ['\x05', 'Criteria'],
  ['\x06', 'Print_Area'],
]);

/** What a formula's tokens refer to by number. */
export interface FormulaContext {
  names: string[];
  /** This workbook, add-ins, and other workbooks, which have a `file`. */
  books: { file?: string; sheets: string[]; names: string[] }[];
  /** Runs of sheets in `books`, as a reference to another sheet names them. */
  sheetRanges: { book: number; first: number; last: number }[];
}

/** Notes a name, a workbook or a run of sheets that formulas can refer to. */
export function readReferenceTarget(record: RecordReader, context: FormulaContext, ownSheets: string[]): void {
  const { type, data } = record;
  if (type === RECORD.Lbl) {
    const name = record.skip(14).text(data[3]!);
    context.names.push(data[0]! & BUILT_IN_NAME ? (BUILT_IN_NAMES.get(name) ?? '(built-in name)') : name);
  } else if (type === RECORD.ExternName) context.books.at(-1)?.names.push(record.text(record.skip(6).u8()));
  else if (type === RECORD.ExternSheet) {
    for (let count = record.u16(); count > 0 && !record.done; count--)
      context.sheetRanges.push({ book: record.u16(), first: record.u16(), last: record.u16() });
  } else if (type === RECORD.SupBook) {
    const [sheetCount, length] = [record.u16(), record.u16()];
    // The record of this workbook, or of add-ins, ends here. Control characters separate the folders of another.
    const file = record.done ? undefined : record.text(length).replace(/^.*\p{Cc}/su, '');
    const sheets = file === undefined ? ownSheets : Array.from({ length: sheetCount }, () => record.text(record.u16()));
    context.books.push({ file, sheets, names: [] });
  }
}
