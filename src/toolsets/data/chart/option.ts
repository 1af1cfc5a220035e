// Runs in the server, for an SVG file, and in the client's browser, so that both draw the same picture.
import { BarChart, LineChart, PieChart, ScatterChart } from 'echarts/charts';
import { GridComponent, LegendComponent, TitleComponent, TooltipComponent } from 'echarts/components';
import { init, use, type EChartsCoreOption } from 'echarts/core';
import { SVGRenderer } from 'echarts/renderers';

use([
  BarChart,
  LineChart,
  PieChart,
  ScatterChart,
  GridComponent,
  LegendComponent,
  TitleComponent,
  TooltipComponent,
  SVGRenderer,
]);

export { init };

/** A chart's figures. It is also `show_chart`'s structured result, so the numbers keep their exact digits, as text. */
export type ChartData = {
  type: 'line' | 'bar' | 'area' | 'scatter' | 'pie';
  title?: string;
  x: string;
  y: string;
  xAxis: 'category' | 'value' | 'time';
  series: { name: string; points: [x: string, y: string | null][] }[];
  notes: string[];
};

const MAX_MARKED_POINTS = 60;

export function chartOption(chart: ChartData): EChartsCoreOption {
  const { type, title, series } = chart;
  const common = {
    useUTC: true,
    title: { text: title, left: 'center', top: 8 },
    legend: { show: series.length > 1, bottom: 4 },
    tooltip: { trigger: type === 'pie' || type === 'scatter' ? 'item' : 'axis', confine: true },
  };
  return { ...common, ...(type === 'pie' ? pieOption(chart) : axesOption(chart)) };
}

function pieOption({ title, series }: ChartData): EChartsCoreOption {
  const { name, points } = series[0]!;
  const data = points.map(([label, value]) => ({ name: label, value: Number(value) }));
  // A function, as a template would be applied to the label's own text too.
  const formatter = (slice: { name: string; percent: number }): string => `${slice.name}: ${slice.percent}%`;
  return { series: { type: 'pie', name, data, top: title ? 32 : 0, radius: '68%', label: { formatter } } };
}

function axesOption({ type, title, x, y, xAxis, series }: ChartData): EChartsCoreOption {
  const categories =
    xAxis === 'category' ? [...new Set(series.flatMap(({ points }) => points.map(([label]) => label)))] : undefined;
  const position = (value: string): string | number =>
    xAxis === 'category' ? value : xAxis === 'time' ? utcTime(value) : Number(value);
  const legendRows = series.length > 1 ? Math.ceil(series.length / 6) : 0;
  return {
    grid: { top: title ? 56 : 24, right: 32, bottom: 48 + 24 * legendRows, left: 64 },
    xAxis: {
      type: xAxis,
      data: categories,
      name: x,
      nameLocation: 'middle',
      nameGap: 28,
      scale: true,
      axisLabel: axisLabels(categories),
    },
    // Only a scatter chart may leave out zero: elsewhere, heights are compared.
    yAxis: { type: 'value', name: y, nameLocation: 'middle', nameGap: 48, scale: type === 'scatter' },
    series: series.map(({ name, points }) => {
      const data = points.map(([label, value]) => [position(label), value === null ? null : Number(value)] as const);
      return {
        type: type === 'area' ? 'line' : type,
        name,
        areaStyle: type === 'area' ? { opacity: 0.3 } : undefined,
        showSymbol: points.length <= MAX_MARKED_POINTS,
        // A line joins its points in the order given, which must be the axis's.
        data: categories ? inOrder(categories, data) : data.toSorted(([a], [b]) => Number(a) - Number(b)),
      };
    }),
  };
}

function inOrder<Point extends readonly [string | number, unknown]>(categories: string[], data: Point[]): Point[] {
  const rank = new Map<unknown, number>(categories.map((label, index) => [label, index]));
  return data.toSorted(([a], [b]) => rank.get(a)! - rank.get(b)!);
}

/** Every bar of a short list keeps its label, slanted if need be. ECharts would drop those that overlap. */
function axisLabels(categories: string[] | undefined): object {
  if (!categories || categories.length > 40) return { hideOverlap: true };
  const longest = Math.max(...categories.map((label) => label.length));
  return { interval: 0, rotate: longest * categories.length > 70 ? 35 : 0, width: 140, overflow: 'truncate' };
}

/** A date or time with no zone is drawn as it reads, wherever the viewer is. */
function utcTime(text: string): number {
  return Date.parse(text.length > 10 ? `${text.replace(' ', 'T').replace('+00', '')}Z` : text);
}
