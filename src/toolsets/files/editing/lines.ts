import type { Pacer } from '../../../core/concurrency.js';
import { findBytes } from './find-bytes.js';

export const LF = 10;
export const CR = 13;

/** The number of LFs from `start` up to `end`. */
export function countNewlines(text: Buffer, start: number, end: number): number {
  const part = text.subarray(start, end);
  let ends = 0;
  for (let at = part.indexOf(LF); at !== -1; at = part.indexOf(LF, at + 1)) ends++;
  return ends;
}

/** The start of the line `lines` above the one at `at`. Stops at a character boundary after `reach` bytes. */
export function linesBack(text: Buffer, at: number, lines: number, reach: number): number {
  let start = at;
  for (let ends = 0; start > 0; start--) {
    if (text[start - 1] === LF && ends++ === lines) break;
    if (at - start >= reach && startsCharacter(text, start)) break;
  }
  return start;
}

/** The end of the line `lines` below the one at `at`. Stops at a character boundary after `reach` bytes. */
export function linesForward(text: Buffer, at: number, lines: number, reach: number): number {
  let end = at;
  for (let ends = 0; end < text.length;) {
    if (text[end++] === LF && ends++ === lines) break;
    if (end - at >= reach && startsCharacter(text, end)) break;
  }
  return end;
}

function startsCharacter(text: Buffer, at: number): boolean {
  return ((text[at] ?? 0) & 0xc0) !== 0x80;
}

const SLICE_BYTES = 256 * 1024;

export function toLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

/** A text to search, and a map from its offsets to the original's, to be called in ascending order. */
export interface SearchView {
  text: Buffer;
  toOriginal: (offset: number) => number;
}

/**
 * The offsets in a view at which a CR was dropped. Preallocated, as growing an array of millions blocks the event loop.
 */
interface Dropped {
  offsets: Uint32Array;
  count: number;
}

/** The part of a text that can hold `wanted`, with CRLF as LF. A search for `wanted`'s longest line finds that part. */
export async function viewWithLf(whole: Buffer, wanted: string, pacer: Pacer): Promise<SearchView> {
  const longest = Buffer.from(wanted.split('\n').reduce((best, line) => (line.length > best.length ? line : best)));
  const margin = 2 * Buffer.byteLength(wanted) + 2;
  const [first, second] = await findBytes(whole, longest, { limit: 2, overlapping: true }, pacer);
  const skipped = Math.max(0, (first ?? 0) - margin);
  const reachesEnd = second !== undefined || longest.length === 0;
  const original = whole.subarray(skipped, reachesEnd ? whole.length : (first ?? -margin) + margin);
  const text = Buffer.allocUnsafe(original.length);
  const dropped: Dropped = { offsets: new Uint32Array(original.length >> 1), count: 0 };
  for (let start = 0; start < original.length; start += SLICE_BYTES) {
    copySlice(original, text, start, dropped);
    if (pacer.isDue) await pacer.pause();
  }
  let passed = 0;
  const toOriginal = (offset: number): number => {
    while (passed < dropped.count && dropped.offsets[passed]! < offset) passed++;
    return skipped + offset + passed;
  };
  return { text: text.subarray(0, original.length - dropped.count), toOriginal };
}

function copySlice(original: Buffer, text: Buffer, start: number, dropped: Dropped): void {
  const end = Math.min(original.length, start + SLICE_BYTES);
  for (let from = start, to = start - dropped.count; from < end; from++) {
    const byte = original[from]!;
    if (byte === CR && original[from + 1] === LF) dropped.offsets[dropped.count++] = to;
    else text[to++] = byte;
  }
}

/** Gives the ending of the line at an offset, or of the line before if it has none. Offsets must ascend. */
export function endingFinder(text: Buffer): (offset: number) => string {
  const last = text.lastIndexOf(LF);
  let next = -1;
  return (offset) => {
    if (next < Math.min(offset, last)) next = text.indexOf(LF, Math.min(offset, last));
    return next > 0 && text[next - 1] === CR ? '\r\n' : '\n';
  };
}

/**
 * `newText` with the line endings of the text that it replaces. Trailing lines common to both keep their endings, the
 * others take `matched`'s in order, and if `matched` has none they get `nearby`.
 */
export function withEndingsOf(matched: string, newText: string, nearby: string): string {
  const endings = matched.match(/\r?\n/g) ?? [];
  const [oldLines, newLines] = [matched.split(/\r?\n/), newText.split('\n')];
  let shared = 0;
  while (
    shared < Math.min(endings.length, newLines.length - 1) &&
    oldLines.at(-2 - shared) === newLines.at(-2 - shared)
  ) {
    shared++;
  }
  return newLines
    .map((line, index) => {
      const fromEnd = newLines.length - 1 - index;
      if (fromEnd === 0) return line;
      if (line.endsWith('\r')) return `${line}\n`;
      return line + ((fromEnd <= shared ? endings.at(-fromEnd) : (endings[index] ?? endings.at(-1))) ?? nearby);
    })
    .join('');
}
