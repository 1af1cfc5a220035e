import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '../../support/loopback.js';
import { openMeteoReply, weatherEnv } from '../../support/weather.js';
import { RawClient, startPegboard } from '../client.js';
import { compare, compareFigures } from '../measure.js';
import { afterJob, peerProgram } from '../scratch.js';

const DELAY_MS = 50;
/** Enough for every call of a job to ask for something new, so that no cache helps. */
const CITIES =
  `Tokyo Delhi Shanghai Dhaka Cairo Mumbai Beijing Osaka Karachi Istanbul Kinshasa Lagos Manila Moscow Lahore
  Paris Bogota Jakarta Lima Bangkok Seoul London Tehran Chicago Luanda Riyadh Baghdad Madrid Toronto Nairobi Sydney Berlin
  Rome Accra Vienna Warsaw Oslo Dublin Lisbon Prague`.split(/\s+/);
const PEER_ORIGINS = [
  '',
  'GEOCODING_',
  'AIR_QUALITY_',
  'MARINE_',
  'ARCHIVE_',
  'SEASONAL_',
  'ENSEMBLE_',
  'FLOOD_',
  'CLIMATE_',
];
const CURRENT = [
  'temperature_2m',
  'apparent_temperature',
  'weather_code',
  'relative_humidity_2m',
  'wind_speed_10m',
  'precipitation',
];
/** The stand-in's feels-like temperature. */
const EXPECTED = '19.5';

export default async function weather() {
  const { origin, close } = await listen(async ({ url }) => {
    await sleep(DELAY_MS);
    if (url.pathname !== '/v1/search') return openMeteoReply(url);
    const name = url.searchParams.get('name');
    return { results: [{ id: 1, name, latitude: CITIES.indexOf(name), longitude: 10, country_code: 'FR' }] };
  });
  afterJob(close);
  const program = peerProgram('open-meteo-mcp-server', '2.1.0');
  const env = Object.fromEntries(PEER_ORIGINS.map((name) => [`OPEN_METEO_${name}API_URL`, origin]));
  const start = {
    pegboard: () => startPegboard([], weatherEnv(origin)),
    peer: () => new RawClient([program], { env }).handshake(),
  };
  const ask = {
    pegboard: (client, city) => client.call('get_weather', { city }, EXPECTED),
    async peer(client, name) {
      const [{ latitude, longitude }] = JSON.parse(await client.call('geocoding', { name, count: 1 }, name)).results;
      return client.call('weather_forecast', { latitude, longitude, current: CURRENT, timezone: 'auto' }, EXPECTED);
    },
  };
  const [ours, peer] = [await start.pegboard(), await start.peer()];
  const inTurn = (work) => {
    let next = 0;
    return () => work(next++);
  };
  const five = (first) => CITIES.slice(first, first + 5);

  await compare(
    `From a name to its weather, ${DELAY_MS} ms a reply`,
    {
      pegboard: inTurn((index) => ask.pegboard(ours, CITIES[index])),
      'open-meteo-mcp-server': inTurn((index) => ask.peer(peer, CITIES[index])),
    },
    { calls: 5 },
  );
  await compare(
    'Five cities',
    {
      pegboard: inTurn((index) => ours.call('compare_weather', { cities: five(index) }, EXPECTED)),
      'open-meteo-mcp-server, all at once': inTurn((index) =>
        Promise.all(five(index).map((city) => ask.peer(peer, city))),
      ),
    },
    { calls: 5 },
  );
  await compare(
    'A repeated call',
    { pegboard: () => ask.pegboard(ours, 'Tokyo'), 'open-meteo-mcp-server': () => ask.peer(peer, 'Tokyo') },
    { calls: 10 },
  );

  const firstCall = (name) => async () => {
    const client = await start[name]();
    const started = performance.now();
    await ask[name](client, 'Tokyo');
    const elapsed = performance.now() - started;
    await client.stop();
    return elapsed;
  };
  await compareFigures("A new server's first call", {
    pegboard: firstCall('pegboard'),
    'open-meteo-mcp-server': firstCall('peer'),
  });
}
