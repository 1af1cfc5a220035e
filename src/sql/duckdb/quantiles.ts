// DuckDB cuts a quantile of decimals to their own scale, so the median of 0.5 and 1.0 would be 0.7.
import { tokensOf, withoutTerminator } from '../statement.js';
import { identifier, type SqlColumn } from './instance.js';
import { DECIMAL_DIGITS } from './values.js';

/** How many more decimals the result of each aggregate may need. */
const ADDED_SCALE = new Map(Object.entries({ median: 1, mad: 2, quantile_cont: 4, percentile_cont: 4 }));
const ENDS_VALUE = /^([,)]|order|asc|desc|nulls|ignore|respect)$/;

/** An expression whose values an aggregate interpolates between. */
interface Operand {
  start: number;
  end: number;
  addedScale: number;
}

/**
 * Multiplies each such operand by 1.0…, which adds decimals. `describe` gives the columns of a query, or nothing if it
 * is invalid, which is how a median of dates or text is told and left alone.
 */
export async function withExactQuantiles(
  sql: string,
  describe: (query: string) => Promise<SqlColumn[] | undefined>,
): Promise<string> {
  const operands = operandsOf(sql);
  if (operands.length === 0) return sql;
  const statement = withoutTerminator(sql, 'postgres');
  const columns = await describe(widened(statement, []));
  if (!columns) return sql;
  const numbers: Operand[] = [];
  for (const operand of operands) if (await describe(widened(statement, [operand]))) numbers.push(operand);
  // A column with no alias is named after its expression.
  const names = columns.map(({ name }, at) => `#${at + 1} as ${identifier(name)}`);
  return `select ${names.join()} ${widened(statement, numbers)}`;
}

function widened(statement: string, operands: Operand[]): string {
  const insertions = new Map<number, string>();
  for (const { start, end, addedScale } of operands)
    insertions.set(start, '(').set(end, `) * 1::decimal(${DECIMAL_DIGITS.short + 1}, ${addedScale}) `);
  const cuts = [0, ...insertions.keys()].sort((a, b) => a - b);
  return `from (${cuts.map((cut, at) => (insertions.get(cut) ?? '') + statement.slice(cut, cuts[at + 1])).join('')}\n)`;
}

function operandsOf(sql: string): Operand[] {
  const tokens = [...tokensOf(sql, 'postgres')];
  const words = tokens.map(({ text }) => text.toLowerCase());
  return words.flatMap((word, at) => {
    const addedScale = ADDED_SCALE.get(word);
    if (!addedScale || words[at + 1] !== '(') return [];
    let first = /^(distinct|all)$/.test(words[at + 2] ?? '') ? at + 3 : at + 2;
    let end = endOfValue(words, first);
    if (words.slice(end, end + 6).join(' ') === ') within group ( order by') {
      first = end + 6;
      end = endOfValue(words, first);
    }
    return end > first && end < words.length
      ? { start: tokens[first]!.start, end: tokens[end]!.start, addedScale }
      : [];
  });
}

function endOfValue(words: string[], first: number): number {
  let depth = 0;
  for (let at = first; at < words.length; at++) {
    if (depth === 0 && ENDS_VALUE.test(words[at]!) && words[at - 1] !== '.') return at;
    depth += /^[([{]$/.test(words[at]!) ? 1 : /^[)\]}]$/.test(words[at]!) ? -1 : 0;
  }
  return words.length;
}
