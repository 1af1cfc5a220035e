import { dateOf, localTimeFormatter, type LocalTimeFormatter } from '../dates.js';
import type { GeocoderHit } from '../places/place.js';
import { bandOf } from './aqi-bands.js';
import { ReplyFields, UnexpectedReply } from './fields.js';
import type { AirQuality, Conditions, ForecastDay, Units } from './provider.js';

/** Makes the formatter for the place's time zone. The reply's offset is the fallback if that zone is unknown. */
export type FormatterFactory = (offsetSeconds: number) => LocalTimeFormatter;

const STEPS_PER_DAY = 8;
/** The hundreds of a condition's id, mildest first: clouds, mist, drizzle, rain, snow, thunder. */
const SEVERITY = [8, 7, 3, 5, 6, 2];

export function parseOpenWeatherHits(json: unknown): GeocoderHit[] {
  return ReplyFields.list(json).map((hit) => ({
    name: hit.required('text', 'name'),
    region: hit.text('state'),
    country: hit.text('country'),
    latitude: hit.required('number', 'lat'),
    longitude: hit.required('number', 'lon'),
    translations: hit.texts('local_names'),
  }));
}

export function parseOpenWeatherCurrent(json: unknown, units: Units): Conditions {
  const now = new ReplyFields(json);
  const [main, wind] = [now.object('main'), now.object('wind')];
  const precipitation = depth(precipitationMm(now, '1h'), units);
  return {
    time: timeOf(now, localTimeFormatter(null, now.number('timezone') ?? 0)),
    temperature: rounded(main.number('temp')),
    feels_like: rounded(main.number('feels_like')),
    condition: now.objects('weather')[0]?.text('description') ?? null,
    humidity_percent: main.number('humidity'),
    wind_speed: speed(wind.number('speed'), units),
    wind_from_degrees: wind.number('deg'),
    precipitation,
    precipitation_minutes: precipitation === null ? null : 60,
  };
}

/** The reply holds a step for every three hours from now, so the first and last days are seldom whole. */
export function parseOpenWeatherForecast(json: unknown, units: Units, formatterFor: FormatterFactory): ForecastDay[] {
  const reply = new ReplyFields(json);
  const formatTime = formatterFor(reply.object('city').number('timezone') ?? 0);
  const steps = reply.objects('list').map((step) => ({ step, date: dateOf(timeOf(step, formatTime)) }));
  if (steps.length === 0) throw new UnexpectedReply('it holds no forecast');
  return [...new Set(steps.map(({ date }) => date))].map((date, index, dates) => {
    const day = steps.filter((each) => each.date === date).map(({ step }) => step);
    const temperatures = day.map((step) => step.object('main').number('temp'));
    const winds = day.map((step) => step.object('wind').number('speed'));
    const chances = day.map((step) => step.number('pop'));
    const isOuter = index === 0 || index === dates.length - 1;
    return {
      date,
      high: rounded(combined(Math.max, temperatures)),
      low: rounded(combined(Math.min, temperatures)),
      condition: worstCondition(day),
      precipitation: depth(
        combined(
          sum,
          day.map((step) => precipitationMm(step, '3h')),
        ),
        units,
      ),
      wind_speed_max: speed(combined(Math.max, winds), units),
      rain_chance_percent: rounded(combined(Math.max, chances), 100, 0),
      ...(isOuter && day.length < STEPS_PER_DAY && { partial: true }),
    };
  });
}

export function parseOpenWeatherAir(json: unknown, formatterFor: FormatterFactory): AirQuality {
  const [now] = new ReplyFields(json).objects('list');
  if (!now) throw new UnexpectedReply('it holds no reading');
  const components = now.object('components');
  return {
    time: timeOf(now, formatterFor(0)),
    indexes: [bandOf('OpenWeather AQI (1 to 5)', now.object('main').number('aqi'))],
    pollutants: Object.fromEntries(
      ['pm2_5', 'pm10', 'o3', 'no2', 'so2', 'co'].map((name) => [name, components.number(name)]),
    ),
  };
}

function timeOf(reading: ReplyFields, formatTime: LocalTimeFormatter): string {
  const instant = new Date(reading.required('number', 'dt') * 1000).getTime();
  if (Number.isNaN(instant)) throw new UnexpectedReply('dt is not a time');
  return formatTime(instant);
}

function worstCondition(steps: ReplyFields[]): string | null {
  const id = (condition: ReplyFields): number => condition.number('id') ?? 800;
  const rank = (condition: ReplyFields): number =>
    SEVERITY.indexOf(Math.floor(id(condition) / 100)) * 100 + (id(condition) % 100);
  const [worst] = steps.flatMap((step) => step.objects('weather')).sort((a, b) => rank(b) - rank(a));
  return worst?.text('description') ?? null;
}

function precipitationMm(reading: ReplyFields, period: string): number | null {
  return combined(sum, [reading.object('rain').number(period), reading.object('snow').number(period)]);
}

const sum = (...values: number[]): number => values.reduce((total, value) => total + value);

function combined(combine: (...values: number[]) => number, values: (number | null)[]): number | null {
  const given = values.filter((value) => value !== null);
  return given.length > 0 ? combine(...given) : null;
}

/** Metric speeds come in metres a second. */
function speed(value: number | null, units: Units): number | null {
  return rounded(value, units === 'metric' ? 3.6 : 1);
}

/** Depths come in millimetres, whatever the units. */
function depth(value: number | null, units: Units): number | null {
  return units === 'metric' ? rounded(value, 1, 2) : rounded(value, 1 / 25.4, 3);
}

function rounded(value: number | null, factor = 1, digits = 1): number | null {
  return value === null ? null : Number((value * factor).toFixed(digits));
}
