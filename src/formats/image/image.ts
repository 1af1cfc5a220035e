import type { Host } from '../../core/host.js';
import { bytesBetween, measure, type ByteSource, type Cancellable } from '../byte-source.js';
import { extract } from '../extract/extractor.js';
import type { ImageFormat } from '../registry.js';
import { MAX_SIDE_PIXELS, readImageHeader, UPRIGHT } from './header.js';

/** A copy has only the first. A scan or a fax is often a TIFF of several pages. */
const MAY_HAVE_FRAMES = ['image/tiff', 'image/gif'];

export interface ImageContents {
  kind: 'image';
  bytes: Buffer;
  mimeType: string;
  /** Set if this is a converted or scaled copy, to tell the model so. */
  note?: string;
}

/** The file's own bytes if clients can show them as they are, or else an upright copy within `maxBytes`. */
export async function readImage(
  host: Host,
  source: ByteSource,
  { mimeType, needsConversion }: ImageFormat,
  maxBytes: number,
  call: Cancellable,
): Promise<ImageContents> {
  if ((await measure(source, maxBytes)) <= maxBytes && !needsConversion) {
    const bytes = await bytesBetween(source, 0, source.size);
    const { width, height, orientation } = readImageHeader(bytes, source.shown);
    if (Math.max(width, height) <= MAX_SIDE_PIXELS && orientation === UPRIGHT)
      return { kind: 'image', bytes, mimeType };
  }
  const copy = await extract(host, source, 'image', { maxBytes }, call);
  const rest = MAY_HAVE_FRAMES.includes(mimeType) ? ' Any further pages or frames are not shown.' : '';
  const note = `[A copy at ${copy.size}. The file is ${mimeType} at ${copy.originalSize}.${rest}]`;
  return { kind: 'image', bytes: Buffer.from(copy.bytes), mimeType: copy.mimeType, note };
}
