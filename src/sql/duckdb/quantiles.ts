// DuckDB cuts a quantile of decimals to their own scale, so the median of 0.5 and 1.0 would be 0.7.
import { tokensOf } from '../statement.js';

/** Makes a number a double, as `avg` does, and leaves a date or a text as it is. */
export const UNROUNDED_MACRO = 'create temp macro unrounded(x double) as x, (x) as x';

const INTERPOLATES = /^(median|mad|quantile_cont|percentile_cont)$/i;
const ENDS_VALUE = /^([,)]|order|asc|desc|nulls|ignore|respect)$/i;

/** Wraps in `unrounded()` the values that an aggregate interpolates between. */
export function withUnroundedQuantiles(sql: string): string {
  const tokens = [...tokensOf(sql, 'postgres')];
  const words = tokens.map(({ text }) => text.toLowerCase());
  const insertions = new Map<number, string>();
  for (const [at, word] of words.entries()) {
    const isCall = INTERPOLATES.test(word) && words[at + 1] === '(' && !namesColumns(words, at);
    const first = isCall ? startOfValue(words, at) : undefined;
    if (first === undefined) continue;
    const end = endOfValue(words, first);
    if (end === first || end === words.length) continue;
    insertions.set(tokens[first]!.start, ' unrounded(').set(tokens[end]!.start, ') ');
  }
  const cuts = [0, ...insertions.keys()].sort((a, b) => a - b);
  return cuts.map((cut, at) => (insertions.get(cut) ?? '') + sql.slice(cut, cuts[at + 1])).join('');
}

/** A table may be named so too: `with median(x) as (…)`, or `from (…) as median(x)`. */
function namesColumns(words: string[], name: number): boolean {
  const end = words.indexOf(')', name);
  return words[name - 1] === 'as' || /^as (\(|materialized|not)$/.test(words.slice(end + 1, end + 3).join(' '));
}

function startOfValue(words: string[], call: number): number | undefined {
  // As in `price.quantile_cont(0.5)`, the value may stand before the call.
  if (words[call - 1] === '.') return undefined;
  const first = /^(distinct|all)$/.test(words[call + 2] ?? '') ? call + 3 : call + 2;
  const end = endOfValue(words, first);
  if (words.slice(end, end + 6).join(' ') === ') within group ( order by') return end + 6;
  return words[call] === 'percentile_cont' ? undefined : first;
}

function endOfValue(words: string[], first: number): number {
  let at = first;
  for (let depth = 0; at < words.length && (depth > 0 || !ENDS_VALUE.test(words[at]!)); at++)
    depth += /^[([{]$/.test(words[at]!) ? 1 : /^[)\]}]$/.test(words[at]!) ? -1 : 0;
  return at;
}
