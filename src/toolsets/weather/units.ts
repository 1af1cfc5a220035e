export const UNITS = {
  metric: { temperature: '°C', wind_speed: 'km/h', precipitation: 'mm' },
  imperial: { temperature: '°F', wind_speed: 'mph', precipitation: 'in' },
};

export type Units = keyof typeof UNITS;
export type UnitLabels = (typeof UNITS)[Units];
