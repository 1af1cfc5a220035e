import type { CallContext } from '../../core/operation.js';
import { Reply } from '../../core/result.js';
import type { GetAirQualityArgs, GetAirQualityResult } from '../../generated/weather.js';
import { findPlace } from './places/find.js';
import { WeatherProviders } from './providers/configured.js';
import { creditData, describeReport, describeTime, formatAmount, placeData } from './results.js';

const UNIT = 'μg/m³';

export default async function getAirQuality(
  { city }: GetAirQualityArgs,
  { host, signal }: CallContext,
): Promise<Reply<GetAirQualityResult>> {
  const { provider } = host.service(WeatherProviders);
  const choice = await findPlace(city, provider, signal);
  const report = await provider.air(choice.place, signal);
  const { time, indexes, pollutants } = report.value;
  const lines = [
    ...indexes.map(({ scale, value, band }) => `${scale}: ${value ?? 'not reported'}${band ? `, ${band}` : ''}`),
    Object.entries(pollutants)
      .map(([name, value]) => `${name.toUpperCase().replace('_', '.')} ${formatAmount(value, UNIT)}`)
      .join(', '),
  ];
  return new Reply(describeReport(choice, `air quality at ${describeTime(time)}`, lines, report), {
    place: placeData(choice),
    ...report.value,
    units: { pollutants: UNIT },
    ...creditData(report),
  });
}
