import { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { typeColumn, type TableConventions, type TypedColumn } from './column-type.js';
import { mixedCurrencyNote, namesCurrencies } from './currency.js';
import { sortRows, type Layout } from './layout.js';
import { filledWidth, isEmptyAt, type RowSource } from './rows.js';
import { unanimous, type Column, type Table, type TableOptions, type Value, type Variants } from './table.js';

interface ScannedTable extends Table {
  /** Reads the source again, a batch of rows at a time. */
  rows: () => AsyncIterable<Value[][]>;
}

/** Reads every row, to find the table among them and its columns' types. */
export async function scanTable(
  source: RowSource,
  { headerRow, headerRows, text = [], variants: given }: TableOptions,
  signal: AbortSignal,
): Promise<ScannedTable> {
  const pacer = new Pacer(signal);
  const { layout, remarks, regularWidth, lastRow } = await sortRows(source, { headerRow, headerRows }, pacer);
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
  const typed = await typeColumns(layout, conventions, text, pacer);
  const columns = [...typed.values()].map(({ column }) => column);
  const notes = remarks.notes(body.nextTable);
  const unknown = text.filter((wanted) => !columns.some(({ name }) => isSameName(name, wanted)));
  if (unknown.length > 0) notes.push(`Ignored in "text", as no column has the name: ${unknown.map(quote).join(', ')}.`);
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

/** The table's columns, by their index in a row. A margin or a gap in a sheet is no column. */
async function typeColumns(
  { names, body }: Layout,
  conventions: TableConventions,
  text: string[],
  pacer: Pacer,
): Promise<Map<number, TypedColumn>> {
  const typed = new Map<number, TypedColumn>();
  const uniqueName = uniqueNames(names);
  for (const [index, scanner] of body.data.columns.entries()) {
    if (pacer.isDue) await pacer.pause();
    if (!names[index] && scanner.stats.type === 'empty') continue;
    const name = uniqueName(names[index] || `column ${index + 1}`);
    const isText = text.some((wanted) => isSameName(name, wanted));
    typed.set(index, typeColumn(scanner, name, body.data.rowCount, conventions, isText));
  }
  return typed;
}

function isSameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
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
