import { PhotonImage, resize, SamplingFilter } from '@silvia-odwyer/photon-node';
import type { Pixels } from '../format.js';
import { MAX_SIDE_PIXELS, readImageHeader, UPRIGHT } from './header.js';

export interface EncodedImage {
  bytes: Uint8Array;
  mimeType: string;
}

export interface ScaledImage extends EncodedImage {
  /** Such as `800x600`. */
  size: string;
  originalSize: string;
}

const JPEG_QUALITY = 80;
/** A JPEG's size is only roughly proportional to its area, so each retry aims a little low. */
const RETRY_MARGIN = 0.9;
const RGBA_BYTES = 4;

/** An upright, opaque copy within `MAX_SIDE_PIXELS` and `maxBytes`. */
export function scaleImage(bytes: Buffer, shown: string, maxBytes: number): ScaledImage {
  const { width, height, orientation, isJpeg } = readImageHeader(bytes, shown);
  const originalSize = swapsAxes(orientation) ? `${height}x${width}` : `${width}x${height}`;
  // PNG keeps the text of a screenshot sharp.
  return { ...encode(PhotonImage.new_from_byteslice(bytes), orientation, !isJpeg, maxBytes), originalSize };
}

/** A JPEG within `maxBytes`. */
export function encodePixels({ rgba, width, height }: Pixels, maxBytes: number): EncodedImage {
  return encode(new PhotonImage(rgba, width, height), UPRIGHT, false, maxBytes);
}

/** Frees `original`. */
function encode(
  original: PhotonImage,
  orientation: number,
  prefersPng: boolean,
  maxBytes: number,
): EncodedImage & { size: string } {
  // Photon's images live in WebAssembly memory, which the garbage collector does not see.
  const allocated: PhotonImage[] = [];
  const track = (image: PhotonImage): PhotonImage => {
    allocated.push(image);
    return image;
  };
  try {
    let image = track(original);
    let scale = MAX_SIDE_PIXELS / Math.max(image.get_width(), image.get_height());
    for (;;) {
      if (scale < 1) image = track(resizeBy(image, scale));
      const copy = track(uprightOnWhite(image, orientation));
      const size = `${copy.get_width()}x${copy.get_height()}`;
      const png = prefersPng ? copy.get_bytes() : undefined;
      if (png && png.length <= maxBytes) return { size, bytes: png, mimeType: 'image/png' };
      const jpeg = copy.get_bytes_jpeg(JPEG_QUALITY);
      if (jpeg.length <= maxBytes) return { size, bytes: jpeg, mimeType: 'image/jpeg' };
      scale = RETRY_MARGIN * Math.sqrt(maxBytes / jpeg.length);
    }
  } finally {
    for (const image of allocated) image.free();
  }
}

function resizeBy(image: PhotonImage, scale: number): PhotonImage {
  const scaled = (side: number): number => Math.max(1, Math.round(side * scale));
  return resize(image, scaled(image.get_width()), scaled(image.get_height()), SamplingFilter.Triangle);
}

/** EXIF orientations 5 to 8 include a quarter turn. */
function swapsAxes(orientation: number): boolean {
  return orientation >= 5;
}

/**
 * Applies the EXIF orientation, since the copy has no EXIF data, and composites onto white, since JPEG would make
 * transparent pixels black.
 */
function uprightOnWhite(image: PhotonImage, orientation: number): PhotonImage {
  const [width, height, from] = [image.get_width(), image.get_height(), image.get_raw_pixels()];
  const mirrorX = [2, 3, 7, 8].includes(orientation);
  const mirrorY = [3, 4, 6, 7].includes(orientation);
  const transpose = swapsAxes(orientation);
  const to = new Uint8Array(from.length).fill(255);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const source = RGBA_BYTES * ((mirrorY ? height - 1 - y : y) * width + (mirrorX ? width - 1 - x : x));
      const target = RGBA_BYTES * (transpose ? x * height + y : y * width + x);
      const opacity = from[source + 3]! / 255;
      for (let channel = 0; channel < 3; channel++) {
        to[target + channel] = 255 - (255 - from[source + channel]!) * opacity;
      }
    }
  }
  return transpose ? new PhotonImage(to, height, width) : new PhotonImage(to, width, height);
}
