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
  /** The order of a category axis, where the series may each have only some of its labels. */
  categories?: string[];
  notes: string[];
};

const MAX_MARKED_POINTS = 60;
/** ECharts' own palette has this many, and then repeats them. */
const PALETTE_COLORS = 9;
/** A line of the title: up to 70 characters, broken at a space if there is one. */
const TITLE_LINE = /\S.{0,69}(?=\s|$)|\S{70}/gu;
const LINE_HEIGHT = 24;
/** In characters. An entry's icon and gap take about 8. */
const LEGEND = { rowLength: 120, entryLength: 8 };

export function chartOption(chart: ChartData): EChartsCoreOption {
  const { type, series } = chart;
  const title = chart.title?.match(TITLE_LINE) ?? [];
  const titleHeight = title.length > 0 ? 8 + LINE_HEIGHT * title.length : 0;
  const common = {
    useUTC: true,
    ...(series.length > PALETTE_COLORS && { color: series.map(distinctColor) }),
    title: { text: title.join('\n'), left: 'center', top: 8 },
    legend: { show: series.length > 1, bottom: 4, itemGap: 16 },
    tooltip: { trigger: type === 'pie' || type === 'scatter' ? 'item' : 'axis', confine: true },
  };
  return { ...common, ...(type === 'pie' ? pieOption(chart, titleHeight) : axesOption(chart, titleHeight)) };
}

/** Hues evenly spaced, in three shades. */
function distinctColor(_: unknown, index: number, all: unknown[]): string {
  return `hsl(${Math.round(220 + (360 * index) / all.length) % 360}, 70%, ${[52, 34, 70][index % 3]}%)`;
}

function pieOption({ series }: ChartData, titleHeight: number): EChartsCoreOption {
  const { name, points } = series[0]!;
  const data = points.map(([label, value]) => ({ name: label, value: Number(value) }));
  // A function, as a template would be applied to the label's own text too.
  const formatter = (slice: { name: string; percent: number }): string => `${slice.name}: ${slice.percent}%`;
  return { series: { type: 'pie', name, data, top: titleHeight, radius: '68%', label: { formatter } } };
}

function axesOption(chart: ChartData, titleHeight: number): EChartsCoreOption {
  const { type, x, y, xAxis, series } = chart;
  const labels = series.flatMap(({ points }) => points.map(([label]) => label));
  const categories = xAxis === 'category' ? (chart.categories ?? [...new Set(labels)]) : undefined;
  const areYears = xAxis === 'value' && labels.every((label) => /^[12]\d{3}$/.test(label));
  const position = (value: string): string | number =>
    xAxis === 'category' ? value : xAxis === 'time' ? utcTime(value) : Number(value);
  const legendLength = series.reduce((sum, { name }) => sum + name.length + LEGEND.entryLength, 0);
  const legendHeight = series.length > 1 ? 8 + (LINE_HEIGHT + 6) * Math.ceil(legendLength / LEGEND.rowLength) : 0;
  return {
    grid: {
      top: 24 + titleHeight,
      right: 32,
      bottom: 48 + legendHeight,
      left: 64,
      // Slanted labels push the axis's name down, and it must stay clear of the legend.
      outerBounds: { top: 0, right: 4, bottom: 4 + legendHeight, left: 4 },
    },
    xAxis: {
      type: xAxis,
      data: categories,
      name: x,
      nameLocation: 'middle',
      nameGap: 28,
      scale: true,
      ...(areYears
        ? { minInterval: 1, axisLabel: { formatter: (year: number) => String(year) } }
        : { axisLabel: axisLabels(categories) }),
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
