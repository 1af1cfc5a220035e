import { encryptedError, type DocumentFormat, type InputFile } from '../format.js';
import { containerOf, formatByExtension } from '../registry.js';

/** The stream that marks each kind of compound file. One can embed another, so the likelier host comes first. */
const COMPOUND_STREAMS = [
  ['__properties_version1.0', '.msg'],
  ['PowerPoint Document', '.ppt'],
  ['WordDocument', '.doc'],
  ['Workbook', '.xls'],
  ['Book', '.xls'],
] as const;

const DIRECTORY_ENTRY_BYTES = 128;

/** The format of a ZIP or a compound file by its contents, as names mislead. `named` is the one that its name gives. */
export async function identify(file: InputFile, named?: DocumentFormat): Promise<DocumentFormat | undefined> {
  const { bytes, shown } = file;
  const container = containerOf(bytes);
  if (container === 'zip') {
    const { fileTypeFromBuffer } = await import('file-type');
    const type = await fileTypeFromBuffer(bytes).catch(() => undefined);
    return (type && formatByExtension(`file.${type.ext}`)) ?? named;
  }
  if (container !== 'compound') return named;
  const formats = COMPOUND_STREAMS.filter(([stream]) => hasStream(bytes, stream)).map(([, extension]) =>
    formatByExtension(`file${extension}`),
  );
  // DOCX, XLSX and PPTX files with a password are compound files.
  if (formats.length === 0 && hasStream(bytes, 'EncryptedPackage')) throw encryptedError(shown);
  return formats.includes(named) ? named : (formats[0] ?? named);
}

/** Each entry of the directory begins with its stream's name. */
function hasStream(bytes: Buffer, name: string): boolean {
  const entry = Buffer.from(`${name}\0`, 'utf16le');
  for (let at = -1; (at = bytes.indexOf(entry, at + 1)) !== -1;) if (at % DIRECTORY_ENTRY_BYTES === 0) return true;
  return false;
}
