import { ToolError } from '../../../core/errors.js';
import { count, quote } from '../../../core/text.js';
import { escapeXml, type LocatedElement } from '../../office/edit/tree.js';
import { cellName, columnOf, MAX_CELL_LENGTH, MAX_COLUMNS, MAX_ROWS } from '../../sheets/sheet.js';
import { serialOf } from '../../sheets/values.js';
import { encodeXstring } from '../cells.js';
import type { NewFormula } from './new-formula.js';
import type { Workbook } from './workbook.js';

export type Value = string | number | boolean | null;

/** What one cell is to hold. */
export interface Write {
  row: number;
  column: number;
  style: number;
  value?: Value;
  formula?: NewFormula;
  /** A stored cell to copy here unchanged, when a totals row moves down. */
  moved?: LocatedElement;
  /** Set if it is part of a totals row that moves. */
  isTotal?: boolean;
}

/** By `cellKey`. */
export type Writes = Map<number, Write>;

export function cellKey(row: number, column: number): number {
  return row * MAX_COLUMNS + column;
}

export function parseCell(name: string): { row: number; column: number } {
  const [, letters = '', digits] = /^\$?([A-Z]{1,3})\$?([1-9]\d*)$/i.exec(name.trim()) ?? [];
  const [row, column] = [Number(digits), columnOf(letters)];
  if (row <= MAX_ROWS && column < MAX_COLUMNS) return { row, column };
  throw new ToolError(
    'invalid_arguments',
    `${quote(name)} is not a cell.`,
    `Name one from A1 to ${cellName(MAX_ROWS, MAX_COLUMNS - 1)}, and its sheet in "sheet".`,
  );
}

export function isBlank({ value, formula, moved }: Write): boolean {
  return !formula && !moved && (value ?? '') === '';
}

/** The cell's XML after the write. Text is stored in the cell itself, so that the shared strings stay as they are. */
export function cellXml(cell: LocatedElement, write: Write, book: Workbook): string {
  const { row, column, style, value, formula, moved } = write;
  const name = cellName(row, column);
  if (moved) return moved.with({ r: name });
  const element = (tag: string, content: string, attributes = ''): string =>
    `<${cell.prefix}${tag}${attributes}>${content}</${cell.prefix}${tag}>`;
  const holding = (content: string, type?: string): string =>
    cell.with({ s: style ? String(style) : undefined, t: type, cm: undefined, vm: undefined }, content);

  if (formula) return holding(element('f', xmlText(formula.text), formula.isArray ? ` t="array" ref="${name}"` : ''));
  if (isBlank(write)) return holding('');
  if (typeof value === 'boolean') return holding(element('v', value ? '1' : '0'), 'b');
  const number = typeof value === 'string' ? serialOf(value, book.context.formats[style], book.from1904) : value;
  if (number !== undefined) return holding(element('v', String(number)));
  const text = String(value);
  if (text.length > MAX_CELL_LENGTH)
    throw new ToolError(
      'too_large',
      `The text for ${name} is over the ${count(MAX_CELL_LENGTH, 'character')} that a cell holds.`,
    );
  return holding(element('is', element('t', xmlText(text), ' xml:space="preserve"')), 'inlineStr');
}

export function xmlText(text: string): string {
  return escapeXml(encodeXstring(text));
}
