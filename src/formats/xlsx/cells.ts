import { walkXml } from '../office/xml.js';
import { plainNumber, type NumberFormat } from './number-formats.js';

const MAX_ROWS = 1_048_576;
const MAX_COLUMNS = 16_384;
/** Pronunciation guides, which would run into the text that they explain. */
const SKIPPED = ['rPh'];

interface Cell {
  value: string;
  format: NumberFormat;
  type?: string;
  formula?: string;
}

export function stringsIn(xml: string): string[] {
  const strings: string[] = [];
  const open = (name: string): unknown => name === 'si' && strings.push('');
  walkXml(xml, { open, text: (text, parent) => parent === 't' && (strings[strings.length - 1] += text) }, SKIPPED);
  return strings;
}

/** Each row from the first, with holes where rows or cells are empty. */
export function rowsIn(
  xml: string,
  strings: string[],
  formats: NumberFormat[],
  onRow: (length: number) => void,
): string[][] {
  const rows: string[][] = [];
  let cells: string[] = [];
  let [row, column] = [-1, -1];
  let cell: Cell = { value: '', format: plainNumber };
  const open = (name: string, attribute: (name: string) => string | undefined): void => {
    if (name === 'row') [row, column, cells] = [Number(attribute('r') ?? row + 2) - 1, -1, []];
    else if (name === 'f') cell.formula = '';
    else if (name === 'c') {
      column = columnOf(attribute('r')) ?? column + 1;
      cell = { value: '', type: attribute('t'), format: formats[Number(attribute('s') ?? 0)] ?? plainNumber };
    }
  };
  const text = (text: string, parent: string): void => {
    if (parent === 'v' || parent === 't') cell.value += text;
    else if (parent === 'f') cell.formula += text;
  };
  const close = (name: string): void => {
    if (name === 'c') {
      if (!(row < MAX_ROWS && column < MAX_COLUMNS)) throw new Error('a cell lies outside its sheet');
      const value = unescaped(textOf(cell, strings));
      if (value) cells[column] = value;
    } else if (name === 'row' && cells.length > 0) {
      onRow(cells.reduce((length, value) => length + value.length, cells.length));
      rows[row] = cells;
    }
  };
  walkXml(xml, { open, text, close }, SKIPPED);
  return rows;
}

function textOf({ value, format, type = 'n', formula }: Cell, strings: string[]): string {
  // A program that writes formulas without working them out leaves no value. Empty text is a value.
  if (value === '') return formula === undefined || type === 'str' ? '' : `=${formula || '(shared formula)'}`;
  if (type === 's') return strings[Number(value)] ?? '';
  if (type === 'b') return /^(1|true)$/.test(value) ? 'TRUE' : 'FALSE';
  return type === 'n' && Number.isFinite(Number(value)) ? format(Number(value)) : value;
}

/** From 0, for a reference such as `AB12`. */
function columnOf(reference: string | undefined): number | undefined {
  if (!reference) return undefined;
  let column = 0;
  for (let index = 0; reference.charCodeAt(index) > 64; index++)
    column = column * 26 + (reference.charCodeAt(index) & 31);
  return column - 1;
}

/** A character that XML cannot hold is stored as `_x000D_`. */
function unescaped(text: string): string {
  return text.replace(/_x([\dA-F]{4})_/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}
