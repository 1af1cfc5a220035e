import { PhotonImage, resize, SamplingFilter } from '@silvia-odwyer/photon-node';
import { headerOf, LONGEST_SIDE } from './header.js';

export interface Scaled {
  bytes: Uint8Array;
  mimeType: string;
  /** Such as `800x600`. */
  size: string;
  originalSize: string;
}

const JPEG_QUALITY = 80;

export function scaleImage(bytes: Buffer, shown: string, maxBytes: number): Scaled {
  const { width, height, orientation, isPhoto } = headerOf(bytes, shown);
  const originalSize = orientation >= 5 ? `${height}x${width}` : `${width}x${height}`;
  // They live in WebAssembly's memory, which no collector looks after.
  const made: PhotonImage[] = [];
  const kept = (image: PhotonImage): PhotonImage => (made.push(image), image);
  try {
    let image = kept(PhotonImage.new_from_byteslice(bytes));
    let scale = LONGEST_SIDE / Math.max(width, height);
    for (;;) {
      const scaled = (side: number): number => Math.max(1, Math.round(side * scale));
      if (scale < 1)
        image = kept(resize(image, scaled(image.get_width()), scaled(image.get_height()), SamplingFilter.Triangle));
      const copy = kept(uprightOnWhite(image, orientation));
      const sizes = { size: `${copy.get_width()}x${copy.get_height()}`, originalSize };
      // PNG keeps the text of a screenshot sharp.
      const png = isPhoto ? undefined : copy.get_bytes();
      if (png && png.length <= maxBytes) return { ...sizes, bytes: png, mimeType: 'image/png' };
      const jpeg = copy.get_bytes_jpeg(JPEG_QUALITY);
      if (jpeg.length <= maxBytes) return { ...sizes, bytes: jpeg, mimeType: 'image/jpeg' };
      scale = 0.9 * Math.sqrt(maxBytes / jpeg.length);
    }
  } finally {
    for (const image of made) image.free();
  }
}

/** The new file has no EXIF data to turn a phone's photo, and JPEG would make what is transparent black. */
function uprightOnWhite(image: PhotonImage, orientation: number): PhotonImage {
  const [width, height, from] = [image.get_width(), image.get_height(), image.get_raw_pixels()];
  const mirrorX = [2, 3, 7, 8].includes(orientation);
  const mirrorY = [3, 4, 6, 7].includes(orientation);
  const swapAxes = orientation >= 5;
  const to = new Uint8Array(from.length).fill(255);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const source = 4 * ((mirrorY ? height - 1 - y : y) * width + (mirrorX ? width - 1 - x : x));
      const target = 4 * (swapAxes ? x * height + y : y * width + x);
      const opacity = from[source + 3]! / 255;
      for (let channel = 0; channel < 3; channel++)
        to[target + channel] = 255 - (255 - from[source + channel]!) * opacity;
    }
  }
  return swapAxes ? new PhotonImage(to, height, width) : new PhotonImage(to, width, height);
}
