import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { Reply } from '../../core/result.js';
import { quote } from '../../core/text.js';

/** Writes an instant, in milliseconds, as local time with its offset: `2026-03-08T03:00-04:00`. */
export type Clock = (instant: number) => string;

/**
 * Providers give one offset for a whole reply, which is an hour off beyond a change of the clocks. So it serves only
 * where no zone is given.
 */
export function clockOf(zone: string | null | undefined, offsetSeconds: number): Clock {
  const format = zone ? offsetFormat(zone) : undefined;
  return (instant) => {
    const minutes = format ? parseOffset(format.format(instant)) : Math.round(offsetSeconds / 60);
    const offset = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
    return `${new Date(instant + minutes * 60_000).toISOString().slice(0, 16)}${minutes < 0 ? '-' : '+'}${offset}`;
  };
}

export const dateOf = (localTime: string): string => localTime.slice(0, 10);
export const hourOf = (localTime: string): string => localTime.slice(11, 16);
export const offsetOf = (localTime: string): string => `UTC${localTime.slice(16)}`;

function offsetFormat(timeZone: string): Intl.DateTimeFormat | undefined {
  try {
    return new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    // A zone that is newer than this Node.
    return undefined;
  }
}

function parseOffset(formatted: string): number {
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(formatted) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

const DAY_MS = 86_400_000;

/** Takes `2024-03-09`, `2024/3/9` and `20240309`. Nothing that starts with the day or month, as it could be either. */
export function parseDate(name: string, typed: string): string {
  const [, year, month, day] =
    /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(typed.trim().replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3')) ?? [];
  const date = `${year}-${month?.padStart(2, '0')}-${day?.padStart(2, '0')}`;
  if (new Date(`${date}T00:00Z`).toJSON()?.startsWith(date)) return date;
  throw new ToolError(
    'invalid_arguments',
    `${quote(name)} is ${quote(typed)}, which is not a date.`,
    'Write it as YYYY-MM-DD.',
  );
}

export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
}

/**
 * A result with as many whole days as fit, as text and as data. If some are left, or `more` follow them, both say
 * how to go on from the next date.
 */
export function pageOfDays<Day extends { date: string }, Frame extends object>(
  { maxBytes, nextPart }: CallContext,
  frame: Frame,
  days: Day[],
  describe: (days: Day[]) => string,
  more = false,
): Reply<Frame & { days: Day[]; next?: string }> {
  for (let shown = days; ;) {
    const next = (more || shown !== days) && nextPart({ start: addDays(shown.at(-1)!.date, 1) });
    const data = { ...frame, days: shown, ...(next && { next }) };
    const text = describe(shown) + (next ? `\n[${next}]` : '');
    const share = maxBytes / Math.max(Buffer.byteLength(text), Buffer.byteLength(JSON.stringify(data)));
    if (share >= 1 || shown.length === 1) return new Reply(text, data);
    shown = shown.slice(0, Math.max(1, Math.floor(shown.length * share)));
  }
}
