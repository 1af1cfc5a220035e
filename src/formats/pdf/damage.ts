import { constants, inflateSync } from 'node:zlib';
import type { PdfDocument, Pdfium } from './pdfium.js';

export const CORRUPT_PAGE = 'text is missing, as this page is corrupt';

/** How much of a stream is inflated to see whether it is damaged. */
const MAX_INFLATED_BYTES = 64 * 1024;

/** The warning for a page on which nothing was found. */
export function whyEmpty(pdfium: Pdfium, document: PdfDocument, index: number): string {
  if (hasCorruptStream(pdfium, document, index)) return CORRUPT_PAGE;
  // PDFium repairs a damaged file in silence, and a page whose contents it did not find is then empty.
  const isIntact = pdfium.api.FPDF_DocumentHasValidCrossReferenceTable(document.handle);
  return isIntact ? 'blank' : 'blank or lost, as the file is corrupt';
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
        maxOutputLength: MAX_INFLATED_BYTES,
        finishFlush: constants.Z_SYNC_FLUSH,
      });
      return false;
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === 'Z_DATA_ERROR';
    }
  });
}
