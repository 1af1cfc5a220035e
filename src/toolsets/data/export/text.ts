import Papa from 'papaparse';
import { count, quote } from '../../../core/text.js';
import { scalarJson, type ResultColumn } from '../../../sql/duckdb/values.js';
import type { QueryResult } from '../query.js';

/** Turns a result into the pieces of a file. It adds to `notes` whatever the format could not keep as it was. */
export type ExportWriter = (
  result: QueryResult,
  notes: string[],
  signal: AbortSignal,
) => AsyncIterable<string | Uint8Array>;

/** Spreadsheets run a cell that begins so as a formula, even in quotes. */
const FORMULA = /^[-=+@\t\r]/;
/** Text that a spreadsheet turns into a different number as it opens a CSV file. */
const CODE = /^(0\d+|\d{16,}|\d+e\d+)$/i;

/** With the byte order mark without which Excel misreads accents. */
export const writeCsv: ExportWriter = async function* ({ columns, rows }, notes) {
  let formulas = 0;
  const codeColumns = new Set<string>();
  function text(value: string): string {
    if (!FORMULA.test(value)) return value;
    formulas++;
    return `'${value}`;
  }
  function cell(value: string | null, { name, kind }: ResultColumn): string | null {
    if (value === null || kind === 'number') return value;
    if (CODE.test(value)) codeColumns.add(name);
    return text(value);
  }
  // An empty text is quoted, to tell it from NULL. So is a semicolon or a tab, which some spreadsheets split at.
  const quotes = (value: string): boolean => /^$|[;\t]/.test(value);
  const lines = (cells: (string | null)[][]): string => `${Papa.unparse(cells, { quotes })}\r\n`;

  yield `\ufeff${lines([columns.map(({ name }) => text(name))])}`;
  for await (const batch of rows) {
    if (batch.length > 0) yield lines(batch.map((row) => row.map((value, at) => cell(value, columns[at]!))));
  }
  if (formulas > 0) notes.push(`${count(formulas, 'text')} that a spreadsheet would run as a formula got a leading '.`);
  if (codeColumns.size > 0) {
    notes.push(
      `A spreadsheet will take codes such as 007 in ${[...codeColumns].map(quote).join(', ')} for numbers; .xlsx keeps them as text.`,
    );
  }
};

/** An array of objects. Numbers keep their exact digits. */
export const writeJson: ExportWriter = async function* ({ columns, rows }) {
  const keys = columns.map(({ name }) => `${JSON.stringify(name)}:`);
  const member = (value: string | null, at: number): string =>
    keys[at]! + (columns[at]!.isJson ? (value ?? 'null') : scalarJson(value, columns[at]!.kind));
  let separator = '\n';
  yield '[';
  for await (const batch of rows) {
    if (batch.length === 0) continue;
    yield separator + batch.map((row) => `{${row.map(member).join()}}`).join(',\n');
    separator = ',\n';
  }
  yield '\n]\n';
};
