import type { Pacer } from '../../../core/concurrency.js';

/** `Buffer.indexOf` is linear up to this length of needle. Beyond it, repetitive text makes it quadratic. */
export const MAX_NATIVE_NEEDLE = 250;
const SLICE_BYTES = 256 * 1024;

interface FindOptions {
  limit: number;
  /** Whether a match may begin inside the one before. */
  overlapping?: boolean;
}

/**
 * The offsets of `needle` in `text`, in linear time, yielding to the event loop. `indexOf` skips to the needle's first
 * bytes, and Knuth-Morris-Pratt goes on from there.
 */
export async function findBytes(text: Buffer, needle: Buffer, options: FindOptions, pacer: Pacer): Promise<number[]> {
  const { limit, overlapping } = options;
  const starts: number[] = [];
  if (needle.length === 0 || needle.length > text.length) return starts;
  const head = needle.subarray(0, MAX_NATIVE_NEEDLE);
  const borders = await bordersOf(needle, pacer);
  let at = 0;
  let matched = 0;

  function searchUpTo(end: number): void {
    const slice = text.subarray(0, end + head.length - 1);
    while (at < end && starts.length < limit) {
      if (matched > 0) {
        matched = extend(needle, borders, matched, text[at++]!);
      } else {
        const found = slice.indexOf(head, at);
        at = found === -1 ? end : found + head.length;
        matched = found === -1 ? 0 : head.length;
      }
      if (matched < needle.length) continue;
      starts.push(at - matched);
      matched = overlapping ? borders[matched - 1]! : 0;
    }
  }

  while (at < text.length && starts.length < limit) {
    searchUpTo(Math.min(text.length, at + SLICE_BYTES));
    if (pacer.isDue) await pacer.pause();
  }
  return starts;
}

/** For each prefix of `needle`, the length of the longest shorter prefix that it also ends with. */
async function bordersOf(needle: Buffer, pacer: Pacer): Promise<Int32Array> {
  const borders = new Int32Array(needle.length);
  for (let at = 1; at < needle.length; at++) {
    borders[at] = extend(needle, borders, borders[at - 1]!, needle[at]!);
    if (at % SLICE_BYTES === 0 && pacer.isDue) await pacer.pause();
  }
  return borders;
}

/** How many bytes of `needle` match after one more byte of text. */
function extend(needle: Buffer, borders: Int32Array, matched: number, byte: number): number {
  while (matched > 0 && needle[matched] !== byte) matched = borders[matched - 1]!;
  return needle[matched] === byte ? matched + 1 : 0;
}
