/** A cell as a number, read with a decimal point and with a decimal comma. A reading that is impossible is NaN. */
export interface NumberReadings {
  readings: [point: number, comma: number];
  /** A currency, `%` or a unit of measure, or else empty. */
  unit: string;
}

const PLAIN = /^-?(?:0|[1-9]\d{0,14})(?:\.\d*)?$/;
const AMBIGUOUS_POINT = /^-?[1-9]\d{0,2}\.\d{3}$/;
/** Leading zeros, a phone number, or more digits than a number holds exactly. */
const CODE = /^(?:0\d+|\+\d{9,}|\d{16,})$/;
const CURRENCY = String.raw`[A-Z]{0,2}\p{Sc}|(?:[A-Z]{3}|kr\.?|Fr\.) `;
const FORMATTED = new RegExp(
  String.raw`^(?<open>\()?(?<sign>[-+])?(?:(?<before>${CURRENCY}) ?(?<lateSign>[-(])?)?` +
    String.raw`(?<digits>[.,]?\d(?:[\d.,'’ ]*\d)?)(?<exponent>[eE][-+]?\d{1,3})?` +
    String.raw`(?<minus>-)?(?<after> ?[%\p{Sc}]| [\p{L}°][\p{L}/]{0,3})?(?<close>\))?$`,
  'u',
);
/** Digits with thousands separators, Indian grouping included, and then the decimals. */
const digitsPattern = (marks: string, decimal: string): RegExp =>
  new RegExp(String.raw`^(\d*|[1-9]\d{0,2}([${marks}'’ ])(?:(?:\d{3}\2)*|(?:\d\d\2)+)\d{3})(?:[${decimal}](\d+))?$`);
const WITH_POINT = digitsPattern(',', '.');
const WITH_COMMA = digitsPattern('.', ',');
const MAX_LENGTH = 60;
/** Sums of anything larger could overflow. */
const MAX_MAGNITUDE = 1e290;

export function isCode(cell: string): boolean {
  return CODE.test(cell);
}

export function readNumber(cell: string): NumberReadings | undefined {
  // Most numbers are plain, and this way is several times faster.
  if (PLAIN.test(cell)) {
    const value = parseFloat(cell);
    if (!cell.includes('.')) return { readings: [value, value], unit: '' };
    return { readings: [value, AMBIGUOUS_POINT.test(cell) ? Math.round(value * 1000) : NaN], unit: '' };
  }
  if (cell.length > MAX_LENGTH || !/[\d０-９]/.test(cell)) return undefined;
  // NFKC turns no-break spaces and full-width digits into plain ones.
  const parts = FORMATTED.exec(/^[ -~]*$/.test(cell) ? cell : cell.normalize('NFKC').replace('−', '-'))?.groups;
  if (!parts) return undefined;
  const { open, sign, before = '', lateSign, digits = '', exponent = '', minus, after = '', close } = parts;
  if (Boolean(open || lateSign === '(') !== Boolean(close) || isCode(digits) || isCode(cell)) return undefined;
  const direction = close || sign === '-' || lateSign || minus ? -1 : 1;
  const valueWith = (pattern: RegExp): number => {
    const match = pattern.exec(digits);
    const value = match ? Number(`${match[1]!.replace(/\D/g, '')}.${match[3] ?? 0}${exponent}`) : NaN;
    return value < MAX_MAGNITUDE ? direction * value : NaN;
  };
  const [point, comma] = [valueWith(WITH_POINT), valueWith(WITH_COMMA)];
  return Number.isNaN(point) && Number.isNaN(comma)
    ? undefined
    : { readings: [point, comma], unit: (before + after).trim() };
}
