import { quote } from '../../core/text.js';
import { readNumber } from './numbers.js';

const CURRENCY_NAME = /currency|währung|waehrung|devise|moneda|valuta|(?:^|\.)(?:ccy|curr?)$/i;
const CURRENCY_CODES = new Set(Intl.supportedValuesOf('currency'));

/** Whether a text column holds the currency of its row's amounts, going by its name or some of its values. */
export function namesCurrencies(name: string, values: string[]): boolean {
  return CURRENCY_NAME.test(name) || values.every(isCurrency);
}

/** Whether texts are amounts that each name their currency, as `$5` and `6,50 EUR` do. */
export function areAmounts(values: string[]): boolean {
  return values.every((value) => isCurrency(readNumber(value.trim())?.unit ?? ''));
}

export function isCurrency(text: string): boolean {
  return CURRENCY_CODES.has(text) || /^(?:[A-Z]{0,2}\p{Sc}|kr\.?|Fr\.|zł|Kč)$/u.test(text);
}

export function mixedCurrencyNote(name: string, distinct: number): string {
  return `The column ${quote(name)} names ${distinct} currencies. A sum or mean of amounts mixes them, unless it is taken for each currency.`;
}
