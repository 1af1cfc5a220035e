import { imageSize } from 'image-size';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';

/** Models shrink a larger image themselves, and refuse some. */
export const LONGEST_SIDE = 2000;
/** Each takes several bytes once decoded, however small the file is. */
const MAX_PIXELS = 64_000_000;

export interface Header {
  width: number;
  height: number;
  /** As EXIF has it, from 1 to 8. */
  orientation: number;
  isPhoto: boolean;
}

export function headerOf(bytes: Buffer, shown: string): Header {
  const { width, height, orientation, type } = parse(bytes, shown);
  if (width * height <= MAX_PIXELS) return { width, height, orientation: orientation || 1, isPhoto: type === 'jpg' };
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
