import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import type { Reply } from '../../core/result.js';
import type { GetWeatherHistoryArgs, GetWeatherHistoryResult } from '../../generated/weather.js';
import { addDays, pageOfDays, parseDate } from './dates.js';
import { findPlace } from './places/find.js';
import { Providers } from './providers/configured.js';
import { UNITS } from './providers/provider.js';
import { creditData, describeDay, pageAbout, placeData } from './results.js';

const FIRST_DATE = '1940-01-01';
/** About what a result holds. Open-Meteo counts a longer span as more calls. */
const DAYS_A_REQUEST = 366;

export default async function getWeatherHistory(
  { city, units, ...span }: GetWeatherHistoryArgs,
  context: CallContext,
): Promise<Reply<GetWeatherHistoryResult>> {
  const { host, signal } = context;
  const { provider, archive } = host.service(Providers);
  const start = parseDate('start', span.start);
  const end = span.end ? parseDate('end', span.end) : start;
  checkSpan(start, end);
  const choice = await findPlace(city, provider, signal);
  const [last] = [end, addDays(start, DAYS_A_REQUEST - 1)].sort();
  const report = await archive.history(choice.place, start, last!, units, signal);
  const describe = (days: typeof report.value): string =>
    pageAbout(
      choice,
      'past weather by local date',
      days.map((day) => describeDay(day, UNITS[units])),
      report,
    );
  const frame = { place: placeData(choice), units: UNITS[units], ...creditData(report) };
  return pageOfDays(context, frame, report.value, describe, last !== end);
}

function checkSpan(start: string, end: string): void {
  const today = new Date().toISOString().slice(0, 10);
  if (end < start)
    throw new ToolError('invalid_arguments', `"end" (${end}) is before "start" (${start}).`, 'Swap them.');
  if (start < FIRST_DATE || end > today) {
    const hint = end > today ? 'For later days, use get_forecast.' : undefined;
    throw new ToolError('invalid_arguments', `History runs from ${FIRST_DATE} to ${today}.`, hint);
  }
}
