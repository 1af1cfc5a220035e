import { printNumber } from '../sheets/print.js';
import { formatFor } from '../sheets/values.js';
import type { XmlElement } from './element.js';
import { bracket, groupNeighbours, oneLine, tableRow } from './marks.js';

/** By index, since a series may skip points. */
type Points = Map<number, string>;

interface Series {
  name: string;
  categories: Points;
  values: Points;
}

/** A chart's mark: its title, kind and axes, and the figures that it draws as a table. `shapes` are drawn on top of it. */
export function chartText(space: XmlElement, shapes: XmlElement | undefined): string {
  const plot = space.child('chart', 'plotArea');
  const from1904 = space.flag('date1904') ?? false;
  const groups = plot?.children.filter(({ name }) => name.endsWith('Chart')) ?? [];
  const newer = plot?.descendants('series') ?? [];
  const kinds = [
    ...groups.map(({ name }) => name.replace(/(3D)?Chart$/, '')),
    ...newer.map(({ attributes }) => attributes.layoutId),
  ];
  const axes = (plot?.children ?? []).map((axis) => textOf(axis.child('title'))).filter(Boolean);
  const heading = [
    textOf(space.child('chart', 'title')),
    [...new Set(kinds)].join(' and '),
    axes.length > 0 && `axes: ${axes.join(', ')}`,
  ];

  const sources = new Map(
    space
      .child('chartData')
      ?.all('data')
      .map((data) => [data.attributes.id, data]),
  );
  const series = [
    ...groups.flatMap((group) => group.all('ser')).flatMap((one) => classicSeries(one, from1904)),
    ...newer.map((one) => {
      const data = sources.get(one.value('dataId'));
      return {
        name: textOf(one.child('tx')),
        categories: pointsOf(data?.child('strDim'), from1904),
        values: pointsOf(data?.child('numDim'), from1904),
      };
    }),
  ];
  const tables = groupNeighbours(series, ({ categories }) => JSON.stringify([...categories])).flatMap(tableOf);
  const labels = [...(plot?.descendants('dLbl') ?? []).map((label) => label.child('tx')), shapes]
    .map(plainText)
    .filter(Boolean);
  const notes = labels.length > 0 ? [`labels: ${labels.join('; ')}`] : [];
  return bracket('chart', [heading.filter(Boolean).join('; '), ...tables, ...notes].join('\n'));
}

function classicSeries(series: XmlElement, from1904: boolean): Series[] {
  const name = textOf(series.child('tx'));
  const categories = pointsOf(series.child('cat') ?? series.child('xVal'), from1904);
  const values = pointsOf(series.child('val') ?? series.child('yVal'), from1904);
  const sizes = pointsOf(series.child('bubbleSize'), from1904);
  return [
    { name, categories, values },
    ...(sizes.size > 0 ? [{ name: `${name} size`, categories, values: sizes }] : []),
  ];
}

/** Series that share their categories, with a row for each category. */
function tableOf(series: Series[]): string[] {
  const columns = [series[0]!.categories, ...series.map(({ values }) => values)];
  const indexes = [...new Set(columns.flatMap((points) => [...points.keys()]))].sort((a, b) => a - b);
  return [
    tableRow(['', ...series.map(({ name }) => name)]),
    ...indexes.map((index) => tableRow(columns.map((points) => points.get(index) ?? ''))),
  ];
}

/** Categories may have levels, innermost first, such as quarters in years. An outer one is stored at its first point only. */
function pointsOf(source: XmlElement | undefined, from1904: boolean): Points {
  if (!source) return new Map();
  const levels = source.descendants('lvl');
  const [inner, ...outer] = (levels.length > 0 ? levels : [source]).map((level): Points => {
    const code = level.attributes.formatCode ?? level.descendants('formatCode')[0]?.text;
    return new Map(
      level
        .descendants('pt')
        .map(({ attributes, children, text }) => [
          Number(attributes.idx),
          valueText(children[0]?.text ?? text, attributes.formatCode ?? code, from1904),
        ]),
    );
  });
  for (const level of outer) {
    let group = '';
    for (const [index, label] of inner!) inner!.set(index, `${(group = level.get(index) ?? group)} ${label}`);
  }
  return inner!;
}

/** As it would read in a sheet. Only numbers have a `code`. */
function valueText(text: string, code: string | undefined, from1904: boolean): string {
  const value = Number(text);
  if (code === undefined || !text || !Number.isFinite(value)) return text;
  const cell = formatFor(code, from1904)(value);
  return cell.kind === 'number' ? printNumber(cell) : cell.text;
}

/** A title or a name, which is either typed in or taken from cells. */
function textOf(element: XmlElement | undefined): string {
  const cells = element?.descendants('v').map(({ text }) => text) ?? [];
  return oneLine(cells.join(' ')) || plainText(element);
}

/** DrawingML text on one line, without its formatting. */
export function plainText(element: XmlElement | undefined): string {
  const runs = element?.descendants('p').flatMap(({ children }) => [...children, undefined]) ?? [];
  return oneLine(runs.map((run) => run?.child('t')?.text ?? ' ').join(''));
}
