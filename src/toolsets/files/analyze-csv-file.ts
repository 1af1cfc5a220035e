import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { clipBytes, count } from '../../core/text.js';
import type { AnalyzeCsvFileArgs, AnalyzeCsvFileResult } from '../../generated/files.js';

const MAX_CELL_BYTES = 200;
/** The shortest that a column's summary can be, which bounds how many columns fit in a result. */
const MIN_COLUMN_BYTES = 30;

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

  const cellBytes = Math.min(MAX_CELL_BYTES, context.maxBytes / 20);
  const clip = (cell: string): string =>
    Buffer.byteLength(cell) > cellBytes ? `${clipBytes(cell, cellBytes)}…` : cell;
  const resultUpTo = (last: number): AnalyzeCsvFileResult => {
    const cut = `These are columns ${fromColumn} to ${last} of ${columns.length}. ${context.nextPart({ fromColumn: last + 1 })}`;
    const allNotes = last < columns.length ? [...notes, cut] : notes;
    return {
      rows,
      columns: columns.slice(fromColumn - 1, last).map((column) => ({ ...column, name: clip(column.name) })),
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
