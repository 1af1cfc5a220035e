import { groupLines, readingOrder } from './lines.js';
import { createWord, type Word } from './words.js';

const EAST_ASIAN_CHARACTER = /^[\u2e80-\u9fff\uac00-\ud7af\ufe10-\ufe4f\uff00-\uffef]$/;
const MAX_HEADING_WORDS = 6;

/** The words that are written in each direction, the direction with the most words first. */
export function groupByAngle(words: Word[]): Word[][] {
  const groups = new Map<number, Word[]>();
  for (const word of words) if (!groups.get(word.angle)?.push(word)) groups.set(word.angle, [word]);
  return [...groups.values()].sort((a, b) => b.length - a.length);
}

/** The groups of words to lay out apart, such as the body and a diagonal watermark. */
export function splitDirections(words: Word[]): Word[][] {
  const [main, ...others] = groupByAngle(turnVerticalWriting(words));
  if (!main) return [];
  const groups = [main];
  for (const group of others) {
    const headings = asHeadings(group, main[0]!.angle);
    if (headings) for (const heading of headings) main.push(heading);
    else groups.push(group);
  }
  return groups;
}

/** Japanese and Chinese can be written downwards in upright characters, each of which then looks like a line. */
function turnVerticalWriting(words: Word[]): Word[] {
  const isStacked = (above: Word | undefined, below: Word | undefined): boolean =>
    above?.text.length === 1 &&
    below?.text.length === 1 &&
    Math.abs(below.left - above.left) < 0.3 * below.size &&
    Math.abs((below.baseline - above.baseline) / below.size - 0.95) < 0.2;
  const isVertical = (word: Word, index: number): boolean =>
    isStacked(words[index - 1], word) || isStacked(word, words[index + 1]);
  const stacked = words.filter((word, index) => isVertical(word, index) && EAST_ASIAN_CHARACTER.test(word.text));
  if (stacked.length < 4) return words;
  const isWholePage = stacked.length > 0.6 * words.reduce((sum, { text }) => sum + text.length, 0);
  const turned = new Set(isWholePage ? words.filter(({ text }) => text.length <= 2) : stacked);
  return words.map((word) => {
    if (!turned.has(word)) return word;
    const { left, right, baseline, size, angle } = word;
    const place = { left: baseline - size, right: baseline, baseline: -(left + right) / 2 };
    return createWord({ ...word, ...place, angle: (angle + 270) % 360, spaced: false }, word.order);
  });
}

/**
 * Short texts that stand on end side by side are the headings of narrow columns. Each becomes one word of the text at
 * `angle`, at its foot, so that it stays above its column.
 */
function asHeadings(words: Word[], angle: number): Word[] | undefined {
  const turn = (words[0]!.angle - angle + 360) % 360;
  if (turn !== 90 && turn !== 270) return undefined;
  const lines = groupLines(words);
  const isShort = lines.every(
    ({ cells }) => cells.length <= 2 && cells.every((cell) => cell.words.length <= MAX_HEADING_WORDS),
  );
  if (lines.length < 2 || !isShort) return undefined;
  return lines.flatMap(({ cells, baseline, size }) =>
    cells.map(({ text, left, right, words: [first] }) => {
      const x = turn === 90 ? baseline - size / 2 : -baseline;
      const place = { left: x, right: x + 0.1 * size, baseline: turn === 90 ? -left : right };
      return createWord({ ...first!, ...place, text: readingOrder(text), angle, mark: undefined }, first!.order);
    }),
  );
}
