// Feeds replies recorded from the real providers through the built server. They are others' files and not part of the
// project, so this runs only where WEATHER_REPLIES names their folder.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { onCleanup } from '../../support/cleanup.js';
import { connect } from '../../support/server.js';
import { listenAsProviders } from '../../support/weather.js';

const folder = process.env.WEATHER_REPLIES;
const hour = (day, index, time) => ({ days: { [day]: { hours: { [index]: { time } } } } });

/** A file, the call that it answers, and what the result's data or the error must hold. */
const CASES = [
  [
    'open-meteo-forecast-current-daily',
    'get_weather',
    {},
    { time: '2026-02-06T16:30-05:00', temperature: -1.4, feels_like: null, condition: 'overcast' },
  ],
  [
    'open-meteo-forecast-current-daily',
    'get_forecast',
    { days: 7 },
    { days: { 1: { date: '2026-02-07', high: -5.3, low: -17.7, condition: 'light snow' } } },
  ],
  [
    'open-meteo-forecast-hourly',
    'get_weather',
    {},
    { time: '2026-01-16T22:15+02:00', feels_like: -9.2, condition: 'clear sky' },
  ],
  [
    'open-meteo-forecast-imperial-dst',
    'get_forecast',
    { hourly: true, units: 'imperial' },
    hour(4, 2, '2026-03-08T03:00-04:00'),
  ],
  [
    'open-meteo-forecast-current-imperial',
    'get_weather',
    { units: 'imperial' },
    { temperature: 52.2, wind_speed: 8, humidity_percent: 37 },
  ],
  [
    'open-meteo-forecast-daily-imperial',
    'get_forecast',
    { units: 'imperial' },
    { days: { 0: { high: 27.4, condition: 'rime fog', rain_chance_percent: 3 } } },
  ],
  [
    'open-meteo-forecast-nulls',
    'get_forecast',
    {},
    { days: { 2: { date: '2022-12-31', high: null, condition: null } } },
  ],
  [
    'open-meteo-forecast-multi-location',
    'compare_weather',
    { city: undefined, cities: ['1, 1', '2, 2', '3, 3', '4, 4'] },
    { hottest: '1, 1', coolest: '2, 2' },
  ],
  ['open-meteo-error-400', 'get_weather', {}, /status 400: "Cannot initialize TemperatureUnit/],
  [
    'open-meteo-geocoding-several',
    'get_weather',
    { city: 'London, KY' },
    { place: { region: 'Kentucky', latitude: 37.12898 } },
  ],
  ['open-meteo-geocoding-no-hit', 'get_weather', { city: 'Xyzzy' }, /No place was found/],
  ['open-meteo-geocoding-missing-fields', 'get_weather', { city: 'New' }, /"New" is ambiguous/],
  ['open-meteo-geocoding-missing-fields', 'get_weather', { city: 'New, Kentucky' }, { place: { latitude: 38.42785 } }],
  [
    'open-meteo-air-quality-current',
    'get_air_quality',
    {},
    {
      indexes: { 0: { value: 47, band: 'good' }, 1: { value: 42, band: 'moderate' } },
      pollutants: { o3: 53, co: null },
    },
  ],
  [
    'open-meteo-archive-daily',
    'get_weather_history',
    { start: '2022-12-29', end: '2023-01-08' },
    { days: { 0: { high: 26.4, low: null }, 10: { date: '2023-01-08' } } },
  ],
  // Pegboard asks the archive for days, so a reply of hours alone is not the one it asked for.
  ['open-meteo-archive-hourly', 'get_weather_history', { start: '2025-01-10' }, /unexpected reply/],
  [
    'openweathermap-current-snow-metric',
    'get_weather',
    {},
    { time: '2026-08-01T04:55-04:00', temperature: -1.4, wind_speed: 15.6, precipitation: 1.37 },
  ],
  [
    'openweathermap-current-rain-kelvin',
    'get_weather',
    {},
    { condition: 'moderate rain', precipitation: 1.52, humidity_percent: 87 },
  ],
  [
    'openweathermap-current-imperial',
    'get_weather',
    { units: 'imperial' },
    { temperature: 53.6, wind_speed: 6.7, precipitation: null },
  ],
  [
    'openweathermap-forecast',
    'get_forecast',
    {},
    { days: { 0: { date: '2025-03-20', partial: true, rain_chance_percent: 100 }, 4: { date: '2025-03-24' } } },
  ],
  [
    'openweathermap-forecast-unnamed-place',
    'get_forecast',
    {},
    { days: { 0: { date: '2025-03-20', condition: 'light snow', precipitation: 0.12 } } },
  ],
  ['openweathermap-geocoding', 'get_weather', { city: 'Спрингфилд, Ohio' }, { place: { latitude: 39.9234046 } }],
  ['openweathermap-geocoding', 'get_weather', { city: 'Springfield, Vermont' }, /No place was found/],
  [
    'openweathermap-air-pollution',
    'get_air_quality',
    {},
    { indexes: { 0: { value: 3, band: 'moderate' } }, pollutants: { pm2_5: 32.69 } },
  ],
  ['openweathermap-error-400', 'get_weather', {}, /status 400: "wrong latitude"/],
  ['openweathermap-error-401', 'get_weather', {}, /did not accept the API key/],
  ['openweathermap-error-404', 'get_weather', {}, /status 404: "Error: Not found city"/],
];

/** Lists become objects by index, so that a case can name a few of their items. */
const byIndex = (data) => JSON.parse(JSON.stringify(data), (_, value) => (Array.isArray(value) ? { ...value } : value));

(folder ? describe : describe.skip)('recorded replies', () => {
  let providers, servers;
  beforeAll(async () => {
    providers = await listenAsProviders();
    onCleanup(providers.close);
    servers = await Promise.all(
      [{}, { OPENWEATHER_API_KEY: 'key-for-tests' }].map((key) => connect([], { env: { ...providers.env, ...key } })),
    );
  });

  test('every file has a case', () => {
    const files = readdirSync(folder).filter((name) => name.endsWith('.json'));
    expect(new Set(CASES.map(([file]) => `${file}.json`))).toEqual(new Set(files));
  });

  test.each(CASES.map((each, index) => [...each, index]))(
    '%s answers %s with %j',
    async (file, tool, args, expected, index) => {
      const recording = readFileSync(path.join(folder, `${file}.json`));
      const isOpenWeather = file.startsWith('openweathermap');
      providers.answer = (request, response) => {
        if (!file.includes('geocoding') || /search|direct/.test(request.url.pathname)) {
          return response.writeHead(Number(/error-(\d+)/.exec(file)?.[1] ?? 200)).end(recording);
        }
        return isOpenWeather ? { dt: 0 } : providers.usual(request);
      };
      const { text, data } = await servers[Number(isOpenWeather)].call(tool, { city: `${index}, 0`, ...args });
      if (expected instanceof RegExp) expect([data, text]).toEqual([undefined, expect.stringMatching(expected)]);
      else expect(byIndex(data ?? { text })).toMatchObject(expected);
    },
  );
});
