import {
  airportByCode,
  airportByDestination,
  areasByName,
  placeById,
  placesByName,
  regionByProvince,
  standInByName,
} from './generated/table.js';
import { areaKeyOf, nameKeyOf } from './key.js';
import { isArea, isRegion, type Area, type GeoPlace } from './place.js';

type TownRow = [string, string | null, string, number, number, string, number, string | null, string?];
type AreaRow = [name: string, zone: string | null, mainTown: string, bounds: Area['bounds']];

/** The towns and areas that a name may mean, likeliest first. Empty for a name that is left to the geocoder. */
export function placesNamed(name: string): (GeoPlace | Area)[] {
  const ids = lookUp<(number | string)[]>(placesByName, nameKeyOf(name));
  // "Washington State" and "the Bahamas".
  if (!ids) return areaKeyOf(name) === nameKeyOf(name) ? [] : areasNamed(name);
  return ids.map((id) => (typeof id === 'string' ? area(id)! : town(id))).filter((found) => !repeatsCountry(found));
}

/** The countries and regions that have this name or code. */
export function areasNamed(name: string): Area[] {
  return (lookUp<string[]>(areasByName, areaKeyOf(name)) ?? []).map((id) => area(id)!);
}

export function airportCoded(code: string): { place: GeoPlace; isLarge: boolean } | undefined {
  const found = lookUp<[number, boolean]>(airportByCode, code.toUpperCase());
  return found && { place: town(found[0]), isLarge: found[1] };
}

/** The airport that is named after this island or resort, or is known to serve it. */
export function airportServing(name: string): GeoPlace | undefined {
  const id = lookUp<number>(airportByDestination, nameKeyOf(name));
  return id === undefined ? undefined : town(id);
}

/** The region of the Italian province with this code. */
export function regionOfProvince(code: string): Area | undefined {
  return area(lookUp<string>(regionByProvince, code.toUpperCase()) ?? '');
}

/** The proper spelling of an island or district, such as Bali, that the table answers with one of its towns. */
export function standInFor(name: string): string | undefined {
  return lookUp<string>(standInByName, nameKeyOf(name));
}

export function countryName(code: string): string {
  return area(code)?.name ?? code;
}

export function countryOf(found: GeoPlace | Area): string | null {
  return isArea(found) ? found.id.slice(0, 2) : found.country;
}

/** The table's entry for the region that a place lies in, whichever way a geocoder spells it. */
export function regionOf({ region, country }: GeoPlace): Area | undefined {
  return areasNamed(region ?? '').find(({ id }) => id.startsWith(`${country}.`));
}

/** Its own time zone, or else the only one of its region or country. */
export function zoneOf(place: GeoPlace): string | undefined {
  return place.zone ?? regionOf(place)?.zone ?? area(place.country ?? '')?.zone ?? undefined;
}

/** `Paris, Texas, United States`, which as an argument means this place again. */
export function placeLabel(found: GeoPlace | Area): string {
  const country = countryOf(found);
  const parts = [found.name, isArea(found) ? null : distinctRegion(found), country && countryName(country)];
  return [...new Set(parts.filter(Boolean))].join(', ');
}

/** A place's region, unless that only repeats its name or its country, however spelled: "Zürich, Zurich". */
function distinctRegion(place: GeoPlace): string | null {
  const known = regionOf(place);
  const repeats = nameKeyOf(place.region ?? '') === nameKeyOf(place.name) || (known && repeatsCountry(known));
  return repeats ? null : place.region;
}

/** GeoNames lists Guadeloupe and its like twice: as a territory, and as its only region. The state of México differs. */
function repeatsCountry(found: GeoPlace | Area): boolean {
  if (!isArea(found) || !isRegion(found)) return false;
  const { name, bounds } = area(countryOf(found)!)!;
  return nameKeyOf(name) === nameKeyOf(found.name) && String(bounds) === String(found.bounds);
}

function area(id: string): Area | undefined {
  const row = lookUp<AreaRow>(placeById, id);
  return row && { id, name: row[0], zone: row[1], mainTown: row[2], bounds: row[3] };
}

function town(id: number): GeoPlace {
  const [name, region, country, latitude, longitude, zone, population, district, standIn] = lookUp<TownRow>(
    placeById,
    String(id),
  )!;
  return {
    name,
    region,
    country,
    latitude,
    longitude,
    zone,
    population,
    districts: district ? [district] : [],
    standIn,
  };
}

/** Binary search over sorted lines of `key⇥JSON`, so that 70,000 names need no parsing or indexing when they load. */
function lookUp<T>(lines: string, key: string): T | undefined {
  const wanted = `${key}\t`;
  for (let [low, high] = [0, lines.length]; low < high;) {
    const start = lines.lastIndexOf('\n', ((low + high) >> 1) - 1) + 1;
    const line = lines.slice(start, lines.indexOf('\n', start));
    if (line.startsWith(wanted)) return JSON.parse(line.slice(wanted.length)) as T;
    if (line < wanted) low = start + line.length + 1;
    else high = start;
  }
  return undefined;
}
