import { ToolError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import type { CallContext } from '../../core/operation.js';
import { count, formatBytes } from '../../core/text.js';
import { bytesBetween, type Cancellable } from '../byte-source.js';
import type { LineReader } from './line-reader.js';

/** Room for the figures and words of a note, beside its `nextPart`. */
const NOTE_BYTES = 200;
/** The longest character in any encoding. */
const MAX_CHARACTER_BYTES = 4;

export interface LineRange {
  offset?: number;
  limit?: number;
  /** Bytes of the first line to leave out. */
  skipBytes?: number;
}

export type PageBudget = Cancellable & Pick<CallContext, 'maxBytes' | 'nextPart'>;

/** A part of a call's room, with its own way to go on. */
export function pageBudget(call: Cancellable, maxBytes: number, nextPart: PageBudget['nextPart']): PageBudget {
  return {
    maxBytes,
    nextPart,
    progress: call.progress,
    // A call makes its signal only when asked for it.
    get signal() {
      return call.signal;
    },
  };
}

/** The way on for whatever shows the start of a file and is not read_file itself. */
export function viaReadFile(args: JsonObject): PageBudget['nextPart'] {
  return (changes) => `For the next part, call read_file with ${JSON.stringify({ ...args, ...changes })}`;
}

/** The lines of `range`, exactly. If they do not all fit, those that do, and a note on how to go on. */
export async function firstLines(lines: LineReader, range: LineRange, page: PageBudget): Promise<string> {
  const { offset = 1, limit = Infinity, skipBytes = 0 } = range;
  const { source } = lines;
  const from = (await lines.startOf(offset, page)) + skipBytes;
  if (skipBytes > 0 && (from >= source.size || (await lines.seek(offset + 1, from, page)).line > offset)) {
    throw new ToolError('invalid_arguments', `"skipBytes" is past the end of line ${offset}.`);
  }
  const window = await bytesBetween(source, from, from + page.maxBytes * lines.unitBytes);
  const ends = lines.endsIn(window, limit);
  const reachesEnd = from + window.length >= source.size;
  if (reachesEnd && ends.length < limit && ends.at(-1) !== window.length) ends.push(window.length);

  const pieces = ends.map((end, index) => window.subarray(ends[index - 1], end));
  const texts = decodeWithin(lines, pieces, page.maxBytes, (index) => `Line ${offset + index}`);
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
    const note = `Lines ${offset} to ${offset + shown.length - 1}, of ${formatBytes(source.size)} in all.`;
    return `${shown.join('')}\n[${note} ${next(shown.length)}]`;
  }
  const { text, bytes } = startOfLine(lines, pieces[0] ?? window, bytesForText(page), offset);
  return `${text}\n[Line ${offset} is cut here. ${bytes === pieces[0]?.length ? next(1) : next(0, skipBytes + bytes)}]`;
}

/** The last `wanted` lines, exactly. If they do not all fit, the latest that do, and a note on how to get the others. */
export async function lastLines(lines: LineReader, wanted: number, page: PageBudget): Promise<string> {
  const { texts, complete } = await lastLinesWithin(lines, wanted, page.maxBytes);
  if (complete) return texts.reverse().join('');

  const shown = takeWithin(texts, bytesForText(page));
  // Only now is the whole file read, as the note needs line numbers.
  const { line: last } = await lines.seek(Infinity, lines.source.size - 1, page);
  const offset = Math.max(1, last - wanted + 1);
  if (shown.length === 0) return firstLines(lines, { offset, limit: last - offset + 1 }, page);
  const earlier = page.nextPart({ tail: undefined, offset, limit: last - shown.length - offset + 1 });
  const note = `These are the last ${count(shown.length, 'line')} of ${last}; the next part is what came before.`;
  return `${shown.reverse().join('')}\n[${note} ${earlier}]`;
}

/** Up to `wanted` whole lines within `maxBytes`, the last one first. */
export async function lastLinesWithin(
  lines: LineReader,
  wanted: number,
  maxBytes: number,
): Promise<{ texts: string[]; complete: boolean }> {
  const { source, encoding, unitBytes } = lines;
  const from = Math.max(encoding.bomBytes, (Math.floor(source.size / unitBytes) - maxBytes - 1) * unitBytes);
  const window = await bytesBetween(source, from, source.size);
  const fromTop = from === encoding.bomBytes;
  const starts = [...(fromTop ? [0] : []), ...lines.endsIn(window)].filter((start) => start < window.length);
  const pieces = starts.map((start, index) => window.subarray(start, starts[index + 1])).slice(-wanted);
  const texts = decodeWithin(lines, pieces.reverse(), maxBytes, (index) => `Line ${index + 1} from the end`);
  return { texts, complete: texts.length === (fromTop ? pieces.length : wanted) };
}

/** Line by line, so that an error can name its line, and bad bytes outside the range do no harm. */
function decodeWithin(lines: LineReader, pieces: Buffer[], room: number, where: (index: number) => string): string[] {
  const texts: string[] = [];
  const decode = lines.lineDecoder(() => where(texts.length));
  for (const piece of pieces) {
    const text = decode(piece);
    if ((room -= Buffer.byteLength(text)) < 0) break;
    texts.push(text);
  }
  return texts;
}

function takeWithin(texts: string[], room: number): string[] {
  const firstOver = texts.findIndex((text) => (room -= Buffer.byteLength(text)) < 0);
  return firstOver === -1 ? texts : texts.slice(0, firstOver);
}

function bytesForText({ maxBytes, nextPart }: PageBudget): number {
  return maxBytes - NOTE_BYTES - Buffer.byteLength(nextPart({}));
}

/** As much of a long line as fits, and always something, so that following the note makes headway. */
function startOfLine(lines: LineReader, line: Buffer, room: number, number: number): { text: string; bytes: number } {
  const minBytes = Math.min(line.length, MAX_CHARACTER_BYTES);
  let bytes = Math.max(minBytes, Math.min(line.length, room));
  for (let failures = 0; ;) {
    try {
      const text = lines.decoder(() => `Line ${number}`)(line.subarray(0, bytes));
      const size = Buffer.byteLength(text);
      if (size <= room || bytes <= minBytes) return { text, bytes };
      [bytes, failures] = [Math.max(minBytes, Math.floor((bytes * room) / size)), 0];
    } catch (error) {
      // The cut may have fallen inside a character.
      if (++failures === MAX_CHARACTER_BYTES || --bytes === 0) throw error;
    }
  }
}
