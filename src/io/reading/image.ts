import { imageSize } from 'image-size';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import type { Host } from '../host.js';
import { extract } from './extract/extractor.js';
import { wholeOf, type Pace, type Source } from './source.js';

/** Models shrink a larger image themselves, and refuse some. */
const LONGEST_SIDE = 2000;
/** Each takes several bytes once decoded, however small the file is. */
const MOST_PIXELS = 64_000_000;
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
  source: Source,
  mimeType: string,
  maxBytes: number,
  pace: Pace,
): Promise<Image> {
  const bytes = await wholeOf(source);
  const { width, height, orientation = 1 } = sizeOf(bytes, source.shown);
  const fits = bytes.length <= maxBytes && Math.max(width, height) <= LONGEST_SIDE;
  if (fits && orientation === 1 && TYPES_THAT_CLIENTS_SHOW.includes(mimeType))
    return { kind: 'image', bytes, mimeType };
  if (width * height > MOST_PIXELS) {
    throw new ToolError(
      'too_large',
      `${quote(source.shown)} is ${width}x${height}, over the limit of ${MOST_PIXELS / 1e6} megapixels.`,
    );
  }
  const scaling = { longestSide: LONGEST_SIDE, maxBytes, orientation, lossless: mimeType !== 'image/jpeg' };
  const copy = await extract(host, { job: 'image', bytes, shown: source.shown, scaling }, pace);
  const original = orientation >= 5 ? `${height}x${width}` : `${width}x${height}`;
  const note = `[A copy at ${copy.width}x${copy.height}. The file is ${mimeType} at ${original}.]`;
  return { kind: 'image', bytes: Buffer.from(copy.bytes), mimeType: copy.mimeType, note };
}

function sizeOf(bytes: Buffer, shown: string): { width: number; height: number; orientation?: number } {
  try {
    return imageSize(bytes);
  } catch {
    throw new ToolError('unsupported', `${quote(shown)} is a corrupt image: its header gives no size.`);
  }
}
