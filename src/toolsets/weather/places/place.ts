/** A spot to get the weather for, from the table, a geocoder or coordinates. */
export interface Place {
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

/** What a geocoder found, with all else that it may be known by. */
export interface Hit extends Place {
  /** Its name in other languages. */
  translations?: string[];
  /** The counties and districts that it lies in. */
  districts?: string[];
  postcodes?: string[];
  /** A continent or the like, whose coordinates are only its middle. */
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

export function isArea(found: Place | Area): found is Area {
  return 'id' in found;
}

export function townsAmong(found: (Place | Area)[]): Place[] {
  return found.filter((each): each is Place => !isArea(each));
}
