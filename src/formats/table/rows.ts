import { ToolError } from '../../core/errors.js';
import { count } from '../../core/text.js';

const MAX_COLUMNS = 16_384;

/**
 * Rows of a file or a sheet, whether or not they belong to the table. Cells are ranges of one string: making a string
 * of each would double the time that a large file takes, and objects are slow to pass between threads.
 */
export interface RowBatch {
  text: string;
  /** The same as UTF-16 code units, which are quicker to read. */
  codes: Uint16Array;
  /** Cell `i`, trimmed, runs from `bounds[2 * i]` to `bounds[2 * i + 1]` in `text`. */
  bounds: Int32Array;
  /** Row `i` has the cells from `firstCells[i]` up to `firstCells[i + 1]`. */
  firstCells: number[];
  /** Of each row, as a spreadsheet numbers it, from 1. */
  numbers: number[];
  /** Whether any cell had space around it. */
  wasTrimmed: boolean;
  /** 1 for each cell that a workbook stores as a number, whose decimal mark is never in doubt. */
  isNumber?: Uint8Array;
  /** The numbers of the rows that a workbook hides. */
  hidden?: Set<number>;
}

/** One row of a batch, for the few that need a closer look. */
export interface TableRow {
  number: number;
  /** Without the empty ones at the end. */
  cells: string[];
  /** With them. In text, a row with no separator can be a note. */
  width: number;
  batch: RowBatch;
  /** The index of its first cell in `batch`. */
  firstCell: number;
}

/** Rows that can be read more than once. The other members are known once they have been. */
export interface RowSource {
  /** Each batch is a few milliseconds of work. */
  batches(): AsyncIterable<RowBatch> | Iterable<RowBatch>;
  suggestsDecimalComma?: boolean;
  /** Set if the bytes are as `PlainCsv` requires, whatever the rows hold. */
  plainDelimiter?: string;
  notes?: string[];
}

/** How many cells a row has, up to its last that is not empty. */
export function filledWidth({ bounds, firstCells }: RowBatch, index: number): number {
  const first = firstCells[index]!;
  let end = firstCells[index + 1]!;
  while (end > first && bounds[2 * end - 2] === bounds[2 * end - 1]) end--;
  return end - first;
}

/** The first cell that is not empty, of a row that has one. */
export function firstText({ cells }: TableRow): string {
  return cells.find(Boolean)!;
}

export function filledCells({ cells }: TableRow): number {
  return cells.filter(Boolean).length;
}

/** The most frequent of some rows' widths, and on a tie the greater. */
export function usualWidth(widths: number[]): number {
  const counts = new Map<number, number>();
  for (const width of widths) counts.set(width, (counts.get(width) ?? 0) + 1);
  return [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || b - a)[0]?.[0] ?? 0;
}

export function rowAt(batch: RowBatch, index: number): TableRow {
  const { firstCells, numbers } = batch;
  const [number, first, length] = [numbers[index]!, firstCells[index]!, filledWidth(batch, index)];
  if (length > MAX_COLUMNS)
    throw new ToolError('too_large', `Row ${number} is over the limit of ${count(MAX_COLUMNS, 'column')}.`);
  const cells: string[] = [];
  for (let cell = first; cell < first + length; cell++) cells.push(textAt(batch, cell));
  return { number, cells, width: firstCells[index + 1]! - first, batch, firstCell: first };
}

export function textAt({ text, bounds }: RowBatch, at: number): string {
  return text.slice(bounds[2 * at], bounds[2 * at + 1]);
}

export function isEmptyAt({ bounds }: RowBatch, at: number): boolean {
  return bounds[2 * at] === bounds[2 * at + 1];
}

export function codeUnitsOf(text: string): Uint16Array {
  const bytes = Buffer.allocUnsafeSlow(2 * text.length);
  bytes.write(text, 'utf16le');
  return new Uint16Array(bytes.buffer);
}
