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
import { formulaText } from './formulas.js';
import { errorName, RECORD, type RecordReader } from './records.js';
import type { FormulaContext } from './references.js';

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
 * Where a formula gives text, LibreOffice may store 0 as its result. So that 0 is not trusted if the formula is a bare
 * reference, or has a string or a function that can give one.
 */
const MAY_GIVE_TEXT =
  /^=(?!(SUM|COUNT)\w*\()(.*(["&]|\b(CONCATENATE|UPPER|LOWER|PROPER|LEFT|RIGHT|MID|TRIM|CHAR|[HV]?LOOKUP|INDEX)\()|(.*!)?[$\w]+$)/s;
/** Libraries that write formulas store empty text as the result, which a sum or arithmetic cannot give. */
const GIVES_NUMBER = /^=((SUM|COUNT|AVERAGE|MIN|MAX|ROUND)\w*\([^"&]*|[$\w.]+([-+*/][$\w.]+)+)$/;
/** The token of a cell whose formula is a shared or an array formula, and the cell where that is stored. */
const POINTS_TO_FORMULA = 0x01;
/** Byte offsets in a `Row` and in a `Formula` record, and those of the tokens of a shared and of an array formula. */
const ROW_FLAGS_AT = 12;
const FORMULA = { resultType: 6, resultCode: 8, resultTag: 12, tokens: 20 };
const [SHARED_TOKENS_AT, ARRAY_TOKENS_AT] = [8, 12];
/** The `resultTag` of a result that is no number. */
const NOT_A_NUMBER = 0xffff;

/** What a cell's record begins with. */
interface Place {
  row: number;
  column: number;
  style: number;
}

type StoredFormula = Place & { tokens: Buffer };

/** Every row that the sheet stores. Its cells may come in any order, but XLS has at most 65,536 rows to hold. */
export function readRows(records: Iterable<RecordReader>, context: CellContext, formulas: boolean): Row[] {
  const reader = new CellReader(context);
  // A chart keeps a copy of its numbers in the same records as cells.
  const substreams: number[] = [];
  for (const record of records) {
    const { type, data } = record;
    if (type === RECORD.BOF) substreams.push(data.readUInt16LE(2));
    else if (type === RECORD.EOF) substreams.pop();
    else if (WORKSHEET_SUBSTREAMS.includes(substreams.at(-1)!) && data.length >= 3) reader.read(record);
  }
  return reader.finish(formulas);
}

class CellReader {
  readonly #rows: (Row | undefined)[] = [];
  readonly #formulas: StoredFormula[] = [];
  /** Shared and array formulas, by `groupKey`. */
  readonly #groups = new Map<string, { tokens: Buffer; isArray: boolean }>();

  constructor(private readonly context: CellContext) {}

  read(record: RecordReader): void {
    const { type, data } = record;
    switch (type) {
      case RECORD.Row:
        this.#rowAt(record.u16()).hidden = (data[ROW_FLAGS_AT]! & ROW_IS_HIDDEN) !== 0;
        return;
      case RECORD.LabelSst:
        return this.#putText(readPlace(record), this.context.strings[record.u32()]);
      case RECORD.Label:
      case RECORD.RString:
        return this.#putText(readPlace(record), record.text(record.u16()));
      case RECORD.Number:
        return this.#putNumber(readPlace(record), record.f64());
      case RECORD.RK:
      case RECORD.MulRk:
        return this.#readRkNumbers(record);
      case RECORD.BoolErr:
        return this.#putValue(readPlace(record), booleanOrError(record.u8(), record.u8() === 1));
      case RECORD.Formula:
        return this.#readFormula(record);
      case RECORD.String:
      case RECORD.ShrFmla:
      case RECORD.Array:
        return this.#readAfterFormula(record);
    }
  }

  finish(showsFormulas: boolean): Row[] {
    for (const formula of this.#formulas) this.#applyFormula(formula, showsFormulas);
    return this.#rows.filter((row) => row !== undefined);
  }

  /** After the row and the first column come six bytes for each cell. */
  #readRkNumbers(record: RecordReader): void {
    const [row, first] = [record.u16(), record.u16()];
    const count = Math.floor((record.data.length - 4) / 6);
    for (let column = first; column < first + count; column++) {
      this.#putNumber({ row, column, style: record.u16() }, rkNumber(record.u32()));
    }
  }

  #readFormula(record: RecordReader): void {
    const { data } = record;
    const place = readPlace(record);
    if (data.readUInt16LE(FORMULA.resultTag) === NOT_A_NUMBER) this.#putValue(place, otherResult(data));
    else this.#putNumber(place, record.f64());
    this.#formulas.push({ ...place, tokens: data.subarray(FORMULA.tokens) });
  }

  /** The text that the last formula gives, or the tokens that it shares with other cells. */
  #readAfterFormula(record: RecordReader): void {
    const formula = this.#formulas.at(-1);
    if (!formula) return;
    if (record.type === RECORD.String) return this.#putText(formula, record.text(record.u16()));
    const isArray = record.type === RECORD.Array;
    const tokens = record.data.subarray(isArray ? ARRAY_TOKENS_AT : SHARED_TOKENS_AT);
    this.#groups.set(groupKey(formula), { tokens, isArray });
  }

  #applyFormula(stored: StoredFormula, showsFormulas: boolean): void {
    const { row, column, tokens } = stored;
    const group = tokens[2] === POINTS_TO_FORMULA ? this.#groups.get(groupKey(stored)) : undefined;
    const text = formulaText(group?.tokens ?? tokens, { row, column, shared: group?.isArray === false }, this.context);
    const cell = this.#rows[row]?.cells[column];
    const [formula, link] = [group?.isArray ? `{${text}}` : text, linkInFormula(text)];
    const isPlaceholder = cell
      ? this.context.byLibreOffice && cell.kind === 'number' && cell.value === 0 && MAY_GIVE_TEXT.test(text)
      : GIVES_NUMBER.test(text);
    if (isPlaceholder) this.#put(stored, { kind: 'unsaved', text: '', formula });
    else if (showsFormulas) this.#put(stored, { ...(cell ?? { kind: 'empty', text: '' }), formula, link });
    else if (cell && link) cell.link = link;
  }

  #putText(place: Place, content: CellText | undefined): void {
    if (content === undefined) throw new Error('a cell refers to a string that is missing');
    this.#put(place, textCell(content, this.context.struck[place.style]));
  }

  #putNumber(place: Place, value: number): void {
    this.#putValue(place, (this.context.formats[place.style] ?? plainNumber)(value));
  }

  #putValue(place: Place, value: CellValue | undefined): void {
    this.#put(place, struckIf(this.context.struck[place.style], value));
  }

  #put({ row, column }: Place, cell: Cell | undefined): void {
    checkPosition(row + 1, column);
    if (cell) this.#rowAt(row).cells[column] = cell;
  }

  #rowAt(index: number): Row {
    return (this.#rows[index] ??= { number: index + 1, hidden: false, cells: [] });
  }
}

function readPlace(record: RecordReader): Place {
  return { row: record.u16(), column: record.u16(), style: record.u16() };
}

/** The row and column that follow `POINTS_TO_FORMULA`. */
function groupKey({ tokens }: StoredFormula): string {
  return tokens.toString('hex', 3, 7);
}

function booleanOrError(code: number, isError: boolean): CellValue {
  return isError ? { kind: 'error', text: errorName(code) } : booleanValue(code !== 0);
}

/** A formula's result that is no number. Text comes in a `String` record of its own. */
function otherResult(data: Buffer): CellValue | undefined {
  const [BOOLEAN, ERROR] = [1, 2];
  const type = data[FORMULA.resultType];
  return type === BOOLEAN || type === ERROR ? booleanOrError(data[FORMULA.resultCode]!, type === ERROR) : undefined;
}

const double = new DataView(new ArrayBuffer(8));

/** 30 bits of an integer, or the top 30 of a double. The other two say which, and whether to divide by 100. */
function rkNumber(bits: number): number {
  double.setUint32(0, bits & ~3);
  const value = bits & 2 ? bits >> 2 : double.getFloat64(0);
  return bits & 1 ? value / 100 : value;
}
