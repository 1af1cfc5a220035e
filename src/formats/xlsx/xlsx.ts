import { checkUnpackedSize, type DocumentPart, type InputFile, type Sheet } from '../format.js';
import { OfficeFile } from '../office/office.js';
import { walkXml } from '../office/xml.js';
import { sheetsAsParts } from '../table/sheets.js';
import { rowsIn, stringsIn } from './cells.js';
import { numberFormats } from './number-formats.js';

export async function* readParts(file: InputFile): AsyncGenerator<DocumentPart> {
  yield* sheetsAsParts(await readSheets(file));
}

export async function readSheets({ bytes, shown }: InputFile): Promise<Sheet[]> {
  const file = await OfficeFile.open(bytes, shown);
  const { part, relations } = await file.main();
  const optionalPart = async (wanted: string): Promise<string> => {
    const relation = relations.find(({ type }) => type === wanted);
    return relation ? file.xml(relation.target) : '<none/>';
  };
  // Cells can repeat one long string or lie far apart, so a small sheet can make a huge text.
  let written = 0;
  const onRow = (length: number): void => checkUnpackedSize((written += length), shown);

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
