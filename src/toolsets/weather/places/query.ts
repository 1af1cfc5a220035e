import { areaKeyOf } from './key.js';
import { isArea, type Area, type GeocoderHit } from './place.js';
import { areasNamed, countryOf, regionOf } from './table.js';

/** One interpretation of the typed text: a name, and the countries and regions that it must lie in. */
export interface PlaceQuery {
  name: string;
  qualifiers: Qualifier[];
}

interface Qualifier {
  text: string;
  /** Every area that the text may mean: `CA` is Canada and California. */
  areas: Area[];
}

/** Each query may cost a geocoder request. */
const MAX_QUERIES = 3;
/** Territories with a code of their own, which people also place in the larger country. */
const PART_OF: Record<string, string> = {
  HK: 'CN',
  MO: 'CN',
  PR: 'US',
  GU: 'US',
  VI: 'US',
  RE: 'FR',
  GP: 'FR',
  MQ: 'FR',
};

/**
 * The interpretations of `typed`: first the whole name ("Port Washington"), then with last words as areas ("Paris
 * France").
 */
export function parsePlaceQueries(typed: string): PlaceQuery[] {
  const parts = typed.normalize('NFKC').split(/[,،、;]/);
  const [name = '', ...rest] = parts.map((part) => part.replace(/\s+/g, ' ').trim()).filter(Boolean);
  const qualifiers = rest.flatMap(qualifiersIn);
  return splits(name)
    .slice(0, MAX_QUERIES)
    .map(([head, ...tail]) => ({ name: head!, qualifiers: [...tail.map(qualifier), ...qualifiers] }));
}

function qualifier(text: string): Qualifier {
  return { text, areas: areasNamed(text) };
}

/** "IL USA" is two qualifiers. A postal code beside a region, as in "IL 62701", is dropped. */
function qualifiersIn(part: string): Qualifier[] {
  const texts = splits(part.replace(/ \d{4,6}(-\d{4})?(?= |$)/, '')).find(([head]) => areasNamed(head!).length > 0);
  return (texts ?? [part]).map(qualifier);
}

/** `[text]`, then with one more area split off its end each time. The longest area name wins: "West Virginia". */
function splits(text: string): string[][] {
  const words = text.split(' ');
  for (let at = 1; at < words.length; at++) {
    const tail = words.slice(at).join(' ');
    const area = tail.replace(/(?<=^[A-Z]{2}) \d{5}$/i, '');
    if (areasNamed(area).length === 0) continue;
    return [[text], ...splits(words.slice(0, at).join(' ')).map((head) => [...head, area])];
  }
  return [[text]];
}

export function matchesQualifiers(found: GeocoderHit | Area, { qualifiers }: PlaceQuery): boolean {
  return qualifiers.every((each) => inCountry(found, each) || (!isArea(found) && inRegion(found, each)));
}

/**
 * Whether an ambiguous two-letter code names the hit's region. In "Richmond, CA", California is likelier than Canada.
 */
export function namesRegionOf(hit: GeocoderHit, { qualifiers }: PlaceQuery): boolean {
  return qualifiers.some((each) => each.areas.length > 1 && each.text.length === 2 && inRegion(hit, each));
}

/** The one country that the qualifiers allow, if there is just one. */
export function onlyCountry({ qualifiers }: PlaceQuery): string | undefined {
  const allowed = qualifiers.map(({ areas }) => new Set(areas.map((area) => countryOf(area)!)));
  const [country] = allowed.find(({ size }) => size === 1) ?? [];
  return country;
}

function inCountry(found: GeocoderHit | Area, { areas }: Qualifier): boolean {
  const country = countryOf(found) ?? '';
  return areas.some(({ id }) => id === country || id === PART_OF[country]);
}

function inRegion(hit: GeocoderHit, { text, areas }: Qualifier): boolean {
  const key = areaKeyOf(text);
  const region = areaKeyOf(hit.region ?? '');
  if (region === key && key !== '') return true;
  if (areas.length > 0 && areas.some(({ id }) => id === regionOf(hit)?.id)) return true;
  // "Calif." and "Mass", but not "India" for Indiana.
  if (areas.length === 0 && key.length >= 3 && region.startsWith(key)) return true;
  // The name of a country or US state does not match a county of the same name, unless "county" was typed.
  const isWellKnown = areas.some(({ id }) => /^(..|US\..*)$/.test(id)) && !/county/i.test(text);
  return !isWellKnown && [...(hit.districts ?? []), ...(hit.postcodes ?? [])].some((name) => areaKeyOf(name) === key);
}
