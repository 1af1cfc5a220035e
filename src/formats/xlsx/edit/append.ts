import { ToolError } from '../../../core/errors.js';
import { count, quote } from '../../../core/text.js';
import { parseTree } from '../../office/edit/tree.js';
import { MAX_COLUMNS, MAX_ROWS, overlaps, rangeName, rangeOf, widthOf, type CellRange } from '../../sheets/sheet.js';
import { shiftFormula } from '../formulas.js';
import { findFooter, type Footer } from './footer.js';
import { alignRows, noteOnPreparedRows } from './placement.js';
import { precedentsOf } from './precedents.js';
import type { SavedResults } from './results.js';
import type { PartEdits } from './part-edits.js';
import type { BookTable, Workbook } from './workbook.js';
import type { Worksheet } from './worksheet.js';
import { cellKey, type Value, type Writes } from './writes.js';

export interface Appended {
  writes: Writes;
  range: CellRange;
  footer: Footer;
  /** The rows that tables gained. */
  grown: CellRange[];
  notes: string[];
}

/**
 * Puts rows below the last one that holds something, in the columns and styles of the last row of data. A
 * table that ends there grows, fills its calculated columns, and keeps its totals row last.
 */
export async function appendRows(
  given: Value[][],
  book: Workbook,
  results: SavedResults,
  parts: PartEdits,
): Promise<Appended> {
  const worksheet = book.sheets[book.target]!.worksheet!;
  const plainFooter = await findFooter(book);
  const { rows, note } = alignRows(given, plainFooter, book);
  const width = widthOf(rows);
  const touched = [...book.tables.values()].filter(
    ({ sheet, range }) =>
      sheet === book.target &&
      rows.some((row) => row.slice(range.firstColumn, range.lastColumn + 1).some((value) => value !== null)),
  );
  const tables = touched.filter(
    ({ range }) => range.firstRow <= worksheet.lastRow && range.lastRow >= worksheet.lastRow,
  );
  const totalled = tables.find(({ totalsRows }) => totalsRows > 0);
  const above = totalled ? totalled.range.lastRow - 1 : worksheet.lastRow;
  const range = { firstRow: above + 1, lastRow: above + rows.length, firstColumn: 0, lastColumn: width - 1 };
  if (range.lastRow + (totalled ? 1 : 0) > MAX_ROWS || width > MAX_COLUMNS)
    throw new ToolError(
      'too_large',
      `A sheet holds at most ${count(MAX_ROWS, 'row')} and ${count(MAX_COLUMNS, 'column')}.`,
    );

  const footer = totalled ? { dataEnd: above, modelRow: above } : plainFooter;
  const writes = newRows(rows, worksheet, above, footer.modelRow, tables);
  if (totalled) {
    await requireMovableTotals(totalled, rows.length, book, results);
    moveTotals(writes, worksheet, above + 1, range.lastRow + 1);
  }

  const notes = touched
    .filter((table) => !tables.includes(table))
    .map(
      ({ name, range }) =>
        `The new rows are not part of the table ${quote(name)} (${rangeName(range)}), as other rows lie below it.`,
    );
  const grown = tables.flatMap((table) => {
    const { lastRow } = table.range;
    if (lastRow - table.totalsRows >= range.lastRow) return [];
    grow(table, range.lastRow, parts);
    notes.push(
      `The table ${quote(table.name)} grows to ${rangeName(table.range)}${table.totalsRows ? ', with its totals row last' : ''}.`,
    );
    return { ...table.range, firstRow: lastRow - table.totalsRows + 1 };
  });
  return {
    writes,
    range,
    footer,
    grown,
    notes: [note, noteOnPreparedRows(rows, worksheet, footer), ...notes].filter((one) => one !== undefined),
  };
}

/** The cells of `rows`, put under row `above`, with the styles of row `model` and the tables' calculated columns. */
function newRows(rows: Value[][], worksheet: Worksheet, above: number, model: number, tables: BookTable[]): Writes {
  const displacesTotals = tables.some(({ totalsRows }) => totalsRows > 0);
  const writes: Writes = new Map();
  // A header's styles are not copied.
  const followsHeader =
    model <= worksheet.firstRow || tables.some((table) => above < table.range.firstRow + table.headerRows);
  const modelCells = worksheet.cells(followsHeader ? 0 : model);
  const calculated = worksheet.formulas.filter(
    ({ row, column }) =>
      row === above && tables.some(({ columns, range }) => columns[column - range.firstColumn]?.isCalculated),
  );
  for (const [offset, values] of rows.entries()) {
    const row = above + 1 + offset;
    const displaced = displacesTotals && offset === 0 ? worksheet.cells(row) : undefined;
    for (const column of new Set([...values.keys(), ...modelCells.keys(), ...(displaced?.keys() ?? [])])) {
      // A cell that was formatted in advance keeps its style.
      const own = displaced ? 0 : worksheet.styleAt(row, column);
      const style =
        modelCells.has(column) && !(own && worksheet.cells(row).has(column)) ? worksheet.styleAt(model, column) : own;
      writes.set(cellKey(row, column), { row, column, style, value: values[column] });
    }
    for (const { column, text, type } of calculated) {
      if ((values[column] ?? null) === null)
        writes.get(cellKey(row, column))!.formula = {
          text: shiftFormula(text, offset + 1, 0),
          isArray: type === 'array',
        };
    }
  }
  return writes;
}

/** Writes the cells of row `from` to `row`. A formula moves without its saved result, which leaves out the new rows. */
function moveTotals(writes: Writes, worksheet: Worksheet, from: number, row: number): void {
  for (const [column, cell] of worksheet.cells(from)) {
    const old = worksheet.formulas.findLast((formula) => formula.row === from && formula.column === column);
    const formula = old && { text: old.text, isArray: old.type === 'array' };
    const style = worksheet.styleAt(from, column);
    writes.set(cellKey(row, column), { row, column, style, formula, moved: formula ? undefined : cell, isTotal: true });
  }
}

function grow(table: BookTable, lastDataRow: number, parts: PartEdits): void {
  const { root, part, range, totalsRows } = table;
  table.range = { ...range, lastRow: lastDataRow + totalsRows };
  const filter = root.child('autoFilter');
  const splices = filter
    ? [filter.replacedBy(filter.with({ ref: rangeName({ ...range, lastRow: lastDataRow }) }))]
    : [];
  parts.replace(
    part,
    root,
    root.with({ ref: rangeName(table.range), insertRow: undefined }, root.contentWith(splices)),
  );
}

/** References by address would have to be rewritten all over the file, so the row moves only if none concerns it. */
async function requireMovableTotals(
  table: BookTable,
  by: number,
  book: Workbook,
  results: SavedResults,
): Promise<void> {
  const { worksheet, relationships } = book.sheets[book.target]!;
  const { firstColumn, lastColumn, lastRow: row } = table.range;
  const totals = { firstRow: row, lastRow: row, firstColumn: 0, lastColumn: MAX_COLUMNS - 1 };
  const refuse = (cause: string): never => {
    throw new ToolError(
      'unsupported',
      `The totals row of the table ${quote(table.name)} cannot move down to make room: ${cause}. Nothing was changed.`,
      'The user must add the rows, or turn the totals row off, in a spreadsheet program.',
    );
  };
  for (const column of worksheet!.filledCells(row).keys())
    if (column < firstColumn || column > lastColumn) refuse('other cells lie beside it');
  const attached = [...worksheet!.ranges('mergeCell'), ...worksheet!.ranges('hyperlink')];
  for (const { type, target } of relationships) {
    if (type !== 'comments') continue;
    const comments = parseTree(await book.file.xml(target)).descendants('comment');
    for (const { attributes } of comments) attached.push(rangeOf(attributes.ref));
  }
  if (attached.some((range) => overlaps(range, totals))) refuse('it has a merged cell, a link or a comment');

  const at = { sheet: book.target, row: 1, column: 0 };
  const names = [...book.names]
    .filter(([key]) => !key.includes('!_xlnm.'))
    .map(([key, formula]) => ({ name: `the name ${quote(key.split('!')[1])}`, formula, at }));
  for (const { name, formula, at } of [...results.all, ...names]) {
    const reads = precedentsOf(formula, at, book);
    const addressed = reads?.filter(({ isStructured }) => !isStructured);
    if (at.sheet === book.target && at.row === row && addressed?.length !== 0)
      refuse(`${name} refers to cells by address`);
    const isLeftBehind = addressed?.some(
      (area) =>
        area.sheet === book.target &&
        overlaps(area, { ...table.range, firstRow: row }) &&
        (area.firstRow === row || area.lastRow < row + by),
    );
    if (isLeftBehind) refuse(`${name} refers to it by address`);
  }
}
