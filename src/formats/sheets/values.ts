import { format, getFormatDateInfo, isDateFormat, tokenize } from 'numfmt';
import { groupNeighbours, joinSpans, STRUCK } from '../office/marks.js';
import { MAX_DIGITS, type Cell, type CellValue } from './sheet.js';

/** Gives a cell's stored number the meaning that its format has. */
export type NumberFormat = (value: number) => CellValue;

type NumberValue = Extract<CellValue, { kind: 'number' }>;
export type Affixes = Pick<NumberValue, 'currency' | 'prefix' | 'unit'>;
type Token = ReturnType<typeof tokenize>[number];

export const DAY_MS = 86_400_000;
const DAYS_FROM_1900_TO_1904 = 1462;
const DAYS_FROM_1900_TO_1970 = 25_569;
/** 1 January 1000 and 31 December 9999. */
const [FIRST_DAY, LAST_DAY] = [-328_716, 2_958_465];
/** Excel counts a 29 February 1900, which the calendar does not have. */
const FIRST_OF_MARCH_1900 = 61;

/** Files name these by number only. Those from 27 up are East Asian and Thai. Other built-in ones are plain numbers. */
const BUILT_IN: [string, number[]][] = [
  ['0%', [9, 10, 67, 68]],
  ['yyyy-mm-dd', [14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58, 71, 72, 73, 74, 77, 81]],
  ['hh:mm:ss', [18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 55, 56, 75, 76, 78, 80]],
  ['[h]:mm:ss', [46, 79]],
];

const CURRENCY_CODES = new Set(Intl.supportedValuesOf('currency'));
const CURRENCY_SYMBOL =
  /^(\p{Lu}{0,3}\p{Sc}|\p{Sc}\p{Lu}{1,3}|(kr|Kč|zł|Ft|lei|лв|руб|р|грн|Fr|Rs|Rp|RM|TL|円|元|원)\.?)$/u;
const DIGIT_TOKENS = new Set(['ZERO', 'HASH', 'QMARK', 'GENERAL']);
const LITERAL_TOKENS = new Set(['STRING', 'ESCAPED', 'CHAR', 'CURRENCY', 'SPACE', 'SLASH']);

/** Rounded to the digits that a spreadsheet keeps, so that 0.1 + 0.2 is 0.3. */
function digitsOf(value: number): string {
  const text = String(value);
  return text.length <= MAX_DIGITS || Number.isInteger(value) ? text : String(Number(value.toPrecision(MAX_DIGITS)));
}

export const plainNumber = (value: number): NumberValue => ({ kind: 'number', text: digitsOf(value), value });

export const percentage = (value: number): NumberValue => ({
  kind: 'number',
  text: `${Number((value * 100).toPrecision(MAX_DIGITS))}%`,
  value,
});

export const booleanValue = (value: boolean): CellValue => ({ kind: 'boolean', text: value ? 'TRUE' : 'FALSE' });

/** `ms` counts from 1970 in UTC. A spreadsheet's dates have no time zone. */
function dateValue(ms: number): CellValue {
  const iso = new Date(ms).toISOString();
  const text = ms % DAY_MS === 0 ? iso.slice(0, 10) : `${iso.slice(0, 10)} ${iso.slice(11, ms % 1000 ? 23 : 19)}`;
  return { kind: 'date', text };
}

function timeValue(ms: number): CellValue {
  const length = Math.abs(ms);
  const hours = String(Math.floor(length / 3_600_000)).padStart(2, '0');
  const rest = new Date(length % 3_600_000).toISOString().slice(13, length % 1000 ? 23 : 19);
  return { kind: 'time', text: `${ms < 0 ? '-' : ''}${hours}${rest}` };
}

/** A date, a time or a duration in ISO 8601, as ODS and strict XLSX store them. Anything else stays text. */
export function isoValue(text: string): CellValue {
  const [, day, time = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:T([\d:.]+)Z?)?$/.exec(text) ?? [];
  const ms = day ? Date.parse(`${day}T${time}Z`) : NaN;
  if (!Number.isNaN(ms)) return dateValue(ms);
  const match =
    /^(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?$/.exec(text) ??
    /^()()T?(\d\d):(\d\d):(\d\d(?:\.\d+)?)Z?$/.exec(text);
  if (!match) return { kind: 'text', text };
  const [days = 0, hours = 0, minutes = 0, seconds = 0] = match.slice(2).map((part) => Number(part ?? 0));
  return timeValue((match[1] ? -1 : 1) * Math.round((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000));
}

/** An ISO date that exists, with or without a time but with no zone, as a cell has none. From 1970, as if in UTC. */
export function isoMilliseconds(text: string): number | undefined {
  const [, day, time = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?))?$/.exec(text) ?? [];
  const ms = day ? Date.parse(`${day}T${time}Z`) : NaN;
  // JavaScript takes 30 February for a day in March.
  return !Number.isNaN(ms) && new Date(ms).toISOString().startsWith(day!) ? ms : undefined;
}

/** The number that stands for an ISO date or a time, if the cell's format would show it as one. */
export function serialOf(text: string, cellFormat: NumberFormat | undefined, from1904: boolean): number | undefined {
  const [, hours, minutes, seconds = 0] = /^(\d+):([0-5]\d)(?::([0-5]\d))?$/.exec(text) ?? [];
  if (hours) {
    const ms = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
    return cellFormat?.(ms / DAY_MS).kind === 'time' ? ms / DAY_MS : undefined;
  }
  const ms = isoMilliseconds(text);
  if (ms === undefined) return undefined;
  const serial = ms / DAY_MS + DAYS_FROM_1900_TO_1970 - (from1904 ? DAYS_FROM_1900_TO_1904 : 0);
  return serial >= (from1904 ? 0 : FIRST_OF_MARCH_1900) && cellFormat?.(serial).kind === 'date' ? serial : undefined;
}

/** What the text on either side of a number says. Signs, brackets and padding say nothing that the value does not. */
export function affixesOf(before: string, after: string): Affixes {
  const affixes: Affixes = {};
  const withoutCurrency = (text: string): string => {
    const words = text.replace(/[\u200e\u200f]/g, '').split(/(?<=[\s(/+-])|(?=[\s)/+-])/);
    const index = words.findIndex((word) => CURRENCY_CODES.has(word) || CURRENCY_SYMBOL.test(word));
    if (index >= 0) affixes.currency ??= words.splice(index, 1)[0];
    return /[\p{L}%‰°]/u.test(words.join('')) ? words.join('') : '';
  };
  const [prefix, unit] = [withoutCurrency(before).replace(/^[\s(+-]+/, ''), withoutCurrency(after).trim()];
  if (prefix) affixes.prefix = prefix;
  if (unit) affixes.unit = unit.includes('(') ? unit : unit.replace(/\)$/, '');
  return affixes;
}

/**
 * The number format of each cell style in an Excel workbook, from the formats' ids and the codes that the file defines.
 * It keeps what a number means, and drops rounding and locale.
 */
export function numberFormats(ids: number[], defined: Map<number, string>, from1904: boolean): NumberFormat[] {
  const codes = new Map([...BUILT_IN.flatMap(([code, all]) => all.map((id) => [id, code] as const)), ...defined]);
  const byId = new Map([...new Set(ids)].map((id) => [id, formatFor(codes.get(id) ?? '', from1904)]));
  return ids.map((id) => byId.get(id)!);
}

export function formatFor(code: string, from1904: boolean): NumberFormat {
  if (isDateFormat(code)) return dateFormat(code, from1904);
  // A postal code, an invoice number or the like, whose leading zeros are only in its format.
  if (/^("[^"]*"|\\\D)*00[-0\\ ]*$/.test(code) && !affixesOf(format(code, 0).replace(/\d.*/, ''), '').currency)
    return (value) => (Number.isInteger(value) ? { kind: 'text', text: format(code, value) } : plainNumber(value));

  const tokens = tokensOf(code);
  const sections: Token[][] = [[]];
  for (const token of tokens) {
    if (token.type === 'BREAK') sections.push([]);
    else sections.at(-1)!.push(token);
  }
  // Conditions choose a section by other rules than the sign, so its words may not be those of a given value.
  const hasConditions = tokens.some(({ type }) => type === 'CONDITION');
  const [positive = {}, negative = positive, zero = positive] = sections.map((section) => {
    const affixes = sectionAffixes(section);
    // The M of `0.0,,"M"` is true only of the scaled number.
    return hasConditions || section.some(({ type }) => type === 'SCALE') ? { currency: affixes.currency } : affixes;
  });
  const number = tokens.some(({ type }) => type === 'PERCENT') ? percentage : plainNumber;
  if (![positive, negative, zero].some((affixes) => Object.values(affixes).some(Boolean))) return number;
  for (const affixes of [negative, zero]) affixes.currency ??= positive.currency;
  return (value) => Object.assign(number(value), value > 0 ? positive : value < 0 ? negative : zero);
}

function tokensOf(code: string): Token[] {
  try {
    return tokenize(code);
  } catch {
    // Excel shows a number plainly if it cannot parse the format.
    return [];
  }
}

function sectionAffixes(tokens: Token[]): Affixes {
  if (tokens.some(({ type }) => type === 'TEXT')) return {};
  const isDigit = tokens.map(({ type }) => DIGIT_TOKENS.has(type));
  const literals = tokens.map(({ type, value }) => (LITERAL_TOKENS.has(type) ? String(value) : ''));
  const before = literals.slice(0, Math.max(0, isDigit.indexOf(true)));
  const affixes = affixesOf(before.join(''), literals.slice(isDigit.lastIndexOf(true) + 1).join(''));
  // As in `[$€-407]`, where the number after the symbol is a locale.
  const symbol = tokens
    .map(({ type, value }) => type === 'LOCALE' && String(value).split('-')[0]!.trim())
    .find(Boolean);
  return symbol ? { ...affixes, currency: symbol } : affixes;
}

function dateFormat(code: string, from1904: boolean): NumberFormat {
  const { year, month, day, seconds } = getFormatDateInfo(code);
  // numfmt takes the minutes of `mm:ss` for a month.
  const isTime = !year && !day && (!month || seconds);
  const isDuration = /\[(h+|m+|s+)\]/i.test(code);
  return (value) => {
    const serial = value + (from1904 ? DAYS_FROM_1900_TO_1904 : 0);
    if (serial < FIRST_DAY || serial >= LAST_DAY + 1) return plainNumber(value);
    if (isDuration || (isTime && value < 1)) return timeValue(Math.round(value * DAY_MS));
    if (serial >= 0 && serial < FIRST_OF_MARCH_1900) {
      const text = format(Number.isInteger(serial) ? 'yyyy-mm-dd' : 'yyyy-mm-dd hh:mm:ss', serial);
      // Excel shows 0 as 0 January.
      return { kind: /^1900-(01-00|02-29)/.test(text) ? 'text' : 'date', text };
    }
    return dateValue(Math.round((serial - DAYS_FROM_1900_TO_1970) * DAY_MS));
  };
}

/** Adds raised characters to a cell's text so that they cannot join a number: `10^3`, but `1st`. */
export function withRaised(text: string, raised: string): string {
  return text + joinSpans([{ text: raised, marks: [], script: 'raised' }]);
}

/** A stretch of a cell's text in one font. Without `struck`, it is as the cell's own font says. */
export interface TextRun {
  text: string;
  raised?: boolean;
  struck?: boolean;
}

export type RunFont = Omit<TextRun, 'text'>;

export type CellText = string | TextRun[];

export function textCell(content: CellText, struck = false): Cell | undefined {
  if (typeof content === 'string') return content ? struckIf(struck, { kind: 'text', text: content }) : undefined;
  const isStruck = (run: TextRun): boolean => run.struck ?? struck;
  const groups = groupNeighbours(
    content.filter(({ text }) => text),
    isStruck,
  );
  const texts = groups.map((runs) => {
    const text = runs.reduce((joined, run) => (run.raised ? withRaised(joined, run.text) : joined + run.text), '');
    return groups.length > 1 && isStruck(runs[0]!) && text.trim() ? STRUCK.open + text + STRUCK.close : text;
  });
  return textCell(texts.join(''), groups.length === 1 && isStruck(groups[0]![0]!));
}

export function struckIf(struck: boolean | undefined, cell: Cell | undefined): Cell | undefined {
  return struck && cell ? { ...cell, struck } : cell;
}

/** The address in a formula such as `=HYPERLINK("https://example.com", "Prices")`, whose value is only the label. */
export function linkInFormula(formula: string): string | undefined {
  return /^=?HYPERLINK\(\s*"([^"]*)"\s*[,;)]/i.exec(formula)?.[1];
}

/** Excel stores newer functions under prefixes that it never shows, as in `_xlfn.XLOOKUP`. */
export function withoutFunctionPrefixes(formula: string): string {
  return formula.replace(/("[^"]*")|\b_xl(?:fn|ws|pm)\./g, '$1');
}
