import type { Host } from '../core/host.js';
import { limits } from '../core/limits.js';
import type { ResolvedPath } from '../core/paths.js';
import type { Content } from '../core/result.js';
import { formatBytes, quote } from '../core/text.js';
import { Workspace } from '../workspace/workspace.js';
import { bytesBetween, withFile, type ByteSource } from './byte-source.js';
import type { Image } from './image/image.js';
import { detectFormat } from './registry.js';
import { decodeText } from './text/decode.js';
import { LineReader } from './text/line-reader.js';
import { firstLines, lastLines, type PageBudget, type Range } from './text/paging.js';

/** The bytes that one result's images may have. Base64 adds a third, and the rest is left for its text. */
export const MEDIA_BYTES = 0.6 * limits.mediaResultBytes;

export interface Wanted extends Range {
  tail?: number;
  encoding?: string;
  mediaBytes?: number;
  /** Whether a binary file's bytes are of use, as opposed to a description. */
  blob?: boolean;
}

export type Contents =
  { kind: 'text' | 'document'; text: string } | { kind: 'binary'; text: string; bytes?: Buffer } | Image;

/** What a file holds, within the room of `page`. The libraries for all but text are loaded when first needed. */
export function readContents(file: ResolvedPath, wanted: Wanted, page: PageBudget, host: Host): Promise<Contents> {
  const { encoding, mediaBytes = MEDIA_BYTES } = wanted;
  return withFile(file, host.service(Workspace), async (source, stats): Promise<Contents> => {
    const found = detectFormat(source.start, file.real, encoding);
    if (found.kind === 'image') {
      const { fittedImage } = await import('./image/image.js');
      return fittedImage(host, source, found.mimeType, mediaBytes, page);
    }
    if (found.kind === 'document') {
      const { documentText } = await import('./extract/extractor.js');
      const text = await documentText(host, source, stats, found.format, page);
      return { kind: 'document', text: await textOf(text, { ...wanted, encoding: undefined }, page) };
    }
    if (found.kind === 'text') return { kind: 'text', text: await textOf(source, wanted, page) };
    const bytes = wanted.blob && source.size <= mediaBytes ? await bytesBetween(source, 0, source.size) : undefined;
    return { kind: 'binary', text: await describeBinary(source), bytes };
  });
}

/** As a tool's result holds it. */
export function toContent(contents: Contents): Content[] {
  if (contents.kind !== 'image') return [{ type: 'text', text: contents.text }];
  const image: Content = { type: 'image', data: contents.bytes.toString('base64'), mimeType: contents.mimeType };
  return contents.note ? [image, { type: 'text', text: contents.note }] : [image];
}

export async function describeBinary({ shown, size, start }: ByteSource): Promise<string> {
  const { fileTypeFromBuffer } = await import('file-type');
  // It is given only the start, which some formats take for a file that was cut short.
  const type = await fileTypeFromBuffer(start).catch(() => undefined);
  const what = `${quote(shown)} is a binary file of ${formatBytes(size)}`;
  return type
    ? `${what} (${type.mime}). Of such files, only PDF, DOCX, XLSX and common images can be read.`
    : `${what}. If it is text with NUL bytes, such as UTF-16 with no byte order mark, name its "encoding".`;
}

function textOf(source: ByteSource, { encoding, tail, ...range }: Wanted, page: PageBudget): string | Promise<string> {
  if (tail !== undefined) return lastLines(new LineReader(source, encoding), tail, page);
  const isWhole = (range.offset ?? range.limit ?? range.skipBytes) === undefined && source.size === source.start.length;
  if (isWhole && source.size <= page.maxBytes) {
    try {
      const text = decodeText(source.start, source.shown, encoding);
      if (Buffer.byteLength(text) <= page.maxBytes) return text;
    } catch {
      // Read line by line, it fails again, with the line's number.
    }
  }
  return firstLines(new LineReader(source, encoding), range, page);
}
