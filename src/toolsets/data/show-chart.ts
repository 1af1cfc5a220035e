import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { Reply } from '../../core/result.js';
import { count } from '../../core/text.js';
import type { ShowChartArgs } from '../../generated/data.js';
import { formatRow } from '../../sql/page.js';
import { chartData } from './chart/data.js';
import type { ChartData } from './chart/option.js';
import { withWholeResult } from './whole-result.js';

export default async function showChart(args: ShowChartArgs, context: CallContext): Promise<Reply<ChartData>> {
  const chart = await withWholeResult(args, context, (result) => chartData(args.chart, result));
  const points = count(chart.series.flatMap(({ points }) => points).length, 'point');
  const shown = `A ${chart.type} chart of ${points}. A client without MCP Apps shows only these figures; export_query saves the picture as .svg.`;
  const text = `${figuresOf(chart)}\n[${[shown, ...chart.notes].join(' ')}]`;
  if (Math.max(Buffer.byteLength(text), Buffer.byteLength(JSON.stringify(chart))) <= context.maxBytes)
    return new Reply(text, chart);
  throw new ToolError(
    'too_large',
    `The chart's ${points} do not fit in one result.`,
    'Group or filter the rows in the SQL, or save it as .svg with export_query.',
  );
}

function figuresOf({ x, y, xAxis, series }: ChartData): string {
  const several = series.length > 1;
  const rows = series.flatMap(({ name, points }) =>
    points.map(([label, value]) => [
      ...(several ? [name] : []),
      xAxis === 'value' ? { literal: label } : label,
      value === null ? null : { literal: value },
    ]),
  );
  return [[...(several ? ['series'] : []), x, y], ...rows].map(formatRow).join('\n');
}
