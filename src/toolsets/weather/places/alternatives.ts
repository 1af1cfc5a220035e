// How results and errors name the other places that may have been meant.
import { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import { isArea, isRegion, townsAmong, type Area, type GeoPlace } from './place.js';
import { countryName, placeLabel } from './table.js';

const MAX_ALTERNATIVES = 4;
const TOO_WIDE = 'is too wide to have one weather.';

/** The labels of the matches other than `chosen`: areas first, then towns in the order given. */
export function alternativeLabels(found: (GeoPlace | Area)[], chosen?: GeoPlace): string[] {
  const labels = new Set([...found.filter(isArea).map(describeArea), ...townsAmong(found).map(placeLabel)]);
  if (chosen) labels.delete(placeLabel(chosen));
  return [...labels].slice(0, MAX_ALTERNATIVES);
}

export function quoteAlternatives(places: GeoPlace[]): string {
  return alternativeLabels(places).map(quote).join(' or ');
}

export function ambiguousPlace(name: string, places: GeoPlace[]): ToolError {
  return new ToolError('invalid_arguments', `${quote(name)} is ambiguous.`, `Ask for ${quoteAlternatives(places)}.`);
}

export function tooWide(found: (GeoPlace | Area)[]): ToolError {
  const [areas, towns] = [found.filter(isArea).slice(0, MAX_ALTERNATIVES), townsAmong(found)];
  const examples = new Set(areas.map((area) => quote(`${area.mainTown}, ${placeLabel(area)}`)));
  const namesakes = towns.length > 0 ? `, as in ${quoteAlternatives(towns)}` : '';
  return new ToolError(
    'invalid_arguments',
    `${areas.map(describeArea).join(' or ')} ${TOO_WIDE}`,
    `Name a city, such as ${[...examples].join(' or ')}. For a town of that name, add its region or country${namesakes}.`,
  );
}

export function tooWideHit({ name }: GeoPlace): ToolError {
  return new ToolError('invalid_arguments', `${name} ${TOO_WIDE}`, 'Name a city there.');
}

function describeArea(area: Area): string {
  return `${area.name} (${isRegion(area) ? `region, ${countryName(area.id.slice(0, 2))}` : 'country or territory'})`;
}
