/** Amounts give themselves away by a sign, or by cents such as .05. */
const AMOUNT = /^-\d|^\d+\.0\d/;
const NUMBERING_NAME =
  /(?<!con)versi[oó]n|release|clause|section|article|paragraph|chapter|§|(?<!\p{L}|\bper )(?:v|ver|rev|item|ref|no|nr|id|wbs|step)\.?$/iu;

/**
 * Whether a column holds versions or clause numbers, among which 1.10 is not 1.1. Prices are typed as 1.10 beside 1.9
 * too, so it takes a telling name or a run of three.
 */
export function isDottedNumbering(values: string[], name: string): boolean {
  if (values.some((value) => AMOUNT.test(value))) return false;
  const all = new Set(values);
  return values.some((value) => {
    if (!/^\d+\.10$/.test(value)) return false;
    const has = (minor: number): boolean => all.has(value.slice(0, -2) + minor);
    return NUMBERING_NAME.test(name) ? has(1) || has(9) : has(9) && (has(8) || has(11));
  });
}

/**
 * A weaker sign of the same: a value such as 3.20, if a shorter one such as 3.2 or 3.8 shows that 0 is no padding.
 * Under a telling name, any shorter one will do.
 */
export function possibleNumbering(values: string[], name = ''): string | undefined {
  if (NUMBERING_NAME.test(name) && values.some((value) => /^\d+\.\d$/.test(value)))
    return values.find((value) => /^\d+\.[1-9]\d*0$/.test(value));
  if (values.some((value) => AMOUNT.test(value))) return undefined;
  const dotted = new Set(values.filter((value) => /^\d+\.[1-9]\d*$/.test(value)));
  const wholes = new Set([...dotted].filter((value) => value.at(-2) === '.').map((value) => value.slice(0, -2)));
  return [...dotted].find(
    (value) => value.endsWith('0') && (wholes.has(value.slice(0, -3)) || dotted.has(value.replace(/0+$/, ''))),
  );
}
