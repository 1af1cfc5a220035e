import { decodeEntities } from '../office/xml.js';
import type { Cell, CellComment, CellValue } from '../sheets/sheet.js';
import {
  affixesOf,
  booleanValue,
  isoValue,
  linkInFormula,
  percentage,
  plainNumber,
  struckIf,
  textCell,
  type TextRun,
} from '../sheets/values.js';
import type { RawAttributes } from '../sheets/xml-stream.js';
import { formulaText } from './formulas.js';

/** What a cell's element has held so far. */
export interface OpenCell {
  attributes: RawAttributes;
  text: string;
  /** The same text, by font. */
  runs: TextRun[];
  paragraphs: number;
  link?: string;
  comments?: CellComment[];
}

/** `struck` is what the cell's style says. */
export function cellOf(
  { attributes, text, runs, paragraphs, link, comments }: OpenCell,
  struck?: boolean,
): Cell | undefined {
  const value = valueOf(attributes, text);
  const hasOwnFonts = value?.kind === 'text' && runs.some((run) => run.struck !== undefined);
  let cell = hasOwnFonts ? textCell(runs, struck) : struckIf(struck, value);
  if (attributes['table:formula']) {
    const formula = formulaText(attributes['table:formula']);
    const hasResult = attributes['office:value-type'] !== undefined || paragraphs > 0;
    cell ??= { kind: hasResult ? 'empty' : 'unsaved', text: '' };
    cell.formula = attributes['table:number-matrix-rows-spanned'] ? `{${formula}}` : formula;
    cell.link = linkInFormula(formula);
  }
  if (comments) cell = { ...(cell ?? { kind: 'empty', text: '' }), comments };
  if (cell && link) cell.link = link;
  return cell;
}

/** A cell stores its exact value in attributes, beside the text that it `shows`. */
function valueOf(attributes: RawAttributes, shows: string): CellValue | undefined {
  const type = attributes['office:value-type'];
  if (attributes['calcext:value-type'] === 'error') return { kind: 'error', text: shows };
  if (type === 'date') return isoValue(attributes['office:date-value'] ?? shows);
  if (type === 'time') return isoValue(attributes['office:time-value'] ?? shows);
  if (type === 'boolean') return booleanValue(attributes['office:boolean-value'] === 'true');
  const value = Number(attributes['office:value'] || NaN);
  if (type === 'string' || !Number.isFinite(value)) {
    const text = decodeEntities(attributes['office:string-value'] ?? '') || shows;
    return text ? { kind: 'text', text } : undefined;
  }
  // LibreOffice stores a formula's TRUE as 1, and shows the word.
  if (shows === (value ? 'TRUE' : 'FALSE')) return booleanValue(value !== 0);
  if (type === 'percentage') return percentage(value);
  const number = plainNumber(value);
  if (type === 'float' && shows === number.text) return number;

  const [, before = '', digits = '', after = shows] = /^(\D*)(\d(?:.*\d)?)(\D*)$/s.exec(shows) ?? [];
  const { currency = attributes['office:currency'], ...words } = affixesOf(before, after);
  // A postal code, an invoice number or the like, whose leading zeros are only in its format.
  if (!currency && /^0[\d -]+$/.test(digits) && Number(digits.replace(/\D/g, '')) === value)
    return { kind: 'text', text: shows };
  return { ...number, currency, ...(isScaled(digits, value) ? {} : words) };
}

/** Whether the digits are not the value rounded, as in `1.2M`, whose M is true only of them. The locale is not known. */
function isScaled(digits: string, value: number): boolean {
  const whole = Number(digits.replace(/\D/g, ''));
  const decimals = /[.,](\d+)$/.exec(digits)?.[1]!.length ?? 0;
  return digits !== '' && ![0, decimals].some((places) => Math.abs(Math.abs(value) * 10 ** places - whole) <= 1);
}
