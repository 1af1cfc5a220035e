/** A cell as milliseconds since 1970, read with the day first and with the month first. An impossible reading is NaN. */
export interface DateReadings {
  readings: [dayFirst: number, monthFirst: number];
  /** Whether it names its time zone. */
  zoned: boolean;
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
const spelled = (date: string): RegExp => new RegExp(`^${WEEKDAY}${date}${TIME}$`, 'i');
const NAME = String.raw`([a-zäçéû]{3,10})\.?`;

/** Each has three groups for the date, then those of `TIME`. The last says where the year, month and day are. */
const SPELLINGS: [RegExp, year: number, month: number, day: number, swappable?: true][] = [
  [spelled(String.raw`(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?`), 1, 2, 3],
  // 1.2.10 is more likely a version.
  [spelled(String.raw`(?!(?:\d\.\d+|\d+\.\d)\.\d\d$)(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)`), 3, 2, 1, true],
  [spelled(String.raw`(\d\d?)(?:st|nd|rd|th|\.)?(?: de |[- /])?${NAME}(?: de |[- /]|, )?(\d{4}|\d\d)`), 3, 2, 1],
  [spelled(String.raw`${NAME}[- ](\d\d?)(?:st|nd|rd|th)?,?[- ](\d{4})`), 3, 1, 2],
];
const LONGEST = 60;

export function readDate(cell: string): DateReadings | undefined {
  if (cell.length > LONGEST || !/\d/.test(cell)) return undefined;
  for (const [pattern, yearAt, monthAt, dayAt, swappable] of SPELLINGS) {
    const match = pattern.exec(cell);
    if (!match) continue;
    const [year, month, day] = [yearOf(match[yearAt]!), monthOf(match[monthAt]!), Number(match[dayAt])];
    const time = match[4] === undefined ? 0 : timeOf(match);
    const dayFirst = dayOf(year, month, day) + time;
    const monthFirst = swappable ? dayOf(year, day, month) + time : dayFirst;
    if (Number.isNaN(dayFirst) && Number.isNaN(monthFirst)) return undefined;
    return { readings: [dayFirst, monthFirst], zoned: match[8] !== undefined };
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

function timeOf([, , , , hours, minutes, seconds = '0', half, zone = '']: RegExpExecArray): number {
  if (Number(hours) > 24 || Number(minutes) > 59) return NaN;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const [, sign, zoneHours = 0, zoneMinutes = 0] = /([-+])(\d\d):?(\d\d)?/.exec(zone) ?? [];
  const offset = (sign === '-' ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  return Math.round(((hour * 60 + Number(minutes) - offset) * 60 + Number(seconds)) * 1000);
}
