import { quote } from '../../core/text.js';

const CURRENCY_NAME = /currency|währung|waehrung|devise|moneda|valuta|^ccy$|^curr?$/i;

/** Whether a text column holds the currency of its row's amounts, going by its name or some of its values. */
export function namesCurrencies(name: string, values: string[]): boolean {
  const codes = Intl.supportedValuesOf('currency');
  return CURRENCY_NAME.test(name) || values.every((value) => codes.includes(value) || /^\p{Sc}$/u.test(value));
}

export function mixedCurrencyNote(name: string, distinct: number): string {
  return `The column ${quote(name)} names ${distinct} currencies. A sum or mean of amounts mixes them, unless it is taken for each currency.`;
}
