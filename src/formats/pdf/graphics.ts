import { groupByAngle } from './directions.js';
import { FigureDetector } from './figures.js';
import { turn, type Box } from './geometry.js';
import { OBJECT_FORM, OBJECT_IMAGE, OBJECT_TEXT, type Pdfium } from './pdfium.js';
import type { Word } from './words.js';

/** In points. */
const MAX_RULE_WIDTH = 5;
const MAX_HAIRLINE_WIDTH = 2;
const MAX_RULE_DISTANCE = 6;
const MAX_RULES = 5000;

/** All that a page draws besides its text. */
interface Graphics {
  /** The share of the page that each image covers. */
  images: number[];
  /** How many paths and shadings there are. */
  drawings: number;
  /** The thin paths, such as the lines of a table. */
  rules: Box[];
  figures: FigureDetector;
}

export function readGraphics(pdfium: Pdfium, page: number, { left, top, right, bottom }: Box): Graphics {
  const { api, out } = pdfium;
  const graphics: Graphics = { images: [], drawings: 0, rules: [], figures: new FigureDetector(pdfium) };
  const pageScale = 1 / ((right - left) * (top - bottom));
  const visit = (object: number, scale: number): void => {
    const type = api.FPDFPageObj_GetType(object);
    if (type !== OBJECT_IMAGE && type !== OBJECT_FORM) {
      if (type === OBJECT_TEXT) return;
      graphics.drawings++;
      api.FPDFPageObj_GetBounds(object, out, out + 4, out + 8, out + 12);
      const width = pdfium.float(2) - pdfium.float(0);
      const height = pdfium.float(3) - pdfium.float(1);
      const isRule = width < MAX_RULE_WIDTH !== height < MAX_RULE_WIDTH;
      // Within a form, the bounds are not in the page's coordinates.
      if (isRule && scale === pageScale && graphics.rules.length < MAX_RULES) graphics.rules.push(pdfium.box());
      if (Math.min(width, height) > MAX_HAIRLINE_WIDTH) graphics.figures.add(object, Math.sqrt(scale / pageScale));
      return;
    }
    // An image fills the unit square, so the determinant of its matrix is its area.
    api.FPDFPageObj_GetMatrix(object, out);
    const area = scale * Math.abs(pdfium.float(0) * pdfium.float(3) - pdfium.float(1) * pdfium.float(2));
    if (type === OBJECT_IMAGE) graphics.images.push(area);
    else for (const member of pdfium.formObjects(object)) visit(member, area);
  };
  for (const object of pdfium.pageObjects(page)) visit(object, pageScale);
  return graphics;
}

/** In a tight table, only the line between two cells tells them from two words. */
export function markRuled(words: Word[], rules: Box[]): void {
  if (rules.length === 0) return;
  for (const group of groupByAngle(words)) {
    const byX = uprightRules(rules, group[0]!.angle);
    if (byX.size > 0) for (const word of group) word.isRuled = followsRule(word, byX);
  }
}

/** The rules that stand upright to text at `angle`, by their rounded x. */
function uprightRules(rules: Box[], angle: number): Map<number, Box[]> {
  const byX = new Map<number, Box[]>();
  for (const unturned of rules) {
    const rule = turn(unturned, angle);
    const x = Math.round((rule.left + rule.right) / 2);
    if (rule.right - rule.left < MAX_RULE_WIDTH && !byX.get(x)?.push(rule)) byX.set(x, [rule]);
  }
  return byX;
}

function followsRule({ left, baseline, size }: Word, byX: Map<number, Box[]>): boolean {
  const isLevel = ({ top, bottom }: Box): boolean => top < baseline - size / 3 && bottom > baseline;
  for (let distance = 0; distance <= MAX_RULE_DISTANCE; distance++) {
    if (byX.get(Math.round(left) - distance)?.some(isLevel)) return true;
  }
  return false;
}
