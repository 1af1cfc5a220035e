import { imageSize } from 'image-size';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';

/** Model APIs scale down a larger image anyway, or refuse it. */
export const MAX_SIDE_PIXELS = 2000;
/** Stops a decompression bomb: a decoded pixel takes four bytes, however small the file is. */
const MAX_PIXELS = 64_000_000;

/** The EXIF orientation of an image that needs no rotating or mirroring. */
export const UPRIGHT = 1;

interface ImageHeader {
  width: number;
  height: number;
  /** The EXIF orientation, from 1 to 8. */
  orientation: number;
  isJpeg: boolean;
}

/** Decodes no pixels, and refuses an image that has too many. */
export function readImageHeader(bytes: Buffer, shown: string): ImageHeader {
  const { width, height, orientation, type } = parse(bytes, shown);
  if (width * height <= MAX_PIXELS)
    return { width, height, orientation: orientation || UPRIGHT, isJpeg: type === 'jpg' };
  throw new ToolError(
    'too_large',
    `${quote(shown)} is ${width}x${height}, over the limit of ${MAX_PIXELS / 1e6} megapixels.`,
  );
}

function parse(bytes: Buffer, shown: string): ReturnType<typeof imageSize> {
  try {
    return imageSize(bytes);
  } catch {
    throw new ToolError('unsupported', `${quote(shown)} is a corrupt image: its header gives no size.`);
  }
}
