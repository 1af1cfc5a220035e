import { splitColumns } from './columns.js';
import { splitDirections } from './directions.js';
import { groupLines, isRightToLeft, type Cell, type Line } from './lines.js';
import type { Word } from './words.js';

/** In font sizes, from baseline to baseline. */
const MIN_PARAGRAPH_GAP = 1.9;
const COLUMN_GAP = 2;
/** Keeps tiny type on a huge page from becoming a flood of spaces. */
const MAX_GRID_COLUMNS = 400;

/** Words as plain text in reading order, with the columns of tables kept by spaces. */
export function layOut(words: Word[]): string {
  return splitDirections(words)
    .flatMap((group) => splitColumns(groupLines(group)))
    .map((block) => printBlock(inReadingDirection(block)))
    .join('\n\n');
}

/** Mirrors a right-to-left block, so that each row begins with its first cell. */
function inReadingDirection(lines: Line[]): Line[] {
  if (!isRightToLeft(lines.map(({ cells }) => cells.map(({ text }) => text).join('')).join(''))) return lines;
  const mirror = (cell: Cell): Cell => ({ ...cell, left: -cell.right, right: -cell.left });
  return lines.map((line) => ({ ...line, cells: line.cells.map(mirror).reverse() }));
}

function printBlock(lines: Line[]): string {
  const starts = alignCells(lines);
  return lines
    .map(({ cells, baseline, size }, index) => {
      const above = lines[index - 1];
      const isApart = above && baseline - above.baseline > MIN_PARAGRAPH_GAP * Math.max(size, above.size);
      let text = '';
      let column = 0;
      for (const cell of cells) {
        const spaces = Math.max((starts.get(cell) ?? 0) - column, text ? COLUMN_GAP : 0);
        text += ' '.repeat(spaces) + cell.text;
        column += spaces + cell.text.length;
      }
      return isApart && (cells.length === 1 || above.cells.length === 1) ? `\n${text}` : text;
    })
    .join('\n');
}

/**
 * The column of text at which each cell starts: in proportion to its place on the page, and past every cell of any row
 * that is wholly to its left. So a figure never slips under the heading of the column before its own.
 */
function alignCells(lines: Line[]): Map<Cell, number> {
  const starts = new Map<Cell, number>();
  const inRows = lines.flatMap(({ cells }) => (cells.length > 1 ? cells : []));
  if (inRows.length === 0) return starts;
  const byLeft = lines.flatMap(({ cells }) => cells).sort((a, b) => a.left - b.left);
  const byRight = inRows.sort((a, b) => a.right - b.right);
  const margin = byLeft[0]!.left;
  const letterWidths = Float64Array.from(inRows, ({ left, right, text }) => (right - left) / text.length).sort();
  const unit = Math.max(letterWidths[inRows.length >> 1]!, (byLeft.at(-1)!.left - margin) / MAX_GRID_COLUMNS, 0.1);
  let passed = 0;
  let free = 0;
  for (const cell of byLeft) {
    for (let before; (before = byRight[passed]) && before.right < cell.left; passed++) {
      free = Math.max(free, starts.get(before)! + before.text.length + COLUMN_GAP);
    }
    starts.set(cell, Math.max(Math.min(free, MAX_GRID_COLUMNS), Math.round((cell.left - margin) / unit)));
  }
  return starts;
}
