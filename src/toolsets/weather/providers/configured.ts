import type { Host } from '../../../core/host.js';
import { envSetting } from './api.js';
import { OpenMeteo } from './open-meteo.js';
import { OpenWeather, OPENWEATHER_KEY } from './open-weather.js';
import type { WeatherProvider } from './provider.js';

/** The weather providers in use, with their caches and rate limits. */
export class WeatherProviders {
  /** OpenWeatherMap if there is a key for it, and otherwise Open-Meteo. */
  readonly provider: WeatherProvider;
  /** Only Open-Meteo has historical data. */
  readonly archive: Pick<OpenMeteo, 'history'>;

  constructor(host: Host) {
    const openMeteo = new OpenMeteo(host);
    this.provider = envSetting(host, OPENWEATHER_KEY) ? new OpenWeather(host, openMeteo) : openMeteo;
    this.archive = openMeteo;
  }
}
