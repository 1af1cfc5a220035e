// Decides what each name may mean, likeliest first. A name that is left out goes to the provider's geocoder.
import { distance } from 'fastest-levenshtein';
import { areaKeyOf, keyOf } from '../../src/toolsets/weather/places/key.js';
import { isArea, type Area } from './areas.js';
import { groupBy, type Town } from './geonames.js';
import { NICKNAMES, STAND_INS } from './well-known.js';

export type Meaning = Town | Area;

/** One of a town's names. */
interface Claim {
  key: string;
  town: Town;
  own: boolean;
  allKeys: string[];
}

const LISTED_POPULATION = 100_000;
/** A town this large is kept beside a listed one of the same name. */
const NAMESAKE_POPULATION = 10_000;
/** A town this large keeps its name from being another's alias. */
const NOTABLE_POPULATION = 2_000;
/** A small town is taken into the table for its fame only with this many names, and this lead over its namesakes. */
const FAMOUS = { aliases: 25, lead: 2 };
/** A region comes before the towns of its name only if it is this many times as large. */
const REGION_LEAD = 5;
/** Countries whose regions are better known than any town of the same name, however few live in them. */
const FAMOUS_REGIONS = new Set(['US', 'CA']);

const isListed = (town: Town): boolean => town.population >= LISTED_POPULATION || town.kind === 'PPLC';
const isSeat = (town: Town): boolean => town.kind === 'PPLC' || town.kind === 'PPLA';
const resembles = (key: string, other: string): boolean => distance(key, other) <= key.length / 3;

/** How many languages have a name for a place tells Valencia in Spain from the larger one in Venezuela. */
function fame({ population, aliases, kind }: Town): number {
  return (population + 1000) * (aliases.length + 3) ** 1.1 * (kind === 'PPLC' ? 3 : kind === 'PPLX' ? 0.3 : 1);
}

export function chooseMeanings(towns: Town[], areas: Area[]): Map<string, Meaning[]> {
  const claims = groupBy(towns.flatMap(claimsOf), (claim) => claim.key);
  const regionNames = new Map(areas.map((area) => [area.id, area.otherNames]));
  const meanings = new Map<string, Meaning[]>();
  for (const [key, rivals] of claims) {
    const star = smallStar(rivals);
    const isWanted = (town: Town): boolean => isListed(town) || town === star;
    const sure = rivals.some(({ town }) => isWanted(town)) ? townsMeant(rivals, isWanted, regionNames) : [];
    if (sure.length > 0) meanings.set(key, withoutTwins(sure));
  }
  for (const area of areas) addArea(area, meanings, claims);
  for (const [label, names] of [...Object.entries(NICKNAMES), ...Object.entries(STAND_INS)]) {
    const [name, country] = label.split(', ') as [string, string];
    const town = claims.get(keyOf(name))?.find((claim) => claim.own && claim.town.country === country)?.town;
    if (!town) throw new Error(`No town is named ${label}.`);
    for (const key of names.map(keyOf)) {
      const owners = (claims.get(key) ?? []).filter(({ own, town }) => own && town.population >= NAMESAKE_POPULATION);
      meanings.set(key, [...new Set([town, ...owners.map((claim) => claim.town)])]);
    }
  }
  return meanings;
}

function claimsOf(town: Town): Claim[] {
  const own = keyOf(town.name);
  const aliases = (town.population >= NAMESAKE_POPULATION || isSeat(town) ? town.aliases : [])
    // Machine transliterations are in lower case ("ba li" for Bari), and airport codes in capitals.
    .filter((alias) => !/^([a-z]|[A-Z]{2,4}$|\d+$|.$)/.test(alias))
    .flatMap((alias) => (/..[市시]$/.test(alias) ? [alias, alias.slice(0, -1)] : alias));
  const allKeys = [...new Set([own, ...aliases.map(keyOf)])].filter(Boolean);
  // People know Las Palmas de Gran Canaria as Las Palmas, and Donostia / San Sebastián by either half.
  const short = town.name
    .replace(/[ -](de|del|do|dos|am|an|im|upon|on|na|sur)[ -].*/, '')
    .split(' / ')
    .map(keyOf);
  return allKeys.map((key) => ({ key, town, own: key === own || (isListed(town) && short.includes(key)), allKeys }));
}

/** Nothing that can be typed tells E’zhou from Ezhou in the same province, so only the first is kept. */
function withoutTwins(towns: Town[]): Town[] {
  return [...groupBy(towns, ({ name, country, region }) => [keyOf(name), country, region].join()).values()].map(
    ([town]) => town!,
  );
}

/** Where no listed town has the name, one that outshines a larger namesake, as Princeton, New Jersey does. */
function smallStar(rivals: Claim[]): Town | undefined {
  if (rivals.length < 2 || rivals.some(({ town }) => isListed(town))) return undefined;
  const [best, next] = rivals.toSorted((a, b) => fame(b.town) - fame(a.town)) as [Claim, Claim];
  const { town } = best;
  const isFamous = town.aliases.length >= FAMOUS.aliases && fame(town) >= fame(next.town) * FAMOUS.lead;
  const isLargest = rivals.every((other) => other.town.population <= town.population);
  return best.own && isFamous && !isLargest ? town : undefined;
}

function townsMeant(rivals: Claim[], isWanted: (town: Town) => boolean, regionNames: Map<string, string[]>): Town[] {
  const byFame = (claims: Claim[]): Town[] => claims.map(({ town }) => town).sort((a, b) => fame(b) - fame(a));
  const owners = byFame(rivals.filter(({ own }) => own));
  const aliased = byFame(rivals.filter((claim) => !claim.own && isInUse(claim)));
  const listed = [...owners, ...aliased].filter(isWanted);
  const [best] = listed;
  if (!best) return [];
  const sure = owners.includes(best) || (aliased[0] === best && owners.every((t) => t.population < NOTABLE_POPULATION));
  if (!sure) return [];
  // "Salem, IN" may be in India or in Indiana, so both must be known, however small.
  const sharesCode = ({ region }: Town): boolean =>
    listed.some((other) => other.region !== region && regionNames.get(region)?.includes(other.country));
  const kept = owners.filter(
    (town) => isWanted(town) || town.population >= NAMESAKE_POPULATION || fame(town) > fame(best) || sharesCode(town),
  );
  return owners.includes(best) ? [...kept, ...aliased.filter(isListed)] : [...listed, ...kept];
}

/**
 * GeoNames mixes translations with nicknames and names long given up. A translation looks like the place's other
 * names (Milano, Milan, Mediolan), and the rest stand alone (Venice, for Dayton). Other scripts cannot be judged so.
 */
function isInUse({ key, allKeys: [own = '', ...others] }: Claim): boolean {
  if (!/^[a-z\d]+$/.test(key) || own.includes(key) || key.includes(own) || resembles(key, own)) return true;
  return others.filter((other) => other !== key && resembles(key, other)).length > 1;
}

/** Open-Meteo's geocoder knows no regions, and would answer "Texas" with a village. So the table must know them. */
function addArea(area: Area, meanings: Map<string, Meaning[]>, claims: Map<string, Claim[]>): void {
  const isCountry = area.id === area.country;
  const english = area.englishNames.flatMap((name) => [keyOf(name), areaKeyOf(name)]);
  for (const key of new Set([...english, ...area.otherNames.map(keyOf)])) {
    const rivals = claims.get(key) ?? [];
    if (rivals.some((claim) => namesItsTown(area, claim))) continue;
    const known = meanings.get(key) ?? [];
    const [areas, towns] = [known.filter(isArea), known.filter((each): each is Town => !isArea(each))];
    const owners = rivals.filter(({ own }) => own).map(({ town }) => town);
    const dwarfs = (town: Town): boolean =>
      town.kind !== 'PPLC' && (FAMOUS_REGIONS.has(area.country) || town.population * REGION_LEAD < area.population);
    const leads = english.includes(key)
      ? isCountry || [...owners, ...towns.filter((town) => town.region !== area.id)].every(dwarfs)
      : towns.length === 0 && owners.every((town) => town.population < NOTABLE_POPULATION);
    if (leads) meanings.set(key, [...areas, area, ...towns]);
    else if (known[0] && english.includes(key) && area.population > 1e6) meanings.set(key, known.toSpliced(1, 0, area));
  }
}

/** As Singapore, Madrid and Oaxaca do. But "Oklahoma" never means Oklahoma City. */
function namesItsTown(area: Area, { key, town, own, allKeys: [ownKey = ''] }: Claim): boolean {
  if (area.id === town.country) return own && town.kind === 'PPLC';
  if (area.id !== town.region) return false;
  if (own) return isSeat(town) || town.population * REGION_LEAD >= area.population || isListed(town);
  return !FAMOUS_REGIONS.has(area.country) && isSeat(town) && (ownKey.includes(key) || resembles(key, ownKey));
}
