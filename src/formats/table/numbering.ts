/** Amounts give themselves away by a sign, or by cents such as .05. */
const AMOUNT = /^-\d|^\d+\.0\d/;

/** Whether 1.10 stands beside 1.1 or 1.9, as among versions and clauses. As a number, it would equal 1.1. */
export function isDottedNumbering(values: string[]): boolean {
  if (values.some((value) => AMOUNT.test(value))) return false;
  const tenths = new Set(values.filter((value) => /^\d+\.10$/.test(value)).map((value) => value.slice(0, -2)));
  return values.some((value) => /\.[19]$/.test(value) && tenths.has(value.slice(0, -1)));
}

/** A weaker sign of the same: a value such as 3.20, if a shorter one such as 3.2 or 3.8 shows that 0 is no padding. */
export function possibleNumbering(values: string[]): string | undefined {
  if (values.some((value) => AMOUNT.test(value))) return undefined;
  const dotted = new Set(values.filter((value) => /^\d+\.[1-9]\d*$/.test(value)));
  const wholes = new Set([...dotted].filter((value) => value.at(-2) === '.').map((value) => value.slice(0, -2)));
  return [...dotted].find(
    (value) => value.endsWith('0') && (wholes.has(value.slice(0, -3)) || dotted.has(value.replace(/0+$/, ''))),
  );
}
