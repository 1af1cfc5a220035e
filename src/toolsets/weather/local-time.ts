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
