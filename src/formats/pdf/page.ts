import type { DocumentPart } from '../format.js';
import { readAnnotations } from './annotations.js';
import { UNKNOWN } from './characters.js';
import { CORRUPT_PAGE, whyEmpty } from './damage.js';
import { readGlyphs } from './glyphs.js';
import { markRuled, readGraphics } from './graphics.js';
import { layOut } from './layout.js';
import type { PdfDocument, Pdfium } from './pdfium.js';
import { joinGlyphs } from './words.js';

/** The share of a page that pictures cover in a scan, and that a picture needs to get a mark. */
const MIN_SCAN_COVER = 0.3;
const MIN_PICTURE_COVER = 0.005;
/** What passes for a stamp on a full-page picture, such as a court's filing header. A smaller picture allows fewer. */
const MAX_STAMP_CHARACTERS = 400;

export function readPage(pdfium: Pdfium, document: PdfDocument, index: number): Omit<DocumentPart, 'location'> {
  const { api } = pdfium;
  const page = api.FPDF_LoadPage(document.handle, index);
  if (!page) return { text: '', warning: CORRUPT_PAGE };
  try {
    api.FPDF_GetPageBoundingBox(page, pdfium.out);
    const bounds = pdfium.box();
    const { glyphs, unmapped } = readGlyphs(pdfium, page, bounds);
    const characters = glyphs.length;
    const words = joinGlyphs(glyphs);
    const { images, drawings, rules, figures } = readGraphics(pdfium, page, bounds);
    markRuled(words, rules);
    const cover = images.reduce((sum, share) => sum + share, 0);
    const onPage = words.filter(({ invisible }) => invisible !== 'off page');
    // OCR puts what it recognised behind the picture, as invisible text.
    const isRecognised = images.length > 0 && 2 * onPage.filter((word) => word.invisible).length > onPage.length;
    const shown = isRecognised ? onPage : onPage.filter((word) => !word.invisible);
    const hidden = words.filter(({ invisible }) => (isRecognised ? invisible === 'off page' : invisible));
    const scanned =
      (characters === 0 && images.length + drawings > 0) ||
      (cover >= MIN_SCAN_COVER && !isRecognised && characters <= MAX_STAMP_CHARACTERS * Math.min(cover, 1)) ||
      (2 * unmapped > characters && words.some(({ text }) => text.includes(UNKNOWN)));

    const marks = readAnnotations(pdfium, document, page, shown);
    if (hidden.length > 0) marks.push(`[hidden: ${layOut(hidden)}]`);
    if (!scanned && figures.hasFigure(shown)) marks.unshift('[drawing]');
    if (!scanned && !isRecognised) marks.unshift(...imageMark(images, cover));
    const text = [layOut(shown), ...marks].filter(Boolean).join('\n');

    let warning: string | undefined;
    if (unmapped > 0.1 * characters) warning = 'some characters may be wrong, as a font does not name them';
    else if (isRecognised) warning = 'text recognised from a picture, which may have errors';
    else if (!text && !scanned) warning = whyEmpty(pdfium, document, index);
    return { text, warning, scanned, softWrapped: true };
  } finally {
    api.FPDF_ClosePage(page);
  }
}

function imageMark(images: number[], cover: number): string[] {
  if (cover > 0.8) return ['[image: fills the page, and may hold more text]'];
  const pictures = images.filter((share) => share >= MIN_PICTURE_COVER).length;
  return pictures === 0 ? [] : [pictures > 1 ? `[${pictures} images]` : '[image]'];
}
