import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import type { Reply } from '../../core/result.js';
import type { GetForecastArgs, GetForecastResult } from '../../generated/weather.js';
import { hourOf, offsetOf, parseDate } from './dates.js';
import { findPlace } from './places/find.js';
import { WeatherProviders } from './providers/configured.js';
import { UNITS, type ForecastDay, type UnitLabels } from './providers/provider.js';
import {
  creditData,
  describeDay,
  describeReport,
  describeSky,
  formatAmount,
  pageOfDays,
  placeData,
} from './results.js';

export default async function getForecast(
  { city, start, ...request }: GetForecastArgs,
  context: CallContext,
): Promise<Reply<GetForecastResult>> {
  const { host, signal } = context;
  const { provider } = host.service(WeatherProviders);
  const first = start ? parseDate('start', start) : '';
  const choice = await findPlace(city, provider, signal);
  const report = await provider.forecast(choice.place, request, signal);
  const days = report.value.filter(({ date }) => date >= first);
  if (days.length === 0) {
    const message = `"start" is after ${report.value.at(-1)!.date}, the last of the days asked for.`;
    throw new ToolError('invalid_arguments', message, '"days" counts from today, and may be up to 16.');
  }
  const units = UNITS[request.units];
  return pageOfDays(context, { place: placeData(choice), units, ...creditData(report) }, days, (shown) =>
    describeReport(
      choice,
      'forecast by local date',
      shown.flatMap((day) => describeForecast(day, units)),
      report,
    ),
  );
}

function describeForecast({ hours = [], partial, ...day }: ForecastDay, units: UnitLabels): string[] {
  const chance = (percent: number | null): string => `chance of rain ${formatAmount(percent, '%')}`;
  return [
    `${describeDay(day, units)}, ${chance(day.rain_chance_percent)}${partial ? ' (part of the day only)' : ''}`,
    ...hours.map((hour, index) => {
      const offset = offsetOf(hour.time);
      const offsetNote = index === 0 || offset !== offsetOf(hours[index - 1]!.time) ? ` (${offset})` : '';
      return [
        `  ${hourOf(hour.time)}${offsetNote} ${formatAmount(hour.temperature, units.temperature)}`,
        describeSky(hour.condition),
        `wind ${formatAmount(hour.wind_speed, units.wind_speed)}`,
        `rain or snow ${formatAmount(hour.precipitation, units.precipitation)}`,
        chance(hour.rain_chance_percent),
      ].join(', ');
    }),
  ];
}
