import { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import type { GeoPlace } from './place.js';

const NUMBER = String.raw`(?:\d+(?:\.\d+)?|\.\d+)`;
const ANGLE = String.raw`[+-]?${NUMBER}(?: ?°(?: ?${NUMBER} ?'(?: ?${NUMBER} ?")?)?)?`;
const LABEL = String.raw`(?:lat(?:itude)?|lon(?:g|gitude)?|lng) ?[:=]? ?`;
/** A compass letter stands before both angles or after both. */
const PAIRS = [String.raw`(?:${LABEL})?${ANGLE}(?: ?[nsew])?`, String.raw`[nsew] ?${ANGLE}`].map(
  (half) => new RegExp(String.raw`^(${half})(?: ?[,;/] ?| |(?<=[nsew]))(${half})$`),
);

/** Reads `-6.2, 106.8`, `6.2°S 106.8°E`, `6°12'S 106°48'E`, `lat -6.2 lon 106.8` and `-6,2; 106,8`. */
export function parseCoordinates(typed: string): GeoPlace | undefined {
  const text = tidy(typed);
  const halves = PAIRS.map((pair) => pair.exec(text)?.slice(1)).find(Boolean);
  // "114 55" is a postal code.
  if (!halves || /^\d+ \d+$/.test(text)) return undefined;
  const axes = halves.map(axisOf);
  if (axes[0] === 'longitude' || axes[1] === 'latitude') halves.reverse();
  const [latitude, longitude] = halves.map(degreesOf) as [number, number];
  if ((axes[0] && axes[0] === axes[1]) || !(Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180)) {
    throw new ToolError(
      'invalid_arguments',
      `${quote(typed)} is no point on Earth.`,
      'Give the latitude (-90 to 90) and then the longitude (-180 to 180), like "-6.2, 106.8".',
    );
  }
  return { name: `${latitude}, ${longitude}`, region: null, country: null, latitude, longitude };
}

function tidy(typed: string): string {
  const text = typed
    .replace(/[º˚]/g, '°')
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[−–]/g, '-')
    .replace(/[′’]/g, "'")
    .replace(/''|”/g, '"')
    .replace(/^geo:|^@|[()[\]]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
  const hasDecimalCommas = !text.includes('.') && /\d,\d.*[ ;/].*\d,\d/.test(text);
  return hasDecimalCommas ? text.replace(/(?<=\d),(?=\d)/g, '.') : text;
}

function axisOf(half: string): 'latitude' | 'longitude' | undefined {
  if (/^(lon|lng|[ew])|[ew]$/.test(half)) return 'longitude';
  return /^(lat|[ns])|[ns]$/.test(half) ? 'latitude' : undefined;
}

/** NaN for an invalid angle, such as one with 61 minutes, or `-6 N`. */
function degreesOf(half: string): number {
  const [degrees = 0, minutes = 0, seconds = 0] = half.match(/[\d.]+/g)!.map(Number);
  if (minutes >= 60 || seconds >= 60 || (half.includes('-') && /^[ne]|[ne]$/.test(half))) return NaN;
  const size = Number((degrees + minutes / 60 + seconds / 3600).toFixed(5));
  return /-|^[sw]|[sw]$/.test(half) && size > 0 ? -size : size;
}
