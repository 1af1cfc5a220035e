import { beforeAll, expect, test } from '@jest/globals';
import { onCleanup } from '../../../support/cleanup.js';
import { listen } from '../../../support/loopback.js';
import { freePort } from '../../../support/ports.js';
import { connect, eventually } from '../../../support/server.js';
import { listenAsProviders, weatherEnv } from '../../../support/weather.js';

const KEY = 'key-0123456789abcdef';
const reply = (status, body, headers) => (_, response) =>
  response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
const refusal = (status, reason, headers) => reply(status, { error: true, reason }, headers);
const cutOff = (_, response) =>
  void response.writeHead(200, { 'content-length': 99 }).write('{', () => response.destroy());
const echo = (status) => (request, response) => refusal(status, `${KEY} in ${request.url}`)(request, response);

/** Each with what the error must say, and how many requests it may take. */
const FAULTS = [
  ['a bad request', refusal(400, 'Latitude is wrong'), /refused .*400: "Latitude is wrong"/, 1],
  ['a bad key', refusal(400, 'The supplied API key is invalid.'), /Check OPEN_METEO_API_KEY/, 1],
  ['a missing key', reply(401, ''), /did not accept the API key/, 1],
  [
    'a spent quota',
    refusal(429, 'Daily API request limit exceeded. Please try again tomorrow.'),
    /rate limit.*tomorrow/,
    1,
  ],
  ['a long Retry-After', refusal(429, 'Slow down', { 'retry-after': 90 }), /Try again in 90 s/, 1],
  ['too many at once', refusal(429, 'Too many concurrent requests'), /rate limit/, 3],
  ['an overload', refusal(503, 'The service is overloaded'), /unavailable.*overloaded.*Try again/, 3],
  ["a gateway's page", reply(502, '<html>'), /unavailable \(status 502\)/, 3],
  ['a wrong origin', reply(404, 'Not Found'), /Check OPEN_METEO_URL/, 1],
  ['a fault in mid-reply', reply(200, '{"a":Unexpected error while streaming data'), /cut off or is not JSON/, 3],
  ['a dropped connection', cutOff, /cut off/, 3],
  ['an empty reply', reply(200, {}), /unexpected reply/, 1],
  ['a null reply', reply(200, 'null'), /unexpected reply/, 1],
  ['a bad time', reply(200, { utc_offset_seconds: 0, current: { time: 'soon' } }), /time is not a time/, 1],
  [
    'a wrong type',
    reply(200, { utc_offset_seconds: 0, current: { time: '2026-01-01T00:00', temperature_2m: 'hot' } }),
    /temperature_2m is not a number/,
    1,
  ],
  ['a refusal that repeats the key', echo(400), /\$\{OPEN_METEO_API_KEY\} in /, 1],
  ['a fault that repeats the key', echo(500), /status 500/, 3],
];

let providers, server, outcomes;
beforeAll(async () => {
  providers = await listenAsProviders();
  onCleanup(providers.close);
  server = await connect([], { env: { ...providers.env, OPEN_METEO_API_KEY: KEY } });
  // All at once, told apart by latitude, so that their waits between tries overlap.
  providers.answer = (request, response) => FAULTS[request.url.searchParams.get('latitude')][1](request, response);
  const texts = await Promise.all(FAULTS.map((_, index) => server.fails('get_weather', { city: `${index}, 0` })));
  outcomes = texts.map((text, index) => [text, providers.queries().filter(({ latitude }) => latitude === `${index}`)]);
});

test.each(FAULTS.map(([name, , message, tries], index) => [name, message, tries, index]))(
  '%s is an error that says what to do, without the key',
  (_, message, tries, index) => {
    const [text, queries] = outcomes[index];
    expect(text).toMatch(message);
    expect(text).not.toContain(KEY);
    expect(queries.map(({ apikey }) => apikey)).toEqual(Array(tries).fill(KEY));
  },
);

test('the log holds no key', async () => {
  await eventually(() => expect(server.stderr().match(/get_weather/g)).toHaveLength(FAULTS.length));
  expect(server.stderr()).not.toContain(KEY);
});

test('a failure is not cached, and a passing fault is not seen', async () => {
  providers.reset();
  providers.answer = (request, response) =>
    providers.requests.length === 1 ? reply(503, '')(request, response) : providers.usual(request);
  expect(await server.ok('get_weather', { city: '0, 0' })).toContain('40°C');
});

test('being offline, or an origin that is no URL, is an error that names the cause', async () => {
  const closed = `http://127.0.0.1:${await freePort()}`;
  const offline = await connect([], { env: { ...weatherEnv(closed), OPEN_METEO_AIR_URL: 'localhost:1' } });
  expect(await offline.fails('get_weather', { city: 'Paris' })).toMatch(/Could not reach 127.*network connection/);
  expect(await offline.fails('get_air_quality', { city: 'Paris' })).toContain('OPEN_METEO_AIR_URL is not an http');
});

test('requests go through the proxy that the environment names', async () => {
  providers.reset();
  const direct = await listen(() => 0);
  onCleanup(direct.close);
  const proxied = await connect([], { env: { ...weatherEnv(direct.origin), HTTP_PROXY: providers.origin } });
  await proxied.ok('get_weather', { city: 'Paris' });
  expect([providers.requests[0].url.origin, direct.requests]).toEqual([direct.origin, []]);
});
