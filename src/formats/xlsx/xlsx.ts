import Papa from 'papaparse';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { OfficeFile, refuseUnpacked } from '../office/office.js';
import { walkXml } from '../office/xml.js';
import { rowsIn, stringsIn } from './cells.js';
import { numberFormats } from './number-formats.js';

/** A sheet with fewer rows, and no two rows of several cells, is taken for a cover or notes. */
const FEW_ROWS = 10;

interface Sheet {
  name: string;
  hidden: boolean;
  rows: () => Promise<string[][]>;
}

/** Each sheet as CSV under its name. A run of empty rows becomes one. */
export async function xlsxText(bytes: Buffer, shown: string): Promise<string> {
  const texts: string[] = [];
  for (const { name, hidden, rows } of await sheetsOf(bytes, shown)) {
    const lines = linesOf(await rows()).filter((row, index, all) => row || all[index - 1]);
    texts.push(`--- sheet ${quote(name)}${hidden ? ' (hidden)' : ''} ---\n${lines.join('\n')}`);
  }
  return texts.join('\n\n');
}

/** The sheet named `wanted`, or else the first that is in view and holds a table. */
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
  let chosen: { name: string; rows: string[][] } | undefined;
  for (const sheet of candidates) {
    const rows = await sheet.rows();
    const filled = rows.filter(Boolean);
    const isTable = filled.length >= FEW_ROWS || filled.filter((cells) => cells.filter(Boolean).length > 1).length > 1;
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
  // With a separator in each row, as an export has it: in CSV, a row without one can pass for a note.
  return { csv: Buffer.from(linesOf(chosen.rows).join(',\n') + ','), name: chosen.name, names };
}

function linesOf(rows: (string[] | undefined)[]): string[] {
  return Array.from(rows, (cells) => (cells ? Papa.unparse([cells]) : ''));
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
