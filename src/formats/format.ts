import { ToolError } from '../core/errors.js';
import { limits } from '../core/limits.js';
import { formatBytes, quote } from '../core/text.js';

/** A document format, as `registry.ts` lists it. The server recognises it; only the extractor process loads it. */
export type DocumentFormat = {
  /** As messages name it, such as `PDF`. */
  name: string;
  /** In lower case, with the dot. They count only for a file that is not text. */
  extensions: string[];
  /** Leading ASCII characters that identify the format, whatever the file's name and even if it is all text. */
  signature?: string;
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
  readParts(file: InputFile): AsyncIterable<DocumentPart>;
}

/** What the module of a format with `hasSheets` also exports. */
export interface WorkbookReader {
  readSheets(file: InputFile): Promise<Sheet[]>;
}

/** A whole file, in the extractor process. */
export interface InputFile {
  bytes: Buffer;
  /** Its path, for messages. */
  shown: string;
  progress: (done: number, total: number) => void;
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
}

export interface Sheet {
  name: string;
  hidden: boolean;
  /** Parses the sheet. Row 1 is at index 0, and empty rows and cells are holes in their arrays. */
  rows: () => Promise<string[][]>;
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
