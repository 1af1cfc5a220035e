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
}

/** A geocoder's result, with the other names that it can be matched by. */
export interface GeocoderHit extends GeoPlace {
  /** Its name in other languages. */
  translations?: string[];
  /** The counties and districts that it lies in. */
  districts?: string[];
  postcodes?: string[];
  /** Set for a continent or a large island, whose coordinates are only its centre. */
  wide?: boolean;
}

/** A country or a region: too wide to have one weather. */
export interface Area {
  /** Like `US` or `US.TX`. */
  id: string;
  name: string;
  /** Its time zone, if it has only one. */
  zone: string | null;
  mainTown: string;
}

export function isArea(found: GeoPlace | Area): found is Area {
  return 'id' in found;
}

export function townsAmong(found: (GeoPlace | Area)[]): GeoPlace[] {
  return found.filter((each): each is GeoPlace => !isArea(each));
}
