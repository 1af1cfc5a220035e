/** In PDF units, with y upwards. */
export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export const RADIANS = Math.PI / 180;
/** By whole degrees. */
export const COSINES = Float64Array.from({ length: 360 }, (_, angle) => Math.cos(angle * RADIANS));
export const SINES = Float64Array.from({ length: 360 }, (_, angle) => Math.sin(angle * RADIANS));

/** A box of the page, in the coordinates of words that are written at `angle`. */
export function turn({ left, top, right, bottom }: Box, angle: number): Box {
  const cos = COSINES[angle]!;
  const sin = SINES[angle]!;
  const x1 = left * cos + top * sin;
  const x2 = right * cos + bottom * sin;
  const y1 = left * sin - top * cos;
  const y2 = right * sin - bottom * cos;
  return { left: Math.min(x1, x2), top: Math.min(y1, y2), right: Math.max(x1, x2), bottom: Math.max(y1, y2) };
}
