import { diffSequences } from './diff.js';
import type { Passage } from './located-text.js';
import { LIST_LABEL } from './new-lines.js';

/** Beyond this many pairs of an old and a new line, they are paired in order. */
export const MAX_COMPARISONS = 40_000;

/** An old line and the index of the line that it becomes. A new line has no `old`, and a removed one no `index`. */
export interface Pair {
  old?: Passage;
  index?: number;
}

/** Decides which old line becomes which new one. Lines that differ only in their list number count as equal. */
export function pairLines(olds: Passage[], lines: string[]): Pair[] {
  if (olds.length === 1 && lines.length === 1) return [{ old: olds[0], index: 0 }];
  const keyOf = (line: string): string => line.replace(LIST_LABEL, '');
  const keys = [olds.map(({ text }) => keyOf(text)), lines.map(keyOf)] as const;
  const pairs: Pair[] = [];
  let [oldAt, newAt, oldEnd, newEnd] = [0, 0, 0, 0];
  const flush = (): void => {
    for (const { old, index } of pairBySimilarity(olds.slice(oldAt, oldEnd), lines.slice(newAt, newEnd)))
      pairs.push({ old, index: index === undefined ? index : newAt + index });
    [oldAt, newAt] = [oldEnd, newEnd];
  };
  const changes = diffSequences(...keys);
  for (const { value, added, removed } of changes) {
    if (added) newEnd += value.length;
    else if (removed) oldEnd += value.length;
    else {
      flush();
      [oldEnd, newEnd] = [oldEnd + value.length, newEnd + value.length];
      flush();
    }
  }
  flush();
  return pairs;
}

export function wordsOf(text: string): Set<string> {
  return new Set(text.match(/[\p{L}\p{N}]+|\S/gu));
}

/** The share of their words that two texts have in common, from 0 to nearly 1. */
export function similarity(a: Set<string>, b: Set<string>): number {
  return (2 * [...a].filter((word) => b.has(word)).length) / (a.size + b.size + 1);
}

/** Pairs each line of the shorter list with one of the longer, in order, so that they share the most words. */
function pairBySimilarity(olds: Passage[], lines: string[]): Pair[] {
  if (olds.length === lines.length || olds.length * lines.length > MAX_COMPARISONS) {
    const length = Math.max(olds.length, lines.length);
    return Array.from({ length }, (_, at) => ({ old: olds[at], index: at < lines.length ? at : undefined }));
  }
  const [oldWords, newWords] = [olds.map(({ text }) => wordsOf(text)), lines.map(wordsOf)];
  // The score of the best pairing of the lines from each two positions on. Any pair scores more than none.
  const best = Array.from({ length: olds.length + 1 }, () => new Float64Array(lines.length + 1));
  const paired = (i: number, j: number): number =>
    (newWords[j]!.size > 0 ? 1 : 0) + similarity(oldWords[i]!, newWords[j]!) / 2 + best[i + 1]![j + 1]!;
  for (let i = olds.length - 1; i >= 0; i--) {
    for (let j = lines.length - 1; j >= 0; j--)
      best[i]![j] = Math.max(paired(i, j), best[i + 1]![j]!, best[i]![j + 1]!);
  }
  const pairs: Pair[] = [];
  for (let [i, j] = [0, 0]; i < olds.length || j < lines.length;) {
    if (i < olds.length && j < lines.length && best[i]![j] === paired(i, j)) pairs.push({ old: olds[i++], index: j++ });
    else if (i < olds.length && best[i]![j] === best[i + 1]![j]) pairs.push({ old: olds[i++] });
    else pairs.push({ index: j++ });
  }
  return pairs;
}
