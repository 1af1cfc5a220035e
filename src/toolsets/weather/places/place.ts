/** A spot to get the weather for, from the table, a geocoder or coordinates. */
export interface GeoPlace {
  name: string;
  region: string | null;
  /** The ISO code. */
  country: string | null;
  latitude: number;
  longitude: number;
  /** An IANA time zone. */
  zone?: string | undefined;
  population?: number | undefined;
  /** The counties and districts that it lies in. */
  districts?: string[];
  /** For a county: the town whose weather stands for it. */
  standIn?: string | undefined;
}

/** A geocoder's result, with the other names that it can be matched by. */
export interface GeocoderHit extends GeoPlace {
  /** Its name in other languages. */
  translations?: string[];
  postcodes?: string[];
  /** Set for a continent or a large island, whose coordinates are only its centre. */
  wide?: boolean;
  /** Set for a mountain, a lake, an island or a park. A peak has its height in metres. */
  landmark?: { height: number } | undefined;
}

/** A country or a region: too wide to have one weather. */
export interface Area {
  /** Like `US` or `US.TX`. */
  id: string;
  name: string;
  /** Its time zone, if it has only one. */
  zone: string | null;
  mainTown: string;
  bounds: [south: number, west: number, north: number, east: number];
}

/** How far a place may be from the city or county that is typed after it, as in "Brooklyn, NYC". */
export const NEARBY_KM = 50;
const KM_PER_DEGREE = 111.2;

type Point = Pick<GeoPlace, 'latitude' | 'longitude'>;

/** On a flat map, which is close enough over a few hundred kilometres. */
export function distanceKm(from: Point, to: Point): number {
  const east = (to.longitude - from.longitude) * Math.cos((from.latitude * Math.PI) / 180);
  return Math.hypot(east, to.latitude - from.latitude) * KM_PER_DEGREE;
}

export function isArea(found: GeoPlace | Area): found is Area {
  return 'id' in found;
}

/** As opposed to a country or a territory. */
export function isRegion({ id }: Area): boolean {
  return id.includes('.');
}

export function townsAmong(found: (GeoPlace | Area)[]): GeoPlace[] {
  return found.filter((each): each is GeoPlace => !isArea(each));
}
