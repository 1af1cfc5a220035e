// Picks one of the places that a name may mean, or refuses to.
import { distance } from 'fastest-levenshtein';
import { quote } from '../../../core/text.js';
import { ambiguous, runnersUp, tooWide, tooWideHit } from './alternatives.js';
import { keyOf } from './key.js';
import { isArea, townsAmong, type Hit, type Place } from './place.js';
import { fits, namesRegionOf, type Reading } from './query.js';
import { labelOf, meaningsOf, standInFor } from './table.js';

export interface Choice {
  place: Place;
  /** The labels of other places that may have been meant. */
  alternatives: string[];
  note?: string;
}

/** How many times as large a place must be to win on a less likely reading of what was typed. */
const LONG_ODDS = 20;
/** How many times as large a place must be to be chosen without a name to go by. */
const CLEAR_LEAD = 5;
/** How many times as large a town must be to pass a namesake that the geocoder, which favours seats, put first. */
const OVERTAKING_LEAD = 2;
/** A town this large keeps its own name against any alias: Monterey against Monterrey. */
const SURE_POPULATION = 20_000;

export function chooseFromTable(reading: Reading): Choice | undefined {
  const { name } = reading;
  const meanings = meaningsOf(name);
  const fitting = meanings.filter((found) => fits(found, reading));
  const [first] = fitting;
  if (!first) return undefined;
  const towns = townsAmong(fitting);
  // Whoever takes the trouble to type "San José" does not mean San Jose.
  const accented = /[^ -~]/.test(name) && keyOf(first.name) === keyOf(name) && !isArea(first);
  const favourite =
    towns.find((town) => namesRegionOf(town, reading)) ??
    towns.find((town) => accented && town.name.toLowerCase() === name.toLowerCase());
  const place = favourite && (isArea(first) || size(favourite) * LONG_ODDS > size(first)) ? favourite : first;
  if (isArea(place)) throw tooWide(fitting);
  const standIn = place === meanings[0] && standInFor(name);
  return {
    place,
    alternatives: runnersUp(fitting, place),
    ...(standIn && { note: `${place.name} stands for ${standIn}.` }),
  };
}

/** A geocoder also gives what only begins like the name, and what has it as one of many aliases. */
export function chooseFromHits(hits: Hit[], reading: Reading): Choice | undefined {
  const key = keyOf(reading.name);
  const weight = (hit: Hit): number => size(hit) * (namesRegionOf(hit, reading) ? LONG_ODDS : 1);
  const fitting = hits.filter((hit) => fits(hit, reading)).sort((a, b) => weight(b) - weight(a));
  const named = fitting.filter((hit) => [hit.name, ...(hit.translations ?? [])].some((name) => keyOf(name) === key));
  if (/\d/.test(key) && named.length === 0) return chooseByPostcode(fitting, reading);
  const loose = fitting.filter((hit) => !named.includes(hit) && !continuesWord(hit.name, key));
  const place =
    hits.find((hit) => named.includes(hit) && weight(hit) * OVERTAKING_LEAD > weight(named[0]!)) ?? loose[0];
  if (!place) return undefined;
  if (place.wide) throw tooWideHit(place);

  const others = loose.filter((hit) => labelOf(hit) !== labelOf(place));
  if (named.includes(place)) {
    const larger = others.filter((hit) => weight(hit) > weight(place) * CLEAR_LEAD);
    if (larger.length > 0 && size(place) < SURE_POPULATION)
      throw ambiguous(reading.name, [...larger.slice(0, 2), ...named]);
    return { place, alternatives: runnersUp([...larger.slice(0, 1), ...named], place) };
  }
  if (!resembles(place.name, key)) return undefined;
  if (others.some((hit) => weight(hit) * CLEAR_LEAD > weight(place))) throw ambiguous(reading.name, loose);
  const note = `This is the geocoder's match for ${quote(reading.name)}, which is not its own name.`;
  return { place, alternatives: runnersUp(loose, place), note };
}

/** As "Venice" does "Venezia", and "Dayton" does not "Venice". Across scripts, there is no telling. */
function resembles(name: string, key: string): boolean {
  const own = keyOf(name);
  return !/^[a-z]+$/.test(key) || own.includes(key) || distance(own, key) <= Math.ceil(key.length / 2);
}

/** As "Paris" does to "Pari". "Garmisch-Partenkirchen" only adds a word to "Garmisch". */
function continuesWord(name: string, key: string): boolean {
  const words = name.split(/[^\p{L}\p{M}]+/u);
  return keyOf(name).startsWith(key) && !words.some((_, at) => keyOf(words.slice(0, at + 1).join(' ')) === key);
}

/** Size says nothing of which country's code was meant. */
function chooseByPostcode(hits: Hit[], reading: Reading): Choice | undefined {
  const coded = hits.filter(({ postcodes }) => postcodes?.some((code) => keyOf(code) === keyOf(reading.name)));
  const [place] = coded;
  if (coded.some(({ country }) => country !== place?.country)) throw ambiguous(reading.name, coded);
  return place && { place, alternatives: runnersUp(coded, place) };
}

/** Never zero, so that places of unknown size can be compared by ratio. */
function size({ population = 0 }: Place): number {
  return population + 100;
}
