import { Readable } from 'node:stream';
import { encryptedError, type DocumentPart, type InputFile, type PartOptions } from '../format.js';
import { OfficeFile } from '../office/office.js';
import { sheetsAsParts } from '../sheets/print.js';
import { drawingMark, marginMarks, type Row, type Sheet } from '../sheets/sheet.js';
import { parseXmlStream, StreamedParts } from '../sheets/xml-stream.js';
import { ContentListener } from './content.js';
import type { Drawing, StoredSheet } from './stored-sheet.js';

const MANIFEST = 'META-INF/manifest.xml';
const STYLES = 'styles.xml';
const FIELDS = new Set(['sheet-name', 'page-number', 'page-count', 'date', 'time', 'title', 'file-name']);

export async function* readParts(file: InputFile, options: PartOptions): AsyncGenerator<DocumentPart> {
  yield* sheetsAsParts(await readSheets(file), file, options);
}

export async function readSheets(file: InputFile): Promise<Sheet[]> {
  const archive = await OfficeFile.open(file.bytes, file.shown);
  const parts = new StreamedParts(archive, file.shown);
  if (archive.has(MANIFEST)) {
    await parseXmlStream(parts.text(MANIFEST), {
      open(name) {
        if (name === 'encryption-data') throw encryptedError(file.shown);
      },
    });
  }
  const content = new ContentListener(file.shown);
  await parseXmlStream(parts.text('content.xml'), content);
  if (content.sheets.length === 0) throw new Error('it holds no sheet');
  const margins = await readMargins(archive, parts);
  return content.sheets.map((sheet) => ({
    name: sheet.name,
    hidden: sheet.hidden,
    async open({ formulas = false } = {}) {
      const drawings = [...(margins.get(sheet.masterPage) ?? [])];
      for (const drawing of sheet.drawings)
        if (drawing.kind !== 'text box' || drawing.text.trim()) drawings.push(await markOf(drawing, archive, parts));
      const { merges, hiddenColumns } = sheet;
      return {
        merges,
        hiddenColumns,
        drawings,
        rows: () => Readable.from(rowsOf(sheet, formulas), { highWaterMark: 1 }),
      };
    },
  }));
}

/** The marks of each page style's headers and footers, by its name. */
async function readMargins(archive: OfficeFile, parts: StreamedParts): Promise<Map<string | undefined, Set<string>>> {
  const byStyle = new Map<string | undefined, Set<string>>();
  if (!archive.has(STYLES)) return byStyle;
  let marks = new Set<string>();
  let [text, isShown, inField] = ['', false, false];
  const kindOf = (name: string): string | undefined => /^(header|footer)(-left|-first)?$/.exec(name)?.[1];
  await parseXmlStream(parts.text(STYLES), {
    open(name, attributes) {
      if (name === 'master-page') byStyle.set(attributes()['style:name'], (marks = new Set()));
      else if (kindOf(name)) [text, isShown] = ['', attributes()['style:display'] !== 'false'];
      else if (name !== 'span') text += FIELDS.has(name) ? '…' : ' ';
      inField = FIELDS.has(name);
    },
    text: (words) => inField || (text += words),
    close(name) {
      inField = false;
      const kind = kindOf(name) as 'header' | 'footer' | undefined;
      if (kind && isShown) for (const mark of marginMarks(kind, text)) marks.add(mark);
    },
  });
  return byStyle;
}

function* rowsOf(sheet: StoredSheet, formulas: boolean): Generator<Row[]> {
  for (const rows of sheet.rows()) {
    const kept = formulas ? rows : rows.filter(dropFormulas);
    if (kept.length > 0) yield kept;
  }
}

/** Returns whether the row still holds a cell. */
function dropFormulas(row: Row): boolean {
  row.cells = row.cells.map((cell) => {
    if (!cell?.formula || cell.kind === 'unsaved') return cell;
    return cell.kind === 'empty' && !cell.comments ? undefined : { ...cell, formula: undefined };
  });
  row.cells.length = row.cells.findLastIndex(Boolean) + 1;
  return row.cells.length > 0;
}

/** A chart is an embedded object. Its numbers are in the cells, so its title is enough. */
async function markOf({ kind, at, text, folder }: Drawing, archive: OfficeFile, parts: StreamedParts): Promise<string> {
  const part = `${folder}/content.xml`;
  if (!folder || !archive.has(part)) return drawingMark(kind, at, text);
  const path: string[] = [];
  let [isChart, title] = [false, ''];
  await parseXmlStream(parts.text(part), {
    open(name) {
      path.push(name);
      isChart ||= name === 'chart';
      if (name === 'p' || name === 'line-break') title += ' ';
    },
    close: () => path.pop(),
    text: (words) => path.includes('title') && !path.includes('plot-area') && (title += words),
  });
  return drawingMark(isChart ? 'chart' : kind, at, title.trim() || text);
}
