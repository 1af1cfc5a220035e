import { notAnImageError, selectPages, type DocumentFormat, type InputFile, type PageRange } from '../format.js';
import { encodePixels, type EncodedImage } from './scale.js';

/** Small print is legible at this size, and model APIs scale down a larger page. */
const PAGE_SIDE_PIXELS = 1600;
/** A page of print fits in this as a JPEG. */
const PAGE_BYTES = 190_000;

export interface PageImages {
  images: EncodedImage[];
  /** All the pages that were asked for. The images are of the first of them. */
  numbers: number[];
  total: number;
}

/** As many of `pages` as fit in `maxBytes`, and at least one. */
export async function renderPages(
  file: InputFile,
  format: DocumentFormat,
  pages: PageRange[] | undefined,
  maxBytes: number,
): Promise<PageImages> {
  const reader = await format.load();
  if (!reader.renderPage) throw notAnImageError(file.shown);
  let total = 0;
  for await (const { location } of reader.readParts(file, { pages })) {
    if (location?.unit !== 'page') continue;
    total = location.total;
    break;
  }
  const numbers = selectPages(pages, total, file.shown);
  const shown = numbers.slice(0, Math.max(1, Math.floor(maxBytes / PAGE_BYTES)));
  const images: EncodedImage[] = [];
  for (const number of shown) {
    images.push(encodePixels(await reader.renderPage(file, number, PAGE_SIDE_PIXELS), maxBytes / shown.length));
  }
  return { images, numbers, total };
}
