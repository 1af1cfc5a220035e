import { isDeepStrictEqual } from 'node:util';
import type { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import { TableBody } from './body.js';
import { countDoubtfulRows } from './header-doubt.js';
import { countHeaderRows, countNameRows, findTableStart, joinHeaderRows } from './header.js';
import { Remarks } from './remarks.js';
import { rowAt, type RowSource, type TableRow } from './rows.js';
import type { TableOptions } from './table.js';

/** The header is found among this many rows. Types come from all of them. */
const SAMPLE_ROWS = 50;
/** Of a very wide table, only the first columns are looked at for the header, and fewer rows are held. */
const SAMPLE_COLUMNS = 200;
const WIDE_SAMPLE = { columns: 500, rows: 5 };

/** Where the table lies among its source's rows. */
export interface Layout {
  /** As the header gives them: none without one, and some may be empty. */
  names: string[];
  /** The number of the first row under the header. */
  firstRow: number;
  body: TableBody;
}

interface Pass {
  /** Undefined if every row is empty. */
  layout: Layout | undefined;
  remarks: Remarks;
  /** The number of cells in each row, if that never varies and no cell needs trimming. */
  regularWidth: number | undefined;
  lastRow: number;
}

type HeaderOptions = Pick<TableOptions, 'headerRow' | 'headerRows'>;

interface PassOptions extends HeaderOptions {
  /** Whether rows of numbers with no label are taken as if they were labelled `Total`. */
  hasUnlabelledTotals: boolean;
}

/** Reads every row, and sorts them into the header, the data and the rest. */
export async function sortRows(source: RowSource, header: HeaderOptions, pacer: Pacer): Promise<Pass> {
  if (header.headerRow === 0 && header.headerRows)
    throw new ToolError('invalid_arguments', '"headerRow" is 0, for no header, so leave "headerRows" out.');
  const first = await makePass(source, { ...header, hasUnlabelledTotals: false }, pacer);
  // Only the whole table shows this, and by then those rows have been counted.
  const data = first.layout?.body.data;
  const hasUnlabelledTotals = data?.subtotals.hasUnlabelledTotals(data.rowCount);
  return hasUnlabelledTotals ? makePass(source, { ...header, hasUnlabelledTotals }, pacer) : first;
}

async function makePass(source: RowSource, options: PassOptions, pacer: Pacer): Promise<Pass> {
  const { headerRow = 0, headerRows = 0 } = options;
  const remarks = new Remarks();
  const sample: TableRow[] = [];
  let layout: Layout | undefined;
  let isRegular = true;
  let [width, lastRow] = [0, 0];

  for await (const batch of source.batches()) {
    const { firstCells, numbers } = batch;
    width ||= firstCells[1] ?? 0;
    lastRow = numbers.at(-1) ?? lastRow;
    if (batch.wasTrimmed) isRegular = false;
    for (let index = 0; index < numbers.length; index++) {
      if (firstCells[index + 1]! - firstCells[index]! !== width) isRegular = false;
      if (layout?.body.addOrdinary(batch, index)) continue;
      if (pacer.isDue) await pacer.pause();
      const row = rowAt(batch, index);
      if (row.cells.length === 0) continue;
      if (layout) layout.body.add(row);
      else if (row.number < headerRow) remarks.addAbove(row);
      else if (
        sample.push(row) >=
        (row.cells.length > WIDE_SAMPLE.columns ? WIDE_SAMPLE.rows : SAMPLE_ROWS) + headerRows
      )
        layout = await findLayout(sample, options, remarks, pacer);
    }
    if (pacer.isDue) await pacer.pause();
  }
  if (!layout && (sample.length > 0 || headerRow)) layout = await findLayout(sample, options, remarks, pacer);
  layout?.body.end();
  return { layout, remarks, regularWidth: isRegular ? width : undefined, lastRow };
}

/** Finds the header among the first rows, and passes those under it to the table's body. */
async function findLayout(
  sample: TableRow[],
  { headerRow, headerRows, hasUnlabelledTotals }: PassOptions,
  remarks: Remarks,
  pacer: Pacer,
): Promise<Layout> {
  if (headerRow && sample[0]?.number !== headerRow)
    throw new ToolError('invalid_arguments', `"headerRow" is ${headerRow}, but that row is empty or past the end.`);
  const narrow = sample.map((row) => ({ ...row, cells: row.cells.slice(0, SAMPLE_COLUMNS) }));
  const found = headerRow === undefined ? findTableStart(narrow) : { index: 0, isHeader: headerRow > 0 };
  const { index } = found;
  const isHeader = found.isHeader || headerRows !== undefined;
  for (const row of sample.slice(0, index)) remarks.addAbove(row);

  const start = index + (isHeader ? (headerRows ?? judgeHeader(narrow.slice(index), remarks)) : 0);
  if (start > sample.length)
    throw new ToolError('invalid_arguments', `"headerRows" is ${headerRows}, but the table has fewer rows.`);
  const namesEnd = index + countNameRows(narrow.slice(index, start));
  const names = isHeader ? joinHeaderRows(sample.slice(index, namesEnd)) : [];
  for (const row of sample.slice(namesEnd, start)) remarks.add('units', row);
  const body = new TableBody(names, sample.slice(index, start), sample[index]!, remarks, hasUnlabelledTotals);
  for (const row of sample.slice(start)) {
    if (pacer.isDue) await pacer.pause();
    body.add(row);
  }
  return { names, firstRow: isHeader ? sample[start - 1]!.number + 1 : sample[index]!.number, body };
}

/** How many rows the header at the start of `sample` has. A note says how to overrule any choice but a plain single row. */
function judgeHeader(sample: TableRow[], remarks: Remarks): number {
  // Where files were joined, the header's later copies must not pass for values of its columns.
  const again = sample.findIndex(({ cells }, at) => at > 1 && isDeepStrictEqual(cells, sample[0]!.cells));
  const rows = again < 0 ? sample : sample.slice(0, again);
  const count = countHeaderRows(rows);
  remarks.addHeader(rows.slice(0, count), rows.slice(count, count + countDoubtfulRows(rows, count)));
  return count;
}
