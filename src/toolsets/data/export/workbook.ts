import { DATE_FORMATS, writeWorkbook } from '../../../formats/create/workbook.js';
import { scaleOf, type ResultColumn } from '../../../sql/duckdb/values.js';
import type { ExportWriter } from './text.js';

export const writeXlsx: ExportWriter = ({ columns, rows }, notes, signal) => {
  const typed = columns.map((column) => ({
    name: column.name,
    kindOf: () => column.kind,
    numberFormat: numberFormatOf(column),
  }));
  return writeWorkbook({ name: 'Result', columns: typed, hasHeader: true, rows }, notes, signal);
};

function numberFormatOf({ kind, type }: ResultColumn): string | undefined {
  if (kind === 'date' || kind === 'timestamp') return DATE_FORMATS[kind];
  const scale = scaleOf(type);
  if (scale && scale <= 6) return `0.${'0'.repeat(scale)}`;
  // The General format shows a whole number of over 11 digits with an exponent.
  return scale === 0 || /^U?(BIG|HUGE)INT$/.test(type) ? '0' : undefined;
}
