import {
  checkUnpackedSize,
  selectPages,
  type DocumentEntry,
  type DocumentPart,
  type InputFile,
  type PartOptions,
  type Pixels,
} from '../format.js';
import { readPage } from './page.js';
import { loadPdfium } from './pdfium.js';

const FORM_TYPE_XFA_ONLY = 2;
const XFA_WARNING = 'the content is an XFA form, which only Adobe Reader shows; the user must print it to a new PDF';
/** Pixels for each point, or 216 dpi. More would only enlarge a small page. */
const MAX_SCALE = 3;
const BITMAP_BGRA = 4;
const WHITE = 0xffffffff;
const RENDER_ANNOTATIONS = 0x01;
const RENDER_AS_RGBA = 0x10;

export async function* readParts(file: InputFile, { pages }: PartOptions): AsyncGenerator<DocumentPart> {
  const pdfium = await loadPdfium();
  const document = pdfium.open(file);
  try {
    const total = pdfium.api.FPDF_GetPageCount(document.handle);
    if (total <= 0) throw new Error('it has no pages');
    const isXfa = pdfium.api.FPDF_GetFormType(document.handle) === FORM_TYPE_XFA_ONLY;
    const numbers = selectPages(pages, total, file.shown);
    let length = 0;
    for (const [index, number] of numbers.entries()) {
      const part = readPage(pdfium, document, number - 1);
      checkUnpackedSize((length += part.text.length), file.shown);
      yield { location: { unit: 'page', number, total }, ...part, ...(isXfa && { warning: XFA_WARNING }) };
      file.progress(index + 1, numbers.length);
    }
  } finally {
    document.close();
  }
}

export async function renderPage(file: InputFile, number: number, maxSide: number): Promise<Pixels> {
  const pdfium = await loadPdfium();
  const { api } = pdfium;
  const { handle, form, close } = pdfium.open(file);
  const cleanups = [close];
  try {
    selectPages([{ first: number, last: number }], api.FPDF_GetPageCount(handle), file.shown);
    const page = api.FPDF_LoadPage(handle, number - 1);
    if (!page) throw new Error(`page ${number} cannot be read`);
    cleanups.push(() => api.FPDF_ClosePage(page));
    const sides = [api.FPDF_GetPageWidthF(page), api.FPDF_GetPageHeightF(page)];
    const scale = Math.min(maxSide / Math.max(...sides), MAX_SCALE);
    const [width, height] = sides.map((side) => Math.round(side * scale) || 1) as [number, number];
    const pixels = pdfium.allocate(4 * width * height);
    const bitmap = api.FPDFBitmap_CreateEx(width, height, BITMAP_BGRA, pixels, 4 * width);
    cleanups.push(
      () => api.free(pixels),
      () => api.FPDFBitmap_Destroy(bitmap),
    );
    api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
    const target = [bitmap, page, 0, 0, width, height, 0, RENDER_ANNOTATIONS | RENDER_AS_RGBA];
    if (form) api.FORM_OnAfterLoadPage(page, form);
    api.FPDF_RenderPageBitmap(...target);
    if (form) {
      api.FPDF_FFLDraw(form, ...target);
      api.FORM_OnBeforeClosePage(page, form);
    }
    return { width, height, rgba: new Uint8Array(pdfium.bytes(pixels, 4 * width * height)) };
  } finally {
    for (const cleanup of cleanups.reverse()) cleanup();
  }
}

/** The embedded files, such as the XML of an electronic invoice. */
export async function readEntries(file: InputFile): Promise<DocumentEntry[]> {
  const pdfium = await loadPdfium();
  const { api, out } = pdfium;
  const { handle, close } = pdfium.open(file);
  try {
    let unpacked = 0;
    return Array.from({ length: api.FPDFDoc_GetAttachmentCount(handle) }, (_, index) => {
      const attachment = api.FPDFDoc_GetAttachment(handle, index);
      const name = pdfium.string((...buffer) => api.FPDFAttachment_GetName(attachment, ...buffer));
      const bytes = pdfium.read((...buffer) => {
        const size = api.FPDFAttachment_GetFile(attachment, ...buffer, out) && pdfium.bytes(out, 4).readUInt32LE();
        checkUnpackedSize(unpacked + size, file.shown);
        return size;
      });
      unpacked += bytes.length;
      return { name, size: bytes.length, read: () => bytes };
    });
  } finally {
    close();
  }
}
