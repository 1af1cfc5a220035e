import Papa from 'papaparse';
import { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import { OfficeFile, refuseUnpacked } from './office.js';
import { numberFormats, plainNumber, type NumberFormat } from './xlsx-formats.js';
import { walkXml } from './xml.js';

const MOST_ROWS = 1_048_576;
const MOST_COLUMNS = 16_384;
/** Pronunciation guides, which would run into the text that they explain. */
const SKIPPED = ['rPh'];

interface Sheet {
  name: string;
  hidden: boolean;
  /** A line of CSV for each row from the first, empty where the row is. */
  rows: () => Promise<string[]>;
}

/** Each sheet as CSV under its name. A run of empty rows becomes one. */
export async function xlsxText(bytes: Buffer, shown: string): Promise<string> {
  const texts: string[] = [];
  for (const { name, hidden, rows } of await sheetsOf(bytes, shown)) {
    const lines = (await rows()).filter((row, index, all) => row || all[index - 1]);
    texts.push(`--- sheet ${quote(name)}${hidden ? ' (hidden)' : ''} ---\n${lines.join('\n')}`);
  }
  return texts.join('\n\n');
}

/** The sheet named `wanted`, or else the first that is in view and holds something. */
export async function xlsxSheet(
  bytes: Buffer,
  shown: string,
  wanted?: string,
): Promise<{ csv: Buffer; name: string; names: string[] }> {
  const sheets = await sheetsOf(bytes, shown);
  const names = sheets.map(({ name }) => name);
  const fold = (name: string): string => name.normalize().trim().toLowerCase();
  const candidates = sheets.filter(({ name, hidden }) =>
    wanted === undefined ? !hidden : fold(name) === fold(wanted),
  );
  for (const { name, rows } of candidates) {
    const csv = (await rows()).join('\n');
    if (csv || name === candidates.at(-1)?.name) return { csv: Buffer.from(csv), name, names };
  }
  const which = wanted === undefined ? 'in view' : quote(wanted);
  throw new ToolError('not_found', `${quote(shown)} has no sheet ${which}.`, `It has ${names.map(quote).join(', ')}.`);
}

async function sheetsOf(bytes: Buffer, shown: string): Promise<Sheet[]> {
  const file = await OfficeFile.open(bytes, shown);
  const { part, relations } = await file.main();
  const optionalPart = async (wanted: string): Promise<string> => {
    const relation = relations.find(({ type }) => type === wanted);
    return relation ? file.xml(relation.target) : '<none/>';
  };
  // Cells can repeat one long string or lie far apart, so a small sheet can make a huge text.
  let written = 0;
  const onRow = (length: number): void => refuseUnpacked((written += length), shown);

  const sheets: Sheet[] = [];
  let from1904 = false;
  walkXml(await file.xml(part), {
    open(name, attribute) {
      if (name === 'workbookPr') from1904 ||= /^(1|true)$/.test(attribute('date1904') ?? '');
      const relation = name === 'sheet' && relations.find(({ id }) => id === attribute('id'));
      if (!relation || relation.type !== 'worksheet') return;
      sheets.push({
        name: attribute('name') ?? '',
        hidden: /hidden/i.test(attribute('state') ?? ''),
        rows: async () => rowsIn(await file.xml(relation.target), strings, formats, onRow),
      });
    },
  });
  if (sheets.length === 0) throw new Error('it holds no sheet');
  const strings = stringsIn(await optionalPart('sharedStrings'));
  const formats = numberFormats(await optionalPart('styles'), from1904);
  return sheets;
}

function stringsIn(xml: string): string[] {
  const strings: string[] = [];
  const open = (name: string): unknown => name === 'si' && strings.push('');
  walkXml(xml, { open, text: (text, parent) => parent === 't' && (strings[strings.length - 1] += text) }, SKIPPED);
  return strings;
}

function rowsIn(xml: string, strings: string[], formats: NumberFormat[], onRow: (length: number) => void): string[] {
  const rows: string[] = [];
  let cells: string[] = [];
  let [row, column] = [-1, -1];
  let cell: Cell = { value: '', format: plainNumber };
  const open = (name: string, attribute: (name: string) => string | undefined): void => {
    if (name === 'row') [row, column, cells] = [Number(attribute('r') ?? row + 2) - 1, -1, []];
    else if (name === 'f') cell.formula = '';
    else if (name === 'c') {
      column = columnOf(attribute('r')) ?? column + 1;
      cell = { value: '', type: attribute('t'), format: formats[Number(attribute('s') ?? 0)] ?? plainNumber };
    }
  };
  const text = (text: string, parent: string): void => {
    if (parent === 'v' || parent === 't') cell.value += text;
    else if (parent === 'f') cell.formula += text;
  };
  const close = (name: string): void => {
    if (name === 'c') {
      if (!(row < MOST_ROWS && column < MOST_COLUMNS)) throw new Error('a cell lies outside its sheet');
      const value = unescaped(textOf(cell, strings));
      if (value) cells[column] = value;
    } else if (name === 'row' && cells.length > 0) {
      onRow(cells.reduce((length, value) => length + value.length, cells.length));
      while (rows.length < row) rows.push('');
      rows[row] = Papa.unparse([cells]);
    }
  };
  walkXml(xml, { open, text, close }, SKIPPED);
  return rows;
}

interface Cell {
  value: string;
  format: NumberFormat;
  type?: string;
  formula?: string;
}

function textOf({ value, format, type = 'n', formula }: Cell, strings: string[]): string {
  // A program that writes formulas without working them out leaves no value. Empty text is a value.
  if (value === '') return formula === undefined || type === 'str' ? '' : `=${formula || '(shared formula)'}`;
  if (type === 's') return strings[Number(value)] ?? '';
  if (type === 'b') return /^(1|true)$/.test(value) ? 'TRUE' : 'FALSE';
  return type === 'n' && Number.isFinite(Number(value)) ? format(Number(value)) : value;
}

/** From 0, for a reference such as `AB12`. */
function columnOf(reference: string | undefined): number | undefined {
  if (!reference) return undefined;
  let column = 0;
  for (let index = 0; reference.charCodeAt(index) > 64; index++)
    column = column * 26 + (reference.charCodeAt(index) & 31);
  return column - 1;
}

/** A character that XML cannot hold is stored as `_x000D_`. */
function unescaped(text: string): string {
  return text.replace(/_x([\dA-F]{4})_/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}
