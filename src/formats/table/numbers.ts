import { decimalOf, type Decimal } from './decimal.js';

/** A cell as a number, read with a decimal point and with a decimal comma. At least one reading is possible. */
export interface NumberReadings {
  point: Decimal | undefined;
  comma: Decimal | undefined;
  /** A currency, `%` or a unit of measure, or else empty. */
  unit: string;
  /** Whether it is only digits, with perhaps a minus and a point. */
  isStandard: boolean;
}

const PLAIN = /^(-?(?:0|[1-9]\d{0,14}))(?:\.(\d{0,40}))?$/;
/** With a decimal comma, its point is a thousands separator. */
const PLAIN_THOUSANDS = /^-?[1-9]\d{0,2}\.\d{3}$/;
/** Where these come before the number, the decimal mark is a point: `£6,755` is not 6.755. */
const POINT_CURRENCY = /^(?:[£¥₹₩]|(?:US|AU?|NZ|HK)?\$)$/;
/** Leading zeros, a phone number, or more digits than a number holds exactly. */
const CODE = /^(?:0\d+|\+\d{9,}|\d{16,})$/;
const CURRENCY = String.raw`[A-Z]{0,2}\p{Sc}|(?:[A-Z]{3}|kr\.?|Fr\.) `;
const FORMATTED = new RegExp(
  String.raw`^(?<open>\()?(?:(?<sign>[-+])(?: (?=${CURRENCY}))?)?(?:(?<before>${CURRENCY}) ?(?<lateSign>[-(])?)?` +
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
  if (cell.length > MAX_LENGTH || !/[\d０-９]/.test(cell) || isCode(cell)) return undefined;
  return readPlain(cell) ?? readFormatted(cell);
}

/** A workbook's number, as `-1234.5`, `1e+21`, `12.5%` or `5 €`. It has only one reading. */
export function readStoredNumber(cell: string): NumberReadings | undefined {
  const [, whole, fraction = '', exponent = 0, unit = ''] =
    /^(-?\d+)(?:\.(\d+))?(?:e([-+]?\d+))? ?(.*)$/i.exec(cell) ?? [];
  if (whole === undefined) return undefined;
  const number = decimalOf(whole + fraction, fraction.length - Number(exponent));
  return Math.abs(number.value) < MAX_MAGNITUDE ? { point: number, comma: number, unit, isStandard: false } : undefined;
}

/** Numbers like `-1234.5`, as most are. */
function readPlain(cell: string): NumberReadings | undefined {
  const match = PLAIN.exec(cell);
  if (!match) return undefined;
  const fraction = match[2] ?? '';
  const digits = match[1]! + fraction;
  const point = decimalOf(digits, fraction.length);
  const comma = match[2] === undefined ? point : PLAIN_THOUSANDS.test(cell) ? decimalOf(digits, 0) : undefined;
  return { point, comma, unit: '', isStandard: true };
}

function readFormatted(cell: string): NumberReadings | undefined {
  const isPlainText = /^[ -~€£]*$/.test(cell);
  // NFKC turns no-break spaces and full-width digits into plain ones, but would make 121 of 12 with the footnote ¹.
  if (!isPlainText && /\p{No}/u.test(cell)) return undefined;
  const parts = FORMATTED.exec(isPlainText ? cell : cell.normalize('NFKC').replace('−', '-'))?.groups;
  if (!parts) return undefined;
  const { open, sign, before = '', lateSign, digits = '', exponent = '', minus, after = '', close } = parts;
  if (Boolean(open || lateSign === '(') !== Boolean(close) || isCode(digits)) return undefined;
  const direction = close || sign === '-' || lateSign || minus ? '-' : '';
  const readWith = (pattern: RegExp): Decimal | undefined => {
    const match = pattern.exec(digits);
    if (!match) return undefined;
    const [, whole = '', mark, fraction = ''] = match;
    const scale = fraction.length - Number(exponent.slice(1));
    const number = decimalOf(direction + (mark ? whole.replaceAll(mark, '') : whole) + fraction, scale);
    return Math.abs(number.value) < MAX_MAGNITUDE ? number : undefined;
  };
  const point = readWith(WITH_POINT);
  const comma = point && POINT_CURRENCY.test(before) && digits.includes(',') ? undefined : readWith(WITH_COMMA);
  return point || comma ? { point, comma, unit: (before + after).trim(), isStandard: false } : undefined;
}
