// How results and errors name the other places that may have been meant.
import { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import { isArea, townsAmong, type Area, type Place } from './place.js';
import { countryName, labelOf } from './table.js';

const MAX_NAMED = 4;
const TOO_WIDE = 'is too wide to have one weather.';

/** Areas first, and then towns in the order given. */
export function runnersUp(found: (Place | Area)[], chosen?: Place): string[] {
  const labels = new Set([...found.filter(isArea).map(describeArea), ...townsAmong(found).map(labelOf)]);
  if (chosen) labels.delete(labelOf(chosen));
  return [...labels].slice(0, MAX_NAMED);
}

export function oneOf(places: Place[]): string {
  return runnersUp(places).map(quote).join(' or ');
}

export function ambiguous(name: string, places: Place[]): ToolError {
  return new ToolError('invalid_arguments', `${quote(name)} is ambiguous.`, `Ask for ${oneOf(places)}.`);
}

export function tooWide(found: (Place | Area)[]): ToolError {
  const [areas, towns] = [found.filter(isArea).slice(0, MAX_NAMED), townsAmong(found)];
  const examples = new Set(areas.map((area) => quote(`${area.mainTown}, ${labelOf(area)}`)));
  const namesakes = towns.length > 0 ? `, as in ${oneOf(towns)}` : '';
  return new ToolError(
    'invalid_arguments',
    `${areas.map(describeArea).join(' or ')} ${TOO_WIDE}`,
    `Name a city, such as ${[...examples].join(' or ')}. For a town of that name, add its region or country${namesakes}.`,
  );
}

export function tooWideHit({ name }: Place): ToolError {
  return new ToolError('invalid_arguments', `${name} ${TOO_WIDE}`, 'Name a city there.');
}

function describeArea({ id, name }: Area): string {
  return `${name} (${id.includes('.') ? `region, ${countryName(id.slice(0, 2))}` : 'country or territory'})`;
}
