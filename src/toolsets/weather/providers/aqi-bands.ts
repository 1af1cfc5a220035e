import type { AirQuality } from './provider.js';

/** Each band's upper bound. */
const SCALES = {
  'US AQI': {
    good: 50,
    moderate: 100,
    'unhealthy for sensitive groups': 150,
    unhealthy: 200,
    'very unhealthy': 300,
    hazardous: Infinity,
  },
  'European AQI': { good: 20, fair: 40, moderate: 60, poor: 80, 'very poor': 100, 'extremely poor': Infinity },
  'OpenWeather AQI (1 to 5)': { good: 1, fair: 2, moderate: 3, poor: 4, 'very poor': 5 },
};

export function bandOf(scale: keyof typeof SCALES, value: number | null): AirQuality['indexes'][number] {
  const [band = null] = Object.entries(SCALES[scale]).find(([, bound]) => value !== null && value <= bound) ?? [];
  return { scale, value, band };
}
