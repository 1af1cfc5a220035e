import { columnName } from '../sheets/sheet.js';
import { booleanValue, plainNumber, withoutFunctionPrefixes } from '../sheets/values.js';
import { FUNCTIONS } from './functions.js';
import { errorName, RecordReader } from './records.js';
import type { FormulaContext } from './references.js';

/** The cell that holds the formula, from 0. In a `shared` formula, relative references are distances from it. */
export interface FormulaPlace {
  row: number;
  column: number;
  shared: boolean;
}

const UNREADABLE = 'a formula that cannot be shown';
/** Tokens 0x03 to 0x11. */
const OPERATORS = ['+', '-', '*', '/', '^', '&', '<', '<=', '=', '>=', '>', '<>', ' ', ',', ':'];
/** The function whose first argument is the name of the one that is called. */
const USER_DEFINED = 255;
const [LAST_ROW, LAST_COLUMN] = [0xffff, 0xff];
const [ROW_IS_RELATIVE, COLUMN_IS_RELATIVE] = [0x8000, 0x4000];

/** The text of a formula, which XLS stores as its length, tokens in reverse Polish notation, and array constants. */
export function formulaText(stored: Buffer, place: FormulaPlace, context: FormulaContext): string {
  try {
    const end = 2 + stored.readUInt16LE(0);
    const [tokens, extra] = [stored.subarray(2, end), stored.subarray(end)].map((part) => new RecordReader(0, [part]));
    return `=${withoutFunctionPrefixes(decompile(tokens!, extra!, place, context))}`;
  } catch {
    // The cell's value is still right, so a rare token must not fail the workbook.
    return UNREADABLE;
  }
}

function decompile(tokens: RecordReader, extra: RecordReader, place: FormulaPlace, context: FormulaContext): string {
  const stack: string[] = [];
  const take = (count: number): string[] => {
    if (!(count <= stack.length)) throw new Error('too few operands');
    return stack.splice(stack.length - count);
  };
  const call = (id: number, count: number | undefined): string => {
    const operands = take(count ?? FUNCTIONS.get(id)?.operands ?? NaN);
    return `${known(id === USER_DEFINED ? operands.shift() : FUNCTIONS.get(id)?.name)}(${operands.join()})`;
  };
  /** What the next token puts on the stack, if anything. */
  const next = (): string | undefined => {
    const byte = tokens.u8();
    // Bits 5 and 6 of an operand's token are its class, which does not show in the text.
    const token = byte < 0x20 ? byte : (byte & 0x1f) | 0x20;
    if (token >= 0x03 && token <= 0x11) return take(2).join(OPERATORS[token - 0x03]);
    // prettier-ignore
    switch (token) {
      case 0x12: return `+${take(1)[0]}`;
      case 0x13: return `-${take(1)[0]}`;
      case 0x14: return `${take(1)[0]}%`;
      case 0x15: return `(${take(1)[0]})`;
      case 0x16: return '';
      case 0x17: return quoted(tokens.text(tokens.u8()));
      case 0x19: return skipAttribute(tokens) ? `SUM(${take(1)[0]})` : undefined;
      case 0x1c: return errorName(tokens.u8());
      case 0x1d: return booleanValue(tokens.u8() !== 0).text;
      case 0x1e: return String(tokens.u16());
      case 0x1f: return plainNumber(tokens.f64()).text;
      case 0x20: tokens.skip(7); return arrayConstant(extra);
      case 0x21: return call(tokens.u16(), undefined);
      case 0x22: { const count = tokens.u8() & 0x7f; return call(tokens.u16(), count); }
      case 0x23: return known(context.names[tokens.u32() - 1]);
      case 0x24: case 0x2c: return reference(tokens, 1, token === 0x2c ? place : undefined);
      case 0x25: case 0x2d: return reference(tokens, 2, token === 0x2d ? place : undefined);
      // These four only cache the result of the tokens that follow.
      case 0x26: extra.skip(extra.u16() * 8); return void tokens.skip(6);
      case 0x27: case 0x28: return void tokens.skip(6);
      case 0x29: return void tokens.skip(2);
      case 0x2a: tokens.skip(4); return '#REF!';
      case 0x2b: tokens.skip(8); return '#REF!';
      case 0x39: return externalName(tokens, context);
      case 0x3a: case 0x3b:
        return sheetPrefix(tokens.u16(), context) + reference(tokens, token - 0x39, place.shared ? place : undefined);
      case 0x3c: tokens.skip(6); return '#REF!';
      case 0x3d: tokens.skip(10); return '#REF!';
      default: throw new Error('unknown token');
    }
  };
  while (!tokens.done) {
    const text = next();
    if (text !== undefined) stack.push(text);
  }
  return known(stack.length === 1 ? stack[0] : undefined);
}

function known<T>(value: T | undefined): T {
  if (value === undefined) throw new Error('unknown name');
  return value;
}

function quoted(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

/** Attributes are jumps and white space, but for one that stands for `SUM`, for which this returns true. */
function skipAttribute(tokens: RecordReader): boolean {
  const [CHOOSE, SUM] = [0x04, 0x10];
  const [flags, count] = [tokens.u8(), tokens.u16()];
  if (flags & CHOOSE) tokens.skip((count + 1) * 2);
  return (flags & SUM) !== 0;
}

/** A cell or, with two `corners`, a range. */
function reference(tokens: RecordReader, corners: number, origin?: FormulaPlace): string {
  const stored = Array.from({ length: corners }, () => tokens.u16());
  const places = stored.map((row) => {
    const bits = tokens.u16();
    const [rowMoves, columnMoves] = [bits & ROW_IS_RELATIVE, bits & COLUMN_IS_RELATIVE];
    const y = (row + (rowMoves && origin ? origin.row : 0)) & LAST_ROW;
    const x = (bits + (columnMoves && origin ? origin.column : 0)) & LAST_COLUMN;
    return { x, y, row: `${rowMoves ? '' : '$'}${y + 1}`, column: `${columnMoves ? '' : '$'}${columnName(x)}` };
  });
  const [first, last] = places;
  if (first?.y === 0 && last?.y === LAST_ROW) return `${first.column}:${last.column}`;
  if (first?.x === 0 && last?.x === LAST_COLUMN) return `${first.row}:${last.row}`;
  return places.map(({ row, column }) => column + row).join(':');
}

function sheetPrefix(index: number, { books, sheetRanges }: FormulaContext): string {
  const { book, first, last } = known(sheetRanges[index]);
  const { file, sheets } = known(books[book]);
  if (sheets[first] === undefined) return '#REF!';
  const name = (file ? `[${file}]` : '') + sheets[first] + (last > first ? `:${known(sheets[last])}` : '');
  return /^\p{L}[\p{L}\p{N}_.:]*$/u.test(name) ? `${name}!` : `'${name.replaceAll("'", "''")}'!`;
}

function externalName(tokens: RecordReader, { books, sheetRanges, names }: FormulaContext): string {
  const book = known(books[known(sheetRanges[tokens.u16()]).book]);
  const name = known((book.names.length > 0 ? book.names : names)[tokens.u32() - 1]);
  return book.file ? `[${book.file}]!${name}` : name;
}

function arrayConstant(extra: RecordReader): string {
  const [columns, rows] = [extra.u8() + 1, extra.u16() + 1];
  const element = (): string => {
    const [NUMBER, STRING, BOOLEAN, ERROR] = [1, 2, 4, 16];
    const type = extra.u8();
    if (type === NUMBER) return plainNumber(extra.f64()).text;
    if (type === STRING) return quoted(extra.text(extra.u16()));
    const code = extra.bytes(8)[0]!;
    if (type === BOOLEAN) return booleanValue(code !== 0).text;
    return type === ERROR ? errorName(code) : '';
  };
  return `{${Array.from({ length: rows }, () => Array.from({ length: columns }, element).join()).join(';')}}`;
}
