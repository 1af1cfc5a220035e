import type { Schema } from '../../core/schema.js';
import type { Diagnostic } from '../bindings/binding.js';

/** The schemas below `schema` in which the call path looks for `x-path`. */
export function searchedForPaths({ items, properties }: Schema, found: Schema[] = []): Schema[] {
  for (const member of items ? [items] : properties ? Object.values(properties) : []) {
    found.push(member);
    searchedForPaths(member, found);
  }
  return found;
}

/** `marked` are all the schemas that have an `x-path`. One that is not resolved would pass any path, unfenced. */
export function pathMistakes(marked: Map<Schema, Diagnostic['at']>, args: Schema): Diagnostic[] {
  if (marked.size === 0) return [];
  const searched = new Set(searchedForPaths({ properties: args.properties }));
  return [...marked].flatMap(([schema, at]) => {
    const mistake = (message: string, fix: string): Diagnostic => ({ at: [...at, 'x-path'], message, fix });
    if (!searched.has(schema)) {
      return mistake(
        'A path here would not be checked.',
        'Use "x-path" only on arguments that "properties" and "items" lead to.',
      );
    }
    if (schema.type === 'string' || (schema.type === 'array' && schema.items?.type === 'string')) return [];
    return mistake(
      '"x-path" marks something that need not be a path.',
      'Give it "type": "string", or make it an array of strings.',
    );
  });
}
