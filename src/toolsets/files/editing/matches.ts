import type { Pacer } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import { limits } from '../../../core/limits.js';
import { count, formatBytes } from '../../../core/text.js';
import { utf8 } from './encode.js';
import { findBytes, MAX_NATIVE_NEEDLE } from './find-bytes.js';
import { CR, endingFinder, toLf, withEndingsOf } from './lines.js';
import { foundMoreThanOnce, MAX_LINES_NAMED, notFound } from './match-errors.js';
import { viewWithLf, type SearchView } from './search-view.js';

const MAX_MATCHES = 1_000_000;

export interface Edit {
  oldText: string;
  newText: string;
  replaceAll?: boolean;
}

export interface EditMatch {
  start: number;
  end: number;
  replacement: Buffer;
}

/**
 * Where an edit applies in a UTF-8 text, and what it puts there. Matches are produced lazily, as there may be a
 * million. `name` is how errors refer to the edit's `oldText`.
 */
export async function findMatches(text: Buffer, edit: Edit, name: string, pacer: Pacer): Promise<Iterable<EditMatch>> {
  if (edit.oldText === '') {
    throw new ToolError('invalid_arguments', `${name} is empty.`, 'To add text, replace the line beside it with both.');
  }
  // An edit that changes only line endings is applied exactly as typed.
  const isExact = edit.oldText !== edit.newText && toLf(edit.oldText) === toLf(edit.newText);
  const oldText = isExact ? edit.oldText : toLf(edit.oldText);
  const newText = oldText === edit.oldText ? edit.newText : toLf(edit.newText);
  const hasReturns = !isExact && text.includes(CR);
  const view: SearchView =
    hasReturns && oldText.includes('\n') ? await viewWithLf(text, oldText, pacer) : { text, toOriginal: (at) => at };

  const wanted = utf8(oldText);
  const options = edit.replaceAll ? { limit: MAX_MATCHES + 1 } : { limit: MAX_LINES_NAMED + 1, overlapping: true };
  const starts = await findBytes(view.text, wanted, options, pacer);
  if (starts.length === 0) throw await notFound(text, oldText, name, pacer);
  if (!edit.replaceAll && starts.length > 1)
    throw await foundMoreThanOnce(text, starts.map(view.toOriginal), name, pacer);
  if (starts.length > MAX_MATCHES) throw tooLarge(`${name} is found over ${count(MAX_MATCHES, 'time')}`);

  const plain = utf8(newText);
  const fitted = hasReturns && newText.includes('\n') ? lineEndingAdapter(text, newText) : undefined;
  function* matches(): Generator<EditMatch> {
    let size = text.length;
    for (const at of starts) {
      const match = { start: view.toOriginal(at), end: view.toOriginal(at + wanted.length), replacement: plain };
      if (fitted) match.replacement = fitted(match);
      size += growthOf(match);
      if (size > limits.wholeFileBytes)
        throw tooLarge(`The file would grow to over ${formatBytes(limits.wholeFileBytes)}`);
      yield match;
    }
  }
  return matches();
}

/** A quick test to make before `findMatches`, which is slow when it finds nothing, as it looks for near misses. */
export function prefilterFor(wanted: string): (text: Buffer) => boolean {
  const lines = wanted.split(/\r?\n/).map((line) => utf8(line).subarray(0, MAX_NATIVE_NEEDLE));
  return (text) => lines.every((line) => text.includes(line));
}

/** Gives `newText` the line endings of each match. The last result is cached, as most matches have the same ones. */
function lineEndingAdapter(text: Buffer, newText: string): (match: EditMatch) => Buffer {
  const endingAt = endingFinder(text);
  let last: { matched: string; nearby: string; bytes: Buffer } | undefined;
  return ({ start, end }) => {
    const [matched, nearby] = [text.toString('utf8', start, end), endingAt(end)];
    if (last?.matched !== matched || last.nearby !== nearby) {
      last = { matched, nearby, bytes: utf8(withEndingsOf(matched, newText, nearby)) };
    }
    return last.bytes;
  };
}

export function growthOf({ start, end, replacement }: EditMatch): number {
  return replacement.length - (end - start);
}

function tooLarge(excess: string): ToolError {
  return new ToolError('too_large', `${excess}, which is the limit for an edit.`);
}
