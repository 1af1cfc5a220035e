import type { EChartsCoreOption } from 'echarts/core';
import type { GetForecastResult } from '../../generated/weather.js';

const COLORS = { high: '#e2622b', low: '#4a7fd4', precipitation: '#8ec5e8' };

/** Temperatures as lines over bars of precipitation: for each hour if the forecast has hours, and else for each day. */
export function forecastOption({ place, days, units }: GetForecastResult): EChartsCoreOption {
  const hours = days.flatMap((day) => day.hours ?? []);
  const steps = hours.length > 0 ? hours : days;
  const line = (name: string, color: string, data: (number | null)[]): object => ({
    ...{ type: 'line', name, color, data, showSymbol: steps === days },
    label: { show: true, formatter: '{c}°' },
  });
  const temperatures =
    steps === hours
      ? [
          line(
            'Temperature',
            COLORS.high,
            hours.map(({ temperature }) => temperature),
          ),
        ]
      : [
          line(
            'High',
            COLORS.high,
            days.map(({ high }) => high),
          ),
          line(
            'Low',
            COLORS.low,
            days.map(({ low }) => low),
          ),
        ];
  const labels =
    steps === hours
      ? hours.map(({ time }) => `${dayLabel(time)}\n${time.slice(11, 16)}`)
      : days.map(({ date, condition }) => `${dayLabel(date)}\n${condition ?? ''}`);
  return {
    title: { text: place.label, left: 'center', top: 8 },
    legend: { bottom: 4 },
    tooltip: { trigger: 'axis', confine: true },
    grid: { top: 64, right: 56, bottom: 88, left: 56 },
    xAxis: { type: 'category', data: labels, axisLabel: { width: 72, overflow: 'break' } },
    yAxis: [
      { type: 'value', name: units.temperature, scale: true, boundaryGap: ['50%', '10%'] },
      // The bars stay in the lowest quarter, and a trace of rain does not look like a downpour.
      { type: 'value', name: units.precipitation, splitLine: { show: false }, max: barAxisEnd(units.precipitation) },
    ],
    series: [
      ...temperatures,
      {
        type: 'bar',
        name: 'Rain or snow',
        color: COLORS.precipitation,
        yAxisIndex: 1,
        data: steps.map(({ precipitation }) => precipitation),
      },
    ],
  };
}

/** What must be shown with the picture: the data's credit, and any doubt about the place or the days. */
export function forecastCaption({ place, days, notes = [], source }: GetForecastResult): string[] {
  const partial = days.filter((day) => day.partial).map(({ date }) => `${dayLabel(date)} is only part of a day.`);
  const others = place.alternatives ? `Other matches: ${place.alternatives.join('; ')}.` : [];
  return [place.note ?? [], others, partial, notes, source].flat();
}

function barAxisEnd(unit: string | undefined): (extent: { max: number }) => number {
  return ({ max }) => Math.max(unit === 'mm' ? 10 : 1, Math.ceil((max || 0) * 4));
}

/** The place's own date, wherever the viewer is. */
function dayLabel(time: string): string {
  return new Date(time.slice(0, 10)).toLocaleDateString('en-GB', { weekday: 'short', day: 'numeric', timeZone: 'UTC' });
}
