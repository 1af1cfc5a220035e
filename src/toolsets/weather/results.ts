// The parts that all weather results share, as data and as text.
import type { GetWeatherResult } from '../../generated/weather.js';
import { dateOf, hourOf, offsetOf } from './dates.js';
import type { Choice } from './places/choose.js';
import { countryName, labelOf } from './places/table.js';
import type { Conditions, PastDay, Report, UnitLabels } from './providers/provider.js';

const COMPASS = ['N', 'NE', 'E', 'SE', 'S', 'SW', 'W', 'NW'];

export function placeData({ place, alternatives, note }: Choice): GetWeatherResult['place'] {
  const { name, region, country, latitude, longitude } = place;
  return {
    ...{ name, region, country: country && countryName(country), latitude, longitude },
    ...(alternatives.length > 0 && { alternatives }),
    ...(note && { note }),
  };
}

export function creditData({ source, ageSeconds }: Report<unknown>): { source: string; age_seconds: number } {
  return { source: `${source}. Places by GeoNames, CC BY 4.0.`, age_seconds: ageSeconds };
}

/** The whole text of a result about one place. */
export function pageAbout(choice: Choice, what: string, lines: string[], report: Report<unknown>): string {
  return [`${labelOf(choice.place)}: ${what}`, ...doubts(choice), ...lines, creditLine(report)].join('\n');
}

export function doubts({ note, alternatives }: Choice): string[] {
  return [...(note ? [note] : []), ...(alternatives.length > 0 ? [`Other matches: ${alternatives.join('; ')}.`] : [])];
}

export function creditLine(report: Report<unknown>): string {
  return `${creditData(report).source}${report.ageSeconds > 0 ? ` Cached ${report.ageSeconds} s ago.` : ''}`;
}

export function amount(value: number | null, unit: string): string {
  return value === null ? 'not reported' : `${value}${/^[°%]/.test(unit) ? '' : ' '}${unit}`;
}

export function inWords(condition: string | null): string {
  return condition ?? 'condition not reported';
}

export function describeTime(time: string): string {
  return `${dateOf(time)} ${hourOf(time)} (${offsetOf(time)})`;
}

export function describeConditions(now: Conditions, units: UnitLabels): string {
  const from = now.wind_from_degrees === null ? '' : ` from ${COMPASS[Math.round(now.wind_from_degrees / 45) % 8]}`;
  const period =
    now.precipitation !== null && now.precipitation_minutes ? ` over ${now.precipitation_minutes} min` : '';
  return [
    `temperature ${amount(now.temperature, units.temperature)}`,
    `feels like ${amount(now.feels_like, units.temperature)}`,
    inWords(now.condition),
    `humidity ${amount(now.humidity_percent, '%')}`,
    `wind ${amount(now.wind_speed, units.wind_speed)}${from}`,
    `rain or snow ${amount(now.precipitation, units.precipitation)}${period}`,
  ].join(', ');
}

export function describeDay(day: PastDay, units: UnitLabels): string {
  return [
    `${new Date(day.date).toUTCString().slice(0, 3)} ${day.date}: ${inWords(day.condition)}`,
    `high ${amount(day.high, units.temperature)}`,
    `low ${amount(day.low, units.temperature)}`,
    `wind up to ${amount(day.wind_speed_max, units.wind_speed)}`,
    `rain or snow ${amount(day.precipitation, units.precipitation)}`,
  ].join(', ');
}
