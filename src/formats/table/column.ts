import { count, quote } from '../../core/text.js';
import { Cell } from './cell.js';
import { formatDate, formatExactDate, fromDayNumber } from './dates.js';
import { ExactSum, formatDecimal, withDigits, type Decimal } from './decimal.js';
import { textAt, type RowBatch } from './rows.js';
import { Shapes, type Shape } from './shapes.js';
import { Spellings } from './spellings.js';
import type { Column, Value, Variant, Variants } from './table.js';

const DATE_NAME = /(?:^|[\W_])(?:date|day|datum|fecha|dob)(?:[\W_]|$)|(?:start|end|order|birth|due)date/i;
const DAY_MS = 86_400_000;
/** The widest decimal type of SQL engines. */
const MAX_PRECISION = 38;
const COMMONEST_VALUES = 3;
const MAX_UNITS_NAMED = 5;

/** The variants that the rest of the table uses, which settle an ambiguous column. */
export interface TableConventions extends Variants {
  /** The fallback if `decimals` is unknown. */
  likelyDecimals: Variant;
}

/** A column once every row has been seen. */
export interface TypedColumn {
  column: Column;
  /** Whether SQL casts every cell, as it stands, to its value. */
  isStandard: boolean;
  /** Set if it can be read two ways, to what would settle it. */
  ambiguous?: keyof Variants;
  valueOf: (batch: RowBatch, at: number) => Value;
}

/** The cells of a column that are numbers, or dates, under one variant. */
class Range {
  count = 0;
  min = Infinity;
  max = -Infinity;
  /** The first cell that is not. */
  misfit: { row: number; text: string } | undefined;

  add(value: number, times: number): void {
    this.count += times;
    if (value < this.min) this.min = value;
    if (value > this.max) this.max = value;
  }
}

class NumberRange extends Range {
  readonly sum = new ExactSum();
  /** Rounded, and quick to get at any row. */
  roughSum = 0;

  addDecimal(number: Decimal, times: number): void {
    this.add(number.value, times);
    this.sum.addTimes(number, times);
    this.roughSum += number.value * times;
  }

  /** `example` is the reading of the shape's example under this variant. */
  addShape({ count, sum, min, max }: Shape, example: Decimal): void {
    this.add(withDigits(example, min).value, count);
    this.add(withDigits(example, max).value, 0);
    const total = withDigits(example, sum);
    this.sum.addTimes(total, 1);
    this.roughSum += total.value;
  }

  get figures(): { min: number; max: number; mean: number; sum: string } {
    const { total } = this.sum;
    const mean = Number((total.value / this.count).toPrecision(15));
    return { min: this.min, max: this.max, mean, sum: formatDecimal(total) };
  }
}

/** Infers one column's type from all its cells and gathers its statistics, in bounded memory. */
export class ColumnStats {
  /** Under both variants, since the right one is known only after the last cell. */
  readonly #numbers = [new NumberRange(), new NumberRange()] as const;
  readonly #dates = [new Range(), new Range()] as const;
  readonly #namesDate: boolean;
  readonly #units = new Set<string>();
  /** Until there are too many. */
  #spellings: Spellings | undefined;
  /** The cells whose `pending` is not 0. */
  readonly #pending: Cell[] = [];
  /** They take over from `#spellings`. */
  #shapes: Shapes | undefined;
  #distinctOver = 0;
  #values = 0;
  #placeholders = 0;
  #booleans = 0;
  #unitless = 0;
  /** The one spelling of all the cells that are words, or `null` if they have several. */
  #onlyWord: string | null | undefined;
  #hasCode = false;
  #numbersDiffer = false;
  #datesDiffer = false;
  #hasTime = false;
  #zoned = false;
  #isStandard = true;

  constructor(name: string, maxDistinct: number) {
    this.#namesDate = DATE_NAME.test(name);
    this.#spellings = new Spellings(maxDistinct, (text, isStored) => new Cell(text, isStored, this.#namesDate));
  }

  /** Parses the batch's cell `at`, which is not empty, without counting it. */
  read(batch: RowBatch, at: number): Cell {
    if (this.#spellings) {
      const cell = this.#spellings.get(batch, at);
      if (cell) return cell;
      this.#distinctOver = this.#spellings.cells.length;
      this.#spellings = undefined;
      // Under such a name, it depends on the digits whether 20240131 is a date.
      if (!this.#namesDate) this.#shapes = new Shapes(this.#distinctOver);
    }
    return new Cell(textAt(batch, at), batch.isNumber?.[at] === 1, this.#namesDate);
  }

  /** Counts a cell. One that recurs costs two increments, until its column's figures are wanted. */
  add(cell: Cell, row: number): void {
    if (cell.count++ > 0) {
      if (cell.pending++ === 0) this.#pending.push(cell);
    } else {
      this.#meet(cell, row);
      this.#count(cell, 1);
      this.#shapes?.learn(cell);
    }
  }

  /** The fast path for a column of ever different numbers. For a cell with a shape, `addShaped` replaces `add`. */
  shapeOf(batch: RowBatch, at: number): Shape | undefined {
    return this.#shapes?.find(batch, at);
  }

  /** Counts the cell that `shapeOf` saw last. All else that it could show, the shape's example has shown. */
  addShaped(shape: Shape): void {
    if (!shape.add()) this.#countShape(shape);
  }

  /** The sums so far, rounded, with a decimal point and with a decimal comma. */
  get sums(): [point: number, comma: number] {
    this.#countPending();
    return [this.#numbers[0].roughSum, this.#numbers[1].roughSum];
  }

  /** The greatest number so far, with a decimal point. */
  get max(): number {
    this.#countPending();
    return this.#numbers[0].max;
  }

  get type(): Column['type'] {
    this.#countPending();
    if (this.#values === 0) return this.#placeholders > 0 ? 'text' : 'empty';
    if (this.#hasCode || this.#units.size > 1) return 'text';
    const numbers = countOf(this.#numbers);
    if (numbers * 2 > this.#values) return 'number';
    if (countOf(this.#dates) * 2 > this.#values) return 'date';
    // One word among numbers, however often, stands for a value that is withheld.
    if (numbers > 1 && this.#onlyWord && countOf(this.#dates) === 0) return 'number';
    return this.#booleans === this.#values ? 'boolean' : 'text';
  }

  /** The variant that parses more cells, if the column is of that type and one does. */
  better(type: 'number' | 'date'): Variant | undefined {
    if (this.type !== type) return undefined;
    const [first, second] = type === 'number' ? this.#numbers : this.#dates;
    if (first.count === second.count) return undefined;
    return first.count > second.count ? 0 : 1;
  }

  finish(name: string, rows: number, conventions: TableConventions): TypedColumn {
    const { type } = this;
    const { notes, convert, convertShaped, isStandard, ambiguous, ...typed } =
      type === 'number'
        ? this.#asNumbers(conventions)
        : type === 'date'
          ? this.#asDates(conventions)
          : this.#asText(type, conventions);
    const empty = rows - this.#values - (type === 'text' ? this.#placeholders : 0);
    const column = {
      name,
      empty,
      ...typed,
      ...this.#tally(convert),
      notes: notes.filter((note) => typeof note === 'string'),
    };
    if (type === 'text' && !this.#hasMixedUnits) return { column, isStandard, valueOf: textAt };
    const valueOf = (batch: RowBatch, at: number): Value => {
      const shape = convertShaped && this.shapeOf(batch, at);
      if (shape) return convertShaped(shape);
      const cell = this.read(batch, at);
      return (cell.value ??= convert(cell));
    };
    return { column, isStandard, ambiguous, valueOf };
  }

  /** Notes what a spelling shows the first time that it comes. */
  #meet({ kind, number, date, text, isStandard }: Cell, row: number): void {
    if (kind === 'placeholder') return;
    if (!isStandard) this.#isStandard = false;
    if (!number?.point) this.#numbers[0].misfit ??= { row, text };
    if (!number?.comma) this.#numbers[1].misfit ??= { row, text };
    const dayFirst = date ? date.readings[0] : NaN;
    const monthFirst = date ? date.readings[1] : NaN;
    if (Number.isNaN(dayFirst)) this.#dates[0].misfit ??= { row, text };
    if (Number.isNaN(monthFirst)) this.#dates[1].misfit ??= { row, text };

    if (number) {
      if (number.point && number.comma && number.point.value !== number.comma.value) this.#numbersDiffer = true;
      if (number.unit && this.#units.size < MAX_UNITS_NAMED) this.#units.add(number.unit);
    } else if (date) {
      if (dayFirst < monthFirst || dayFirst > monthFirst) this.#datesDiffer = true;
      if ((dayFirst || monthFirst) % DAY_MS || date.zoned) this.#hasTime = true;
      if (date.zoned) this.#zoned = true;
    } else if (kind === 'code') this.#hasCode = true;
    else if (this.#onlyWord !== null) this.#onlyWord = (this.#onlyWord ?? text) === text ? text : null;
  }

  #count({ kind, number, date }: Cell, times: number): void {
    if (kind === 'placeholder') return void (this.#placeholders += times);
    this.#values += times;
    if (kind === 'boolean') this.#booleans += times;
    if (number?.point) this.#numbers[0].addDecimal(number.point, times);
    if (number?.comma) this.#numbers[1].addDecimal(number.comma, times);
    if (number?.unit === '' && (number.point ?? number.comma)!.value !== 0) this.#unitless += times;
    date?.readings.forEach((time, variant) => Number.isNaN(time) || this.#dates[variant]!.add(time, times));
  }

  #countPending(): void {
    for (const cell of this.#pending) {
      this.#count(cell, cell.pending);
      cell.pending = 0;
    }
    this.#pending.length = 0;
    for (const shape of this.#shapes?.all ?? []) if (shape.count > 0) this.#countShape(shape);
  }

  #countShape(shape: Shape): void {
    const { number } = shape.example;
    this.#values += shape.count;
    if (number?.point) this.#numbers[0].addShape(shape, number.point);
    if (number?.comma) this.#numbers[1].addShape(shape, number.comma);
    if (number?.unit === '') this.#unitless += shape.count - shape.zeros;
    shape.clear();
  }

  /** By value, so that `5` and `5.00` are one. */
  #tally(convert: Typing['convert']): Pick<Column, 'tally' | 'distinctOver'> {
    if (!this.#spellings) return { distinctOver: this.#distinctOver };
    const counts = new Map<string, number>();
    for (const cell of this.#spellings.cells) {
      const value = cell.count > 0 ? convert(cell) : null;
      if (value !== null) counts.set(value, (counts.get(value) ?? 0) + cell.count);
    }
    return {
      tally: { distinct: counts.size, commonest: [...counts].sort((a, b) => b[1] - a[1]).slice(0, COMMONEST_VALUES) },
    };
  }

  #decimalMark({ decimals, likelyDecimals }: TableConventions): { variant: Variant; doubt: string | false } {
    const [point, comma] = this.#numbers;
    const known = point.count === comma.count ? decimals : point.count > comma.count ? 0 : 1;
    const variant = known ?? likelyDecimals;
    if (known !== undefined || !this.#numbersDiffer) return { variant, doubt: false };
    const [used, unused] = variant ? ['comma', 'point'] : ['point', 'comma'];
    const { min, max, mean, sum } = (variant ? point : comma).figures;
    const doubt = `Can be read two ways. These figures take a decimal ${used}; with a decimal ${unused}, min is ${min}, max ${max} and mean ${mean}, and the sum is ${sum}.`;
    return { variant, doubt };
  }

  #asNumbers(conventions: TableConventions): Typing {
    const { variant, doubt } = this.#decimalMark(conventions);
    const range = this.#numbers[variant];
    const { min, max } = range;
    const [unit] = this.#units;
    const { scale } = range.sum.total;
    const precision = BigInt(Math.trunc(Math.max(-min, max))).toString().length + scale;
    const notes = [
      doubt,
      this.#misfitNote(range, 'numbers'),
      unit === '%' && this.#unitless > 0 && `No % sign on ${count(this.#unitless, 'value')}: 5 counts as 5% does.`,
      this.#namesDate &&
        min > 20_000 &&
        max < 80_000 &&
        `Can be read two ways: as a spreadsheet's day numbers, these are the dates ${fromDayNumber(min)} to ${fromDayNumber(max)}.`,
    ];
    return {
      type: 'number',
      ...range.figures,
      ...(precision <= MAX_PRECISION && { decimal: { precision, scale } }),
      ...(unit && { unit }),
      notes,
      isStandard: this.#isAllStandard(range) && (variant === 0 || !this.#numbersDiffer),
      ambiguous: doubt ? 'decimals' : undefined,
      convert: (cell) => numberIn(cell, variant),
      convertShaped: ({ example, digits }) => {
        const reading = readingOf(example, variant);
        return reading ? formatDecimal(withDigits(reading, digits)) : null;
      },
    };
  }

  #asDates({ dates }: TableConventions): Typing {
    const known = this.better('date') ?? (this.#datesDiffer ? dates : 0);
    const variant = known ?? 0;
    const [hasTime, zoned] = [this.#hasTime, this.#zoned];
    const spanOf = ({ min, max }: Range): string[] => [formatDate(min, zoned), formatDate(max, zoned)];
    const range = this.#dates[variant];
    const [earliest, latest] = spanOf(range);
    const doubt = (): string => {
      const [dayFirst, monthFirst] = this.#dates.map((each) => spanOf(each).join(' to '));
      return `Can be read two ways: ${dayFirst} with the day first, ${monthFirst} with the month first. Its values take the day first.`;
    };
    return {
      type: 'date',
      hasTime,
      zoned,
      ...(known !== undefined && { earliest, latest }),
      notes: [known === undefined && doubt(), this.#misfitNote(range, 'dates')],
      isStandard: this.#isAllStandard(range),
      ambiguous: known === undefined ? 'dates' : undefined,
      convert: ({ date, text }) => {
        const time = date?.readings[variant] ?? NaN;
        return Number.isNaN(time) ? null : formatExactDate(text, time, zoned);
      },
    };
  }

  #asText(type: 'boolean' | 'text' | 'empty', conventions: TableConventions): Typing {
    if (type === 'boolean') {
      const convert = ({ kind, text }: Cell): Value => (kind === 'boolean' ? String(/^[ty]/i.test(text)) : null);
      return { type, notes: [], isStandard: this.#isStandard && this.#placeholders === 0, convert };
    }
    const { variant, doubt } = this.#decimalMark(conventions);
    if (this.#hasMixedUnits) {
      const units = [...this.#units].map(quote).join(' and ');
      const notes = [
        `Numbers in different units, such as ${units}, so it is text and has no figures. Each value is a number, a space and its unit.`,
        doubt && `Can be read two ways. Its values take a decimal ${variant ? 'comma' : 'point'}.`,
      ];
      const convert = (cell: Cell): Value => {
        const number = numberIn(cell, variant);
        return number === null ? cell.text : `${number} ${cell.number!.unit}`.trim();
      };
      return { type, notes, isStandard: false, convert };
    }
    const { count: numbers, misfit } = this.#numbers[variant];
    const whyText =
      !this.#hasCode &&
      misfit &&
      numbers * 10 >= this.#values &&
      `Text with no figures, as it has only ${count(numbers, 'number')} among ${count(this.#values, 'value')}. The first that is none is ${quote(misfit.text)} in row ${misfit.row}.`;
    return { type, notes: [whyText], isStandard: true, convert: ({ text }) => text };
  }

  get #hasMixedUnits(): boolean {
    return !this.#hasCode && this.#units.size > 1 && countOf(this.#numbers) * 2 > this.#values;
  }

  #isAllStandard({ misfit }: Range): boolean {
    return this.#isStandard && !misfit && this.#placeholders === 0;
  }

  #misfitNote({ count: read, misfit }: Range, kind: string): string | undefined {
    if (!misfit) return undefined;
    return `The figures leave out ${count(this.#values - read, 'value')} that cannot be read like the other ${kind}, first ${quote(misfit.text)} in row ${misfit.row}.`;
  }
}

/** The part of a `Column` that depends on its type, and how to get a cell's value. */
type Typing = TypeFields<Column> & {
  notes: (string | false | undefined)[];
  isStandard: boolean;
  ambiguous?: keyof Variants;
  convert: (cell: Cell) => Value;
  convertShaped?: (shape: Shape) => Value;
};
type TypeFields<Each> = Each extends Column ? Omit<Each, 'name' | 'empty' | 'notes'> : never;

function countOf([first, second]: readonly [Range, Range]): number {
  return Math.max(first.count, second.count);
}

function readingOf({ number }: Cell, variant: Variant): Decimal | undefined {
  return variant ? number?.comma : number?.point;
}

function numberIn(cell: Cell, variant: Variant): Value {
  const reading = readingOf(cell, variant);
  return reading ? formatDecimal(reading) : null;
}
