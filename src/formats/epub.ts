import path from 'node:path/posix';
import { unescape } from 'node:querystring';
import { encryptedError, type DocumentPart, type InputFile } from './format.js';
import { htmlToText } from './html.js';
import { parseXml } from './office/element.js';
import { bracket, oneLine } from './office/marks.js';
import { OfficeFile } from './office/office.js';

const ENCRYPTION = 'META-INF/encryption.xml';

/** The title and authors, then a part for each file of the book, in reading order. */
export async function* readParts({ bytes, shown }: InputFile): AsyncGenerator<DocumentPart> {
  const file = await OfficeFile.open(bytes, shown);
  const container = parseXml(await file.xml('META-INF/container.xml'));
  const packagePath = container.descendants('rootfile')[0]?.attributes['full-path'] ?? '';
  const book = parseXml(await file.xml(packagePath));
  const items = new Map(book.descendants('item').map(({ attributes }) => [attributes.id, attributes]));
  // Books that are free to read often encrypt their fonts.
  const ciphers = file.has(ENCRYPTION) ? parseXml(await file.xml(ENCRYPTION)).descendants('CipherReference') : [];
  const encrypted = new Set(ciphers.map(({ attributes }) => resolve('', attributes.URI)));

  const about = Object.entries({ title: 'Title', creator: 'Author' }).flatMap(([name, label]) =>
    book.descendants(name).map(({ text }) => `${label}: ${oneLine(text)}`),
  );
  if (about.length > 0) yield { text: about.join('\n') };
  for (const { attributes } of book.descendants('itemref')) {
    const { href = attributes.idref, 'media-type': type = '' } = items.get(attributes.idref) ?? {};
    const part = resolve(path.dirname(packagePath), href);
    if (encrypted.has(part)) throw encryptedError(shown);
    const location = { unit: 'section', name: path.basename(part) } as const;
    if (!file.has(part)) yield { location, text: '', warning: 'missing from the book' };
    else if (/^image\/(?!svg)/.test(type)) yield { location, text: bracket('image') };
    else yield { location, text: htmlToText(await file.xml(part), { xhtml: true }) };
  }
}

function resolve(folder: string, href = ''): string {
  return path.resolve('/', folder, unescape(href)).slice(1);
}
