import { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import { TableBody } from './body.js';
import { typeColumn, type TableConventions, type TypedColumn } from './column-type.js';
import { mixedCurrencyNote, namesCurrencies } from './currency.js';
import { countHeaderRows, findTableStart, isUnits, joinHeaderRows } from './header.js';
import { Remarks } from './remarks.js';
import { filledWidth, isEmptyAt, rowAt, type RowSource, type TableRow } from './rows.js';
import { unanimous, type Column, type Table, type TableOptions, type Value, type Variants } from './table.js';

/** The header is found among this many rows. Types come from all of them. */
const SAMPLE_ROWS = 50;
/** Of a very wide table, only the first columns are looked at for the header, and fewer rows are held. */
const SAMPLE_COLUMNS = 200;
const WIDE_SAMPLE = { columns: 500, rows: 5 };

interface Layout {
  /** As the header gives them: none without one, and some may be empty. */
  names: string[];
  /** The number of the first row under the header. */
  firstRow: number;
  body: TableBody;
}

interface ScannedTable extends Table {
  /** Reads the source again, a batch of rows at a time. */
  rows: () => AsyncIterable<Value[][]>;
}

/** What one pass over the rows has found. */
interface Scan {
  /** Undefined if every row is empty. */
  layout: Layout | undefined;
  remarks: Remarks;
  /** The number of cells in each row, if that never varies and no cell needs trimming. */
  regularWidth: number | undefined;
  lastRow: number;
}

interface ScanOptions extends Pick<TableOptions, 'headerRow'> {
  /** Whether rows of numbers with no label are taken as if they were labelled `Total`. */
  hasUnlabelledTotals: boolean;
}

/** Reads every row, to find the table among them and its columns' types. */
export async function scanTable(
  source: RowSource,
  { headerRow, variants: given }: TableOptions,
  signal: AbortSignal,
): Promise<ScannedTable> {
  const pacer = new Pacer(signal);
  let scan = await scanRows(source, { headerRow, hasUnlabelledTotals: false }, pacer);
  // Only the whole table shows this, and by then those rows have been counted.
  if (scan.layout?.body.data.subtotals.hasUnlabelledTotals)
    scan = await scanRows(source, { headerRow, hasUnlabelledTotals: true }, pacer);
  const { layout, remarks, regularWidth, lastRow } = scan;
  if (!layout) {
    const notes = ['There is nothing in it, not even a header.', ...(source.notes ?? [])];
    return { columns: [], rowCount: 0, firstRows: [], notes, async *rows() {} };
  }

  const { names, firstRow, body } = layout;
  const variants: Variants = {
    decimals: unanimous(body.data.columns.map(({ stats }) => stats.bestVariant('number'))),
    dates: unanimous(body.data.columns.map(({ stats }) => stats.bestVariant('date'))),
  };
  const conventions: TableConventions = {
    decimals: variants.decimals ?? given?.decimals,
    likelyDecimals: source.suggestsDecimalComma ? 1 : 0,
    dates: variants.dates ?? given?.dates,
  };
  const typed = await typeColumns(layout, conventions, pacer);
  const columns = [...typed.values()].map(({ column }) => column);
  const notes = remarks.notes(body.nextTable);
  const hasHeader = names.length > 0;
  if (!hasHeader && body.data.rowCount > 0 && headerRow === undefined)
    notes.push('The first row looks like data, and is counted. If it is the header, give its number as "headerRow".');

  const delimiter = source.plainDelimiter;
  const isEveryLineData = firstRow === (hasHeader ? 2 : 1) && body.data.rowCount === lastRow - firstRow + 1;
  const isPlain =
    isEveryLineData && typed.size === regularWidth && [...typed.values()].every((each) => each.isStandard);
  return {
    columns,
    rowCount: body.data.rowCount,
    firstRows: body.data.firstRows.map(({ cells }) => [...typed.keys()].map((index) => cells[index] ?? '')),
    notes: [...notes, ...columns.flatMap(currencyNote), ...(source.notes ?? [])],
    variants,
    ambiguous: [...typed.values()].flatMap(({ ambiguous }) => ambiguous ?? []),
    ...(isPlain && delimiter && { plain: { delimiter, hasHeader } }),
    rows: () => typedRows(source, layout, typed, new Pacer(signal)),
  };
}

async function scanRows(source: RowSource, options: ScanOptions, pacer: Pacer): Promise<Scan> {
  const { headerRow } = options;
  const remarks = new Remarks();
  const sample: TableRow[] = [];
  let layout: Layout | undefined;
  // Whether all rows are equally wide and need no trimming.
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
      else if (row.number < (headerRow ?? 0)) remarks.addAbove(row);
      else if (sample.push(row) >= (row.cells.length > WIDE_SAMPLE.columns ? WIDE_SAMPLE.rows : SAMPLE_ROWS))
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
  { headerRow, hasUnlabelledTotals }: ScanOptions,
  remarks: Remarks,
  pacer: Pacer,
): Promise<Layout> {
  if (headerRow && sample[0]?.number !== headerRow)
    throw new ToolError('invalid_arguments', `"headerRow" is ${headerRow}, but that row is empty or past the end.`);
  const narrow = sample.map((row) => ({ ...row, cells: row.cells.slice(0, SAMPLE_COLUMNS) }));
  const { index, isHeader } = headerRow === undefined ? findTableStart(narrow) : { index: 0, isHeader: headerRow > 0 };
  for (const row of sample.slice(0, index)) remarks.addAbove(row);

  let start = index + (isHeader ? countHeaderRows(narrow.slice(index)) : 0);
  const names = isHeader ? joinHeaderRows(sample.slice(index, start)) : [];
  if (isHeader && narrow[start] && isUnits(narrow[start]!, narrow.slice(start + 1)))
    remarks.add('units', sample[start++]!);
  const body = new TableBody(names, sample.slice(index, start), sample[index]!, remarks, hasUnlabelledTotals);
  for (const row of sample.slice(start)) {
    if (pacer.isDue) await pacer.pause();
    body.add(row);
  }
  return { names, firstRow: isHeader ? sample[start - 1]!.number + 1 : sample[index]!.number, body };
}

/** The table's columns, by their index in a row. A margin or a gap in a sheet is no column. */
async function typeColumns(
  { names, body }: Layout,
  conventions: TableConventions,
  pacer: Pacer,
): Promise<Map<number, TypedColumn>> {
  const typed = new Map<number, TypedColumn>();
  const uniqueName = uniqueNames(names);
  for (const [index, scanner] of body.data.columns.entries()) {
    if (pacer.isDue) await pacer.pause();
    if (!names[index] && scanner.stats.type === 'empty') continue;
    typed.set(
      index,
      typeColumn(scanner, uniqueName(names[index] || `column ${index + 1}`), body.data.rowCount, conventions),
    );
  }
  return typed;
}

/** Numbers a name that recurs, as `Total 2`, avoiding the `header`'s other names. SQL ignores letter case. */
function uniqueNames(header: string[]): (name: string) => string {
  const taken = new Set(header.map((name) => name.toLowerCase()));
  const uses = new Map<string, number>();
  return (name) => {
    const key = name.toLowerCase();
    let use = (uses.get(key) ?? 0) + 1;
    while (use > 1 && taken.has(`${key} ${use}`)) use++;
    uses.set(key, use);
    return use > 1 ? `${name} ${use}` : name;
  };
}

async function* typedRows(
  source: RowSource,
  { firstRow, body }: Layout,
  typed: Map<number, TypedColumn>,
  pacer: Pacer,
): AsyncGenerator<Value[][]> {
  const columns = [...typed].map(([index, { valueOf }]) => ({ index, valueOf }));
  const leftOut = new Set(body.leftOut);
  const end = body.nextTable?.first ?? Infinity;
  let rowCount = 0;
  for await (const batch of source.batches()) {
    const rows: Value[][] = [];
    const { firstCells, numbers } = batch;
    for (let row = 0; row < numbers.length; row++) {
      const number = numbers[row]!;
      const width = filledWidth(batch, row);
      if (width === 0 || number < firstRow || number >= end || leftOut.has(number)) continue;
      const values = columns.map(({ index, valueOf }) => {
        const at = firstCells[row]! + index;
        return index >= width || isEmptyAt(batch, at) ? null : valueOf(batch, at);
      });
      rows.push(values);
    }
    rowCount += rows.length;
    if (rows.length > 0) yield rows;
    if (pacer.isDue) await pacer.pause();
  }
  if (rowCount !== body.data.rowCount)
    throw new ToolError('conflict', 'The file changed while it was read.', 'Try again.');
}

/** Amounts may have their currency in a column of its own. */
function currencyNote({ name, type, tally }: Column): string[] {
  if (type !== 'text' || !tally || tally.distinct < 2) return [];
  const values = tally.commonest.map(([value]) => value);
  return namesCurrencies(name, values) ? [mixedCurrencyNote(name, tally.distinct)] : [];
}
