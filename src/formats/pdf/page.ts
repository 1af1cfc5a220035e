import { constants, inflateSync } from 'node:zlib';
import type { DocumentPart } from '../format.js';
import { readAnnotations } from './annotations.js';
import { layOut } from './layout.js';
import type { Box, PdfDocument, Pdfium } from './pdfium.js';
import { readWords } from './words.js';

const [OBJECT_TEXT, OBJECT_IMAGE, OBJECT_FORM] = [1, 3, 5];
/** The share of a page that pictures cover in a scan, and that a picture needs to get a mark. */
const MIN_SCAN_COVER = 0.5;
const MIN_PICTURE_COVER = 0.005;
/** The most characters that pass for a stamp, such as a court's filing header or an e-signature's notice. */
const MAX_STAMP_CHARACTERS = 400;

const CORRUPT_PAGE = 'text is missing, as this page is corrupt';

interface Graphics {
  /** The share of the page that each image covers. */
  images: number[];
  /** How many paths and shadings there are. */
  drawings: number;
}

export function readPage(pdfium: Pdfium, document: PdfDocument, index: number): Omit<DocumentPart, 'location'> {
  const { api } = pdfium;
  const page = api.FPDF_LoadPage(document.handle, index);
  if (!page) return { text: '', warning: CORRUPT_PAGE };
  try {
    api.FPDF_GetPageBoundingBox(page, pdfium.out);
    const bounds = pdfium.box();
    const { words, characters, unmapped } = readWords(pdfium, page, bounds);
    const { images, drawings } = readGraphics(pdfium, page, bounds);
    const isPicture = images.reduce((sum, cover) => sum + cover, 0) >= MIN_SCAN_COVER;
    const invisible = words.filter((word) => word.invisible);
    // OCR puts what it recognised behind the picture, as invisible text.
    const isRecognised = images.length > 0 && 2 * invisible.length > words.length;
    const shown = isRecognised || invisible.length === 0 ? words : words.filter((word) => !word.invisible);
    const scanned =
      (characters === 0 && images.length + drawings > 0) ||
      (isPicture && !isRecognised && characters <= MAX_STAMP_CHARACTERS) ||
      (2 * unmapped > characters && words.some(({ text }) => text.includes('\ufffd')));

    const marks = readAnnotations(pdfium, document, page, shown);
    if (!isRecognised && invisible.length > 0) marks.push(`[hidden: ${layOut(invisible)}]`);
    const pictures = scanned || isRecognised ? 0 : images.filter((cover) => cover >= MIN_PICTURE_COVER).length;
    if (pictures > 0) marks.unshift(pictures > 1 ? `[${pictures} images]` : '[image]');
    const text = [layOut(shown), ...marks].filter(Boolean).join('\n');

    let warning: string | undefined;
    if (unmapped > 0.1 * characters) warning = 'some characters may be wrong, as a font does not name them';
    else if (isRecognised) warning = 'text recognised from a picture, which may have errors';
    else if (!text && !scanned) warning = hasCorruptStream(pdfium, document, index) ? CORRUPT_PAGE : 'blank';
    return { text, warning, scanned, softWrapped: true };
  } finally {
    api.FPDF_ClosePage(page);
  }
}

function readGraphics(pdfium: Pdfium, page: number, { left, top, right, bottom }: Box): Graphics {
  const { api, out } = pdfium;
  const graphics: Graphics = { images: [], drawings: 0 };
  const visit = (object: number, scale: number): void => {
    const type = api.FPDFPageObj_GetType(object);
    if (type !== OBJECT_IMAGE && type !== OBJECT_FORM) {
      if (type !== OBJECT_TEXT) graphics.drawings++;
      return;
    }
    // An image fills the unit square, so the determinant of its matrix is its area.
    api.FPDFPageObj_GetMatrix(object, out);
    const area = scale * Math.abs(pdfium.float(0) * pdfium.float(3) - pdfium.float(1) * pdfium.float(2));
    if (type === OBJECT_IMAGE) graphics.images.push(area);
    const members = type === OBJECT_FORM ? api.FPDFFormObj_CountObjects(object) : 0;
    for (let index = 0; index < members; index++) visit(api.FPDFFormObj_GetObject(object, index), area);
  };
  const [total, scale] = [api.FPDFPage_CountObjects(page), 1 / ((right - left) * (top - bottom))];
  for (let index = 0; index < total; index++) visit(api.FPDFPage_GetObject(page, index), scale);
  return graphics;
}

/**
 * PDFium takes a stream that it cannot decompress for an empty one, and gives no access to it. So the page is saved
 * alone, which copies its streams as they are, and zlib is asked.
 */
function hasCorruptStream(pdfium: Pdfium, document: PdfDocument, index: number): boolean {
  const { api } = pdfium;
  const copy = api.FPDF_CreateNewDocument();
  const writer = api.PDFiumExt_OpenFileWriter();
  api.FPDF_ImportPages(copy, document.handle, pdfium.key(String(index + 1)), 0);
  api.PDFiumExt_SaveAsCopy(copy, writer);
  const saved = pdfium.read((address, length) =>
    address ? api.PDFiumExt_GetFileWriterData(writer, address, length) : api.PDFiumExt_GetFileWriterSize(writer),
  );
  api.PDFiumExt_CloseFileWriter(writer);
  api.FPDF_CloseDocument(copy);
  const streams = saved
    .toString('latin1')
    .matchAll(/\/Filter ?\[? ?\/FlateDecode[^>]{0,200}\/Length (\d+)[^>]{0,200}>>stream\r\n/g);
  return [...streams].some(({ 0: head, 1: length, index }) => {
    const start = index + head.length;
    try {
      inflateSync(saved.subarray(start, start + Number(length)), {
        maxOutputLength: 65_536,
        finishFlush: constants.Z_SYNC_FLUSH,
      });
      return false;
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === 'Z_DATA_ERROR';
    }
  });
}
