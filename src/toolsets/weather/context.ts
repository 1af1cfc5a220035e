import type { Host } from '../../core/host.js';
import type { CallContext } from '../../core/operation.js';
import { setting } from './providers/api.js';
import { OpenMeteo } from './providers/open-meteo.js';
import { OpenWeather, OPENWEATHER_KEY } from './providers/open-weather.js';
import type { Provider } from './providers/provider.js';

interface Services {
  provider: Provider;
  /** Only Open-Meteo has the past. */
  archive: Pick<OpenMeteo, 'history'>;
}

export type Context = CallContext & Services;

export function createServices(host: Host): Services {
  const openMeteo = new OpenMeteo(host);
  return {
    provider: setting(host, OPENWEATHER_KEY) ? new OpenWeather(host, openMeteo) : openMeteo,
    archive: openMeteo,
  };
}
