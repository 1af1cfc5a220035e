import { areaKeyOf, nameKeyOf } from '../../src/toolsets/weather/places/key.js';
import { isArea, readAreas } from './areas.js';
import { rankCandidates, type Candidate } from './candidates.js';
import { groupBy, readTowns } from './geonames.js';
import { STAND_INS } from './well-known.js';

/** The module that src/toolsets/weather/places/table.ts reads. Its types are declared there. */
export function tableModule(): string {
  const towns = readTowns();
  const areas = readAreas(towns);
  const candidates = rankCandidates(towns, areas);
  const regionNames = new Map(areas.map(({ id, name }) => [id, name]));

  const places = new Set([...areas, ...[...candidates.values()].flat()]);
  const ids = new Map([...places].map((place, index) => [place, isArea(place) ? place.id : index]));
  const row = (place: Candidate): unknown[] => {
    if (isArea(place)) return [place.name, place.zone ?? null, place.mainTown.name];
    const { name, region, country, latitude, longitude, zone, population } = place;
    return [name, regionNames.get(region) ?? null, country, latitude, longitude, zone, population];
  };
  const areaNames = areas.flatMap(({ id, englishNames, otherNames }) =>
    [...new Set([...englishNames, ...otherNames].map(areaKeyOf))].map((key) => ({ key, id })),
  );
  const standIns = Object.values(STAND_INS).flat();

  return Object.entries({
    placeById: [...places].map((place) => [ids.get(place), row(place)]),
    placesByName: [...candidates].map(([key, meant]) => [key, meant.map((place) => ids.get(place))]),
    areasByName: [...groupBy(areaNames, ({ key }) => key)].map(([key, named]) => [key, named.map(({ id }) => id)]),
    standInByName: standIns.map((name) => [nameKeyOf(name), name]),
  })
    .map(([name, entries]) => `export const ${name}: string = ${JSON.stringify(sortedLines(entries))};\n`)
    .join('');
}

function sortedLines(entries: unknown[][]): string {
  const lines = entries.map(([key, value]) => `${String(key)}\t${JSON.stringify(value)}\n`);
  return lines.sort().join('');
}
