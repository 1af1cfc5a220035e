import type { Cell } from './cell.js';
import { MAX_PARTIAL_SUM, SAFE_DIGITS } from './decimal.js';
import { codeUnitsOf, type RowBatch } from './rows.js';

const ZERO = 48;
/** Bounds the time that a lookup takes. */
const MAX_SHAPES_PER_LENGTH = 24;
const MAX_CODE_LENGTH = 60;

/**
 * Numbers or codes that differ only in their digits, as `1.234,50 €` and `9.870,00 €` do. They have the same sign, unit
 * and decimal marks, so parsing one serves for all. It keeps their digits as whole numbers, such as 123450.
 */
export class Shape {
  readonly example: Cell;
  /** Of the cell that matched last. */
  digits = 0;
  /** The figures of the digits that were added since `clear`. */
  count = 0;
  zeros = 0;
  sum = 0;
  min = Infinity;
  max = -Infinity;
  /** Each character is one of `#spans[i] + 1` code units from `#lowest[i]` on. */
  readonly #lowest: Uint16Array;
  readonly #spans: Uint8Array;
  readonly #isStoredNumber: boolean;

  constructor(example: Cell) {
    const { text } = example;
    this.example = example;
    this.#isStoredNumber = example.isStoredNumber;
    this.#lowest = Uint16Array.from(text.split(''), (each) => (/\d/.test(each) ? ZERO : each.charCodeAt(0)));
    this.#spans = Uint8Array.from(this.#lowest, (code) => (code === ZERO ? 9 : 0));
    // A leading zero makes a code of a number, and rules out thousands separators.
    const first = text.search(/\d/);
    if (text[first] === '0') this.#spans[first] = 0;
    else [this.#lowest[first], this.#spans[first]] = [ZERO + 1, 8];
  }

  /** Whether a cell of the example's length, from `start` on, has this shape. */
  matches(codes: Uint16Array, start: number, isStoredNumber: boolean): boolean {
    const lowest = this.#lowest;
    const spans = this.#spans;
    let digits = 0;
    for (let index = 0; index < lowest.length; index++) {
      const code = codes[start + index]!;
      const span = spans[index]!;
      if ((code - lowest[index]!) >>> 0 > span) return false;
      if (span > 0) digits = digits * 10 + code - ZERO;
    }
    this.digits = digits;
    return isStoredNumber === this.#isStoredNumber;
  }

  /** Adds the cell that matched last. Returns false if `sum` must be taken now, to stay exact. */
  add(): boolean {
    const { digits } = this;
    this.count++;
    if (digits === 0) this.zeros++;
    if (digits < this.min) this.min = digits;
    if (digits > this.max) this.max = digits;
    return (this.sum += digits) < MAX_PARTIAL_SUM;
  }

  clear(): void {
    this.count = this.zeros = this.sum = 0;
    this.min = Infinity;
    this.max = -Infinity;
  }
}

/** The shapes in one column. They save parsing where there are too many different cells to keep. */
export class Shapes {
  readonly all: Shape[] = [];
  readonly #byLength: (Shape[] | undefined)[] = [];
  readonly #maxShapes: number;

  constructor(maxShapes: number) {
    this.#maxShapes = maxShapes;
  }

  /** The shape of the batch's cell `at`, if it has been learnt. */
  find({ codes, bounds, isNumber }: RowBatch, at: number): Shape | undefined {
    const start = bounds[2 * at]!;
    const shapes = this.#byLength[bounds[2 * at + 1]! - start];
    if (!shapes) return undefined;
    for (let index = 0; index < shapes.length; index++) {
      if (shapes[index]!.matches(codes, start, isNumber?.[at] === 1)) return shapes[index];
    }
    return undefined;
  }

  /** Takes the cell as the example of its shape, if it can be one and there is room. */
  learn(cell: Cell): void {
    if (this.all.length >= this.#maxShapes || !(cell.number || cell.kind === 'code')) return;
    const shapes = this.#byLength[cell.text.length] ?? [];
    if (shapes.length === MAX_SHAPES_PER_LENGTH || !isExample(cell)) return;
    const codes = codeUnitsOf(cell.text);
    if (shapes.some((shape) => shape.matches(codes, 0, cell.isStoredNumber))) return;
    const shape = new Shape(cell);
    this.#byLength[cell.text.length] = [...shapes, shape];
    this.all.push(shape);
  }
}

/** A number must show its sign, which zero does not, and be its ASCII digits: no exponent, and none in its unit. */
function isExample({ text, number }: Cell): boolean {
  if (!number) return text.length <= MAX_CODE_LENGTH;
  const { value, units } = (number.point ?? number.comma)!;
  if (value === 0 || typeof units === 'bigint' || /\d[eE]/.test(text) || /\d/.test(number.unit)) return false;
  return !/[^ -~\s\p{Sc}’−°]/u.test(text) && text.replace(/\D/g, '').length <= SAFE_DIGITS;
}
