import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { clipBytes, count } from '../../core/text.js';
import type { AnalyzeCsvFileArgs, AnalyzeCsvFileResult } from '../../generated/files.js';

const CELL_BYTES = 200;
/** No column's summary is shorter. */
const LEAST_COLUMN_BYTES = 30;

export default async function analyzeCsvFile(
  { path, fromColumn = 1, ...options }: AnalyzeCsvFileArgs,
  context: CallContext,
): Promise<AnalyzeCsvFileResult> {
  const { analyzeTable } = await import('../../formats/table/analyze.js');
  const { rows, columns, firstRows, notes } = await analyzeTable(path, options, context, context.host);
  if (fromColumn > Math.max(1, columns.length)) {
    throw new ToolError(
      'invalid_arguments',
      `"fromColumn" is past the end: the table has ${count(columns.length, 'column')}.`,
    );
  }

  const cellBytes = Math.min(CELL_BYTES, context.maxBytes / 20);
  const clip = (cell: string): string =>
    Buffer.byteLength(cell) > cellBytes ? `${clipBytes(cell, cellBytes)}…` : cell;
  const upTo = (last: number): AnalyzeCsvFileResult => {
    const cut = `These are columns ${fromColumn} to ${last} of ${columns.length}. ${context.nextPart({ fromColumn: last + 1 })}`;
    const allNotes = last < columns.length ? [...notes, cut] : notes;
    return {
      rows,
      columns: columns.slice(fromColumn - 1, last).map((column) => ({ ...column, name: clip(column.name) })),
      firstRows: firstRows.map((cells) => cells.slice(fromColumn - 1, last).map(clip)),
      ...(allNotes.length > 0 && { notes: allNotes }),
    };
  };
  for (let shown = Math.min(columns.length - fromColumn + 1, Math.ceil(context.maxBytes / LEAST_COLUMN_BYTES)); ;) {
    const result = upTo(fromColumn + shown - 1);
    const bytes = Buffer.byteLength(JSON.stringify(result));
    if (bytes <= context.maxBytes || shown <= 1) return result;
    shown = Math.max(1, Math.floor((0.95 * shown * context.maxBytes) / bytes));
  }
}
