import Papa from 'papaparse';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import type { Sheet } from '../sheets/sheet.js';

/** A sheet with fewer rows, and no two rows of several cells, is taken for a cover or notes. */
const MIN_TABLE_ROWS = 10;

export interface SheetAsCsv {
  csv: Buffer;
  name: string;
  /** Of all the workbook's sheets. */
  names: string[];
}

/** The sheet named `wanted`, or else the first visible one that holds a table. */
export async function selectSheet(sheets: Sheet[], wanted: string | undefined, shown: string): Promise<SheetAsCsv> {
  const names = sheets.map(({ name }) => name);
  const normalize = (name: string): string => name.normalize().trim().toLowerCase();
  const candidates = sheets.filter(({ name, hidden }) =>
    wanted === undefined ? !hidden : normalize(name) === normalize(wanted),
  );
  let chosen: { name: string; rows: string[][] } | undefined;
  for (const sheet of candidates) {
    const rows: string[][] = [];
    for await (const batch of (await sheet.open()).rows())
      for (const { number, cells } of batch) rows[number - 1] = cells.map((cell) => cell?.formula ?? cell?.text ?? '');
    const isTable = holdsTable(rows);
    if (isTable || !chosen?.rows.length) chosen = { name: sheet.name, rows };
    if (isTable) break;
  }
  if (!chosen) {
    const which = wanted === undefined ? 'in view' : quote(wanted);
    throw new ToolError(
      'not_found',
      `${quote(shown)} has no sheet ${which}.`,
      `It has ${names.map(quote).join(', ')}.`,
    );
  }
  // Every row gets a delimiter, as in a spreadsheet's export: in CSV, a row without one can pass for a note.
  return { csv: Buffer.from(csvLines(chosen.rows).join(',\n') + ','), name: chosen.name, names };
}

function holdsTable(rows: string[][]): boolean {
  const filled = rows.filter(Boolean);
  return filled.length >= MIN_TABLE_ROWS || filled.filter((cells) => cells.filter(Boolean).length > 1).length > 1;
}

function csvLines(rows: (string[] | undefined)[]): string[] {
  return Array.from(rows, (cells) => (cells ? Papa.unparse([cells]) : ''));
}
