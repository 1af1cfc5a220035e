import type { Host } from '../core/host.js';
import { limits } from '../core/limits.js';
import type { ResolvedPath } from '../core/paths.js';
import type { Content } from '../core/result.js';
import { formatBytes, quote } from '../core/text.js';
import { Workspace } from '../workspace/workspace.js';
import { bytesBetween, withFile, type ByteSource } from './byte-source.js';
import type { ImageContents } from './image/image.js';
import { detectFormat, DOCUMENT_FORMATS } from './registry.js';
import { decodeText } from './text/decode.js';
import { LineReader } from './text/line-reader.js';
import { firstLines, lastLines, type LineRange, type PageBudget } from './text/paging.js';

/** For all the images or blobs of one result. Base64 adds a third, and the rest of the limit is left for text. */
export const MAX_MEDIA_BYTES = 0.6 * limits.mediaResultBytes;

interface ReadOptions extends LineRange {
  tail?: number;
  encoding?: string;
  /** The most bytes that an image or a blob may have. */
  mediaBytes?: number;
  /** Whether to return a binary file's bytes as well as its description. */
  blob?: boolean;
}

export type FileContents =
  { kind: 'text' | 'document'; text: string } | { kind: 'binary'; text: string; bytes?: Buffer } | ImageContents;

/** Reads a file of any format, within the budget of `page`. Only the code for plain text is loaded up front. */
export function readContents(
  file: ResolvedPath,
  options: ReadOptions,
  page: PageBudget,
  host: Host,
): Promise<FileContents> {
  const { encoding, mediaBytes = MAX_MEDIA_BYTES } = options;
  return withFile(file, host.service(Workspace), async (source, stats): Promise<FileContents> => {
    const found = detectFormat(source.start, file.real, encoding);
    if (found.kind === 'image') {
      const { readImage: fittedImage } = await import('./image/image.js');
      return fittedImage(host, source, found, mediaBytes, page);
    }
    if (found.kind === 'document') {
      const { documentText } = await import('./extract/extractor.js');
      const text = await documentText(host, source, stats, found.format, page);
      return { kind: 'document', text: await readText(text, { ...options, encoding: undefined }, page) };
    }
    if (found.kind === 'text') return { kind: 'text', text: await readText(source, options, page) };
    const bytes = options.blob && source.size <= mediaBytes ? await bytesBetween(source, 0, source.size) : undefined;
    return { kind: 'binary', text: await describeBinary(source), bytes };
  });
}

/** The content blocks of a tool result. */
export function toContent(contents: FileContents): Content[] {
  if (contents.kind !== 'image') return [{ type: 'text', text: contents.text }];
  const image: Content = { type: 'image', data: contents.bytes.toString('base64'), mimeType: contents.mimeType };
  return contents.note ? [image, { type: 'text', text: contents.note }] : [image];
}

export async function describeBinary({ shown, size, start }: ByteSource): Promise<string> {
  const { fileTypeFromBuffer } = await import('file-type');
  // It gets only the file's start, and throws for some formats if that ends too soon.
  const type = await fileTypeFromBuffer(start).catch(() => undefined);
  const what = `${quote(shown)} is a binary file of ${formatBytes(size)}`;
  const readable = DOCUMENT_FORMATS.map(({ name }) => name).join(', ');
  return type
    ? `${what} (${type.mime}). Of such files, only ${readable} and common images can be read.`
    : `${what}. If it is text with NUL bytes, such as UTF-16 with no byte order mark, name its "encoding".`;
}

function readText(
  source: ByteSource,
  { encoding, tail, ...range }: ReadOptions,
  page: PageBudget,
): string | Promise<string> {
  if (tail !== undefined) return lastLines(new LineReader(source, encoding), tail, page);
  // The fast path: all of a small file, in one call to the decoder.
  const isWhole = (range.offset ?? range.limit ?? range.skipBytes) === undefined && source.size === source.start.length;
  if (isWhole && source.size <= page.maxBytes) {
    try {
      const text = decodeText(source.start, source.shown, encoding);
      if (Buffer.byteLength(text) <= page.maxBytes) return text;
    } catch {
      // `firstLines` fails on the same bytes, and its error names the line.
    }
  }
  return firstLines(new LineReader(source, encoding), range, page);
}
