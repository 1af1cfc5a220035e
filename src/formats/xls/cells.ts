import { checkPosition, type Cell, type CellValue, type Row } from '../sheets/sheet.js';
import {
  booleanValue,
  linkInFormula,
  plainNumber,
  struckIf,
  textCell,
  type CellText,
  type NumberFormat,
} from '../sheets/values.js';
import { formulaText, type FormulaContext } from './formulas.js';
import { errorName, RECORD, type RecordReader } from './records.js';

/** What a workbook's cells refer to. */
export interface CellContext extends FormulaContext {
  strings: CellText[];
  formats: NumberFormat[];
  /** By cell style. */
  struck: boolean[];
  byLibreOffice?: boolean;
}

const WORKSHEET_SUBSTREAMS = [0x10, 0x40];
const ROW_IS_HIDDEN = 0x20;
/**
 * When LibreOffice converts a workbook it stores 0 in place of a formula's text. Its 0
 * is not trusted if the formula is a bare reference, or has a string or a function that can give one.
 */
const MAY_GIVE_TEXT =
  /^=(?!(SUM|COUNT)\w*\()(.*(["&]|\b(CONCATENATE|UPPER|LOWER|PROPER|LEFT|RIGHT|MID|TRIM|CHAR|[HV]?LOOKUP|INDEX)\()|(.*!)?[$\w]+$)/s;
/** Libraries that write formulas store empty text as the result, which a sum or arithmetic cannot give. */
const GIVES_NUMBER = /^=((SUM|COUNT|AVERAGE|MIN|MAX|ROUND)\w*\([^"&]*|[$\w.]+([-+*/][$\w.]+)+)$/;
/** The token of a cell whose formula is a shared or an array formula, and the cell where that is stored. */
const POINTS_TO_FORMULA = 0x01;

/** Every row that the sheet stores. Its cells may come in any order, but XLS has at most 65,536 rows to hold. */
export function readRows(records: Iterable<RecordReader>, context: CellContext, formulas: boolean): Row[] {
  const rows: (Row | undefined)[] = [];
  const rowAt = (index: number): Row => (rows[index] ??= { number: index + 1, hidden: false, cells: [] });
  const put = (row: number, column: number, cell: Cell | undefined): void => {
    checkPosition(row + 1, column);
    if (cell) rowAt(row).cells[column] = cell;
  };
  const number = (style: number, value: number): Cell | undefined =>
    struckIf(context.struck[style], (context.formats[style] ?? plainNumber)(value));
  const label = (style: number, content: CellText | undefined): Cell | undefined => {
    if (content === undefined) throw new Error('a cell refers to a string that is missing');
    return textCell(content, context.struck[style]);
  };
  const stored: { row: number; column: number; style: number; tokens: Buffer }[] = [];
  const groups = new Map<string, { tokens: Buffer; isArray: boolean }>();
  // A chart keeps a copy of its numbers in the same records as cells.
  const substreams: number[] = [];

  for (const record of records) {
    const { type, data } = record;
    if (type === RECORD.BOF) substreams.push(data.readUInt16LE(2));
    else if (type === RECORD.EOF) substreams.pop();
    if (!WORKSHEET_SUBSTREAMS.includes(substreams.at(-1)!) || data.length < 3) continue;
    const formula = stored.at(-1);
    if (type === RECORD.Row) rowAt(record.u16()).hidden = (data[12]! & ROW_IS_HIDDEN) !== 0;
    else if (type === RECORD.LabelSst)
      put(record.u16(), record.u16(), label(record.u16(), context.strings[record.u32()]));
    else if (type === RECORD.Label || type === RECORD.RString)
      put(record.u16(), record.u16(), label(record.u16(), record.text(record.u16())));
    else if (type === RECORD.Number) put(record.u16(), record.u16(), number(record.u16(), record.f64()));
    else if (type === RECORD.RK || type === RECORD.MulRk) {
      const [row, first] = [record.u16(), record.u16()];
      for (let index = 0; 10 + index * 6 <= data.length; index++)
        put(row, first + index, number(record.u16(), rkNumber(record.u32())));
    } else if (type === RECORD.BoolErr)
      put(record.u16(), record.u16(), struckIf(context.struck[record.u16()], booleanOrError(data[6]!, data[7] === 1)));
    else if (type === RECORD.Formula) {
      const [row, column, style] = [record.u16(), record.u16(), record.u16()];
      put(
        row,
        column,
        data.readUInt16LE(12) === 0xffff
          ? struckIf(context.struck[style], otherResult(data))
          : number(style, record.f64()),
      );
      stored.push({ row, column, style, tokens: data.subarray(20) });
    } else if (type === RECORD.String && formula)
      put(formula.row, formula.column, label(formula.style, record.text(record.u16())));
    else if ((type === RECORD.ShrFmla || type === RECORD.Array) && formula) {
      const isArray = type === RECORD.Array;
      groups.set(formula.tokens.toString('hex', 3, 7), { tokens: data.subarray(isArray ? 12 : 8), isArray });
    }
  }

  for (const { row, column, tokens } of stored) {
    const group = tokens[2] === POINTS_TO_FORMULA ? groups.get(tokens.toString('hex', 3, 7)) : undefined;
    const text = formulaText(group?.tokens ?? tokens, { row, column, shared: group?.isArray === false }, context);
    const cell = rows[row]?.cells[column];
    const [formula, link] = [group?.isArray ? `{${text}}` : text, linkInFormula(text)];
    const isPlaceholder = cell
      ? context.byLibreOffice && cell.kind === 'number' && cell.value === 0 && MAY_GIVE_TEXT.test(text)
      : GIVES_NUMBER.test(text);
    if (isPlaceholder) put(row, column, { kind: 'unsaved', text: '', formula });
    else if (formulas) put(row, column, { ...(cell ?? { kind: 'empty', text: '' }), formula, link });
    else if (cell && link) cell.link = link;
  }
  return rows.filter((row) => row !== undefined);
}

function booleanOrError(code: number, isError: boolean): CellValue {
  return isError ? { kind: 'error', text: errorName(code) } : booleanValue(code !== 0);
}

/** A formula's result that is no number. Text comes in a `String` record of its own. */
function otherResult(data: Buffer): CellValue | undefined {
  const [BOOLEAN, ERROR] = [1, 2];
  return data[6] === BOOLEAN || data[6] === ERROR ? booleanOrError(data[8]!, data[6] === ERROR) : undefined;
}

const double = new DataView(new ArrayBuffer(8));

/** 30 bits of an integer, or the top 30 of a double. The other two say which, and whether to divide by 100. */
function rkNumber(bits: number): number {
  double.setUint32(0, bits & ~3);
  const value = bits & 2 ? bits >> 2 : double.getFloat64(0);
  return bits & 1 ? value / 100 : value;
}
