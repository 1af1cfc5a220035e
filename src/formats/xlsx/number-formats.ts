import { format, getFormatDateInfo, isDateFormat, isPercentFormat } from 'numfmt';
import { walkXml } from '../office/xml.js';

/** Turns a cell's stored number into text. */
export type NumberFormat = (value: number) => string;

const DAYS_FROM_1900_TO_1904 = 1462;
/** 31 December 9999. */
const LAST_DAY = 2_958_465;

/** Files name these by number only. Those from 27 up are East Asian and Thai. Other built-in ones are plain numbers. */
const BUILT_IN: [string, number[]][] = [
  ['0%', [9, 10]],
  ['yyyy-mm-dd', [14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58, 71, 72, 73, 74, 77, 81]],
  ['hh:mm:ss', [18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 55, 56, 75, 76, 78, 80]],
  ['[h]:mm:ss', [46, 79]],
];

/** With the 15 digits that a spreadsheet keeps, so that 0.1 + 0.2 is 0.3. */
export const plainNumber: NumberFormat = (value) =>
  String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));

/** The format of each cell style. It keeps what a number means, and drops rounding, symbols and locale. */
export function numberFormats(stylesXml: string, from1904: boolean): NumberFormat[] {
  const codes = new Map(BUILT_IN.flatMap(([code, ids]) => ids.map((id) => [String(id), code])));
  const formats: NumberFormat[] = [];
  const open = (name: string, attribute: (name: string) => string | undefined): void => {
    if (name === 'numFmt') codes.set(attribute('numFmtId') ?? '', attribute('formatCode') ?? '');
    else if (name === 'xf') formats.push(formatFor(codes.get(attribute('numFmtId') ?? '') ?? '', from1904));
  };
  walkXml(stylesXml, { open }, ['cellStyleXfs', 'dxfs']);
  return formats;
}

function formatFor(code: string, from1904: boolean): NumberFormat {
  // A postal code or the like, whose leading zeros are only in its format.
  if (/^00[-0\\ ]*$/.test(code)) return (value) => (Number.isInteger(value) ? format(code, value) : plainNumber(value));
  if (isPercentFormat(code)) return (value) => `${plainNumber(value * 100)}%`;
  if (!isDateFormat(code)) return plainNumber;
  const { year, month, day } = getFormatDateInfo(code);
  const isDuration = /\[(h+|m+|s+)\]/i.test(code);
  return (value) => {
    if (value < 0 || value > LAST_DAY) return plainNumber(value);
    if (isDuration || (value < 1 && !year && !month && !day)) return format('[hh]:mm:ss', value);
    const serial = value + (from1904 ? DAYS_FROM_1900_TO_1904 : 0);
    return format(Number.isInteger(value) ? 'yyyy-mm-dd' : 'yyyy-mm-dd hh:mm:ss', serial);
  };
}
