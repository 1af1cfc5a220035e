import { groupLines, isRightToLeft, type Cell, type Line } from './lines.js';
import type { Word } from './words.js';

/** A vertical strip of white between two columns of prose, from line `first` up to but not including line `end`. */
interface Gutter {
  x: number;
  first: number;
  end: number;
}

/** Bounds the work on a page that is divided again and again. */
const MAX_DEPTH = 8;
const MIN_PROSE_LINES = 2;

/**
 * Divides a page into blocks, in reading order. Columns of prose are read one after the other. A table also has
 * gutters, but must stay whole, since its meaning is in its rows.
 */
export function splitColumns(lines: Line[], depth = 0): Line[][] {
  const gutter = depth < MAX_DEPTH ? findGutter(lines) : undefined;
  if (!gutter) return lines.length > 0 ? [lines] : [];
  const cells = lines.slice(gutter.first, gutter.end).flatMap((line) => line.cells);
  const columns = [cells.filter(({ left }) => left < gutter.x), cells.filter(({ left }) => left >= gutter.x)];
  if (isRightToLeft(cells.map(({ text }) => text).join(''))) columns.reverse();
  return [
    lines.slice(0, gutter.first),
    ...columns.map((column) => groupLines(column.flatMap(({ words }) => words))),
    lines.slice(gutter.end),
  ].flatMap((block) => splitColumns(block, depth + 1));
}

/** The tallest gutter. */
function findGutter(lines: Line[]): Gutter | undefined {
  if (!lines.some(({ cells }) => cells.length > 1) && !hasSideBySide(lines)) return undefined;
  const prose = new Set(lines.flatMap(({ cells }) => cells.filter(isProse)));
  let best: Gutter | undefined;
  for (const x of candidates(prose)) {
    let first = 0;
    for (let end = 0; end <= lines.length; end++) {
      if (lines[end]?.cells.every(({ left, right }) => right <= x || left >= x)) continue;
      const gutter = end - first >= MIN_PROSE_LINES ? trim(lines, { x, first, end }, prose) : undefined;
      const isTaller = gutter && (!best || gutter.end - gutter.first > best.end - best.first);
      if (isTaller && dividesProse(lines.slice(gutter.first, gutter.end), x, prose)) best = gutter;
      first = end + 1;
    }
  }
  return best;
}

/** Columns whose baselines differ share no line. */
function hasSideBySide(lines: Line[]): boolean {
  return lines.some(({ cells }, index) => index > 0 && cells[0]!.left > lines[index - 1]!.cells[0]!.right);
}

/** Whether a cell is long and wordy enough to be a line of a paragraph. */
function isProse({ words, text, left, right }: Cell): boolean {
  if (right - left < 7 * words[0]!.size) return false;
  return (words.length >= 4 || /[\u0e00-\u0eff\u3000-\u9fff]/.test(text)) && !/^(?:\D*\d){12}\P{L}*$/u.test(text);
}

/** The places just left of where several lines of prose begin, and just right of where right-to-left ones do. */
function candidates(prose: Set<Cell>): number[] {
  const counts = new Map<number, number>();
  let firstEnd = Infinity;
  for (const { text, left, right } of prose) {
    const x = Math.round((/[\u0590-\u08ff]/.test(text) ? right + 3 : left - 3) / 2) * 2;
    counts.set(x, (counts.get(x) ?? 0) + 1);
    firstEnd = Math.min(firstEnd, right);
  }
  return [...counts].flatMap(([x, count]) => (count >= MIN_PROSE_LINES && x > firstEnd ? x : [])).sort((a, b) => a - b);
}

/** Leaves out what only happens to share the gutter above and below the prose, such as a footer or a wide table. */
function trim(lines: Line[], { x, first, end }: Gutter, prose: Set<Cell>): Gutter | undefined {
  const run = lines.slice(first, end);
  const hasProse = ({ cells }: Line): boolean => cells.some((cell) => prose.has(cell));
  let top = run.findIndex(hasProse);
  let bottom = run.findLastIndex(hasProse);
  if (top < 0) return undefined;
  const adjoins = (line: Line | undefined, neighbour: Line): boolean =>
    line !== undefined && line.cells.length <= 3 && Math.abs(line.baseline - neighbour.baseline) < 2.2 * line.size;
  while (adjoins(run[top - 1], run[top]!)) top--;
  while (adjoins(run[bottom + 1], run[bottom]!)) bottom++;
  return { x, first: first + top, end: first + bottom + 1 };
}

function dividesProse(lines: Line[], x: number, prose: Set<Cell>): boolean {
  const cells = lines.flatMap((line) => line.cells);
  const sides = [cells.filter(({ left }) => left < x), cells.filter(({ left }) => left >= x)];
  const proseSides = sides.map((side) => side.filter((cell) => prose.has(cell)));
  const isMostlyProse = (share: number): boolean =>
    proseSides.every((side, index) => side.length >= MIN_PROSE_LINES && width(side) >= share * width(sides[index]!));
  const isBoxed = proseSides.every((side) => shareOf(side, ({ words }) => words[0]!.isRuled) > 0.5);
  if (!isMostlyProse(0.5) || isBoxed) return false;

  // The order of drawing is the best witness: a table is drawn row by row, and columns one after the other.
  const drawn = cells.map((cell) => cell.words[0]!).sort((a, b) => a.order - b.order);
  const crosses = (word: Word, index: number): boolean => index > 0 && word.left < x !== drawn[index - 1]!.left < x;
  const crossings = drawn.filter(crosses).length;
  if (crossings <= 1 || (lines.length >= 6 && crossings <= 2 + lines.length / 12)) return true;

  // Some programs draw columns line by line. Then the columns must be equally wide, and their sentences run on.
  const [first, second] = proseSides.map((side) => side.reduce((most, cell) => Math.max(most, width([cell])), 0));
  const isEven = Math.min(first!, second!) > 0.8 * Math.max(first!, second!);
  const runsOn = proseSides.every((side) => shareOf(side, ({ text }) => /^[\p{Ll}\p{Lo}]/u.test(text)) > 0.3);
  return lines.length >= 5 && crossings > lines.length && isMostlyProse(0.75) && isEven && runsOn;
}

function shareOf(cells: Cell[], test: (cell: Cell) => boolean | undefined): number {
  return cells.filter(test).length / cells.length;
}

function width(cells: Cell[]): number {
  return cells.reduce((sum, { left, right }) => sum + right - left, 0);
}
