import { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import type { InputFile } from '../../format.js';
import { parseTree, type LocatedElement } from '../../office/edit/tree.js';
import { parseXml, type XmlElement } from '../../office/element.js';
import type { Relationship } from '../../office/office.js';
import { requireUnsigned } from '../../office/rewrite.js';
import { contains, findSheet, rangeOf, type Cell, type CellRange } from '../../sheets/sheet.js';
import { decodeXstring, readRows } from '../cells.js';
import { openPackage, type WorkbookPackage } from '../xlsx.js';
import { Worksheet } from './worksheet.js';

export interface BookSheet {
  name: string;
  part: string;
  relationships: Relationship[];
  /** Absent if the sheet is not to be edited and has no formula. */
  worksheet?: Worksheet;
}

export interface BookTable {
  name: string;
  /** An index into `Workbook.sheets`. */
  sheet: number;
  part: string;
  root: LocatedElement;
  /** With its header and totals rows, of which it has 0 or 1 each. */
  range: CellRange;
  headerRows: number;
  totalsRows: number;
  columns: { name: string; isCalculated: boolean }[];
}

/** A cell of any sheet. */
export interface Position {
  /** An index into `Workbook.sheets`. */
  sheet: number;
  row: number;
  column: number;
}

export interface Workbook extends Omit<WorkbookPackage, 'sheets'> {
  root: XmlElement;
  sheets: BookSheet[];
  /** The index of the sheet to edit. */
  target: number;
  /** By name in lower case. */
  tables: Map<string, BookTable>;
  /** The formulas of defined names, by `nameKey`. */
  names: Map<string, string>;
}

/** `sheet` is the one to which the name belongs, unless it is the whole workbook's. */
export function nameKey(name: string, sheet?: number | string): string {
  return `${sheet ?? ''}!${name.toLowerCase()}`;
}

/** The index of the sheet that a formula means, or -1. */
export function sheetIndex({ sheets }: Workbook, name: string): number {
  const wanted = name.toLowerCase();
  return sheets.findIndex((sheet) => sheet.name.toLowerCase() === wanted);
}

/** The table that a structured reference means: the one of that name, or without a name the one around the formula. */
export function findTable({ tables }: Workbook, name: string | undefined, at: Position): BookTable | undefined {
  if (name) return tables.get(name.toLowerCase());
  return [...tables.values()].find(({ sheet, range }) => sheet === at.sheet && contains(range, at.row, at.column));
}

/** The index of the table's column that a formula means, or -1. */
export function columnIndex({ columns }: BookTable, name: string): number {
  return columns.findIndex((column) => column.name.toLowerCase() === name.toLowerCase());
}

export async function openWorkbook(input: InputFile, wanted: string | undefined): Promise<Workbook> {
  const { shown } = input;
  const opened = await openPackage(input);
  const { file, streamed } = opened;
  await requireUnsigned(file, shown);
  if (wanted === undefined && opened.sheets.length > 1) {
    const names = opened.sheets.map(({ name }) => quote(name)).join(', ');
    throw new ToolError('invalid_arguments', `${quote(shown)} has several sheets.`, `Name one in "sheet": ${names}.`);
  }
  const target = wanted === undefined ? 0 : opened.sheets.indexOf(findSheet(opened.sheets, wanted, shown));
  const root = parseXml(await file.xml(opened.part));
  const book: Workbook = { ...opened, root, sheets: [], target, tables: new Map(), names: new Map() };

  for (const [index, { name, part }] of opened.sheets.entries()) {
    let xml = '';
    for await (const chunk of streamed.text(part)) xml += chunk;
    const relationships = await file.relationshipsOf(part);
    const worksheet = index === target || /<([\w.-]+:)?f[\s>]/.test(xml) ? new Worksheet(xml) : undefined;
    book.sheets.push({ name, part, relationships, worksheet });
    for (const { type, target: tablePart } of relationships) {
      if (type !== 'table') continue;
      const table = tableOf(parseTree(await file.xml(tablePart)), tablePart, index);
      book.tables.set(table.name.toLowerCase(), table);
    }
  }
  const { name, worksheet } = book.sheets[target]!;
  if (!worksheet!.root.child('sheetData'))
    throw new ToolError('unsupported', `The sheet ${quote(name)} is a chart or a dialog, and has no cells.`);

  // `localSheetId` also counts the sheets that have no part.
  const listed = root
    .descendants('sheet')
    .map(({ attributes }) => sheetIndex(book, decodeXstring(attributes.name ?? '')));
  for (const { attributes, text } of root.descendants('definedName'))
    book.names.set(nameKey(attributes.name ?? '', listed[Number(attributes.localSheetId)]), decodeXstring(text));
  return book;
}

function tableOf(root: LocatedElement, part: string, sheet: number): BookTable {
  const { displayName, name = '', ref, headerRowCount = '1', totalsRowCount = '0' } = root.attributes;
  return {
    name: displayName ?? name,
    sheet,
    part,
    root,
    range: rangeOf(ref),
    headerRows: Number(headerRowCount),
    totalsRows: Number(totalsRowCount),
    columns: root.descendants('tableColumn').map((column) => ({
      name: decodeXstring(column.attributes.name ?? ''),
      isCalculated: column.child('calculatedColumnFormula') !== undefined,
    })),
  };
}

/** The value of a `c` element, as `read_file` reads it. */
export async function readCell(xml: string | undefined, { context }: Workbook): Promise<Cell | undefined> {
  for await (const [row] of readRows([`<row>${xml ?? ''}</row>`], context, false)) {
    const cell = row?.cells.find(Boolean);
    if (cell) return cell;
  }
  return undefined;
}
