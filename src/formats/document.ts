import { LRUCache } from 'lru-cache';
import { ToolError } from '../core/errors.js';
import { limits } from '../core/limits.js';
import { listMembers, visibleMembers, type Member } from './archives/members.js';
import { sourceInMemory } from './byte-source.js';
import type { DocumentText } from './extract/document-text.js';
import { extract } from './extract/extractor.js';
import type { DocumentFormat, PageRange } from './format.js';
import type { PageImages } from './image/pages.js';
import type { EncodedImage } from './image/scale.js';
import { formatPages } from './page-ranges.js';
import type { Reading } from './reading.js';
import { pageBudget, readText } from './text/paging.js';

/** Bounds the length of a note that lists pages. */
const MAX_NOTE_RANGES = 20;
/** Reserved for the note on scanned pages, not counting the path and the entry that it repeats. */
const SCAN_NOTE_BYTES = 600;
/** A page drawn in fewer bytes would be illegible. */
const MIN_IMAGE_BYTES = 100_000;
const MAX_RECENT_DOCUMENTS = 16;
const RECENT_MS = 5 * 60_000;

export interface DocumentContents {
  kind: 'document';
  text: string;
  /** Of the pages that the text's last note names. */
  images?: EncodedImage[];
}

/** Recently extracted text, so that paging through a long document extracts it once. */
class RecentDocuments extends LRUCache<string, DocumentText> {
  constructor() {
    // lru-cache refuses a size of 0.
    const sizeCalculation = ({ text }: DocumentText): number => text.length + 1;
    super({
      max: MAX_RECENT_DOCUMENTS,
      maxSize: limits.wholeFileBytes,
      sizeCalculation,
      ttl: RECENT_MS,
      ttlAutopurge: true,
    });
  }
}

/** A document's text and the list of its attachments, paged like any text. Scanned pages in that part come as images. */
export async function readDocument(
  reading: Reading,
  format: DocumentFormat,
  mediaBytes: number,
): Promise<DocumentContents> {
  const { source, options, page } = reading;
  if (options.as === 'image') return readAsImages(reading, format, mediaBytes);
  const { text, scans, entries } = await extractText(reading, format);
  const attachments = await visibleMembers(entries, reading);
  const whole = attachments.size
    ? Buffer.concat([text, Buffer.from(`\n\n${listMembers(attachments, 'attachment')}`)])
    : text;

  const noteBytes = scans.length > 0 ? SCAN_NOTE_BYTES + Buffer.byteLength(callForImages(reading, [])) : 0;
  const budget = pageBudget(page, Math.max(0, page.maxBytes - noteBytes), page.nextPart);
  const part = await readText(sourceInMemory(whole, source.shown), { ...options, encoding: undefined }, budget);
  const lines = new Set(scans.length > 0 ? part.split('\n') : []);
  const scanned = scans.filter(({ heading }) => lines.has(heading)).map(({ number }) => number);
  if (scanned.length === 0) return { kind: 'document', text: part };

  const { note, images } = await showScans(reading, format, scanned, options.as === 'text' ? 0 : mediaBytes);
  return { kind: 'document', text: `${part}\n[${note}]`, images };
}

export async function attachmentsOf({ host, source, page }: Reading, format: DocumentFormat): Promise<Member[]> {
  const entries = await extract(host, source, 'entries', { format: format.name }, page);
  return entries.map((entry, index) => ({
    ...entry,
    open: async (shown, use) =>
      use(sourceInMemory(await extract(host, source, 'entry', { format: format.name, index }, page), shown)),
  }));
}

async function extractText(reading: Reading, format: DocumentFormat): Promise<DocumentText> {
  const { host, source, page, options } = reading;
  const { pages, sheet, formulas } = options;
  const wanted = { format: format.name, pages, sheet, formulas, encoding: format.textFile && options.encoding };
  const cache = host.service(RecentDocuments);
  const key = JSON.stringify([source.shown, reading.version?.(), wanted]);
  const extracted = cache.get(key) ?? (await extract(host, source, 'text', wanted, page));
  if (reading.version) cache.set(key, extracted);
  return extracted;
}

async function readAsImages(reading: Reading, format: DocumentFormat, maxBytes: number): Promise<DocumentContents> {
  const { images, numbers, total } = await render(reading, format, reading.options.pages, maxBytes);
  const rest = numbers.slice(images.length);
  const next = rest.length > 0 ? ` For the next part, ${callForImages(reading, rest)}` : '';
  return { kind: 'document', text: `[${namePages(numbers.slice(0, images.length))} of ${total}.${next}]`, images };
}

async function showScans(
  reading: Reading,
  format: DocumentFormat,
  numbers: number[],
  maxBytes: number,
): Promise<{ note: string; images?: EncodedImage[] }> {
  if (maxBytes < MIN_IMAGE_BYTES) return { note: `To see the scanned pages, ${callForImages(reading, numbers)}` };
  try {
    const ranges = numbers.map((number) => ({ first: number, last: number }));
    const { images } = await render(reading, format, ranges, maxBytes);
    const rest = numbers.slice(images.length);
    const shown = `${namePages(numbers.slice(0, images.length))} ${images.length > 1 ? 'follow as images' : 'follows as an image'}.`;
    return {
      note: rest.length ? `${shown} To see the other scanned pages, ${callForImages(reading, rest)}` : shown,
      images,
    };
  } catch (error) {
    // The text of the other pages is still worth having.
    if (!(error instanceof ToolError) || reading.page.signal.aborted) throw error;
    return { note: `The scanned pages could not be drawn: ${error.message}` };
  }
}

function render(
  { host, source, page }: Reading,
  format: DocumentFormat,
  pages: PageRange[] | undefined,
  maxBytes: number,
): Promise<PageImages> {
  return extract(host, source, 'pageImages', { format: format.name, pages, maxBytes }, page);
}

function namePages(numbers: number[]): string {
  return `${numbers.length > 1 ? 'Pages' : 'Page'} ${formatPages(numbers)}`;
}

function callForImages({ file, entry }: Reading, numbers: number[]): string {
  const args = { path: file.shown, entry, pages: formatPages(numbers, MAX_NOTE_RANGES), as: 'image' };
  return `call read_file with ${JSON.stringify(args)}`;
}
