import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import type { DocumentPart, InputFile, PartOptions } from '../format.js';
import { isOn } from '../office/element.js';
import { OfficeFile } from '../office/office.js';
import { walkXml } from '../office/xml.js';
import { sheetsAsParts } from '../sheets/print.js';
import type { Sheet, SheetContents } from '../sheets/sheet.js';
import { numberFormats } from '../sheets/values.js';
import { StreamedParts } from '../sheets/xml-stream.js';
import { readRows, readStrings, unescaped, type CellContext } from './cells.js';
import { readLayout } from './layout.js';

export async function* readParts(file: InputFile, options: PartOptions): AsyncGenerator<DocumentPart> {
  yield* sheetsAsParts(await readSheets(file), file, options);
}

export async function readSheets(input: InputFile): Promise<Sheet[]> {
  const file = await OfficeFile.open(input.bytes, input.shown);
  const { part, relations } = await file.main();
  if (part.endsWith('.bin')) {
    throw new ToolError(
      'unsupported',
      `${quote(input.shown)} is an Excel binary workbook (XLSB), which cannot be read.`,
      'The user must save a copy as XLSX.',
    );
  }
  const streamed = new StreamedParts(file, input.shown);
  const partOf = (wanted: string): string | undefined => relations.find(({ type }) => type === wanted)?.target;
  const optionalXml = async (type: string): Promise<string> => {
    const target = partOf(type);
    return target && file.has(target) ? file.xml(target) : '<none/>';
  };

  const open = async (target: string, formulas = false): Promise<SheetContents> => {
    const { annotations, ...layout } = await readLayout(file, target, streamed.text(target), persons);
    return { ...layout, rows: () => annotations.applyTo(readRows(streamed.text(target), context, formulas)) };
  };
  const sheets: Sheet[] = [];
  let [from1904, uncalculated] = [false, false];
  walkXml(await file.xml(part), {
    open(name, attribute) {
      if (name === 'workbookPr') from1904 ||= isOn(attribute('date1904'));
      else if (name === 'calcPr') uncalculated = isOn(attribute('fullCalcOnLoad'));
      // Excel also lists old macro modules as sheets, with no part.
      const relation = name === 'sheet' && relations.find(({ id }) => id === attribute('id'));
      if (!relation) return;
      sheets.push({
        name: unescaped(attribute('name') ?? ''),
        hidden: /hidden/i.test(attribute('state') ?? ''),
        open: (options) => open(relation.target, options?.formulas),
      });
    },
  });
  if (sheets.length === 0) throw new Error('it holds no sheet');

  const strings = partOf('sharedStrings');
  const context: CellContext = {
    strings: strings && file.has(strings) ? await readStrings(streamed.text(strings)) : [],
    ...readStyles(await optionalXml('styles'), from1904),
    uncalculated,
  };
  const persons = new Map<string, string>();
  walkXml(await optionalXml('person'), {
    open: (name, attribute) => name === 'person' && persons.set(attribute('id') ?? '', attribute('displayName') ?? ''),
  });
  return sheets;
}

function readStyles(stylesXml: string, from1904: boolean): Pick<CellContext, 'formats' | 'struck'> {
  const struckFonts: boolean[] = [];
  const struck: boolean[] = [];
  const ids: number[] = [];
  const codes = new Map<number, string>();
  const open = (name: string, attribute: (name: string) => string | undefined): void => {
    if (name === 'numFmt') codes.set(Number(attribute('numFmtId')), attribute('formatCode') ?? '');
    else if (name === 'font') struckFonts.push(false);
    else if (name === 'strike') struckFonts[struckFonts.length - 1] = isOn(attribute('val') ?? '1');
    else if (name === 'xf') {
      ids.push(Number(attribute('numFmtId') ?? 0));
      struck.push(struckFonts[Number(attribute('fontId') ?? 0)] ?? false);
    }
  };
  walkXml(stylesXml, { open }, ['cellStyleXfs', 'dxfs']);
  return { formats: numberFormats(ids, codes, from1904), struck };
}
