import { PhotonImage, resize, SamplingFilter } from '@silvia-odwyer/photon-node';

export interface Scaling {
  longestSide: number;
  maxBytes: number;
  /** As EXIF has it, from 1 to 8. */
  orientation: number;
  /** Whether to try PNG first, which keeps a screenshot's text sharp. */
  lossless: boolean;
}

export interface Scaled {
  bytes: Uint8Array;
  mimeType: string;
  width: number;
  height: number;
}

const JPEG_QUALITY = 80;

export function scaleImage(bytes: Buffer, { longestSide, maxBytes, orientation, lossless }: Scaling): Scaled {
  // They live in WebAssembly's memory, which no collector looks after.
  const made: PhotonImage[] = [];
  const kept = (image: PhotonImage): PhotonImage => (made.push(image), image);
  try {
    let image = kept(PhotonImage.new_from_byteslice(bytes));
    let scale = longestSide / Math.max(image.get_width(), image.get_height());
    for (;;) {
      const scaled = (side: number): number => Math.max(1, Math.round(side * scale));
      if (scale < 1)
        image = kept(resize(image, scaled(image.get_width()), scaled(image.get_height()), SamplingFilter.Triangle));
      const shown = kept(uprightOnWhite(image, orientation));
      const size = { width: shown.get_width(), height: shown.get_height() };
      const png = lossless ? shown.get_bytes() : undefined;
      if (png && png.length <= maxBytes) return { ...size, bytes: png, mimeType: 'image/png' };
      const jpeg = shown.get_bytes_jpeg(JPEG_QUALITY);
      if (jpeg.length <= maxBytes) return { ...size, bytes: jpeg, mimeType: 'image/jpeg' };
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
