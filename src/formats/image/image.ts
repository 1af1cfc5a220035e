import type { Host } from '../../core/host.js';
import { bytesBetween, type ByteSource, type Cancellable } from '../byte-source.js';
import { extract } from '../extract/extractor.js';
import { headerOf, LONGEST_SIDE } from './header.js';

const TYPES_THAT_CLIENTS_SHOW = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

export interface Image {
  kind: 'image';
  bytes: Buffer;
  mimeType: string;
  /** What was done to it, if anything. */
  note?: string;
}

/** The image as it is if clients can take that, or else a copy within `maxBytes`. */
export async function fittedImage(
  host: Host,
  source: ByteSource,
  mimeType: string,
  maxBytes: number,
  call: Cancellable,
): Promise<Image> {
  if (source.size <= maxBytes && TYPES_THAT_CLIENTS_SHOW.includes(mimeType)) {
    const bytes = await bytesBetween(source, 0, source.size);
    const { width, height, orientation } = headerOf(bytes, source.shown);
    if (Math.max(width, height) <= LONGEST_SIDE && orientation === 1) return { kind: 'image', bytes, mimeType };
  }
  const copy = await extract(host, source, { job: 'image', maxBytes }, call);
  const note = `[A copy at ${copy.size}. The file is ${mimeType} at ${copy.originalSize}.]`;
  return { kind: 'image', bytes: Buffer.from(copy.bytes), mimeType: copy.mimeType, note };
}
