/** The one reading of a table, which statistics and SQL share. `read.ts` gives it, having seen every row. */
export interface Table {
  columns: Column[];
  rowCount: number;
  /** The first five rows, as the file spells them. */
  firstRows: string[][];
  /** Sentences for the caller: rows left out, rows that look suspect, other sheets. Each column has its own too. */
  notes: string[];
  /** The decimal mark and date order that the table's own values prove. */
  variants?: Variants;
  /** For each column that can be read two ways, what would settle it. */
  ambiguous?: (keyof Variants)[];
  /** Set if any CSV parser would get the rows' values from the file, so that an engine can load it directly. */
  plain?: PlainCsv;
}

export interface TableOptions {
  encoding?: string;
  sheet?: string;
  /** From 1, or 0 for none. Left out, the header is looked for. */
  headerRow?: number;
  /** How many rows the header has, not counting empty ones. Left out, that is judged. */
  headerRows?: number;
  /** The names of the columns to read as they are typed, in any letter case. */
  text?: string[];
  /** The variants of related tables, used where this table's own values are ambiguous. */
  variants?: Variants;
}

/** One of two ways to parse a cell: 0 is a decimal point or day first, 1 a decimal comma or month first. */
export type Variant = 0 | 1;

export interface Variants {
  decimals: Variant | undefined;
  dates: Variant | undefined;
}

/** The variant of all the columns or files that have one, if they agree. */
export function unanimous(variants: (Variant | undefined)[]): Variant | undefined {
  const [variant, other] = new Set(variants.filter((each) => each !== undefined));
  return other === undefined ? variant : undefined;
}

export interface ReadOptions extends TableOptions {
  /** A temporary file for the rows' values, as `stagedLines` has them. With `unlessPlain`, a plain CSV gets none. */
  stage?: { file: string; unlessPlain: boolean };
}

/**
 * A cell in the standard spelling of its column's type: `-1234.5`,
 * `2024-01-31`, `2024-01-31T09:30:00.250` (ending in `Z`, if `zoned`), `true` or `false`. It is `null` if the cell is
 * empty or does not fit the type. Numbers are text so that they stay exact.
 */
export type Value = string | null;

export type Column = {
  /** Never empty, and unique in its table whatever the letter case. */
  name: string;
  /** How many of its values are `null`, not counting those that do not fit. */
  empty: number;
  /** Sentences for the caller: values that do not fit, two possible readings, mixed currencies. */
  notes: string[];
  /** How many cells do not fit its type, and so are `null`. */
  misfits?: number;
  /** Whether it is text because it holds versions or clause numbers, such as 3.9 and 3.10. */
  isNumbering?: boolean;
  /** How many different values it has, and the commonest. Absent if there are too many to count. */
  tally?: { distinct: number; commonest: [value: string, count: number][] };
  /** Set in place of `tally`: it has more spellings than this. */
  distinctOver?: number;
} & (
  | {
      type: 'number';
      /** The digits in all, at most 38, and after the point that hold every value exactly. Absent if none do. */
      decimal?: { precision: number; scale: number };
      /** The currency, `%` or unit of measure. A column that mixes them is text, with values such as `1234.5 €`. */
      unit?: string;
      min: number;
      max: number;
      mean: number;
      /** Exact. */
      sum: string;
    }
  | { type: 'date'; hasTime: boolean; zoned: boolean; earliest?: string; latest?: string }
  | { type: 'boolean' | 'text' | 'empty' }
);

/**
 * Uncompressed UTF-8 with one kind of line ending, `"` for quotes and `""` inside them. After the header, if there is
 * one, each line is a row with a cell for each column, in a spelling that SQL casts to the column's type. An empty
 * cell, quoted or not, is `null`.
 */
export interface PlainCsv {
  /** One character. */
  delimiter: string;
  hasHeader: boolean;
}
