import { distance } from 'fastest-levenshtein';
import type { Pacer } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import { findBytes } from './find-bytes.js';
import { countNewlines, linesBack, linesForward, toLf } from './lines.js';

export const MAX_LINES_NAMED = 10;
const MAX_COMPARED_LENGTH = 1500;
const MAX_ANCHORS_PER_KIND = 4;
const MAX_HITS_PER_ANCHOR = 8;
/** How far a passage reaches along a very long line, beyond twice the length of the wanted text. */
const REACH_BYTES = 200;
const SLICE_BYTES = 64 * 1024;

export async function foundMoreThanOnce(
  text: Buffer,
  starts: number[],
  name: string,
  pacer: Pacer,
): Promise<ToolError> {
  const lines = await lineNumbers(text, starts.slice(0, MAX_LINES_NAMED), pacer);
  const where =
    starts.length > lines.length ? `more than ${lines.length} times, first at` : `${lines.length} times, at`;
  return new ToolError(
    'conflict',
    `Nothing was changed: ${name} is found ${where} lines ${lines.join(', ')}.`,
    'Add the text around the one that you mean, or set "replaceAll": true.',
  );
}

export async function notFound(text: Buffer, oldText: string, name: string, pacer: Pacer): Promise<ToolError> {
  const near = await nearestPassage(text, oldText.slice(0, MAX_COMPARED_LENGTH), pacer);
  const fail = (hint: string): ToolError =>
    new ToolError('not_found', `Nothing was changed: ${name} is not found.`, hint);
  if (!near) return fail('Nothing in the file comes near it.');
  const [line] = await lineNumbers(text, [near.start], pacer);
  const nearest = `The nearest match is at line ${line}`;
  if (!collapseWhitespace(near.passage).includes(collapseWhitespace(oldText)))
    return fail(`${nearest}:\n${near.passage}`);
  return fail(
    `${nearest}, and differs only in spaces, tabs, line ends or how accents are stored:\n${escapeInvisible(near.passage)}`,
  );
}

/** The line number of each offset. Offsets must ascend. */
async function lineNumbers(text: Buffer, offsets: number[], pacer: Pacer): Promise<number[]> {
  const lines: number[] = [];
  let [line, counted] = [1, 0];
  for (const offset of offsets) {
    while (counted < offset) {
      const end = Math.min(offset, counted + SLICE_BYTES);
      line += countNewlines(text, counted, end);
      counted = end;
      if (pacer.isDue) await pacer.pause();
    }
    lines.push(line);
  }
  return lines;
}

function collapseWhitespace(text: string): string {
  return text.normalize().replace(/\s+/g, ' ').trim();
}

/** A JSON string, with unusual whitespace and combining accents escaped too. */
export function escapeInvisible(text: string): string {
  const escape = (mark: string): string => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[^\S ]|[\u0300-\u036f]|[\u00ad\u200b\u2011]/g, escape);
}

/** Compares only the passages that hold some part of `wanted`, so that a long file costs little. */
async function nearestPassage(
  text: Buffer,
  wanted: string,
  pacer: Pacer,
): Promise<{ start: number; passage: string } | undefined> {
  const linesIn = (some: string): number => some.split('\n').length - 1;
  const target = collapseWhitespace(wanted).toLowerCase();
  let best: { start: number; passage: string; score: number } | undefined;
  for (const anchor of await anchorsIn(wanted, text, pacer)) {
    const above = wanted.slice(0, wanted.indexOf(anchor));
    const below = wanted.slice(above.length).trimEnd();
    for (const at of await findBytes(
      text,
      Buffer.from(anchor),
      { limit: MAX_HITS_PER_ANCHOR, overlapping: true },
      pacer,
    )) {
      const start = linesBack(text, at, linesIn(above), 2 * Buffer.byteLength(above) + REACH_BYTES);
      const end = linesForward(text, at, linesIn(below), 2 * Buffer.byteLength(below) + REACH_BYTES);
      const passage = toLf(text.toString('utf8', start, end)).replace(/\n$/, '');
      // The rest of a line that `wanted` is only a part of counts for little.
      const surplus = Math.max(0, collapseWhitespace(passage).length - target.length);
      const score = distance(collapseWhitespace(passage).toLowerCase(), target) - 0.99 * surplus;
      if (score < (best?.score ?? target.length / 2 + 1)) best = { start, passage, score };
    }
    if (pacer.isDue) await pacer.pause();
  }
  return best;
}

/**
 * Substrings to search for: the longest lines and words of `wanted`, and the longest prefix and suffix of its longest
 * line that occur in `text`.
 */
async function anchorsIn(wanted: string, text: Buffer, pacer: Pacer): Promise<Set<string>> {
  const longest = (parts: string[]): string[] =>
    [...new Set(parts)].sort((a, b) => b.length - a.length).slice(0, MAX_ANCHORS_PER_KIND);
  const lines = longest(wanted.split('\n').map((line) => line.trim()));
  const line = lines[0] ?? '';
  const ends: string[] = [];
  for (const part of [
    (length: number) => line.slice(0, length),
    (length: number) => line.slice(line.length - length),
  ]) {
    let [found, absent] = [0, line.length + 1];
    while (absent - found > 1) {
      const length = (found + absent) >> 1;
      const hits = await findBytes(text, Buffer.from(part(length)), { limit: 1 }, pacer);
      if (hits.length > 0) found = length;
      else absent = length;
    }
    ends.push(part(found));
  }
  return new Set(
    [...lines, ...ends, ...longest(wanted.split(/[^\p{L}\p{N}_]+/u))].filter((anchor) => anchor.length > 1),
  );
}
