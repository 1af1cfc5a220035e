import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { onCleanup } from '../../../support/cleanup.js';
import { stoppedClock } from '../../../support/clock.js';
import { connect, nextArguments } from '../../../support/server.js';
import { listenAsProviders, openMeteoReply } from '../../../support/weather.js';

// Replies are cached, so each test asks for places of its own.
let providers, server;
beforeAll(async () => {
  providers = await listenAsProviders();
  onCleanup(providers.close);
  server = await connect([], { env: providers.env });
});
beforeEach(() => providers.reset());

async function allParts(tool, args) {
  const parts = [];
  for (let next = args; next; next = nextArguments(parts.at(-1).text)) parts.push(await server.call(tool, next));
  for (const { text, data } of parts) expect(nextArguments(data.next ?? '')).toEqual(nextArguments(text));
  return parts;
}

test('the tools take at most 10,000 bytes of the list', async () => {
  const { tools } = await (await connect(['--toolsets', 'weather'], { env: providers.env })).client.listTools();
  expect(tools).toHaveLength(5);
  expect(Buffer.byteLength(JSON.stringify(tools))).toBeLessThanOrEqual(10_000);
});

test("a forecast's data, which titles its chart, names the place as its text does", async () => {
  const { text, data } = await server.call('get_forecast', { city: 'Zurich' });
  expect([text.split(':')[0], data.place.label]).toEqual(['Zürich, Switzerland', 'Zürich, Switzerland']);
});

describe('get_weather', () => {
  test('a place in the table takes one request, and the result names it', async () => {
    const { text, data } = await server.call('get_weather', { city: 'toronto' });
    expect(text.split('\n')).toEqual([
      'Toronto, Ontario, Canada: weather at 2026-03-05 21:00 (UTC-05:00)',
      'temperature -4°C, feels like 19.5°C, light rain, humidity 80%, wind 12.5 km/h from N, rain or snow 0.4 mm over 15 min',
      expect.stringMatching(/^Weather data by Open-Meteo\.com .* GeoNames/),
    ]);
    expect(data).toMatchObject({
      place: { name: 'Toronto', region: 'Ontario', country: 'Canada' },
      time: '2026-03-05T21:00-05:00',
      temperature: -4,
      units: { temperature: '°C' },
      age_seconds: 0,
    });
    expect(providers.queries()).toMatchObject([{ latitude: '43.70011', longitude: '-79.4163', timezone: 'auto' }]);
  });

  test('imperial units are asked for and shown', async () => {
    expect(await server.ok('get_weather', { city: 'Denver', units: 'imperial' })).toMatch(/0°F.* 12\.5 mph.* 0\.4 in /);
    expect(providers.queries()).toMatchObject([
      { temperature_unit: 'fahrenheit', wind_speed_unit: 'mph', precipitation_unit: 'inch' },
    ]);
  });

  test('what is missing is shown as missing', async () => {
    providers.answer = () => ({
      utc_offset_seconds: 20_700,
      current: { time: '2026-03-05T21:00', weather_code: null },
    });
    const { text, data } = await server.call('get_weather', { city: '1, 1' });
    expect(data).toMatchObject({
      time: '2026-03-05T21:00+05:45',
      temperature: null,
      condition: null,
      wind_speed: null,
    });
    expect(text.split('\n')[1].match(/not reported/g)).toHaveLength(6);
  });

  test('equal calls share a request, however the place is spelled', async () => {
    await Promise.all(['Hanoi', 'Hà Nội', 'ha noi, VN'].map((city) => server.ok('get_weather', { city })));
    await server.ok('get_weather', { city: 'HANOI' });
    expect(providers.requests).toHaveLength(1);
  });

  test('a cached reply shows its age', async () => {
    const clock = stoppedClock();
    const { call } = await connect([], { env: { ...providers.env, ...clock.env } });
    await call('get_weather', { city: 'Oslo' });
    clock.advance(42);
    const { text, data } = await call('get_weather', { city: 'Oslo' });
    expect(data.age_seconds).toBe(42);
    expect(text).toContain('Cached 42 s ago.');
  });

  test('runners-up and stand-ins are named in the text and the data', async () => {
    const { text, data } = await server.call('get_weather', { city: 'Bali' });
    expect(text).toMatch(
      /^Denpasar, Bali, Indonesia: .*\nDenpasar stands for Bali\.\nOther matches: Bāli, West Bengal/,
    );
    expect(data.place).toMatchObject({ note: 'Denpasar stands for Bali.', alternatives: expect.any(Array) });
  });

  test('another name goes to the geocoder as text, with its country', async () => {
    const results = [{ name: 'A&B=c', latitude: 8, country_code: 'GH', admin1: 'Volta' }];
    providers.answer = (request) => (request.url.pathname === '/v1/search' ? { results } : providers.usual(request));
    expect(await server.ok('get_weather', { city: 'A&B=c, Ghana' })).toMatch(/^A&B=c, Volta, Ghana: /);
    expect(providers.queries()).toMatchObject([
      { name: 'A&B=c', countryCode: 'GH', language: 'en' },
      { latitude: '8', longitude: '0' },
    ]);
  });

  test('a name in another script is searched for in its languages', async () => {
    expect(await server.fails('get_weather', { city: '箱根' })).toContain('No place was found for "箱根"');
    expect(
      providers
        .queries()
        .map(({ language }) => language)
        .sort(),
    ).toEqual(['ja', 'zh']);
  });

  test.each([
    ['শ্রীমঙ্গল', 'bn'],
    ['სიღნაღი', 'ka'],
    ['경포', 'ko'],
  ])('%s is searched for in %s', async (city, language) => {
    await server.call('get_weather', { city });
    expect(providers.queries()[0]).toMatchObject({ name: city, language });
  });
});

describe('get_forecast', () => {
  test('gives the days asked for', async () => {
    const { text, data } = await server.call('get_forecast', { city: 'Lima', days: 16 });
    expect(data.days).toHaveLength(16);
    expect(text).toContain(
      'Fri 2026-03-20: light rain, high 24°C, low 15°C, wind up to 20 km/h, rain or snow 3.2 mm, chance of rain or snow 70%, UV index 4.5, sunrise 07:45, sunset 19:10',
    );
  });

  test('the day that the clocks go forward has no 02:00', async () => {
    const { text, data } = await server.call('get_forecast', { city: 'Ottawa', days: 5, hourly: true });
    expect(data.days.map(({ hours }) => hours.length)).toEqual([24, 24, 24, 23, 24]);
    expect(data.days[3].hours.slice(1, 3).map(({ time }) => time)).toEqual([
      '2026-03-08T01:00-05:00',
      '2026-03-08T03:00-04:00',
    ]);
    expect(text).toMatch(/\n {2}01:00 -.*\n {2}03:00 \(UTC-04:00\) /);
  });

  test('the day that the clocks go back has 01:00 twice', async () => {
    providers.answer = ({ url }) => {
      url.searchParams.set('start_date', '2026-10-31');
      return { ...openMeteoReply(url), utc_offset_seconds: -14_400 };
    };
    const { data } = await server.call('get_forecast', { city: 'Montreal', days: 3, hourly: true });
    expect(data.days.map(({ hours }) => hours.length)).toEqual([24, 25, 24]);
    expect(data.days[1].hours.slice(1, 3).map(({ time }) => time)).toEqual([
      '2026-11-01T01:00-04:00',
      '2026-11-01T01:00-05:00',
    ]);
  });

  test('sixteen days of hours come in parts, from one request', async () => {
    const parts = await allParts('get_forecast', { city: 'Quito', days: 16, hourly: true });
    const dates = parts.flatMap(({ data }) => data.days.map(({ date }) => date.slice(8)));
    expect(dates.map(Number)).toEqual(Array.from({ length: 16 }, (_, index) => 5 + index));
    expect([parts.length, providers.requests.length]).toEqual([2, 1]);
  });

  test.each([
    [{ start: '2026-03-12' }, '12 13 14 15 16', undefined],
    [{ start: '2026-03-12', days: 2 }, '12 13', undefined],
    [{ start: '2026-03-12', end: '2026-03-14', days: 1 }, '12 13 14', undefined],
    [{ end: '2026-03-06' }, '05 06', undefined],
    [{ start: '2026-03-19' }, '19 20', /reaches only to 2026-03-20/],
    [
      { start: '2026-03-03', end: '2026-03-05' },
      '05',
      /get_weather_history with .*"start":"2026-03-03","end":"2026-03-04"/,
    ],
  ])('%j gives the days %s', async (span, dates, note) => {
    const { text, data } = await server.call('get_forecast', { city: 'Bern', ...span });
    expect(data.days.map(({ date }) => date.slice(8)).join(' ')).toBe(dates);
    expect(data.notes).toEqual(note && [expect.stringMatching(note)]);
    expect(text).toContain(data.notes?.[0] ?? 'Bern');
  });

  test.each([
    [{ start: '2026-03-21' }, /reaches only to 2026-03-20/],
    [{ start: '2026-02-01', days: 2 }, /get_weather_history with .*"end":"2026-02-02"/],
    [{ end: '2026-03-01' }, /get_weather_history with .*"start":"2026-03-01"/],
    [{ start: '2026-03-09', end: '2026-03-08' }, /Swap them/],
  ])('%j is refused', async (span, cause) => {
    expect(await server.fails('get_forecast', { city: 'Bern', ...span })).toMatch(cause);
  });

  test('snow has its depth, and the polar night and midnight sun have no times', async () => {
    providers.answer = ({ url }) => {
      const reply = openMeteoReply(url);
      const [sunrise, sunset] = [
        ['05', '06'],
        ['05', '07'],
      ].map((days) => days.map((day) => `2026-03-${day}T00:00`));
      return { ...reply, daily: { ...reply.daily, sunrise, sunset, snowfall_sum: [2.5, 0] } };
    };
    const { text, data } = await server.call('get_forecast', { city: '78, 15', days: 2, units: 'Fahrenheit' });
    expect(text).toMatch(/high 24°F.*snowfall 2.5 in.*sun down all day\n.*sun up all day/);
    expect(data.days[0]).toMatchObject({ sunrise: null, sunset: null });
    expect(providers.queries()).toMatchObject([{ temperature_unit: 'fahrenheit' }]);
  });
});

describe('compare_weather', () => {
  test('five cities take one request, and come hottest first', async () => {
    const cities = ['Paris', 'Singapore', 'Helsinki', 'Cairo', 'Madrid'];
    const { data } = await server.call('compare_weather', { cities });
    expect(data.cities.map(({ place, temperature }) => `${place.name} ${temperature}`)).toEqual([
      'Singapore 39',
      'Cairo 10',
      'Madrid 0',
      'Paris -9',
      'Helsinki -20',
    ]);
    expect(data).toMatchObject({ hottest: 'Singapore', coolest: 'Helsinki, Uusimaa, Finland', failed: [] });
    expect(providers.requests).toHaveLength(1);
  });

  test('an unknown city does not hide the others', async () => {
    const { text, data } = await server.call('compare_weather', { cities: ['Xyzzy', 'Accra', 'Texas'] });
    expect(data.cities).toHaveLength(1);
    expect(data.failed.map(({ city }) => city)).toEqual(['Xyzzy', 'Texas']);
    expect(text).toContain('Left out "Xyzzy": No place was found');
    expect(await server.fails('compare_weather', { cities: ['Xyzzy', 'Texas'] })).toMatch(/Xyzzy[^]*Texas/);
  });

  test('a city with no temperature is neither hottest nor coolest', async () => {
    providers.answer = ({ url }) => {
      const replies = openMeteoReply(url);
      replies[0].current.temperature_2m = null;
      return replies;
    };
    const { data } = await server.call('compare_weather', { cities: ['2, 2', '50, 2', '60, 2'] });
    expect([data.hottest, data.coolest, data.cities[2].place.name]).toEqual(['50, 2', '60, 2', '2, 2']);
  });

  test('a reply with too few places is not matched to the wrong cities', async () => {
    providers.answer = ({ url }) => openMeteoReply(url).slice(1);
    expect(await server.fails('compare_weather', { cities: ['3, 3', '4, 4', '5, 5'] })).toContain('2 places, not 3');
  });
});

test('get_air_quality gives each index with its band', async () => {
  const { text, data } = await server.call('get_air_quality', { city: 'Delhi' });
  expect(text).toContain(
    'US AQI: 101, unhealthy for sensitive groups\nEuropean AQI: 40, fair\nPM2.5 35.5 μg/m³, PM10 not reported',
  );
  expect(data.source).toContain('CAMS');
  expect(providers.requests[0].url.pathname).toBe('/v1/air-quality');
});

describe('get_weather_history', () => {
  test('a long span comes in parts, with every day once', async () => {
    const parts = await allParts('get_weather_history', { city: 'Rome', start: '2019-01-01', end: '2021-12-31' });
    const dates = parts.flatMap(({ data }) => data.days.map(({ date }) => date));
    expect([dates.length, new Set(dates).size, dates[0], dates.at(-1)]).toEqual([
      1096,
      1096,
      '2019-01-01',
      '2021-12-31',
    ]);
  });

  test.each(['2024-02-09', '2024/2/9', '20240209', ' 2024.02.09 '])('%j is 9 February', async (start) => {
    expect((await server.call('get_weather_history', { city: 'Riga', start })).data.days).toMatchObject([
      { date: '2024-02-09' },
    ]);
  });

  test.each([
    ['2023-02-29', undefined, 'not a date'],
    ['03/04/2024', undefined, 'YYYY-MM-DD'],
    ['2024-02-02', '2024-02-01', 'is before "start"'],
    ['1939-12-31', undefined, 'from 1940-01-01'],
    ['2024-01-01', '2999-01-01', 'get_forecast'],
  ])('%s to %s is refused without a request', async (start, end, message) => {
    expect(await server.fails('get_weather_history', { city: 'Riga', start, end })).toContain(message);
    expect(providers.requests).toEqual([]);
  });
});
