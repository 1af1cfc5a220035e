import { ToolError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import type { CallContext } from '../../core/operation.js';
import { count, formatBytes } from '../../core/text.js';
import { bytesBetween, measure, type ByteSource, type Cancellable } from '../byte-source.js';
import { decodeText } from './decode.js';
import { LineReader } from './line-reader.js';

/** Reserved for the note that ends a partial page, not counting its `nextPart` sentence. */
const NOTE_BYTES = 200;
/** The longest character in any encoding. */
const MAX_CHARACTER_BYTES = 4;

export interface LineRange {
  /** The first line, counted from 1. */
  offset?: number;
  limit?: number;
  /** Bytes of the first line to leave out. */
  skipBytes?: number;
}

/** How large a page may be, and the sentence that tells the model how to get the next one. */
export type PageBudget = Cancellable & Pick<CallContext, 'maxBytes' | 'nextPart'>;

/** The budget for a page that is only one part of a call's result. */
export function pageBudget(call: Cancellable, maxBytes: number, nextPart: PageBudget['nextPart']): PageBudget {
  return {
    maxBytes,
    nextPart,
    progress: call.progress,
    // A getter, as the call creates its signal lazily.
    get signal() {
      return call.signal;
    },
  };
}

/** A `nextPart` that points to read_file, for other tools, prompts and resources that show the start of a file. */
export function viaReadFile(args: JsonObject): PageBudget['nextPart'] {
  return (changes) => `For the next part, call read_file with ${JSON.stringify({ ...args, ...changes })}`;
}

/** The lines that a caller asked for, within the budget of `page`. */
export function readText(
  source: ByteSource,
  { encoding, tail, offset, limit, skipBytes }: LineRange & { encoding?: string; tail?: number },
  page: PageBudget,
): string | Promise<string> {
  if (tail !== undefined) return lastLines(new LineReader(source, encoding), tail, page);
  // The fast path: all of a small file, in one call to the decoder.
  const isWhole = (offset ?? limit ?? skipBytes) === undefined && source.size === source.start.length;
  if (isWhole && source.size <= page.maxBytes) {
    try {
      const text = decodeText(source.start, source.shown, encoding);
      if (Buffer.byteLength(text) <= page.maxBytes) return text;
    } catch {
      // `firstLines` fails on the same bytes, and its error names the line.
    }
  }
  return firstLines(new LineReader(source, encoding), { offset, limit, skipBytes }, page);
}

/** The lines of `range`, verbatim. If they do not all fit: those that do, and a note on how to get the rest. */
async function firstLines(reader: LineReader, range: LineRange, page: PageBudget): Promise<string> {
  const { offset = 1, limit = Infinity, skipBytes = 0 } = range;
  const { source } = reader;
  const from = (await reader.startOf(offset, page)) + skipBytes;
  if (skipBytes > 0 && (from >= source.size || (await reader.seek(offset + 1, from, page)).line > offset)) {
    throw new ToolError('invalid_arguments', `"skipBytes" is past the end of line ${offset}.`);
  }
  // Each code unit decodes to at least one byte of UTF-8, so no more than this can fit.
  const window = await bytesBetween(source, from, from + page.maxBytes * reader.unitBytes);
  const ends = reader.lineEnds(window, limit);
  const reachesEnd = from + window.length >= source.size;
  // The file's last line may have no line ending.
  if (reachesEnd && ends.length < limit && ends.at(-1) !== window.length) ends.push(window.length);

  const rawLines = ends.map((end, index) => window.subarray(ends[index - 1], end));
  const texts = decodeWithin(reader, rawLines, page.maxBytes, (index) => `Line ${offset + index}`);
  if (texts.length === ends.length && (reachesEnd || ends.length === limit)) return texts.join('');

  const shown = takeWithin(texts, bytesForText(page));
  const next = (linesShown: number, skipped?: number): string =>
    page.nextPart({
      head: undefined,
      tail: undefined,
      offset: offset + linesShown,
      limit: range.limit && limit - linesShown,
      skipBytes: skipped,
    });
  if (shown.length > 0) {
    const total = source.size < Infinity ? `, of ${formatBytes(source.size)} in all` : '';
    const note = `Lines ${offset} to ${offset + shown.length - 1}${total}.`;
    return `${shown.join('')}\n[${note} ${next(shown.length)}]`;
  }
  // Not even the first line fits.
  const { text, bytes } = clipLine(reader, rawLines[0] ?? window, bytesForText(page), offset);
  return `${text}\n[Line ${offset} is cut here. ${bytes === rawLines[0]?.length ? next(1) : next(0, skipBytes + bytes)}]`;
}

/** The last `wanted` lines, verbatim. If they do not all fit: the latest that do, and a note on how to get the rest. */
export async function lastLines(reader: LineReader, wanted: number, page: PageBudget): Promise<string> {
  const { texts, complete } = await lastLinesWithin(reader, wanted, page.maxBytes);
  if (complete) return texts.reverse().join('');

  const shown = takeWithin(texts, bytesForText(page));
  // Only now is the whole file read, as the note needs line numbers.
  const { line: last } = await reader.seek(Infinity, reader.source.size - 1, page);
  const offset = Math.max(1, last - wanted + 1);
  if (shown.length === 0) return firstLines(reader, { offset, limit: last - offset + 1 }, page);
  const earlier = page.nextPart({ tail: undefined, offset, limit: last - shown.length - offset + 1 });
  const note = `These are the last ${count(shown.length, 'line')} of ${last}; the next part is what came before.`;
  return `${shown.reverse().join('')}\n[${note} ${earlier}]`;
}

/** Up to `wanted` whole lines within `maxBytes`, the last one first. `complete` means that none was cut for size. */
export async function lastLinesWithin(
  reader: LineReader,
  wanted: number,
  maxBytes: number,
): Promise<{ texts: string[]; complete: boolean }> {
  const { source, encoding, unitBytes } = reader;
  const size = await measure(source);
  // One unit more than can fit, to see whether the earliest of them starts a line.
  const from = Math.max(encoding.bomBytes, (Math.floor(size / unitBytes) - maxBytes - 1) * unitBytes);
  const window = await bytesBetween(source, from, size);
  const fromTop = from === encoding.bomBytes;
  const starts = [...(fromTop ? [0] : []), ...reader.lineEnds(window)].filter((start) => start < window.length);
  const rawLines = starts.map((start, index) => window.subarray(start, starts[index + 1])).slice(-wanted);
  const texts = decodeWithin(reader, rawLines.reverse(), maxBytes, (index) => `Line ${index + 1} from the end`);
  return { texts, complete: texts.length === (fromTop ? rawLines.length : wanted) };
}

/** Decodes line by line, so that an error can name its line, and invalid bytes outside the range do no harm. */
function decodeWithin(
  reader: LineReader,
  rawLines: Buffer[],
  maxBytes: number,
  where: (index: number) => string,
): string[] {
  const texts: string[] = [];
  const decode = reader.lineDecoder(() => where(texts.length));
  for (const rawLine of rawLines) {
    const text = decode(rawLine);
    if ((maxBytes -= Buffer.byteLength(text)) < 0) break;
    texts.push(text);
  }
  return texts;
}

function takeWithin(texts: string[], maxBytes: number): string[] {
  const firstOver = texts.findIndex((text) => (maxBytes -= Buffer.byteLength(text)) < 0);
  return firstOver === -1 ? texts : texts.slice(0, firstOver);
}

function bytesForText({ maxBytes, nextPart }: PageBudget): number {
  return maxBytes - NOTE_BYTES - Buffer.byteLength(nextPart({}));
}

/** The start of a long line, and how many source bytes that is. Never empty, so that paging always advances. */
function clipLine(reader: LineReader, line: Buffer, maxBytes: number, number: number): { text: string; bytes: number } {
  const minBytes = Math.min(line.length, MAX_CHARACTER_BYTES);
  let bytes = Math.max(minBytes, Math.min(line.length, maxBytes));
  for (let failures = 0; ;) {
    try {
      const text = reader.decoder(() => `Line ${number}`)(line.subarray(0, bytes));
      const size = Buffer.byteLength(text);
      if (size <= maxBytes || bytes <= minBytes) return { text, bytes };
      // The text grew in UTF-8, so cut it in proportion.
      bytes = Math.max(minBytes, Math.floor((bytes * maxBytes) / size));
      failures = 0;
    } catch (error) {
      // The cut may have fallen inside a character.
      if (++failures === MAX_CHARACTER_BYTES || --bytes === 0) throw error;
    }
  }
}
