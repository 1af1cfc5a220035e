// Picks one of the places that a name may mean, or refuses to.
import { distance } from 'fastest-levenshtein';
import { quote } from '../../../core/text.js';
import { alternativeLabels, ambiguousPlace, tooWide, tooWideHit } from './alternatives.js';
import { nameKeyOf } from './key.js';
import { isArea, isRegion, townsAmong, type Area, type GeocoderHit, type GeoPlace } from './place.js';
import { matchesQualifiers, namesRegionOf, type PlaceQuery } from './query.js';
import { countryOf, placeLabel, placesNamed, standInFor } from './table.js';

export interface PlaceChoice {
  place: GeoPlace;
  /** The labels of other places that may have been meant. */
  alternatives: string[];
  note?: string | undefined;
}

/** A town in the region that a two-letter code names wins, unless another match has this many times its population. */
const REGION_MATCH_WEIGHT = 20;
/** A match with this many times the population of another clearly outranks it. */
const DOMINANCE_RATIO = 5;
/**
 * A town needs this many times the population to pass a namesake that the geocoder, which favours capitals, put first.
 */
const RERANK_RATIO = 2;
/** A town this large wins over a larger one that has its name only as an alias: Monterey over Monterrey. */
const UNAMBIGUOUS_POPULATION = 20_000;
/** The same against a larger town whose name is nothing like it, and which may match only by the start of an alias. */
const VILLAGE_POPULATION = 5000;
/** An area whose towns lie within this many degrees, such as Rarotonga or Saint Lucia, has one weather. */
const COMPACT_DEGREES = 0.8;
/** A high peak counts this many times more if "Mount" was typed. */
const MOUNT_WEIGHT = 3;
const HIGH_PEAK_METRES = 2000;
const LANDMARK_POPULATION = 300;

export function chooseFromTable(query: PlaceQuery): PlaceChoice | undefined {
  const { name } = query;
  const candidates = placesNamed(name);
  const fitting = candidates.filter((found) => matchesQualifiers(found, query));
  const [first] = fitting;
  if (!first) return undefined;
  const towns = townsAmong(fitting);
  // Accents are typed on purpose: "San José" does not mean San Jose.
  const accented = /[^ -~]/.test(name) && nameKeyOf(first.name) === nameKeyOf(name) && !isArea(first);
  const favourite =
    towns.find((town) => namesRegionOf(town, query)) ??
    towns.find((town) => accented && town.name.toLowerCase() === name.toLowerCase());
  const place = favourite && (isArea(first) || size(favourite) * REGION_MATCH_WEIGHT > size(first)) ? favourite : first;
  if (isArea(place)) return chooseMainTown(place, fitting);
  const alternatives = alternativeLabels(fitting, place);
  const wider = place === candidates[0] && standInFor(name);
  const notes = [
    wider && `${place.name} stands for ${wider}.`,
    place.standIn && `${place.standIn} stands for ${place.name}.`,
    query.postcode && alternatives.length > 0 && 'The postal code was not checked.',
  ];
  return { place, alternatives, note: notes.filter(Boolean).join(' ') || undefined };
}

/**
 * The town that stands for a compact area. A wide area is refused, and so is a name that several areas share, except
 * that a country outranks a small region: Saint Lucia is also a village's council in Malta.
 */
function chooseMainTown(area: Area, fitting: (GeoPlace | Area)[]): PlaceChoice {
  const [south, , north] = area.bounds;
  const isRival = (other: Area): boolean => other !== area && (isRegion(area) || !isRegion(other) || !isCompact(other));
  const place = townsAmong(placesNamed(area.mainTown)).find(
    (town) => town.country === countryOf(area) && town.latitude > south && town.latitude < north,
  );
  if (!isCompact(area) || !place || fitting.filter(isArea).some(isRival)) throw tooWide(fitting);
  const others = fitting.filter((found) => !isArea(found) || countryOf(found) !== countryOf(area));
  const alternatives = alternativeLabels(others, place);
  return { place, alternatives, note: `${place.name} stands for ${area.name}.` };
}

function isCompact({ bounds: [south, west, north, east] }: Area): boolean {
  return Math.max(north - south, east - west) < COMPACT_DEGREES;
}

/** Picks among a geocoder's hits, which also include prefix matches and matches on an alias. */
export function chooseFromHits(hits: GeocoderHit[], query: PlaceQuery): PlaceChoice | undefined {
  const key = nameKeyOf(query.name);
  const asksForPeak = /^(mt|mount)\b/i.test(query.name);
  const weight = (hit: GeocoderHit): number =>
    size(hit) *
    (namesRegionOf(hit, query) ? REGION_MATCH_WEIGHT : 1) *
    (asksForPeak && (hit.landmark?.height ?? 0) >= HIGH_PEAK_METRES ? MOUNT_WEIGHT : 1);
  const qualified = hits.filter((hit) => matchesQualifiers(hit, query)).sort((a, b) => weight(b) - weight(a));
  const coded = qualified.filter(({ postcodes }) => query.postcode && postcodes?.includes(query.postcode));
  const fitting = coded.length > 0 ? coded : qualified;
  const named = fitting.filter((hit) => namesOf(hit).some((name) => nameKeyOf(name) === key));
  if (/\d/.test(key) && named.length === 0) return chooseByPostcode(fitting, query);
  const loose = fitting.filter((hit) => !named.includes(hit) && !continuesWord(hit.name, key));
  const isAlike = (hit: GeocoderHit): boolean => resembles(hit.name, key);
  // "St Anton" is the first words of St Anton am Arlberg, and only the start of some alias of other hits.
  const shortened = loose.find(
    (hit) => nameKeyOf(hit.name).startsWith(key) && weight(hit) * DOMINANCE_RATIO > weight(loose[0]!),
  );
  const exact = hits.find((hit) => named.includes(hit) && weight(hit) * RERANK_RATIO > weight(named[0]!));
  const place = exact ?? shortened ?? loose[0];
  if (!place) return undefined;
  if (place.wide) throw tooWideHit(place);

  const others = loose.filter((hit) => placeLabel(hit) !== placeLabel(place));
  if (named.includes(place)) {
    const larger = others.filter((hit) => weight(hit) > weight(place) * DOMINANCE_RATIO);
    const alike = larger.filter(isAlike);
    const offered = [...alike.slice(0, 2), ...named, ...larger.slice(0, 1)];
    if (larger.length > 0 && size(place) < (alike.length > 0 ? UNAMBIGUOUS_POPULATION : VILLAGE_POPULATION))
      throw ambiguousPlace(query.name, offered);
    return { place, alternatives: alternativeLabels(offered, place) };
  }
  if (!isAlike(place)) return undefined;
  const rivals = shortened ? others.filter(isAlike) : others;
  if (rivals.some((hit) => weight(hit) * DOMINANCE_RATIO > weight(place))) throw ambiguousPlace(query.name, loose);
  const note = `This is the geocoder's match for ${quote(query.name)}, which is not its own name.`;
  return { place, alternatives: alternativeLabels(loose, place), note };
}

/** People say Everest for Mount Everest, Tahoe for Lake Tahoe, and either half of Aoraki/Mount Cook. */
function namesOf({ name, translations = [], landmark }: GeocoderHit): string[] {
  const short = /^(Mount|Mont|Monte|Lake|Isle of|Isla|Cerro) | (Peak|Mountain|Lake|Island|National Park)$/;
  return [name, ...translations, ...(landmark ? [name.replace(short, ''), ...name.split('/')] : [])];
}

/**
 * Whether the names are similar: "Venice" and "Venezia" are, "Venice" and "Dayton" are not. A non-Latin key always
 * passes.
 */
function resembles(name: string, key: string): boolean {
  const own = nameKeyOf(name);
  return !/^[a-z]+$/.test(key) || own.includes(key) || distance(own, key) <= Math.ceil(key.length / 2);
}

/**
 * Whether `key` is a prefix of `name` that ends mid-word: "Pari" of "Paris", but not "Garmisch" of
 * "Garmisch-Partenkirchen".
 */
function continuesWord(name: string, key: string): boolean {
  const words = name.split(/[^\p{L}\p{M}]+/u);
  return nameKeyOf(name).startsWith(key) && !words.some((_, at) => nameKeyOf(words.slice(0, at + 1).join(' ')) === key);
}

/** A postcode found in several countries is ambiguous, whatever the populations. */
function chooseByPostcode(hits: GeocoderHit[], query: PlaceQuery): PlaceChoice | undefined {
  const coded = hits.filter(({ postcodes }) => postcodes?.some((code) => nameKeyOf(code) === nameKeyOf(query.name)));
  const [place] = coded;
  if (coded.some(({ country }) => country !== place?.country)) throw ambiguousPlace(query.name, coded);
  return place && { place, alternatives: alternativeLabels(coded, place) };
}

/**
 * How well known a place is likely to be: its population, made non-zero so that places of unknown size can be compared
 * by ratio. A high peak counts as a small town, and another landmark as a village.
 */
function size({ population = 0, landmark }: GeocoderHit): number {
  const asTown = landmark && (landmark.height >= HIGH_PEAK_METRES ? landmark.height * 3 : LANDMARK_POPULATION);
  return Math.max(population, asTown ?? 0) + 100;
}
