/** The figures of a column under one way of reading it. */
export class Tally {
  count = 0;
  min = Infinity;
  max = -Infinity;
  /** The first cell that could not be read this way. */
  stray: { row: number; cell: string } | undefined;
  #sum = 0;
  /** What rounding has dropped from the sum (Neumaier's method). */
  #lost = 0;

  add(value: number, row: number, cell: string): void {
    if (Number.isNaN(value)) return void (this.stray ??= { row, cell });
    this.count++;
    if (value < this.min) this.min = value;
    if (value > this.max) this.max = value;
    const sum = this.#sum + value;
    this.#lost += Math.abs(this.#sum) >= Math.abs(value) ? this.#sum - sum + value : value - sum + this.#sum;
    this.#sum = sum;
  }

  get mean(): number {
    return Number(((this.#sum + this.#lost) / this.count).toPrecision(15));
  }
}

/** A column read both ways, as with a decimal point and a decimal comma, since only all its cells can tell which holds. */
export class TwoTallies {
  readonly both = [new Tally(), new Tally()] as const;
  /** Whether any cell has a different value each way. */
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

  /** The way that reads more cells, if one does. */
  get better(): Way | undefined {
    const [first, second] = this.both;
    return first.count === second.count ? undefined : first.count > second.count ? 0 : 1;
  }
}

export type Way = 0 | 1;
