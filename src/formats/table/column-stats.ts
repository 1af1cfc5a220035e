import type { Cell } from './cell.js';
import { ExactSum, formatDecimal, withDigits, type Decimal } from './decimal.js';
import type { Shape } from './shapes.js';
import type { Column, Variant } from './table.js';

const DAY_MS = 86_400_000;
const MAX_UNITS_NAMED = 5;

/** The count and extremes of a column's numbers, or dates, as one variant parses them. */
export class Range {
  count = 0;
  min = Infinity;
  max = -Infinity;
  /** The first cell that this variant cannot parse. */
  misfit: { row: number; text: string } | undefined;

  add(value: number, times: number): void {
    this.count += times;
    if (value < this.min) this.min = value;
    if (value > this.max) this.max = value;
  }
}

class NumberRange extends Range {
  readonly sum = new ExactSum();
  /** The sum in floating point, which is cheap to read at any row. */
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

/** What a column's cells have shown so far, in constant memory, and the type that follows from it. */
export class ColumnStats {
  /** Under both variants, since the right one is known only after the last cell. */
  readonly numbers = [new NumberRange(), new NumberRange()] as const;
  readonly dates = [new Range(), new Range()] as const;
  readonly units = new Set<string>();
  /** How many cells are neither empty nor a placeholder such as `n/a`. */
  values = 0;
  placeholders = 0;
  /** How many numbers other than zero have no unit. */
  unitless = 0;
  /** Whether any cell is an identifier made of digits, such as `007`. */
  hasCode = false;
  /** Whether the two variants give any cell different values. */
  numbersDiffer = false;
  datesDiffer = false;
  hasTime = false;
  zoned = false;
  hasShortYear = false;
  /** Whether SQL can cast every cell as it stands, placeholders aside. */
  isStandard = true;
  #booleans = 0;
  /** The one spelling of all the cells that are words, or `null` if they have several. */
  #onlyWord: string | null | undefined;

  get type(): Column['type'] {
    if (this.values === 0) return this.placeholders > 0 ? 'text' : 'empty';
    if (this.hasCode || this.units.size > 1) return 'text';
    const numbers = parsedCount(this.numbers);
    if (numbers * 2 > this.values) return 'number';
    if (parsedCount(this.dates) * 2 > this.values) return 'date';
    // A single recurring word among numbers, such as "confidential", stands for a missing value.
    if (numbers > 1 && this.#onlyWord && parsedCount(this.dates) === 0) return 'number';
    return this.#booleans === this.values ? 'boolean' : 'text';
  }

  /** The variant that parses more cells, if the column is of that type and one does. */
  bestVariant(type: 'number' | 'date'): Variant | undefined {
    if (this.type !== type) return undefined;
    const [first, second] = type === 'number' ? this.numbers : this.dates;
    if (first.count === second.count) return undefined;
    return first.count > second.count ? 0 : 1;
  }

  get hasMixedUnits(): boolean {
    return !this.hasCode && this.units.size > 1 && parsedCount(this.numbers) * 2 > this.values;
  }

  /** Records what does not depend on how often a spelling occurs. Call it at the first occurrence. */
  observe({ kind, number, date, text, isStandard }: Cell, row: number): void {
    if (kind === 'placeholder') return;
    if (!isStandard) this.isStandard = false;
    if (!number?.point) this.numbers[0].misfit ??= { row, text };
    if (!number?.comma) this.numbers[1].misfit ??= { row, text };
    const dayFirst = date ? date.readings[0] : NaN;
    const monthFirst = date ? date.readings[1] : NaN;
    if (Number.isNaN(dayFirst)) this.dates[0].misfit ??= { row, text };
    if (Number.isNaN(monthFirst)) this.dates[1].misfit ??= { row, text };

    if (number) {
      if (number.point && number.comma && number.point.value !== number.comma.value) this.numbersDiffer = true;
      if (number.unit && this.units.size < MAX_UNITS_NAMED) this.units.add(number.unit);
    } else if (date) {
      if (dayFirst < monthFirst || dayFirst > monthFirst) this.datesDiffer = true;
      if ((dayFirst || monthFirst) % DAY_MS || date.zoned) this.hasTime = true;
      if (date.zoned) this.zoned = true;
      if (date.hasShortYear) this.hasShortYear = true;
    } else if (kind === 'code') this.hasCode = true;
    else if (this.#onlyWord !== null) this.#onlyWord = (this.#onlyWord ?? text) === text ? text : null;
  }

  count({ kind, number, date }: Cell, times: number): void {
    if (kind === 'placeholder') return void (this.placeholders += times);
    this.values += times;
    if (kind === 'boolean') this.#booleans += times;
    if (number?.point) this.numbers[0].addDecimal(number.point, times);
    if (number?.comma) this.numbers[1].addDecimal(number.comma, times);
    if (number?.unit === '' && (number.point ?? number.comma)!.value !== 0) this.unitless += times;
    date?.readings.forEach((time, variant) => Number.isNaN(time) || this.dates[variant]!.add(time, times));
  }

  /** Counts the cells that the shape has gathered, and clears it. */
  countShape(shape: Shape): void {
    const { number } = shape.example;
    this.values += shape.count;
    if (number?.point) this.numbers[0].addShape(shape, number.point);
    if (number?.comma) this.numbers[1].addShape(shape, number.comma);
    if (number?.unit === '') this.unitless += shape.count - shape.zeros;
    shape.clear();
  }
}

/** How many cells the better of the two variants parses. */
function parsedCount([first, second]: readonly [Range, Range]): number {
  return Math.max(first.count, second.count);
}
