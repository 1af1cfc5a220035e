import type { Decimal } from './decimal.js';
import { figuresOf, hasFigures, looksLikeTotal, type ParsedRow } from './parsed-row.js';
import { rowName } from './remarks.js';
import { groupSums, sumsAmong, type Figures, type RunningSums } from './totals.js';

/** The columns at the left, where a subtotal leaves empty what the rows of its group fill. */
export const KEY_COLUMNS = 8;
/** Every row is kept until there are this many cells. After that, only rows with an empty key column are. */
const MAX_LEADING_CELLS = 1500;
/** Keeps the search within a few milliseconds. */
const MAX_CELLS = 10_000;
/** Smaller counts, such as those in a column of 0 and 1, often add up by chance. */
const MIN_TELLING_SUM = 5;
/** A sum with this many significant digits is no accident, unlike `20 + 30 = 50`. */
const MIN_PROVING_DIGITS = 3;
/** A row with no label is suspect even if it is this far from a sum, as a subtotal may be out of date. */
const UNLABELLED_SLACK = 0.25;
const TOP: RunningSums = { rows: 0, sums: [] };

/** A counted row, with the columns' sums just before and just after it. */
interface Checkpoint {
  name: string;
  figures: Figures;
  /** Whether it leaves each of the key columns empty. */
  emptyKeys: boolean[];
  isUnlabelled: boolean;
  /** Whether its label has already earned it a note. */
  isNoted: boolean;
  before: RunningSums;
  after: RunningSums;
}

/** A row that is the sum of its group, the `size` rows above or below it. */
interface Match {
  row: Checkpoint;
  /** How many rows come before the group. */
  start: number;
  size: number;
  /** The columns in which it has a sum. */
  columns: number[];
  /** Whether those are all the columns in which the group has amounts. */
  isComplete: boolean;
  /** Whether a sum reaches `MIN_TELLING_SUM`. */
  isTelling: boolean;
  /** Whether it is the exact sum of several rows, and has `MIN_PROVING_DIGITS`. */
  isProof: boolean;
}

/**
 * Finds subtotals that have no word such as `Total`, among the rows that were counted. One row can equal a sum by
 * chance, so it looks for a pattern in the whole table.
 */
export class SubtotalFinder {
  readonly #rows: Checkpoint[] = [];
  /** How many of `#rows` are the table's first rows, with none missing. */
  #leading = 0;
  #cells = 0;
  /** For each column, how many of `#rows` have each value. */
  readonly #tallies: Map<number, number>[] = [];

  /** Whether `add` must get the next row. */
  wants(hasEmptyKey: boolean): boolean {
    return this.#cells < (hasEmptyKey ? MAX_CELLS : MAX_LEADING_CELLS);
  }

  add(parsed: ParsedRow, emptyKeys: boolean[], before: RunningSums, after: RunningSums): void {
    this.#cells += after.sums.length;
    if (!hasFigures(parsed)) return;
    const figures = figuresOf(parsed);
    for (const [column, number] of figures.entries()) {
      if (!number) continue;
      const tally = (this.#tallies[column] ??= new Map<number, number>());
      tally.set(valueOf(number), (tally.get(valueOf(number)) ?? 0) + 1);
    }
    this.#rows.push({
      name: rowName(parsed.row),
      figures,
      emptyKeys,
      isUnlabelled: parsed.isUnlabelled,
      isNoted: looksLikeTotal(parsed),
      before,
      after,
    });
    if (this.#cells <= MAX_LEADING_CELLS) this.#leading++;
  }

  /** Whether the rows with no label are subtotals beyond doubt, in a table of `rowCount` rows. */
  hasUnlabelledTotals(rowCount: number): boolean {
    const unlabelled = this.#unlabelled;
    const endsTable = unlabelled.at(-1)?.after.rows === rowCount;
    // A grand total has no group of its own.
    if (unlabelled.at(-1)?.before.rows === unlabelled.at(-2)?.after.rows) unlabelled.pop();
    const matches = sumsOfRowsAbove(unlabelled);
    if (matches.length < 2 || !matches.some(({ isTelling }) => isTelling) || !isPattern(matches, unlabelled))
      return false;
    const groups = matches.filter(({ size }) => size > 1).length;
    // Round amounts can repeat, or add up twice, by chance. But then the last rows seldom have their subtotal too.
    const isRegular = groups > 2 || (endsTable && groups * 2 >= matches.length);
    if (!isRegular && !matches.some(({ isProof }) => isProof)) return false;
    return matches.length === unlabelled.length || groups > 1;
  }

  get #unlabelled(): Checkpoint[] {
    return this.#rows.filter(({ isUnlabelled }) => isUnlabelled);
  }

  /** The names of the rows that may be subtotals, given the whole table's sums and whether it has text or dates. */
  suspects(end: RunningSums, hasLabels: boolean): string[] {
    const found = new Set(hasLabels ? this.#chain(end) : []);
    const searched = this.wants(true) ? end.rows : (this.#rows.at(-1)?.after.rows ?? 0);
    const isConvincing = (matches: Match[], candidates: Checkpoint[]): boolean => {
      const isFluke = matches.length === 1 && candidates.length > 1;
      return isPattern(matches, candidates) && (this.#hasProof(matches) || (coversMost(matches, searched) && !isFluke));
    };
    for (let key = 0; key < KEY_COLUMNS; key++) {
      // Subtotals all leave the same column empty.
      const alike = this.#rows.filter(({ emptyKeys }) => emptyKeys[key]);
      if (isConvincing(sumsOfRowsAbove(alike), alike) || isConvincing(sumsOfRowsBelow(alike, end), alike))
        for (const row of alike) found.add(row);
    }
    const unlabelled = hasLabels ? this.#unlabelled : [];
    const exact = sumsOfRowsAbove(unlabelled);
    const near = sumsOfRowsAbove(unlabelled, UNLABELLED_SLACK);
    const likely = isConvincing(near, unlabelled) ? near : isPattern(exact, unlabelled) ? exact : [];
    for (const { row, size } of [...likely, ...exact.filter(({ isProof }) => isProof)]) if (size > 1) found.add(row);
    return this.#rows.filter((row) => found.has(row) && !row.isNoted).map(({ name }) => name);
  }

  /** Subtotals that look like any other row, as a pivot table's do. Their groups must make up most of the table. */
  #chain(end: RunningSums): Checkpoint[] {
    const rows = this.#rows.slice(0, this.#leading);
    const chains = [2, 1].flatMap((minSize) => [chainOfFooters(rows, minSize), chainOfHeads(rows, minSize)]);
    const convincing = chains.find((chain) => {
      const groups = chain.filter(({ size }) => size > 1);
      const isWhole = chain.length === 1 && chain[0]!.size > 2 && chain[0]!.size + 1 === end.rows;
      const isRegular = isWhole || (groups.length > 1 && coversMost(chain, rows.length));
      if (!isRegular || !chain.some(({ isTelling }) => isTelling) || isScale(chain, rows)) return false;
      // Small amounts often add up in one column of several, or to an amount that other rows have too.
      const isUnlikely =
        chain.every(({ isComplete }) => isComplete) || groups.filter((match) => this.#isUnique(match)).length > 1;
      return isUnlikely || this.#hasProof(chain);
    });
    return convincing?.map(({ row }) => row) ?? [];
  }

  /** Whether a sum is no accident. Prices from a short list have many digits too, but they recur. */
  #hasProof(matches: Match[]): boolean {
    return matches.some((match) => match.isProof && this.#isUnique(match));
  }

  /** Whether it has a sum that no other row has in that column. */
  #isUnique({ row, columns }: Match): boolean {
    return columns.some((column) => this.#tallies[column]!.get(valueOf(row.figures[column])) === 1);
  }
}

/** Whether a column runs through the same steps in every group, such as doses of 10, 20 and 30. */
function isScale(matches: Match[], rows: Checkpoint[]): boolean {
  if (matches.length < 2) return false;
  const stepsOf = ({ start, size }: Match, column: number): number[] =>
    rows
      .filter(({ before }) => before.rows >= start && before.rows < start + size)
      .map(({ figures }) => valueOf(figures[column]));
  return matches[0]!.columns.some((column) => {
    const steps = stepsOf(matches[0]!, column);
    return new Set(steps).size > 1 && matches.every((match) => String(stepsOf(match, column)) === String(steps));
  });
}

/** Whether at least half of the `candidates` match, and not all by repeating a single row. */
function isPattern(matches: Match[], candidates: Checkpoint[]): boolean {
  return matches.length * 2 >= candidates.length && matches.some(({ size }) => size > 1);
}

/** Whether the matches and their groups make up over two thirds of `rowCount` rows. */
function coversMost(matches: Match[], rowCount: number): boolean {
  return matches.reduce((sum, { size }) => sum + size + 1, 0) * 3 > rowCount * 2;
}

function matchOf(row: Checkpoint, from: RunningSums, to: RunningSums, slack?: number): Match | undefined {
  const sums = sumsAmong(row.figures, from, to, slack);
  if (sums.length === 0) return undefined;
  const size = to.rows - from.rows;
  const hasManyDigits = ({ units }: Decimal): boolean =>
    String(units).replace(/^-|0+$/g, '').length >= MIN_PROVING_DIGITS;
  const isProof = !slack && size > 1 && sums.some(hasManyDigits);
  // Of several figures, one is often a sum by chance, and more often near one.
  const others = row.figures.filter(isAmount).length - sums.length;
  if (!isProof && (slack ? others >= sums.length : others > sums.length)) return undefined;
  const isTelling = sums.some(({ units }) => Math.abs(Number(units)) >= MIN_TELLING_SUM);
  const columns = sums.map((sum) => row.figures.findIndex((number) => number?.point === sum || number?.comma === sum));
  const isComplete = to.sums.every((_, at) => columns.includes(at) || !groupSums(from, to, at).some(Boolean));
  return { row, start: from.rows, size, columns, isComplete, isTelling, isProof };
}

/** As opposed to an empty cell, a zero or a rate. */
function isAmount(number: Figures[number]): boolean {
  return number !== undefined && number.unit !== '%' && valueOf(number) !== 0;
}

function valueOf(number: Figures[number]): number {
  return (number?.point ?? number?.comma)?.value ?? 0;
}

/** The candidates that sum the rows since the candidate before. */
function sumsOfRowsAbove(candidates: Checkpoint[], slack?: number): Match[] {
  return candidates.flatMap((row, at) => matchOf(row, candidates[at - 1]?.after ?? TOP, row.before, slack) ?? []);
}

/** The candidates that sum the rows up to the next candidate. */
function sumsOfRowsBelow(candidates: Checkpoint[], end: RunningSums): Match[] {
  return candidates.flatMap((row, at) => matchOf(row, row.after, candidates[at + 1]?.before ?? end) ?? []);
}

/** From the top on, each row that sums the rows since the last such row. */
function chainOfFooters(rows: Checkpoint[], minSize: number): Match[] {
  const chain: Match[] = [];
  for (const row of rows) {
    const match = matchOf(row, chain.at(-1)?.row.after ?? TOP, row.before);
    if (match && match.size >= minSize) chain.push(match);
  }
  return chain;
}

/** The first row if it sums some rows under it, then the row after those, and so on. */
function chainOfHeads(rows: Checkpoint[], minSize: number): Match[] {
  const chain: Match[] = [];
  let head: Checkpoint | undefined;
  for (const row of rows) {
    const match = head && row.after.rows - head.after.rows >= minSize && matchOf(head, head.after, row.after);
    if (match) chain.push(match);
    head = match ? undefined : (head ?? row);
  }
  return chain;
}
