import { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import type { Provider } from '../providers/provider.js';
import { oneOf } from './alternatives.js';
import { chooseFromHits, chooseFromTable, type Choice } from './choose.js';
import { parseCoordinates } from './coordinates.js';
import { keyOf } from './key.js';
import { townsAmong } from './place.js';
import { onlyCountry, readingsOf } from './query.js';
import { meaningsOf } from './table.js';

/** Coordinates, else the table, else the provider's geocoder. No country or region that was typed is ever dropped. */
export async function findPlace(typed: string, provider: Provider, signal: AbortSignal): Promise<Choice> {
  const point = parseCoordinates(typed);
  if (point) return { place: point, alternatives: [] };
  const readings = readingsOf(typed).filter(({ name }) => keyOf(name) !== '');
  for (const reading of readings) {
    const choice = chooseFromTable(reading);
    if (choice) return choice;
  }
  const near = townsAmong(readings.flatMap(({ name }) => meaningsOf(name)));
  // An inexact match counts only for the name as typed, and yields to an exact one under another reading.
  let loose: Choice | undefined;
  for (const reading of readings) {
    const state = reading.qualifiers.flatMap(({ areas }) => areas).find(({ id }) => id.startsWith('US.'));
    const hits = await provider.search(
      { name: reading.name, country: onlyCountry(reading), usState: state?.id.slice(3) },
      signal,
    );
    const choice = chooseFromHits(hits, reading);
    if (choice && !choice.note) return choice;
    if (reading === readings[0]) loose = choice;
    near.push(...hits);
  }
  if (loose) return loose;
  const hint = 'Check the spelling, or give a larger town nearby or coordinates like "-6.2, 106.8".';
  throw new ToolError(
    'not_found',
    `No place was found for ${quote(typed)}.`,
    near.length > 0 ? `Did you mean ${oneOf(near)}? ${hint}` : hint,
  );
}
