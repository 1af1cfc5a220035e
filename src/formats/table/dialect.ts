import Papa from 'papaparse';
import { readNumber } from './numbers.js';

export interface Dialect {
  delimiter: string;
  quoteChar: string;
}

export const PLAIN_CSV: Dialect = { delimiter: ',', quoteChar: '"' };
const TSV: Dialect = { delimiter: '\t', quoteChar: '"' };
const SAMPLE_ROWS = 200;

/** Of two that fit as well, the earlier wins: commas are the likeliest to stand inside values. */
const DIALECTS: Dialect[] = [
  TSV,
  // Many programs write tab-separated values with no quoting at all.
  { delimiter: '\t', quoteChar: '\uffff' },
  ...[';', '|', ',', '; ', ', '].map((delimiter) => ({ delimiter, quoteChar: '"' })),
];

/** `text` has only line feeds for line ends. With `more`, a last row that has not ended is left for the next call. */
export function parseRows(text: string, dialect: Dialect, more: boolean, preview = 0): Papa.ParseResult<string[]> {
  return new Papa.Parser({ ...dialect, newline: '\n', preview }).parse(text, 0, more) as Papa.ParseResult<string[]>;
}

/**
 * The dialect that splits the most rows of a file's start into the same number of cells. Papa Parse's own guess goes
 * by averages over ten rows, which a title or decimal commas mislead.
 */
export function dialectOf(start: string): Dialect {
  const [first = '', ...others] = start.split('\n', SAMPLE_ROWS).filter((line) => line.trim());
  // One column of numbers such as 1,5.
  if (!first.includes(',') && others.length > 0 && others.every((line) => readNumber(line.trim()))) return TSV;
  const scores = DIALECTS.map((dialect) => {
    const { data, errors } = parseRows(start, dialect, false, SAMPLE_ROWS);
    const widths = data.filter((row) => row.join('').trim()).map((row) => row.length);
    const split = widths.filter((width) => width > 1);
    // A mark in some values of a lone column is no separator. Rows of one cell above a table are its title.
    const fromFirstSplit = widths.length - widths.findIndex((width) => width > 1);
    if (widths[0] === 1 && (split.length < 2 || split.length * 2 <= fromFirstSplit)) return 0;
    const usual = commonest(split);
    const hasBadQuotes = errors.some(({ code }) => code === 'InvalidQuotes');
    return split.filter((width) => width === usual).length - (hasBadQuotes ? 0.5 : 0);
  });
  const best = Math.max(...scores);
  return best > 0 ? DIALECTS[scores.indexOf(best)]! : TSV;
}

/** The greater, of two that are as common. */
export function commonest(values: number[]): number {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || b - a)[0]?.[0] ?? 0;
}
