import type { Host } from '../../../core/host.js';
import { setting } from './api.js';
import { OpenMeteo } from './open-meteo.js';
import { OpenWeather, OPENWEATHER_KEY } from './open-weather.js';
import type { Provider } from './provider.js';

/** The weather providers in use, with their caches and rate limits. */
export class Providers {
  /** OpenWeatherMap if there is a key for it, and otherwise Open-Meteo. */
  readonly provider: Provider;
  /** Only Open-Meteo has the past. */
  readonly archive: Pick<OpenMeteo, 'history'>;

  constructor(host: Host) {
    const openMeteo = new OpenMeteo(host);
    this.provider = setting(host, OPENWEATHER_KEY) ? new OpenWeather(host, openMeteo) : openMeteo;
    this.archive = openMeteo;
  }
}
