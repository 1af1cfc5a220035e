import path from 'node:path';
import { isGzip } from './archives/names.js';
import type { DocumentFormat } from './format.js';

/** To add a format, write a module that exports `readParts` (see `format.ts`), and list it here. */
export const DOCUMENT_FORMATS: readonly DocumentFormat[] = [
  { name: 'PDF', extensions: ['.pdf'], signature: '%PDF-', hasPages: true, load: () => import('./pdf/pdf.js') },
  {
    name: 'DOCX',
    extensions: ['.docx', '.docm', '.dotx'],
    load: () => import('./docx/docx.js'),
    loadEditor: () => import('./docx/edit.js'),
  },
  {
    name: 'PPTX',
    extensions: ['.pptx', '.pptm', '.ppsx', '.potx'],
    hasPages: true,
    load: () => import('./pptx/pptx.js'),
    loadEditor: () => import('./pptx/edit.js'),
  },
  {
    name: 'XLSX',
    // The reader says that XLSB cannot be read, which is of more use than a listing of its archive.
    extensions: ['.xlsx', '.xlsm', '.xltx', '.xltm', '.xlsb'],
    hasSheets: true,
    load: () => import('./xlsx/xlsx.js'),
  },
  { name: 'XLS', extensions: ['.xls', '.xlt'], hasSheets: true, load: () => import('./xls/xls.js') },
  { name: 'ODS', extensions: ['.ods', '.ots'], hasSheets: true, load: () => import('./ods/ods.js') },
  { name: 'DOC', extensions: ['.doc', '.dot'], load: () => import('./doc/doc.js') },
  { name: 'PPT', extensions: ['.ppt', '.pps', '.pot'], hasPages: true, load: () => import('./ppt/ppt.js') },
  { name: 'ODT', extensions: ['.odt', '.ott'], load: () => import('./odf/odf.js') },
  { name: 'ODP', extensions: ['.odp', '.otp'], hasPages: true, load: () => import('./odf/odf.js') },
  { name: 'EPUB', extensions: ['.epub'], load: () => import('./epub.js') },
  { name: 'MSG', extensions: ['.msg'], load: () => import('./mail/msg.js') },
  {
    name: 'EML',
    extensions: ['.eml'],
    textFile: { defaultAs: 'text' },
    sourceHasEntries: true,
    load: () => import('./mail/eml.js'),
  },
  {
    name: 'RTF',
    extensions: ['.rtf'],
    signature: '{\\rtf',
    textFile: { defaultAs: 'text' },
    load: () => import('./rtf/rtf.js'),
  },
  {
    name: 'HTML',
    extensions: ['.html', '.htm', '.xhtml'],
    textFile: { defaultAs: 'source' },
    load: () => import('./html.js'),
  },
  {
    name: 'Jupyter notebook',
    extensions: ['.ipynb'],
    textFile: { defaultAs: 'source' },
    load: () => import('./notebook.js'),
  },
];

/** A file that holds others. Office 97-2003 files and Outlook's are compound files. */
export type Container = 'zip' | 'gzip' | 'compound' | 'tar';

const CONTAINERS: [Container, (start: Buffer) => boolean][] = [
  ['gzip', isGzip],
  ['zip', (start) => /^504b(0304|0506)/.test(start.toString('hex', 0, 4))],
  ['compound', (start) => start.toString('hex', 0, 8) === 'd0cf11e0a1b11ae1'],
  ['tar', (start) => start.toString('latin1', 257, 262) === 'ustar'],
];

export interface ImageFormat {
  mimeType: string;
  /** Matches the file's first `MAGIC_BYTES`, in hexadecimal. */
  magic: RegExp;
  /** Set if MCP clients cannot show the format. */
  needsConversion?: boolean;
}

const IMAGE_FORMATS: readonly ImageFormat[] = [
  { mimeType: 'image/png', magic: /^89504e470d0a1a0a/ },
  { mimeType: 'image/jpeg', magic: /^ffd8ff/ },
  { mimeType: 'image/gif', magic: /^474946383[79]61/ },
  { mimeType: 'image/webp', magic: /^52494646.{8}57454250/ },
  { mimeType: 'image/bmp', magic: /^424d.{8}00000000/, needsConversion: true },
  { mimeType: 'image/tiff', magic: /^(49492a00|4d4d002a)/, needsConversion: true },
];

/** Documents' extensions that Graphviz, gettext and ROS use for plain text. */
const ALSO_TEXT = ['.dot', '.pot', '.msg'];

const TEXT_MIME_TYPES = new Map([
  ['.csv', 'text/csv'],
  ['.html', 'text/html'],
  ['.json', 'application/json'],
  ['.md', 'text/markdown'],
  ['.svg', 'image/svg+xml'],
  ['.xml', 'application/xml'],
]);

/** How much of a file's start `detectFormat` looks at. */
export const SNIFF_BYTES = 8192;
const MAGIC_BYTES = 12;
/** Of UTF-8 or UTF-16, in hexadecimal. That of UTF-32LE begins like that of UTF-16LE, and is not supported. */
const BYTE_ORDER_MARK = /^(efbbbf|feff|fffe(?!0000))/;

export type DetectedFormat =
  /** `format` is set if the text is the source of a document, such as RTF. See `formatToExtract`. */
  | { kind: 'text'; format?: DocumentFormat }
  | { kind: 'document'; format: DocumentFormat }
  | ({ kind: 'image' } & ImageFormat)
  | { kind: 'binary'; container?: Container };

/**
 * The format of the file that begins with `start`. As in git, a NUL byte there means that it is not text,
 * unless it has a byte order mark or the caller named an `encoding`.
 */
export function detectFormat(start: Buffer, name: string, encoding?: string): DetectedFormat {
  const bySignature = DOCUMENT_FORMATS.find(
    ({ signature }) => signature && start.toString('latin1', 0, signature.length) === signature,
  );
  if (bySignature) return { kind: bySignature.textFile ? 'text' : 'document', format: bySignature };
  const format = formatByExtension(name);
  const text: DetectedFormat = format?.textFile ? { kind: 'text', format } : { kind: 'text' };
  if (!start.subarray(0, SNIFF_BYTES).includes(0)) return text;

  const hex = start.toString('hex', 0, MAGIC_BYTES);
  const image = IMAGE_FORMATS.find(({ magic }) => magic.test(hex));
  if (image) return { kind: 'image', ...image };
  if (BYTE_ORDER_MARK.test(hex)) return text;
  if (format && !format.textFile && !isGzip(start)) return { kind: 'document', format };
  // Whatever the encoding, as its bytes would show the members that are hidden.
  const container = containerOf(start);
  if (container) return { kind: 'binary', container };
  return encoding === undefined ? { kind: 'binary' } : text;
}

/** The format whose reader gives the file's text, unless the file is to be taken as it is. */
export function formatToExtract(found: DetectedFormat, as?: 'text' | 'source'): DocumentFormat | undefined {
  if (found.kind === 'document') return found.format;
  return found.kind === 'text' && (as ?? found.format?.textFile?.defaultAs) === 'text' ? found.format : undefined;
}

export function containerOf(start: Buffer): Container | undefined {
  return CONTAINERS.find(([, matches]) => matches(start))?.[0];
}

export function formatByName(name: string): DocumentFormat {
  return DOCUMENT_FORMATS.find((format) => format.name === name)!;
}

export function formatByExtension(name: string): DocumentFormat | undefined {
  const extension = extensionOf(name);
  return DOCUMENT_FORMATS.find(({ extensions }) => extensions.includes(extension));
}

/** The binary format that a name promises, if plain text under that name would pass for a broken document. */
export function binaryFormatByName(name: string): DocumentFormat | undefined {
  const format = formatByExtension(name);
  return format?.textFile || ALSO_TEXT.includes(extensionOf(name)) ? undefined : format;
}

/** The MIME type of a text file, by its name. */
export function textMimeType(name: string): string {
  return TEXT_MIME_TYPES.get(extensionOf(name)) ?? 'text/plain';
}

/** In lower case, with the dot. */
export function extensionOf(name: string): string {
  return path.extname(name).toLowerCase();
}
