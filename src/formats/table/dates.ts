/** A cell as milliseconds since 1970, read with the day first and with the month first. An impossible reading is NaN. */
export interface DateReadings {
  readings: [dayFirst: number, monthFirst: number];
  /** Whether it names its time zone. */
  zoned: boolean;
  /** Whether its year has two digits, so that the century is a guess. */
  hasShortYear: boolean;
}

interface DatePattern {
  pattern: RegExp;
  yearAt: number;
  monthAt: number;
  dayAt: number;
  /** Whether the day and the month may have changed places. */
  swappable: boolean;
}

/** In English, German, French, Spanish, Italian, Portuguese and Dutch. The start of a name stands for it too. */
const MONTHS = [
  ' january janvier enero gennaio janeiro januari',
  ' february février febrero febbraio fevereiro februari',
  ' march märz mrz mars marzo março maart mrt',
  ' april avril abril aprile',
  ' mayo maggio maio mei',
  ' june juni juin junio giugno junho',
  ' july juli juillet julio luglio julho',
  ' august août agosto augustus',
  ' september septembre septiembre settembre setembro',
  ' october oktober octobre octubre ottobre outubro',
  ' november novembre noviembre novembro',
  ' december dezember décembre diciembre dicembre dezembro',
];

const WEEKDAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?`;
const TIME = String.raw`(?:(?:T|,? | at )(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?(?:\s?([ap])m)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?`;
const NAME = String.raw`([a-zäçéû]{3,10})\.?`;

/** `order` says what the three groups of `date` hold. Those of `TIME` follow them. */
function datePattern(order: 'ymd' | 'dmy' | 'mdy', date: string, swappable = false): DatePattern {
  const [yearAt = 0, monthAt = 0, dayAt = 0] = [...'ymd'].map((part) => order.indexOf(part) + 1);
  return { pattern: new RegExp(`^${WEEKDAY}${date}${TIME}$`, 'i'), yearAt, monthAt, dayAt, swappable };
}

const DATE_PATTERNS = [
  datePattern('ymd', String.raw`(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?`),
  // As in Hungary and Korea.
  datePattern('ymd', String.raw`(\d{4})\. ?(\d\d?)\. ?(\d\d?)\.`),
  // 1.2.10 is more likely a version.
  datePattern('dmy', String.raw`(?!(?:\d\.\d+|\d+\.\d)\.\d\d$)(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)`, true),
  datePattern('dmy', String.raw`(\d\d?)(?:st|nd|rd|th|\.)?(?: de |[- /])?${NAME}(?: de |[- /]|, )?(\d{4}|\d\d)`),
  datePattern('mdy', String.raw`${NAME}[- ](\d\d?)(?:st|nd|rd|th)?,?[- ](\d{4})`),
];
const MAX_LENGTH = 60;

export function readDate(cell: string): DateReadings | undefined {
  if (cell.length > MAX_LENGTH || !/\d\d/.test(cell)) return undefined;
  for (const { pattern, yearAt, monthAt, dayAt, swappable } of DATE_PATTERNS) {
    const match = pattern.exec(cell);
    if (!match) continue;
    const year = yearOf(match[yearAt]!);
    const month = monthOf(match[monthAt]!);
    const day = Number(match[dayAt]);
    const time = match[4] === undefined ? 0 : timeOf(match);
    const dayFirst = dayOf(year, month, day) + time;
    const monthFirst = swappable ? dayOf(year, day, month) + time : dayFirst;
    if (Number.isNaN(dayFirst) && Number.isNaN(monthFirst)) return undefined;
    return {
      readings: [dayFirst, monthFirst],
      zoned: match[8] !== undefined,
      hasShortYear: match[yearAt]!.length === 2,
    };
  }
  return undefined;
}

/** `20240131`, which is a date only where its column's name says so. */
export function readCompactDate(cell: string): DateReadings | undefined {
  return /^(19|20)\d{6}$/.test(cell) ? readDate(`${cell.slice(0, 4)}-${cell.slice(4, 6)}-${cell.slice(6)}`) : undefined;
}

export function formatDate(milliseconds: number, zoned: boolean): string {
  const text = new Date(milliseconds).toISOString().replace('.000Z', 'Z');
  return zoned ? text : text.replace(/(T00:00:00)?Z$/, '');
}

/** Whether it is in ISO form with no time zone, which SQL casts as it stands. */
export function isStandardDate(cell: string): boolean {
  return /^\d{4}-\d\d-\d\d(?:[T ](?:[01]\d|2[0-3]):\d\d:[0-5]\d(?:\.\d{1,6})?)?$/.test(cell);
}

/** `formatDate`, with any microseconds of the `cell` that `milliseconds` was read from. */
export function formatExactDate(cell: string, milliseconds: number, zoned: boolean): string {
  const fraction = /:\d\d(\.\d{4,6})/.exec(cell)?.[1];
  if (!fraction || fraction.slice(4).replaceAll('0', '') === '') return formatDate(milliseconds, zoned);
  return new Date(milliseconds).toISOString().slice(0, 19) + fraction + (zoned ? 'Z' : '');
}

export function fromDayNumber(days: number): string {
  return formatDate(Date.UTC(1899, 11, 30 + days), false);
}

/** Two digits are read as Excel reads them. */
function yearOf(text: string): number {
  const year = Number(text);
  return text.length > 2 ? year : year + (year < 30 ? 2000 : 1900);
}

function monthOf(text: string): number {
  return Number(text) || MONTHS.findIndex((names) => names.includes(` ${text.toLowerCase()}`)) + 1;
}

function dayOf(year: number, month: number, day: number): number {
  const time = Date.UTC(year, month - 1, day);
  const exists = year >= 1000 && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || time < Date.UTC(year, month));
  return exists ? time : NaN;
}

function timeOf(match: RegExpExecArray): number {
  const [hours, minutes, seconds] = [Number(match[4]), Number(match[5]), Number(match[6]?.slice(0, 6) ?? 0)];
  if (hours > 24 || minutes > 59) return NaN;
  const hour = match[7] ? (hours % 12) + (/p/i.test(match[7]) ? 12 : 0) : hours;
  return Math.round(((hour * 60 + minutes - (match[8] ? offsetOf(match[8]) : 0)) * 60 + seconds) * 1000);
}

/** In minutes. */
function offsetOf(zone: string): number {
  const [, sign, hours = 0, minutes = 0] = /([-+])(\d\d):?(\d\d)?/.exec(zone) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}
