import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { clipBytes, count } from '../../core/text.js';
import { withFile } from '../../formats/byte-source.js';
import type { Column } from '../../formats/table/table.js';
import type { AnalyzeCsvFileArgs, AnalyzeCsvFileResult } from '../../generated/files.js';
import { Workspace } from '../../workspace/workspace.js';

const MAX_CELL_BYTES = 200;
/** The shortest that a column's summary can be, which bounds how many columns fit in a result. */
const MIN_COLUMN_BYTES = 30;

export default async function analyzeCsvFile(
  { path, fromColumn = 1, ...options }: AnalyzeCsvFileArgs,
  context: CallContext,
): Promise<AnalyzeCsvFileResult> {
  const { host } = context;
  const { readTable } = await import('../../formats/table/read.js');
  const table = await withFile(path, host.service(Workspace), (source) => readTable(source, options, context, host));
  const { rowCount: rows, columns, firstRows, notes } = table;
  if (fromColumn > Math.max(1, columns.length)) {
    throw new ToolError(
      'invalid_arguments',
      `"fromColumn" is past the end: the table has ${count(columns.length, 'column')}.`,
    );
  }

  const cellBytes = Math.min(MAX_CELL_BYTES, context.maxBytes / 20);
  const clip = (cell: string): string =>
    Buffer.byteLength(cell) > cellBytes ? `${clipBytes(cell, cellBytes)}…` : cell;
  const resultUpTo = (last: number): AnalyzeCsvFileResult => {
    const cut = `These are columns ${fromColumn} to ${last} of ${columns.length}. ${context.nextPart({ fromColumn: last + 1 })}`;
    const allNotes = last < columns.length ? [...notes, cut] : notes;
    return {
      rows,
      columns: columns.slice(fromColumn - 1, last).map((column) => summaryOf(column, clip)),
      firstRows: firstRows.map((cells) => cells.slice(fromColumn - 1, last).map(clip)),
      ...(allNotes.length > 0 && { notes: allNotes }),
    };
  };
  // Drops columns, in proportion to the excess, until the result fits.
  for (let shown = Math.min(columns.length - fromColumn + 1, Math.ceil(context.maxBytes / MIN_COLUMN_BYTES)); ;) {
    const result = resultUpTo(fromColumn + shown - 1);
    const bytes = Buffer.byteLength(JSON.stringify(result));
    if (bytes <= context.maxBytes || shown <= 1) return result;
    shown = Math.max(1, Math.floor((0.95 * shown * context.maxBytes) / bytes));
  }
}

function summaryOf(column: Column, clip: (text: string) => string): AnalyzeCsvFileResult['columns'][number] {
  const { name, type, empty, tally, distinctOver, notes } = column;
  const commonest = tally?.commonest
    .filter(([, times]) => times > 1)
    .map(([value, times]) => ({ value: clip(value), count: times }));
  return {
    name: clip(name),
    type,
    empty,
    ...(type === 'number' && {
      min: column.min,
      max: column.max,
      mean: column.mean,
      sum: exactly(column.sum),
      unit: column.unit,
    }),
    ...(type === 'date' && { earliest: column.earliest, latest: column.latest }),
    ...(tally ? { distinct: tally.distinct } : { distinctOver }),
    ...(commonest?.length && { commonest }),
    ...(notes.length > 0 && { note: notes.join(' ') }),
  };
}

/** As a JSON number, unless that would lose digits. */
function exactly(decimal: string): number | string {
  return String(Number(decimal)) === decimal ? Number(decimal) : decimal;
}
