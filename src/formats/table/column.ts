import { count, quote } from '../../core/text.js';
import { formatDate, fromDayNumber, readCompactDate, readDate } from './dates.js';
import { isCode, readNumber } from './numbers.js';

/** What people and programs write for "no value". In a column of text, these are text: NA is also Namibia. */
const PLACEHOLDER = /^(?:#?n\/?a|n\.a\.|nan|null|nil|none|\\N|[-–—.?]|--)$/i;
const BOOLEAN = /^(?:true|false|yes|no)$/i;
const DATE_NAME = /(?:^|[\W_])(?:date|datum|fecha|dob)(?:[\W_]|$)|(?:start|end|order|birth|due)date/i;
/** A column with this many values that are plain text, and few others, is text whatever follows. */
const MIN_WORDS_FOR_TEXT = 1000;

export interface ColumnSummary {
  name: string;
  type: 'number' | 'date' | 'boolean' | 'text' | 'empty';
  empty: number;
  min?: number;
  max?: number;
  mean?: number;
  unit?: string;
  earliest?: string;
  latest?: string;
  note?: string;
}

/** One of two ways to parse a cell: 0 is a decimal point or day first, 1 a decimal comma or month first. */
export type Variant = 0 | 1;

/** The variants that the rest of the table uses, which settle an ambiguous column. */
export interface TableConventions {
  decimals: Variant | undefined;
  /** The fallback if `decimals` is unknown. */
  likelyDecimals: Variant;
  dates: Variant | undefined;
}

export function isPlaceholder(cell: string): boolean {
  return cell.length <= 4 && PLACEHOLDER.test(cell);
}

/** A column's statistics under one variant. */
class RunningStats {
  count = 0;
  min = Infinity;
  max = -Infinity;
  /** The first cell that could not be parsed. */
  firstInvalid: { row: number; cell: string } | undefined;
  #sum = 0;
  /** The rounding error of the sum (Neumaier summation). */
  #compensation = 0;

  add(value: number, row: number, cell: string): void {
    if (Number.isNaN(value)) return void (this.firstInvalid ??= { row, cell });
    this.count++;
    if (value < this.min) this.min = value;
    if (value > this.max) this.max = value;
    const sum = this.#sum + value;
    this.#compensation += Math.abs(this.#sum) >= Math.abs(value) ? this.#sum - sum + value : value - sum + this.#sum;
    this.#sum = sum;
  }

  get mean(): number {
    return Number(((this.#sum + this.#compensation) / this.count).toPrecision(15));
  }
}

/** A column's statistics under both variants, since the right one is known only after its last cell. */
class VariantStats {
  readonly both = [new RunningStats(), new RunningStats()] as const;
  /** Whether any cell has a different value under each variant. */
  differ = false;

  add(readings: readonly [number, number] | undefined, row: number, cell: string): void {
    const first = readings ? readings[0] : NaN;
    const second = readings ? readings[1] : NaN;
    this.both[0].add(first, row, cell);
    this.both[1].add(second, row, cell);
    if (first < second || first > second) this.differ = true;
  }

  get count(): number {
    return Math.max(this.both[0].count, this.both[1].count);
  }

  /** The variant that parses more cells, if one does. */
  get better(): Variant | undefined {
    const [first, second] = this.both;
    return first.count === second.count ? undefined : first.count > second.count ? 0 : 1;
  }
}

/** Infers one column's type and gathers its statistics, in constant memory. */
export class ColumnStats {
  readonly name: string;
  readonly numbers = new VariantStats();
  readonly dates = new VariantStats();
  readonly #namesDate: boolean;
  readonly #units = new Set<string>();
  #values = 0;
  #placeholders = 0;
  #booleans = 0;
  #words = 0;
  #zoned = false;
  #isText = false;

  constructor(name: string) {
    this.name = name;
    this.#namesDate = DATE_NAME.test(name);
  }

  /** `cell` is trimmed, and not empty. */
  add(cell: string, row: number): void {
    if (isPlaceholder(cell)) return void this.#placeholders++;
    this.#values++;
    if (this.#isText) return;
    let date = this.#namesDate ? readCompactDate(cell) : undefined;
    // No cell is both, so the order only saves time.
    if (this.dates.count > this.numbers.count) date ??= readDate(cell);
    const number = date ? undefined : readNumber(cell);
    if (!number) date ??= readDate(cell);
    this.numbers.add(number?.readings, row, cell);
    this.dates.add(date?.readings, row, cell);
    if (number?.unit && this.#units.size < 3) this.#units.add(number.unit);
    if (date?.zoned) this.#zoned = true;
    if (number || date) return;
    if (BOOLEAN.test(cell)) this.#booleans++;
    else this.#isText = isCode(cell) || (++this.#words >= MIN_WORDS_FOR_TEXT && this.#words > 0.9 * this.#values);
  }

  get type(): ColumnSummary['type'] {
    if (this.#values === 0) return this.#placeholders > 0 ? 'text' : 'empty';
    if (this.#isText || this.#units.size > 1) return 'text';
    if (this.numbers.count * 2 > this.#values) return 'number';
    if (this.dates.count * 2 > this.#values) return 'date';
    return this.#booleans === this.#values ? 'boolean' : 'text';
  }

  summary(rows: number, conventions: TableConventions): ColumnSummary {
    const { name, type } = this;
    const empty = rows - this.#values - (type === 'text' ? this.#placeholders : 0);
    const { notes, ...figures } =
      type === 'number'
        ? this.#numberFigures(conventions)
        : type === 'date'
          ? this.#dateFigures(conventions)
          : { notes: [this.#whyText()] };
    const note = notes.filter(Boolean).join(' ');
    return { name, type, empty, ...figures, ...(note && { note }) };
  }

  #numberFigures({ decimals, likelyDecimals }: TableConventions): Figures {
    const known = this.numbers.better ?? decimals;
    const variant = known ?? likelyDecimals;
    const [stats, other] = [this.numbers.both[variant], this.numbers.both[variant ? 0 : 1]];
    const [used, unused] = variant ? ['comma', 'point'] : ['point', 'comma'];
    const [unit] = this.#units;
    const notes = [
      known === undefined &&
        this.numbers.differ &&
        `Can be read two ways. These figures take a decimal ${used}; with a decimal ${unused}, min is ${other.min}, max ${other.max} and mean ${other.mean}.`,
      this.#invalidNote(stats, 'numbers'),
      this.#namesDate &&
        stats.min > 20_000 &&
        stats.max < 80_000 &&
        `Can be read two ways: as a spreadsheet's day numbers, these are the dates ${fromDayNumber(stats.min)} to ${fromDayNumber(stats.max)}.`,
    ];
    return { min: stats.min, max: stats.max, mean: stats.mean, ...(unit && { unit }), notes };
  }

  #dateFigures({ dates }: TableConventions): Figures {
    const variant = this.dates.better ?? (this.dates.differ ? dates : 0);
    const spanOf = ({ min, max }: RunningStats): string[] => [
      formatDate(min, this.#zoned),
      formatDate(max, this.#zoned),
    ];
    const stats = this.dates.both[variant ?? 0];
    const invalidNote = this.#invalidNote(stats, 'dates');
    const [earliest, latest] = spanOf(stats);
    if (variant !== undefined) return { earliest, latest, notes: [invalidNote] };
    const [dayFirst, monthFirst] = this.dates.both.map((each) => spanOf(each).join(' to '));
    return {
      notes: [`Can be read two ways: ${dayFirst} with the day first, ${monthFirst} with the month first.`, invalidNote],
    };
  }

  #invalidNote({ count: read, firstInvalid }: RunningStats, kind: string): string | undefined {
    if (!firstInvalid) return undefined;
    return `The figures leave out ${count(this.#values - read, 'value')} that cannot be read like the other ${kind}, first ${quote(firstInvalid.cell)} in row ${firstInvalid.row}.`;
  }

  #whyText(): string | false {
    const isMixed = !this.#isText && this.numbers.count * 2 > this.#values;
    return (
      isMixed &&
      `Numbers in different units, such as ${[...this.#units].map(quote).join(' and ')}, so there are no figures.`
    );
  }
}

type Figures = Partial<ColumnSummary> & { notes: (string | false | undefined)[] };
