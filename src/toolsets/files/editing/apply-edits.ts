import type { Pacer } from '../../../core/concurrency.js';
import { findMatches, growthOf, type Edit, type EditMatch } from './matches.js';
import { otherForms, respellings } from './unicode-forms.js';

// Edits work on UTF-8 bytes: what lies outside a match is copied, and never turned into text and back.

const SLICE_BYTES = 2 * 1024 * 1024;
/** Most calls grow a text by less than this, and so need no larger buffer. */
const HEADROOM_BYTES = 64 * 1024;

export interface EditOptions {
  edits: Edit[];
  encoding?: string;
  trackChanges?: boolean;
  /** About how much of the diff is wanted. */
  diffBytes: number;
}

/** A file's new contents, and what to report of them. */
export interface EditedBytes {
  bytes: Buffer;
  replacements: number;
  /** Computed on the first call, which can be made while the file is flushed. */
  diff: () => string[];
  /** A sentence on what the diff leaves out. */
  note?: string;
}

interface Edited {
  text: Buffer;
  spans: Span[];
  replacements: number;
}

/** Each edit sees the text as the one before left it. */
export async function applyEdits(original: Buffer, edits: Edit[], pacer: Pacer): Promise<Edited> {
  let edited: Edited = { text: original, spans: [], replacements: 0 };
  // Double buffering: each edit writes over the text from two edits before, so a long list of edits allocates twice.
  const outputs: Buffer[] = [];
  let passes = 0;
  const apply = (matches: Iterable<EditMatch>): Promise<Edited> =>
    splice(edited, matches, (outputs[passes++ % 2] ??= Buffer.allocUnsafe(edited.text.length + HEADROOM_BYTES)), pacer);
  for (const [index, edit] of edits.entries()) {
    const name = `edits[${index}].oldText`;
    for (const form of otherForms(edit)) {
      const matches = await respellings(edited.text, form, edit.oldText, name, pacer);
      if (matches) edited = { ...(await apply(matches)), replacements: edited.replacements };
    }
    edited = await apply(await findMatches(edited.text, edit, name, pacer));
  }
  return edited;
}

/** Writes the edited text to `output`, or to a larger buffer if it does not fit. */
async function splice(before: Edited, matches: Iterable<EditMatch>, output: Buffer, pacer: Pacer): Promise<Edited> {
  const { text } = before;
  const spans = new Spans(before.spans);
  let { replacements } = before;
  let result = output;
  let [read, written] = [0, 0];
  /** Copies at most one slice, so as not to block the event loop. Returns whether it reached `end`. */
  function keepUpTo(end: number): boolean {
    const copied = text.copy(result, written, read, Math.min(end, read + SLICE_BYTES));
    read += copied;
    written += copied;
    return read === end;
  }

  for (const match of matches) {
    const growth = growthOf(match);
    const size = written + growth + text.length - read;
    if (size > result.length) {
      const larger = Buffer.allocUnsafe(Math.ceil(1.5 * size));
      result.copy(larger, 0, 0, written);
      result = larger;
    }
    while (!keepUpTo(match.start)) if (pacer.isDue) await pacer.pause();
    written += match.replacement.copy(result, written);
    read = match.end;
    spans.addChange(match.start, match.end, growth);
    replacements++;
    if (pacer.isDue) await pacer.pause();
  }
  while (!keepUpTo(text.length)) if (pacer.isDue) await pacer.pause();
  return { text: result.subarray(0, written), spans: spans.finish(), replacements };
}

/** More than a diff can show. The last span absorbs all further changes. */
export const MAX_SPANS = 20_000;

/** A changed range of the new text, and how much longer it is than what it replaced. */
export interface Span {
  start: number;
  end: number;
  growth: number;
}

/** Merges the earlier edits' spans with the changes of one more, so that the diff need not search for them. */
class Spans {
  readonly #waiting: Span[];
  readonly #spans: Span[] = [];
  /** How far this edit has moved the text so far. */
  #shift = 0;

  constructor(earlier: Span[]) {
    this.#waiting = earlier.toReversed();
  }

  /** Call it in ascending order, with offsets into the text as the earlier edits left it. */
  addChange(start: number, end: number, growth: number): void {
    this.#addEarlier(start);
    this.#add({ start, end, growth }).end += growth;
    this.#shift += growth;
  }

  finish(): Span[] {
    this.#addEarlier(Infinity);
    return this.#spans;
  }

  #addEarlier(upTo: number): void {
    while (this.#waiting.length > 0 && this.#waiting.at(-1)!.start <= upTo) this.#add(this.#waiting.pop()!);
  }

  #add({ start, end, growth }: Span): Span {
    let span = this.#spans.at(-1);
    if (!span || (start + this.#shift > span.end && this.#spans.length < MAX_SPANS)) {
      this.#spans.push((span = { start: start + this.#shift, end: 0, growth: 0 }));
    }
    span.end = Math.max(span.end, end + this.#shift);
    span.growth += growth;
    return span;
  }
}
