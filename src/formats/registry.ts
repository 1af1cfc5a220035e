import path from 'node:path';

export type DocumentFormat = 'pdf' | 'docx' | 'xlsx';
export type DetectedFormat =
  { kind: 'text' | 'binary' } | { kind: 'image'; mimeType: string } | { kind: 'document'; format: DocumentFormat };

/** How much of a file's start `kindOf` looks at. */
export const SNIFF_BYTES = 8192;

/** Each pattern is matched against the first bytes, in hexadecimal. */
const IMAGES: [string, RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
  ['image/bmp', /^424d.{8}00000000/],
  ['image/tiff', /^(49492a00|4d4d002a)/],
];
const UNICODE_MARK = /^(efbbbf|feff|fffe(?!0000))/;

const DOCUMENTS = new Map<string, DocumentFormat>([
  ['.pdf', 'pdf'],
  ['.docx', 'docx'],
  ['.docm', 'docx'],
  ['.dotx', 'docx'],
  ['.xlsx', 'xlsx'],
  ['.xlsm', 'xlsx'],
  ['.xltx', 'xlsx'],
]);

/**
 * What the file that begins with `start` holds. As for git, a NUL byte there means that it is not text,
 * unless it has a byte order mark or the caller named an `encoding`.
 */
export function detectFormat(start: Buffer, name: string, encoding?: string): DetectedFormat {
  if (start.toString('latin1', 0, 5) === '%PDF-') return { kind: 'document', format: 'pdf' };
  if (!start.subarray(0, SNIFF_BYTES).includes(0)) return { kind: 'text' };
  const magic = start.toString('hex', 0, 12);
  const mimeType = IMAGES.find(([, pattern]) => pattern.test(magic))?.[0];
  if (mimeType) return { kind: 'image', mimeType };
  if (UNICODE_MARK.test(magic)) return { kind: 'text' };
  const format = formatByExtension(name);
  if (format) return { kind: 'document', format };
  return { kind: encoding === undefined ? 'binary' : 'text' };
}

/** The format that a file's ending stands for. */
export function formatByExtension(name: string): DocumentFormat | undefined {
  return DOCUMENTS.get(path.extname(name).toLowerCase());
}
