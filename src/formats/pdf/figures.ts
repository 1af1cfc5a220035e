import type { Box } from './geometry.js';
import type { Pdfium } from './pdfium.js';
import type { Word } from './words.js';

const SEGMENT_MOVE = 2;
/** In points: how far the curves and slanted lines of a page must run to be a figure, and a bar's least thickness. */
const MIN_SLANT = 60;
const MIN_BAR_THICKNESS = 3;
/** An outline with a smaller share of slant in its width and height is a box with rounded corners. */
const MIN_SLANT_SHARE = 0.06;
const MIN_BARS = 3;
/** Bounds the work of comparing bars with words. */
const MAX_BOXES = 2000;

interface Outline extends Box {
  /** The sum, over its segments, of the lesser of their width and height. It is 0 for a rectangle. */
  slant: number;
}

/** Tells a chart or a diagram that is drawn with paths from the lines and the shading of a table. */
export class FigureDetector {
  private slant = 0;
  private readonly boxes: Box[] = [];

  constructor(private readonly pdfium: Pdfium) {}

  /** `scale` is that of the form which holds the path. */
  add(path: number, scale: number): void {
    if (this.slant >= MIN_SLANT) return;
    for (const outline of readOutlines(this.pdfium, path, scale)) {
      const width = outline.right - outline.left;
      const height = outline.top - outline.bottom;
      if (outline.slant > MIN_SLANT_SHARE * (width + height)) this.slant += outline.slant;
      else if (Math.min(width, height) >= MIN_BAR_THICKNESS && this.boxes.length < MAX_BOXES) this.boxes.push(outline);
    }
  }

  hasFigure(words: Word[]): boolean {
    if (this.slant >= MIN_SLANT) return true;
    // Highlighted lines and merged cells also differ in length, but they have text at their start.
    const isBehindText = ({ left, top, right, bottom }: Box): boolean =>
      words.some(
        (word) =>
          word.left > left - 1 &&
          word.left < Math.min(right, left + word.size) &&
          -word.baseline > bottom &&
          -word.baseline < top,
      );
    const upright = barGroups(this.boxes, ({ left, top, right, bottom }) => [bottom, right - left, top]);
    const lying = barGroups(this.boxes, ({ left, top, right, bottom }) => [left, top - bottom, right]);
    return [...upright, ...lying].some((bars) => bars.filter((bar) => !isBehindText(bar)).length >= MIN_BARS);
  }
}

/** Boxes that stand on one axis and are equally thick, one of each length. */
function barGroups(boxes: Box[], measure: (box: Box) => [axis: number, thickness: number, end: number]): Box[][] {
  const groups = new Map<string, Map<number, Box>>();
  for (const box of boxes) {
    const [axis, thickness, end] = measure(box).map(Math.round);
    const key = `${axis} ${thickness}`;
    groups.set(key, (groups.get(key) ?? new Map<number, Box>()).set(end!, box));
  }
  return [...groups.values()].flatMap((group) => (group.size >= MIN_BARS ? [[...group.values()]] : []));
}

/** One for each subpath, since a program may draw all bars of a series as one path. */
function readOutlines(pdfium: Pdfium, path: number, scale: number): Outline[] {
  const { api, out } = pdfium;
  // The matrix stays in floats 0 to 5, and each point is read into 6 and 7.
  api.FPDFPageObj_GetMatrix(path, out);
  const outlines: Outline[] = [];
  let lastX = 0;
  let lastY = 0;
  for (let index = 0, total = api.FPDFPath_CountSegments(path); index < total; index++) {
    const segment = api.FPDFPath_GetPathSegment(path, index);
    api.FPDFPathSegment_GetPoint(segment, out + 24, out + 28);
    const x = scale * (pdfium.float(0) * pdfium.float(6) + pdfium.float(2) * pdfium.float(7) + pdfium.float(4));
    const y = scale * (pdfium.float(1) * pdfium.float(6) + pdfium.float(3) * pdfium.float(7) + pdfium.float(5));
    const outline = outlines.at(-1);
    if (!outline || api.FPDFPathSegment_GetType(segment) === SEGMENT_MOVE) {
      outlines.push({ left: x, top: y, right: x, bottom: y, slant: 0 });
    } else {
      outline.slant += Math.min(Math.abs(x - lastX), Math.abs(y - lastY));
      outline.left = Math.min(outline.left, x);
      outline.top = Math.max(outline.top, y);
      outline.right = Math.max(outline.right, x);
      outline.bottom = Math.min(outline.bottom, y);
    }
    lastX = x;
    lastY = y;
  }
  return outlines;
}
