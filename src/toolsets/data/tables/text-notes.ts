import type { CallContext } from '../../../core/operation.js';
import { listOfFirst, quote } from '../../../core/text.js';
import { areAmounts, mixedCurrencyNote, namesCurrencies } from '../../../formats/table/currency.js';
import { readDate } from '../../../formats/table/dates.js';
import { readNumber } from '../../../formats/table/numbers.js';
import { DuckDb } from '../../../sql/duckdb/engine.js';
import type { ProfileRequest, SampledField } from '../../../sql/duckdb/profile.js';

/** What is left of `-$1,200.50` without these is its currency. */
const NOT_CURRENCY = String.raw`[^\p{L}\p{Sc}]`;
const MAX_FIELDS_NAMED = 5;

/** Notes on the text in a stored table, nested or not, where it could make a sum or an order wrong. */
export async function textNotes(table: ProfileRequest, context: CallContext): Promise<string[]> {
  const fields = await context.host.service(DuckDb).run('sampleTextFields', table, context.signal);
  return [...(await currencyNotes(table, fields, context)), ...figuresAsTextNotes(fields)];
}

async function currencyNotes(
  table: ProfileRequest,
  sampled: SampledField[],
  { host, signal }: CallContext,
): Promise<string[]> {
  const fields = sampled.flatMap(({ samples, ...field }) => {
    if (areAmounts(samples)) return { ...field, ignoring: NOT_CURRENCY };
    return namesCurrencies(field.name, samples) ? field : [];
  });
  if (fields.length === 0) return [];
  const counts = await host.service(DuckDb).run('countDistinct', { ...table, fields }, signal);
  return counts.flatMap((distinct, at) => (distinct > 1 ? mixedCurrencyNote(fields[at]!.name, distinct) : []));
}

/** As text, "9.5" is greater than "10.5". Whole numbers get no note, as they are mostly identifiers. */
function figuresAsTextNotes(fields: SampledField[]): string[] {
  const isFraction = (text: string): boolean => /[.,]/.test(text) && readNumber(text)?.unit === '';
  // ISO dates sort in the right order.
  const isLocalDate = (text: string): boolean => !/^\d{4}-\d\d-\d\d/.test(text) && readDate(text) !== undefined;
  const found = fields.filter(({ samples }) => samples.every(isFraction) || samples.every(isLocalDate));
  if (found.length === 0) return [];
  const named = found.slice(0, MAX_FIELDS_NAMED).map(({ name, samples }) => `${quote(name)} (${quote(samples[0])})`);
  return [
    `Text, which sorts and compares as text unless it is cast or parsed with strptime: ${listOfFirst(named, found.length)}.`,
  ];
}
