import { decodeEntities } from '../office/xml.js';
import type { CellValue } from '../sheets/sheet.js';
import { affixesOf, booleanValue, isoValue, percentage, plainNumber } from '../sheets/values.js';
import type { RawAttributes } from '../sheets/xml-stream.js';

/** A cell stores its exact value in attributes, beside the text that it `shows`. */
export function valueOf(attributes: RawAttributes, shows: string): CellValue | undefined {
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

/** OpenFormula's `of:=SUM([.A1:.A3];[$Costs.B1])` in the notation of Excel: `=SUM(A1:A3,Costs!B1)`. */
export function formulaText(stored: string): string {
  const token = /"[^"]*"|\[((?:'[^']*'|[^\]'])*)\]|COM\.MICROSOFT\.|(?<=\])!|[;|~]/g;
  const replacements: Record<string, string> = { ';': ',', '|': ';', '~': ',', '!': ' ', 'COM.MICROSOFT.': '' };
  const formula = decodeEntities(stored);
  if (!/^(of|oooc):/.test(formula)) return formula.replace(/^\w+:=/, '=');
  return formula
    .replace(/^\w+:/, '')
    .replace(token, (text, reference?: string) =>
      reference ? referenceText(reference) : (replacements[text] ?? text),
    );
}

function referenceText(reference: string): string {
  const sheet = String.raw`\$?((?:'[^']*')+|[^.':]*)`;
  const match = new RegExp(String.raw`^${sheet}\.([^:]+)(?::${sheet}\.(.+))?$`).exec(reference);
  // A reference to another file has no like in Excel's notation.
  if (!match) return `[${reference}]`;
  const [, firstSheet, first, lastSheet, last] = match;
  const sheets = lastSheet && lastSheet !== firstSheet ? `${firstSheet}:${lastSheet}` : firstSheet;
  return `${sheets ? `${sheets}!` : ''}${first}${last ? `:${last}` : ''}`;
}
