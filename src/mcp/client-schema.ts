import { isObject } from '../core/json.js';
import type { Schema } from '../core/schema.js';

/** Keywords whose keys are the author's names, and keywords that hold values, where `x-` means nothing special. */
const NAME_MAPS = new Set(['properties', 'patternProperties', 'dependentSchemas']);
const VALUES = new Set(['default', 'const', 'enum', 'examples', 'dependentRequired']);

/** A schema as clients get it: without `$schema` or any `x-` keyword. */
export function clientSchema(schema: Schema): Schema {
  const shown: Schema = {};
  for (const [keyword, value] of Object.entries(schema)) {
    if (keyword === '$schema' || keyword.startsWith('x-')) continue;
    if (NAME_MAPS.has(keyword) && isObject(value)) {
      shown[keyword] = Object.fromEntries(Object.entries(value).map(([name, member]) => [name, within(member)]));
    } else {
      shown[keyword] = VALUES.has(keyword) ? value : within(value);
    }
  }
  return shown;
}

function within(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(within);
  return isObject(value) ? clientSchema(value) : value;
}
