// Edits work on UTF-8 bytes: what lies outside a match is copied, and never turned into text and back.
import type { Pace } from '../pace.js';
import { findMatches, growthOf, type Edit, type Match } from './matches.js';
import type { SpareBuffers } from './spare-buffers.js';

const SLICE_BYTES = 2 * 1024 * 1024;

/** A changed stretch of the new text, and how much longer it is than what it replaced. */
export interface Span {
  start: number;
  end: number;
  growth: number;
}

export interface Edited {
  text: Buffer;
  spans: Span[];
  replacements: number;
}

/** Each edit sees the text as the one before left it. */
export async function applyEdits(original: Buffer, edits: Edit[], buffers: SpareBuffers, pace: Pace): Promise<Edited> {
  const edited: Edited = { text: original, spans: [], replacements: 0 };
  for (const [index, edit] of edits.entries()) {
    const { text } = edited;
    const matches = await findMatches(text, edit, `edits[${index}].oldText`, pace);
    edited.text = buffers.take(matches.reduce((size, match) => size + growthOf(match), text.length));
    await splice(text, matches, edited.text, pace);
    if (text !== original) buffers.giveBack(text);
    edited.spans = await addSpans(edited.spans, matches, pace);
    edited.replacements += matches.length;
  }
  return edited;
}

async function splice(text: Buffer, matches: Match[], result: Buffer, pace: Pace): Promise<void> {
  let [read, written] = [0, 0];
  for (let next = 0; next <= matches.length;) {
    const match = matches[next];
    const keptEnd = match?.start ?? text.length;
    const copied = text.copy(result, written, read, Math.min(keptEnd, read + SLICE_BYTES));
    [read, written] = [read + copied, written + copied];
    if (read === keptEnd) {
      if (match) [read, written] = [match.end, written + match.replacement.copy(result, written)];
      next++;
    }
    if (pace.isDue) await pace.rest();
  }
}

/** Merges the earlier edits' spans with the matches of one more, so that the diff need not search for changes. */
async function addSpans(earlier: Span[], matches: Match[], pace: Pace): Promise<Span[]> {
  const spans: Span[] = [];
  let shift = 0;
  for (let [spanAt, matchAt] = [0, 0]; spanAt < earlier.length || matchAt < matches.length;) {
    const isMatch = (matches[matchAt]?.start ?? Infinity) < (earlier[spanAt]?.start ?? Infinity);
    const next = isMatch ? matches[matchAt++]! : earlier[spanAt++]!;
    const growth = 'growth' in next ? next.growth : growthOf(next);
    if (next.start + shift > (spans.at(-1)?.end ?? -Infinity)) {
      spans.push({ start: next.start + shift, end: next.start + shift, growth: 0 });
    }
    const span = spans.at(-1)!;
    span.end = Math.max(span.end, next.end + shift) + (isMatch ? growth : 0);
    span.growth += growth;
    if (isMatch) shift += growth;
    if (pace.isDue) await pace.rest();
  }
  return spans;
}
