// Edits work on UTF-8 bytes: what lies outside a match is copied, and never turned into text and back.
import { ToolError } from '../../../core/errors.js';
import { limits } from '../../../core/limits.js';
import { count, formatBytes } from '../../../core/text.js';
import { Pace } from '../pace.js';
import { utf8 } from './encode.js';
import { endingFinder, toLf, withEndingsOf, withoutCarriageReturns, type SearchView } from './line-endings.js';
import { CR } from './lines.js';
import { foundMoreThanOnce, notFound } from './mismatch.js';

const MOST_MATCHES = 1_000_000;

export interface Edit {
  oldText: string;
  newText: string;
  replaceAll?: boolean;
}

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

interface Match {
  start: number;
  end: number;
  replacement: Buffer;
}

/** Each edit sees the text as the one before left it. */
export async function applyEdits(original: Buffer, edits: Edit[], signal?: AbortSignal): Promise<Edited> {
  const pace = new Pace(signal);
  const edited: Edited = { text: original, spans: [], replacements: 0 };
  for (const [index, edit] of edits.entries()) {
    const matches = await findMatches(edited.text, edit, `edits[${index}].oldText`, pace);
    edited.text = await splice(edited.text, matches, pace);
    edited.spans = await addSpans(edited.spans, matches, pace);
    edited.replacements += matches.length;
  }
  return edited;
}

async function findMatches(text: Buffer, edit: Edit, name: string, pace: Pace): Promise<Match[]> {
  if (edit.oldText === '')
    throw new ToolError('invalid_arguments', `${name} is empty.`, 'To add text, quote its neighbour.');
  // An edit of nothing but line endings means them as they are typed.
  const isExact = edit.oldText !== edit.newText && toLf(edit.oldText) === toLf(edit.newText);
  const oldText = isExact ? edit.oldText : toLf(edit.oldText);
  const newText = oldText === edit.oldText ? edit.newText : toLf(edit.newText);
  const hasReturns = !isExact && text.includes(CR);
  const view: SearchView =
    hasReturns && oldText.includes('\n') ? await withoutCarriageReturns(text, pace) : { text, toOriginal: (at) => at };

  const wanted = utf8(oldText);
  const first = view.text.indexOf(wanted);
  if (first === -1) throw await notFound(view.text, oldText, name, pace);
  if (!edit.replaceAll && view.text.includes(wanted, first + 1)) throw foundMoreThanOnce(view.text, wanted, name);

  const plain = utf8(newText);
  const endingAt = hasReturns && newText.includes('\n') ? endingFinder(text) : undefined;
  const matches: Match[] = [];
  for (let at = first, size = text.length; at !== -1;) {
    const [start, end] = [view.toOriginal(at), view.toOriginal(at + wanted.length)];
    const replacement = endingAt
      ? utf8(withEndingsOf(text.toString('utf8', start, end), newText, endingAt(end)))
      : plain;
    size += replacement.length - (end - start);
    if (size > limits.wholeFileBytes)
      throw tooLarge(`The edited file would be over ${formatBytes(limits.wholeFileBytes)}.`);
    if (matches.push({ start, end, replacement }) > MOST_MATCHES)
      throw tooLarge(`${name} is found over ${count(MOST_MATCHES, 'time')}.`);
    at = edit.replaceAll ? view.text.indexOf(wanted, at + wanted.length) : -1;
    if (pace.isDue) await pace.rest();
  }
  return matches;
}

function tooLarge(message: string): ToolError {
  return new ToolError('too_large', message, 'That is the limit for an edit.');
}

function growthOf({ start, end, replacement }: Match): number {
  return replacement.length - (end - start);
}

async function splice(text: Buffer, matches: Match[], pace: Pace): Promise<Buffer> {
  const result = Buffer.allocUnsafe(matches.reduce((size, match) => size + growthOf(match), text.length));
  let [read, written] = [0, 0];
  for (const { start, end, replacement } of matches) {
    written += text.copy(result, written, read, start);
    written += replacement.copy(result, written);
    read = end;
    if (pace.isDue) await pace.rest();
  }
  text.copy(result, written, read);
  return result;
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
