import type { Host } from '../../../core/host.js';
import type { Hit, Place } from '../places/place.js';
import { Api, setting, type Endpoint } from './api.js';
import { parseAir, parseCurrent, parseForecast, parseHistory, parseHits, VARIABLES } from './open-meteo-replies.js';
import type {
  Air,
  Conditions,
  ForecastDay,
  ForecastRequest,
  PastDay,
  Provider,
  Report,
  Search,
  Units,
} from './provider.js';

const SERVICES = {
  forecast: ['OPEN_METEO_URL', 'api', '/v1/forecast'],
  archive: ['OPEN_METEO_ARCHIVE_URL', 'archive-api', '/v1/archive'],
  air: ['OPEN_METEO_AIR_URL', 'air-quality-api', '/v1/air-quality'],
  search: ['OPEN_METEO_GEOCODING_URL', 'geocoding-api', '/v1/search'],
} as const;
const KEY = { variable: 'OPEN_METEO_API_KEY', parameter: 'apikey', hint: 'History needs the Professional plan.' };
const FREE_RATES = [
  { calls: 600, perSeconds: 60 },
  { calls: 5000, perSeconds: 3600 },
  { calls: 10_000, perSeconds: 86_400 },
];
const IMPERIAL = { temperature_unit: 'fahrenheit', wind_speed_unit: 'mph', precipitation_unit: 'inch' };
const SOURCE = 'Weather data by Open-Meteo.com (https://open-meteo.com/), CC BY 4.0';
const AIR_SOURCE = 'Air quality data by CAMS, through Open-Meteo.com (https://open-meteo.com/), CC BY 4.0';

/** The geocoder matches a name only within the language asked for. */
const LANGUAGES: [RegExp, string[]][] = [
  [/[\p{sc=Hiragana}\p{sc=Katakana}]/u, ['ja']],
  [/\p{sc=Han}/u, ['zh', 'ja']],
  [/\p{sc=Hangul}/u, ['ko']],
  [/\p{sc=Cyrillic}/u, ['ru', 'uk']],
  [/\p{sc=Arabic}/u, ['ar', 'fa']],
  [/\p{sc=Greek}/u, ['el']],
  [/\p{sc=Hebrew}/u, ['he']],
  [/\p{sc=Thai}/u, ['th']],
  [/\p{sc=Devanagari}/u, ['hi']],
];

export class OpenMeteo implements Provider {
  readonly #paid: boolean;
  readonly #weather: Api;
  readonly #geocoder: Api;

  constructor(host: Host) {
    this.#paid = setting(host, KEY.variable) !== undefined;
    // The free service refuses an address with over five requests open, and other programs may share the address.
    const rules = {
      name: 'Open-Meteo',
      key: KEY,
      ...(this.#paid ? { atOnce: 8, rates: [] } : { atOnce: 3, rates: FREE_RATES }),
    };
    this.#weather = new Api(host, { ...rules, keepSeconds: 300 });
    this.#geocoder = new Api(host, { ...rules, keepSeconds: 3600 });
  }

  async search({ name, country }: Search, signal: AbortSignal): Promise<Hit[]> {
    const languages = LANGUAGES.find(([script]) => script.test(name))?.[1] ?? ['en'];
    // As many as it gives, since it may filter by country only after it has counted.
    const ask = (language: string): Promise<{ value: Hit[] }> =>
      this.#geocoder.get(
        this.#endpoint('search'),
        { name, count: 100, language, countryCode: country },
        parseHits,
        signal,
      );
    return (await Promise.all(languages.map(ask))).flatMap(({ value }) => value);
  }

  current(places: Place[], units: Units, signal: AbortSignal): Promise<Report<Conditions[]>> {
    const query = { ...where(places, units), current: VARIABLES.current };
    return this.#get('forecast', query, (json) => parseCurrent(json, places.length), signal, places.length);
  }

  forecast(
    place: Place,
    { days, hourly, units }: ForecastRequest,
    signal: AbortSignal,
  ): Promise<Report<ForecastDay[]>> {
    const variables = { daily: VARIABLES.coming, ...(hourly && { hourly: VARIABLES.hourly }) };
    const query = { ...where([place], units), ...variables, forecast_days: days };
    return this.#get('forecast', query, (json) => parseForecast(json, hourly), signal, costOf(variables, days));
  }

  history(place: Place, start: string, end: string, units: Units, signal: AbortSignal): Promise<Report<PastDay[]>> {
    const variables = { daily: VARIABLES.past };
    const query = { ...where([place], units), ...variables, start_date: start, end_date: end };
    const days = (Date.parse(end) - Date.parse(start)) / 86_400_000 + 1;
    return this.#get('archive', query, parseHistory, signal, costOf(variables, days));
  }

  air(place: Place, signal: AbortSignal): Promise<Report<Air>> {
    return this.#get('air', { ...where([place], 'metric'), current: VARIABLES.air }, parseAir, signal, 1);
  }

  async #get<T>(
    service: keyof typeof SERVICES,
    query: Record<string, string | number>,
    parse: (json: unknown) => T,
    signal: AbortSignal,
    cost: number,
  ): Promise<Report<T>> {
    const reply = await this.#weather.get(this.#endpoint(service), query, parse, signal, cost);
    return { ...reply, source: service === 'air' ? AIR_SOURCE : SOURCE };
  }

  #endpoint(service: keyof typeof SERVICES): Endpoint {
    const [variable, host, path] = SERVICES[service];
    return { variable, origin: `https://${this.#paid ? 'customer-' : ''}${host}.open-meteo.com`, path };
  }
}

function where(places: Place[], units: Units): Record<string, string> {
  return {
    latitude: places.map(({ latitude }) => latitude).join(),
    longitude: places.map(({ longitude }) => longitude).join(),
    // Otherwise days begin at midnight in Greenwich.
    timezone: 'auto',
    ...(units === 'imperial' && IMPERIAL),
  };
}

/** How many calls Open-Meteo counts a request as. */
function costOf(variables: Record<string, string>, days: number): number {
  return Math.max(1, (Object.values(variables).join().split(',').length / 10) * Math.max(1, days / 14));
}
