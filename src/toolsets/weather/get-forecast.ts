import { ToolError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import type { CallContext } from '../../core/operation.js';
import type { Reply } from '../../core/result.js';
import type { GetForecastArgs, GetForecastResult } from '../../generated/weather.js';
import { addDays, checkOrder, hourOf, offsetOf, parseDate } from './dates.js';
import { findPlace } from './places/find.js';
import { placeLabel } from './places/table.js';
import { WeatherProviders } from './providers/configured.js';
import { UNITS, unitsNamed, type ForecastDay, type UnitLabels } from './providers/provider.js';
import {
  creditData,
  describeDay,
  describeReport,
  describeSky,
  formatAmount,
  pageOfDays,
  placeData,
} from './results.js';

const SNOW_UNITS = { metric: 'cm', imperial: 'in' };

type ForecastUnits = UnitLabels & { snowfall: string };

export default async function getForecast(
  { city, days: length, hourly, ...args }: GetForecastArgs,
  { host, signal, maxBytes, nextPart }: CallContext,
): Promise<Reply<GetForecastResult>> {
  const { provider } = host.service(WeatherProviders);
  const system = unitsNamed(args.units);
  const start = args.start && parseDate('start', args.start);
  const end = args.end ? parseDate('end', args.end) : start && addDays(start, length - 1);
  if (start && end) checkOrder(start, end);
  const choice = await findPlace(city, provider, signal);
  const report = await provider.forecast(choice.place, { days: length, last: end, hourly, units: system }, signal);

  const today = report.value[0]!.date;
  const [first, last] = [start ?? today, end ?? addDays(today, length - 1)];
  const days = report.value.filter(({ date }) => date >= first && date <= last);
  const notes = missingDayNotes(city, first, last, report.value);
  if (days.length === 0) throw new ToolError('invalid_arguments', notes.join(' '));

  // Some clients show the model only the data, where the field's name alone would mislead on a snowy day.
  const units = { ...UNITS[system], snowfall: SNOW_UNITS[system], rain_chance_percent: '% chance of rain or snow' };
  const place = { ...placeData(choice), label: placeLabel(choice.place) };
  const frame = { place, units, ...(notes.length > 0 && { notes }), ...creditData(report) };
  const page = { maxBytes, nextPart: (changes: JsonObject) => nextPart({ ...changes, days: undefined, end: last }) };
  return pageOfDays(page, frame, days, (shown) =>
    describeReport(
      choice,
      'forecast by local date',
      [...shown.flatMap((day) => describeForecast(day, units)), ...notes],
      report,
    ),
  );
}

/** Notes on the days from `first` to `last` that lie before or after the forecast. */
function missingDayNotes(city: string, first: string, last: string, forecast: ForecastDay[]): string[] {
  const [today, horizon] = [forecast[0]!.date, forecast.at(-1)!.date];
  const past = { city, start: first < last ? first : last, end: last < today ? last : addDays(today, -1) };
  return [
    ...(past.start < today
      ? [
          `The forecast there begins on ${today}. For earlier days, call get_weather_history with ${JSON.stringify(past)}.`,
        ]
      : []),
    ...(last > horizon ? [`The forecast reaches only to ${horizon}.`] : []),
  ];
}

function describeSun({ sunrise, sunset, sun }: ForecastDay): string {
  const clock = (time: string | null): string => (time === null ? 'not reported' : hourOf(time));
  return sun ? `sun ${sun}` : `sunrise ${clock(sunrise)}, sunset ${clock(sunset)}`;
}

function describeForecast({ hours = [], partial, ...day }: ForecastDay, units: ForecastUnits): string[] {
  const summary = [
    describeDay(day, units),
    ...(day.snowfall ? [`snowfall ${formatAmount(day.snowfall, units.snowfall)}`] : []),
    `chance of rain or snow ${formatAmount(day.rain_chance_percent, '%')}`,
    `UV index ${day.uv_index_max ?? 'not reported'}`,
    describeSun(day),
  ];
  return [
    summary.join(', ') + (partial ? ' (part of the day only)' : ''),
    ...hours.map((hour, index) => {
      const offset = offsetOf(hour.time);
      const offsetNote = index === 0 || offset !== offsetOf(hours[index - 1]!.time) ? ` (${offset})` : '';
      return [
        `  ${hourOf(hour.time)}${offsetNote} ${formatAmount(hour.temperature, units.temperature)}`,
        describeSky(hour.condition),
        `wind ${formatAmount(hour.wind_speed, units.wind_speed)}`,
        `rain or snow ${formatAmount(hour.precipitation, units.precipitation)}`,
        `chance ${formatAmount(hour.rain_chance_percent, '%')}`,
      ].join(', ');
    }),
  ];
}
