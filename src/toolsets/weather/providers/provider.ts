import type {
  GetAirQualityResult,
  GetForecastResult,
  GetWeatherHistoryResult,
  GetWeatherResult,
} from '../../../generated/weather.js';
import type { Hit, Place } from '../places/place.js';

/** What every result says about itself. */
type Frame = 'place' | 'units' | 'source' | 'age_seconds';

export type Conditions = Omit<GetWeatherResult, Frame>;
export type ForecastDay = GetForecastResult['days'][number];
export type PastDay = GetWeatherHistoryResult['days'][number];
export type Air = Omit<GetAirQualityResult, Frame>;

export interface Report<T> {
  value: T;
  /** The credit that the data's terms ask for. */
  source: string;
  ageSeconds: number;
}

export interface Search {
  name: string;
  /** Codes that narrow the search. The hits are checked afterwards all the same. */
  country: string | undefined;
  usState: string | undefined;
}

export interface ForecastRequest {
  days: number;
  hourly: boolean;
  units: Units;
}

/** A value that a provider does not give is `null`. */
export interface Provider {
  search(search: Search, signal: AbortSignal): Promise<Hit[]>;
  /** In the order of `places`. */
  current(places: Place[], units: Units, signal: AbortSignal): Promise<Report<Conditions[]>>;
  forecast(place: Place, request: ForecastRequest, signal: AbortSignal): Promise<Report<ForecastDay[]>>;
  air(place: Place, signal: AbortSignal): Promise<Report<Air>>;
}

export const UNITS = {
  metric: { temperature: '°C', wind_speed: 'km/h', precipitation: 'mm' },
  imperial: { temperature: '°F', wind_speed: 'mph', precipitation: 'in' },
};

export type Units = keyof typeof UNITS;
export type UnitLabels = (typeof UNITS)[Units];
