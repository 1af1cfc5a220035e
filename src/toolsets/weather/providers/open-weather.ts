import type { Host } from '../../../core/host.js';
import { clockOf } from '../dates.js';
import type { Hit, Place } from '../places/place.js';
import { zoneOf } from '../places/table.js';
import { Api, type Endpoint } from './api.js';
import { parseAir, parseCurrent, parseForecast, parseHits, type ClockFor } from './open-weather-replies.js';
import type { Air, Conditions, ForecastDay, ForecastRequest, Provider, Report, Search, Units } from './provider.js';

export const OPENWEATHER_KEY = 'OPENWEATHER_API_KEY';

const SOURCE = 'Weather data by OpenWeather (https://openweathermap.org/)';
const FORECAST_DAYS = 5;

/** OpenWeatherMap's free services. What they lack, longer or hourly forecasts, comes from `fallback`. */
export class OpenWeather implements Provider {
  readonly #api: Api;
  readonly #fallback: Provider;

  constructor(host: Host, fallback: Provider) {
    const hint = 'A new key can take two hours to work. Without the variable, Open-Meteo is used, which needs no key.';
    this.#fallback = fallback;
    this.#api = new Api(host, {
      name: 'OpenWeatherMap',
      key: { variable: OPENWEATHER_KEY, parameter: 'appid', hint },
      atOnce: 5,
      rates: [{ calls: 60, perSeconds: 60 }],
      keepSeconds: 300,
    });
  }

  async search({ name, country, usState }: Search, signal: AbortSignal): Promise<Hit[]> {
    // It gives five hits at most, so a state is always worth naming, even where its code may be a country's.
    const q = (usState && (country ?? 'US') === 'US' ? [name, usState, 'US'] : [name, country]).filter(Boolean).join();
    const { value } = await this.#api.get(endpoint('/geo/1.0/direct'), { q, limit: 5 }, parseHits, signal);
    return value.length === 0 && usState && !country
      ? this.search({ name, country, usState: undefined }, signal)
      : value;
  }

  async current(places: Place[], units: Units, signal: AbortSignal): Promise<Report<Conditions[]>> {
    const reports = await Promise.all(
      places.map((place) => this.#get('weather', place, units, (json) => parseCurrent(json, units), signal)),
    );
    const ageSeconds = Math.max(...reports.map((report) => report.ageSeconds));
    return { value: reports.map(({ value }) => value), source: SOURCE, ageSeconds };
  }

  async forecast(place: Place, request: ForecastRequest, signal: AbortSignal): Promise<Report<ForecastDay[]>> {
    const { days, hourly, units } = request;
    if (hourly || days > FORECAST_DAYS) return this.#fallback.forecast(place, request, signal);
    const report = await this.#get(
      'forecast',
      place,
      units,
      (json, clock) => parseForecast(json, units, clock),
      signal,
    );
    return { ...report, value: report.value.slice(0, days) };
  }

  air(place: Place, signal: AbortSignal): Promise<Report<Air>> {
    return this.#get('air_pollution', place, undefined, parseAir, signal);
  }

  async #get<T>(
    service: string,
    place: Place,
    units: Units | undefined,
    parse: (json: unknown, clockFor: ClockFor) => T,
    signal: AbortSignal,
  ): Promise<Report<T>> {
    const query = { lat: place.latitude, lon: place.longitude, units };
    const read = (json: unknown): T => parse(json, (offset) => clockOf(zoneOf(place), offset));
    return { ...(await this.#api.get(endpoint(`/data/2.5/${service}`), query, read, signal)), source: SOURCE };
  }
}

function endpoint(path: string): Endpoint {
  return { variable: 'OPENWEATHER_URL', origin: 'https://api.openweathermap.org', path };
}
