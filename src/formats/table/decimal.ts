/** Exactly `units` × 10^-`scale`. `value` is the nearest double. */
export interface Decimal {
  value: number;
  units: number | bigint;
  scale: number;
}

/** A double holds every whole number of this many digits. */
export const SAFE_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: SAFE_DIGITS + 1 }, (_, power) => Number(`1e${power}`));
/** The sum of two smaller numbers is exact. */
export const MAX_PARTIAL_SUM = 2 ** 52;

/** From a run of digits with an optional `-`. A negative `scale` appends zeros. */
export function decimalOf(digits: string, scale: number): Decimal {
  if (scale < 0) return decimalOf(digits + '0'.repeat(-scale), 0);
  const units = digits.length <= SAFE_DIGITS ? Number(digits) : BigInt(digits);
  const isShort = typeof units === 'number' && scale <= SAFE_DIGITS;
  return { value: isShort ? units / POWERS_OF_TEN[scale]! : Number(`${digits}e-${scale}`), units, scale };
}

/** A number with the sign and scale of `like`, and the digits of the whole number `digits`. */
export function withDigits(like: Decimal, digits: number): Decimal {
  const units = like.value < 0 ? 0 - digits : digits;
  return { value: units / POWERS_OF_TEN[like.scale]!, units, scale: like.scale };
}

/** With no exponent. Unless it `keepsZeros`, none end its fraction, so that equal numbers are spelled alike. */
export function formatDecimal({ units, scale }: Decimal, keepsZeros = false): string {
  if (scale === 0) return String(units);
  const digits = String(units < 0 ? -units : units).padStart(scale + 1, '0');
  const point = digits.length - scale;
  let end = digits.length;
  while (!keepsZeros && end > point && digits[end - 1] === '0') end--;
  return `${units < 0 ? '-' : ''}${digits.slice(0, point)}${end > point ? '.' : ''}${digits.slice(point, end)}`;
}

/** Adds decimals with no rounding. It keeps a sum for each scale, in a double while that is exact: BigInt is slow. */
export class ExactSum {
  readonly #partial: number[] = [];
  readonly #carried: bigint[] = [];

  add(units: number | bigint, scale: number): void {
    while (this.#partial.length <= scale) this.#partial.push(0);
    if (typeof units === 'bigint') return this.#carry(units, scale);
    const sum = (this.#partial[scale]! += units);
    if (Math.abs(sum) < MAX_PARTIAL_SUM) return;
    this.#carry(BigInt(sum), scale);
    this.#partial[scale] = 0;
  }

  addTimes({ units, scale }: Decimal, times: number): void {
    const isSafe = typeof units === 'number' && Math.abs(units * times) < MAX_PARTIAL_SUM;
    this.add(isSafe ? units * times : BigInt(units) * BigInt(times), scale);
  }

  /** Its scale is the greatest that was added. */
  get total(): Decimal {
    const units = this.#partial.reduce(
      (sum, part, scale) => sum * 10n + BigInt(part) + (this.#carried[scale] ?? 0n),
      0n,
    );
    return decimalOf(String(units), Math.max(0, this.#partial.length - 1));
  }

  #carry(units: bigint, scale: number): void {
    this.#carried[scale] = (this.#carried[scale] ?? 0n) + units;
  }
}
