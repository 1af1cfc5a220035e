import { ToolError } from '../core/errors.js';
import { limits } from '../core/limits.js';
import { count, formatBytes, quote } from '../core/text.js';
import type { SourceMap } from './office/source-map.js';
import type { Sheet } from './sheets/sheet.js';

/** A document format, as `registry.ts` lists it. The server recognises it; only a worker thread loads it. */
export type DocumentFormat = {
  /** As messages name it, such as `PDF`. */
  name: string;
  /**
   * In lower case, with the dot. Unless the format has `textFile`, they count only for a file that is not text. A ZIP
   * or an Office 97-2003 file under a wrong name is recognised by its contents, and given to the right reader.
   */
  extensions: string[];
  /** Leading ASCII characters that identify the format, whatever the file's name and even if it is all text. */
  signature?: string;
  /**
   * Set if its files are plain text, and so can be written and edited. `defaultAs` is how they are read and searched
   * unless the caller says otherwise: as extracted `text`, or as `source`.
   */
  textFile?: { defaultAs: 'text' | 'source' };
  /** Set if such a text file holds attachments, which its source would show even if their names are hidden. */
  sourceHasEntries?: boolean;
  /** Whether its parts are numbered pages or slides, which `pages` selects from. */
  hasPages?: boolean;
  /** Set if its extracted text can be edited. */
  loadEditor?: () => Promise<DocumentEditor>;
} & (
  | { hasSheets?: false; load: () => Promise<DocumentReader> }
  | { hasSheets: true; load: () => Promise<DocumentReader & WorkbookReader> }
);

/**
 * What a format's module exports. A `ToolError` reaches the caller as it is. Any other error is reported as a corrupt
 * file, with its message as the cause.
 */
export interface DocumentReader {
  /** The document's text, in reading order. */
  readParts(file: InputFile, options: PartOptions): AsyncIterable<DocumentPart> | Iterable<DocumentPart>;
  /** One page as it is printed, on white, with no side longer than `maxSide` pixels. */
  renderPage?(file: InputFile, number: number, maxSide: number): Promise<Pixels>;
  /**
   * An archive's members, or a mail's attachments. The caller lists them after the text and leaves out those with
   * hidden names, so `readParts` must not name them.
   */
  readEntries?(file: InputFile): Promise<DocumentEntry[]>;
}

export interface PartOptions {
  /** The pages or slides to read, if not all. See `selectPages`. */
  pages?: PageRange[];
  /** The name of the one sheet to read. */
  sheet?: string;
  /** Whether to show each cell's formula beside its value. */
  formulas?: boolean;
  /** For a format with `textFile`: the encoding that the caller named. */
  encoding?: string;
  /** For a format with `loadEditor`: records where the text is stored. */
  sourceMap?: SourceMap;
}

export interface DocumentEditor {
  /** Changes the file so that its text reads with these replacements, or throws a `ToolError` that says why not. */
  editText(file: InputFile, format: DocumentFormat, edit: TextEdit): Promise<EditedDocument>;
}

export interface TextEdit {
  /** Of the text that the replacements refer to, which is the whole document as `read_file` gives it. */
  length: number;
  /** In ascending order. */
  replacements: TextReplacement[];
  /** If absent, the document's own setting decides. */
  trackChanges?: boolean;
}

/** Offsets are in UTF-16 units. */
export interface TextReplacement {
  from: number;
  to: number;
  text: string;
}

export interface EditedDocument {
  bytes: Uint8Array;
  /** How it reads now, in UTF-8. */
  text: Uint8Array;
  /** Sentences on what the text does not show. */
  notes: string[];
}

/** Counted from 1, and inclusive. `last` may be `Infinity`. */
export interface PageRange {
  first: number;
  last: number;
}

export interface Pixels {
  width: number;
  height: number;
  /** Four bytes for each pixel, row by row from the top. */
  rgba: Uint8Array;
}

export interface DocumentEntry {
  /** As the file gives it, with any folders. It need not be unique. */
  name: string;
  /** Unpacked, in bytes. */
  size: number;
  read(): Promise<Uint8Array> | Uint8Array;
}

/** What the module of a format with `hasSheets` also exports. */
export interface WorkbookReader {
  readSheets(file: InputFile): Promise<Sheet[]>;
}

/** A whole file, in a worker thread. */
export interface InputFile {
  bytes: Buffer;
  /** Its path, for messages. */
  shown: string;
  progress: (done: number, total: number) => void;
}

/** A document that was made from text. */
export interface NewDocument {
  bytes: Uint8Array;
  /** Sentences on what it holds, and on what it could not hold. */
  notes: string[];
}

/** How a person would refer to a part. A `section` is text outside the body, such as the footnotes. */
export type PartLocation =
  { unit: 'page' | 'slide'; number: number; total: number } | { unit: 'sheet' | 'section'; name: string };

export interface DocumentPart {
  /** Absent for the body of a document that has no pages. */
  location?: PartLocation;
  text: string;
  /** Whether the document's own application hides the part. */
  hidden?: boolean;
  /** Why text is missing from the part. */
  warning?: string;
  /** Set if the page is a picture of text, so that `text` holds at most a stamp. The caller says how to see it. */
  scanned?: boolean;
  /** Set if a line may end in mid-sentence only because the page did, so that a search must look across lines. */
  softWrapped?: boolean;
  /** Matches the reader's own wording in a line, other than marks, so that a search can pass over it. */
  boilerplate?: RegExp;
}

/** Stops a decompression bomb. A reader calls it with its running total of unpacked bytes or of text. */
export function checkUnpackedSize(bytes: number, shown: string): void {
  if (bytes <= limits.wholeFileBytes) return;
  throw new ToolError(
    'too_large',
    `${quote(shown)} unpacks to more than ${formatBytes(limits.wholeFileBytes)}, the limit for a document.`,
    'Saved as CSV or plain text, it can be read at any size.',
  );
}

/** The numbers of the pages to read, in ascending order. Throws if a range begins past the end. */
export function selectPages(pages: PageRange[] | undefined, total: number, shown: string, unit = 'page'): number[] {
  if (pages?.some(({ first }) => first > total)) {
    throw new ToolError('invalid_arguments', `"pages" is past the end: ${quote(shown)} has ${count(total, unit)}.`);
  }
  const all = Array.from({ length: total }, (_, index) => index + 1);
  return pages ? all.filter((number) => pages.some(({ first, last }) => first <= number && number <= last)) : all;
}

/** How much memory reading one file may take. */
export const MAX_MEMORY_BYTES = 1024 * 1024 * 1024;

export function memoryLimitError(shown: string): ToolError {
  return new ToolError(
    'too_large',
    `Reading ${quote(shown)} takes more than the limit of ${formatBytes(MAX_MEMORY_BYTES)} of memory.`,
    'The user must save a smaller copy.',
  );
}

/** An argument that was ignored would pass the whole file off as the part that was asked for. */
export function requireApplicable(
  { pages, sheet }: PartOptions,
  format: DocumentFormat | undefined,
  shown: string,
): void {
  const unfit = pages && !format?.hasPages ? 'pages' : sheet !== undefined && !format?.hasSheets ? 'sheet' : undefined;
  if (!unfit) return;
  throw new ToolError(
    'invalid_arguments',
    `${quote(shown)} is not read by ${unfit === 'pages' ? 'page or slide' : 'sheet'}.`,
    `Leave "${unfit}" out. "offset" and "limit" select lines.`,
  );
}

/** `cause` is a clause, such as `it fails its checksum`. */
export function corruptError(shown: string, cause: string): ToolError {
  const problem = `${quote(shown)} is corrupt, or not what its name says: ${cause.replace(/\.$/, '')}.`;
  return new ToolError('unsupported', problem);
}

export function notAnImageError(shown: string): ToolError {
  const problem = `${quote(shown)} cannot be shown as an image: only the pages of a PDF can.`;
  return new ToolError('invalid_arguments', problem, 'Leave "as" out.');
}

export function encryptedError(shown: string): ToolError {
  return new ToolError('encrypted', `${quote(shown)} is encrypted.`, 'The user must save a copy without a password.');
}

/** How headings and search results name a part, such as `page 3` or `sheet "Costs"`. */
export function labelOf(location: PartLocation): string {
  if ('number' in location) return `${location.unit} ${location.number}`;
  return location.unit === 'sheet' ? `sheet ${quote(location.name)}` : location.name;
}
