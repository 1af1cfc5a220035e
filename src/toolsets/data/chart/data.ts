import { ToolError } from '../../../core/errors.js';
import { count, didYouMean, quote } from '../../../core/text.js';
import type { Value } from '../../../formats/table/table.js';
import type { ShowChartArgs } from '../../../generated/data.js';
import type { ResultColumn } from '../../../sql/duckdb/values.js';
import type { QueryResult } from '../query.js';
import type { ChartData } from './option.js';

const MAX_POINTS = 10_000;
const MAX_SERIES = 24;
const NARROWER = 'Group or filter the rows in the SQL.';

type ChartSpec = ShowChartArgs['chart'];
type Column = ResultColumn & { index: number };
type Row = Value[];

interface ChartColumns {
  x: Column;
  ys: Column[];
  /** The column that tells the series apart. */
  by?: Column;
}

/** Arranges a result as series. It refuses what would draw a misleading picture. */
export async function chartData(spec: ChartSpec, result: QueryResult): Promise<ChartData> {
  const { type, title } = spec;
  const columns = chooseColumns(spec, result.columns);
  const { x, ys, by } = columns;
  const rows: Row[] = [];
  for await (const batch of result.rows) {
    if ((rows.length + batch.length) * ys.length > MAX_POINTS)
      throw new ToolError('too_large', `A chart holds at most ${count(MAX_POINTS, 'point')}.`, NARROWER);
    rows.push(...batch);
  }
  const xAxis = axisOf(type, x);
  const { series, leftOut } = seriesOf(rows, columns, type);
  const notes =
    leftOut > 0 ? [`${count(leftOut, 'point')} with a missing value ${leftOut === 1 ? 'is' : 'are'} not drawn.`] : [];
  const chart = {
    type,
    title,
    x: x.name,
    y: ys.map(({ name }) => name).join(', '),
    xAxis,
    series,
    ...(by && xAxis === 'category' && { categories: categoriesOf(rows, { x, ys, by }, series) }),
    notes: [...notes, ...result.notes],
  };
  checkDrawable(chart);
  return chart;
}

/** A series for each `y` and each value of `by`, and how many points cannot be drawn. */
function seriesOf(
  rows: Row[],
  { x, ys, by }: ChartColumns,
  type: ChartData['type'],
): { series: ChartData['series']; leftOut: number } {
  const series = new Map<string, ChartData['series'][number]>();
  let leftOut = 0;
  for (const row of rows) {
    const position = row[x.index] ?? null;
    const isPlaced = isOnAxis(position, axisOf(type, x));
    for (const y of ys) {
      const name = [by && (row[by.index] ?? 'NULL'), (!by || ys.length > 1) && y.name].filter(Boolean).join(' ');
      const value = isFiniteText(row[y.index]) ? row[y.index]! : null;
      if (!isPlaced || value === null) leftOut++;
      if (!series.has(name)) series.set(name, { name, points: [] });
      // A missing value stays as a gap in its line.
      if (isPlaced && (value !== null || type !== 'pie')) series.get(name)!.points.push([position ?? 'NULL', value]);
    }
  }
  return { series: [...series.values()], leftOut };
}

function isOnAxis(position: Value, axis: ChartData['xAxis']): boolean {
  if (axis === 'time') return /^\d{4}-[\d-]+( [\d:.]+)?(\+00)?$/.test(position ?? '');
  return axis === 'category' || isFiniteText(position);
}

function categoriesOf(rows: Row[], { x, ys, by }: Required<ChartColumns>, series: ChartData['series']): string[] {
  const runs = rows.filter((row, at) => row[by.index] !== rows[at - 1]?.[by.index]).length;
  const isSeriesBySeries = runs * ys.length === series.length;
  return isSeriesBySeries ? mergedOrder(series) : [...new Set(rows.map((row) => row[x.index] ?? 'NULL'))];
}

/** The order of the axis where the rows come series by series, and so a label that the first lacks comes late. */
function mergedOrder(series: ChartData['series']): string[] {
  const lists = series.map(({ points }) => points.map(([label]) => label));
  const labels = [...new Set(lists.toSorted((a, b) => b.length - a.length).flat())];
  const { compare } = new Intl.Collator('en', { numeric: true });
  const isSorted = lists.every((list) => list.every((label, at) => at === 0 || compare(list[at - 1]!, label) <= 0));
  return isSorted && lists.some((list) => list.length > 1) ? labels.sort(compare) : labels;
}

function chooseColumns(spec: ChartSpec, all: ResultColumn[]): ChartColumns {
  const columns = all.map((column, index) => ({ ...column, index }));
  const names = columns.map(({ name }) => name);
  const known = `The result has ${names.map(quote).join(', ')}.`;
  function named(name: string): Column {
    const column =
      columns.find((one) => one.name === name) ?? columns.find((one) => one.name.toLowerCase() === name.toLowerCase());
    if (column) return column;
    throw new ToolError('invalid_arguments', `There is no column ${quote(name)}.`, didYouMean(name, names) ?? known);
  }
  const by = spec.series === undefined ? undefined : named(spec.series);
  const x = spec.x === undefined ? (columns.find((column) => column !== by) ?? columns[0]!) : named(spec.x);
  const ys =
    spec.y === undefined
      ? columns.filter((column) => column !== x && column !== by && column.kind === 'number')
      : [spec.y].flat().map(named);
  const text = ys.find(({ kind }) => kind !== 'number');
  if (text)
    throw new ToolError(
      'invalid_arguments',
      `"y" must be numbers, but ${quote(text.name)} is ${text.type}.`,
      'Cast it in the SQL.',
    );
  if (ys.length === 0)
    throw new ToolError('invalid_arguments', `The result has no numbers to draw against ${quote(x.name)}.`, known);
  return { x, ys, by };
}

function axisOf(type: ChartData['type'], { kind }: Column): ChartData['xAxis'] {
  if (type === 'bar' || type === 'pie') return 'category';
  return kind === 'number' ? 'value' : kind === 'date' || kind === 'timestamp' ? 'time' : 'category';
}

function isFiniteText(text: string | null | undefined): boolean {
  return typeof text === 'string' && Number.isFinite(Number(text));
}

function checkDrawable({ type, x, series }: ChartData): void {
  const refuse = (message: string, hint: string): never => {
    throw new ToolError('invalid_arguments', message, hint);
  };
  if (series.length === 0) refuse('The query has no rows, so there is nothing to draw.', 'Check its filters.');
  if (series.length > MAX_SERIES)
    refuse(`There are ${series.length} series, over the limit of ${MAX_SERIES}.`, NARROWER);
  if (type === 'pie' && series.length > 1)
    refuse('A pie shows one series.', 'Name one column in "y", and leave "series" out.');
  for (const { points } of type === 'scatter' ? [] : series) {
    const seen = new Set<string>();
    for (const [label, value] of points) {
      if (seen.has(label))
        refuse(
          `Several rows have ${quote(label)} as ${quote(x)}, and would hide each other.`,
          'Add them up with GROUP BY, or name the column that tells them apart in "series".',
        );
      if (type === 'pie' && Number(value) < 0)
        refuse(`A pie cannot show the negative value of ${quote(label)}.`, 'Use a bar chart.');
      seen.add(label);
    }
  }
}
