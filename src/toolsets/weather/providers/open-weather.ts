import type { Host } from '../../../core/host.js';
import { localTimeFormatter } from '../dates.js';
import type { GeocoderHit, GeoPlace } from '../places/place.js';
import { zoneOf } from '../places/table.js';
import { WeatherApi, type Endpoint } from './api.js';
import {
  parseOpenWeatherAir,
  parseOpenWeatherCurrent,
  parseOpenWeatherForecast,
  parseOpenWeatherHits,
  type FormatterFactory,
} from './open-weather-replies.js';
import type {
  AirQuality,
  Conditions,
  ForecastDay,
  ForecastRequest,
  GeocodingRequest,
  Units,
  WeatherProvider,
  WeatherReport,
} from './provider.js';

export const OPENWEATHER_KEY = 'OPENWEATHER_API_KEY';

const SOURCE = 'Weather data by OpenWeather (https://openweathermap.org/)';
const FORECAST_DAYS = 5;

/** OpenWeatherMap's free services. What they lack, longer or hourly forecasts, comes from `fallback`. */
export class OpenWeather implements WeatherProvider {
  readonly #api: WeatherApi;
  readonly #fallback: WeatherProvider;

  constructor(host: Host, fallback: WeatherProvider) {
    const hint = 'A new key can take two hours to work. Without the variable, Open-Meteo is used, which needs no key.';
    this.#fallback = fallback;
    this.#api = new WeatherApi(host, {
      name: 'OpenWeatherMap',
      key: { variable: OPENWEATHER_KEY, parameter: 'appid', hint },
      concurrency: 5,
      rates: [{ calls: 60, perSeconds: 60 }],
      ttlSeconds: 300,
    });
  }

  async search({ name, country, usState }: GeocodingRequest, signal: AbortSignal): Promise<GeocoderHit[]> {
    // The geocoder returns five hits at most, so a US state is always sent, even if its code may be a country's.
    const q = (usState && (country ?? 'US') === 'US' ? [name, usState, 'US'] : [name, country]).filter(Boolean).join();
    const { value } = await this.#api.get(endpoint('/geo/1.0/direct'), { q, limit: 5 }, parseOpenWeatherHits, signal);
    return value.length === 0 && usState && !country
      ? this.search({ name, country, usState: undefined }, signal)
      : value;
  }

  async current(places: GeoPlace[], units: Units, signal: AbortSignal): Promise<WeatherReport<Conditions[]>> {
    const reports = await Promise.all(
      places.map((place) => this.#get('weather', place, units, (json) => parseOpenWeatherCurrent(json, units), signal)),
    );
    const ageSeconds = Math.max(...reports.map((report) => report.ageSeconds));
    return { value: reports.map(({ value }) => value), source: SOURCE, ageSeconds };
  }

  async forecast(
    place: GeoPlace,
    request: ForecastRequest,
    signal: AbortSignal,
  ): Promise<WeatherReport<ForecastDay[]>> {
    const { days, hourly, units } = request;
    if (hourly || days > FORECAST_DAYS) return this.#fallback.forecast(place, request, signal);
    const report = await this.#get(
      'forecast',
      place,
      units,
      (json, formatTime) => parseOpenWeatherForecast(json, units, formatTime),
      signal,
    );
    return { ...report, value: report.value.slice(0, days) };
  }

  air(place: GeoPlace, signal: AbortSignal): Promise<WeatherReport<AirQuality>> {
    return this.#get('air_pollution', place, undefined, parseOpenWeatherAir, signal);
  }

  async #get<T>(
    service: string,
    place: GeoPlace,
    units: Units | undefined,
    parse: (json: unknown, formatterFor: FormatterFactory) => T,
    signal: AbortSignal,
  ): Promise<WeatherReport<T>> {
    const query = { lat: place.latitude, lon: place.longitude, units };
    const read = (json: unknown): T => parse(json, (offset) => localTimeFormatter(zoneOf(place), offset));
    return { ...(await this.#api.get(endpoint(`/data/2.5/${service}`), query, read, signal)), source: SOURCE };
  }
}

function endpoint(path: string): Endpoint {
  return { variable: 'OPENWEATHER_URL', origin: 'https://api.openweathermap.org', path };
}
