import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { CompoundFile } from '../compound-file.js';
import { encryptedError, type DocumentPart, type InputFile, type PartOptions } from '../format.js';
import { sheetsAsParts } from '../sheets/print.js';
import type { Sheet, SheetContents } from '../sheets/sheet.js';
import { numberFormats, type CellText, type RunFont } from '../sheets/values.js';
import { readRows, type CellContext } from './cells.js';
import { readLayout } from './layout.js';
import { RECORD, substream, type RecordReader } from './records.js';
import { readReferenceTarget } from './references.js';

const BIFF8 = 0x600;
const MACRO_MODULE = 6;
const SUPERSCRIPT = 1;
const STRUCK_OUT = 0x08;

export async function* readParts(file: InputFile, options: PartOptions): AsyncGenerator<DocumentPart> {
  yield* sheetsAsParts(await readSheets(file), file, options);
}

export function readSheets(file: InputFile): Promise<Sheet[]> {
  const stream = workbookStream(file);
  const context: CellContext = { strings: [], formats: [], struck: [], names: [], books: [], sheetRanges: [] };
  const sheets: Sheet[] = [];
  const sheetNames: string[] = [];
  const offsets = new Set<number>();
  const formatIds: number[] = [];
  const formatCodes = new Map<number, string>();
  const fonts: RunFont[] = [];
  let from1904 = false;

  const open = (offset: number, formulas = false): SheetContents => {
    const { annotations, ...layout } = readLayout(substream(stream, offset));
    return { ...layout, rows: () => annotations.applyTo([readRows(substream(stream, offset), context, formulas)]) };
  };
  for (const record of substream(stream, 0)) {
    const { type, data } = record;
    if (type === RECORD.FilePass) throw encryptedError(file.shown);
    else if (type === RECORD.WriteAccess) context.byLibreOffice = data.toString('latin1', 3).trim() === 'Calc';
    else if (type === RECORD.Date1904) from1904 = record.u16() === 1;
    else if (type === RECORD.Format) formatCodes.set(record.u16(), record.text(record.u16()));
    else if (type === RECORD.XF) {
      formatIds.push(data.readUInt16LE(2));
      context.struck.push(fonts[data.readUInt16LE(0)]?.struck ?? false);
    } else if (type === RECORD.Font) {
      // No font has the number 4.
      if (fonts.length === 4) fonts.push({});
      fonts.push({ raised: data.readUInt16LE(8) === SUPERSCRIPT, struck: (data[2]! & STRUCK_OUT) > 0 });
    } else if (type === RECORD.SST) {
      for (record.skip(8); !record.done;) context.strings.push(readString(record, fonts));
    } else if (type === RECORD.BoundSheet8) {
      const [offset, state, kind, name] = [record.u32(), record.u8(), record.u8(), record.text(record.u8())];
      sheetNames.push(name);
      if (kind === MACRO_MODULE) continue;
      if (offsets.has(offset)) throw new Error('two sheets are in one place');
      offsets.add(offset);
      sheets.push({
        name,
        hidden: (state & 3) > 0,
        open: (options) => Promise.resolve(open(offset, options?.formulas)),
      });
    } else readReferenceTarget(record, context, sheetNames);
  }
  if (sheets.length === 0) throw new Error('it holds no sheet');
  context.formats = numberFormats(formatIds, formatCodes, from1904);
  return Promise.resolve(sheets);
}

function workbookStream({ bytes, shown }: InputFile): Buffer {
  // Up to Excel 4, a file is its records, with no container around them.
  const container = bytes[0] === 0x09 ? undefined : new CompoundFile(bytes);
  if (container?.has('EncryptedPackage')) throw encryptedError(shown);
  const stream = container?.stream(container.has('Book') && !container.has('Workbook') ? 'Book' : 'Workbook') ?? bytes;
  if (stream.readUInt16LE(0) === RECORD.BOF && stream.readUInt16LE(4) === BIFF8) return stream;
  throw new ToolError(
    'unsupported',
    `${quote(shown)} is a workbook of Excel 95 or older, which cannot be read.`,
    'The user must save a copy as XLSX.',
  );
}

/** A shared string: its characters, where each font begins, and a pronunciation guide. */
function readString(record: RecordReader, fonts: RunFont[]): CellText {
  const [HAS_GUIDE, HAS_RUNS] = [0x04, 0x08];
  const [length, flags] = [record.u16(), record.u8()];
  const [runCount, guideBytes] = [flags & HAS_RUNS ? record.u16() : 0, flags & HAS_GUIDE ? record.u32() : 0];
  const text = record.text(length, flags);
  const runs = Array.from({ length: runCount }, () => ({ start: record.u16(), ...fonts[record.u16()] }));
  record.skip(guideBytes);
  if (runs.length === 0) return text;
  return [
    { text: text.slice(0, runs[0]!.start) },
    ...runs.map(({ start, ...font }, index) => ({ ...font, text: text.slice(start, runs[index + 1]?.start) })),
  ];
}
