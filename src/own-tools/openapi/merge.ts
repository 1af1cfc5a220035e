// Reads what an OpenAPI schema says of a value, through its allOf.
import type { JsonObject } from '../../core/json.js';
import { dereferenced, listOf, objectOf, stringOf } from './document.js';

const TYPE = /^(string|number|integer|boolean|array|object)$/;

/** A schema with its `allOf` merged into it. */
export function mergeAllOf(source: unknown, seen = new Set<unknown>()): JsonObject {
  if (seen.has(source)) return {};
  seen.add(source);
  const { allOf, ...rest } = dereferenced(source);
  return [...listOf(allOf).map((part) => mergeAllOf(part, seen)), rest].reduce((all, part) => {
    const properties = new Map(Object.entries(objectOf(all.properties)));
    for (const [name, member] of Object.entries(objectOf(part.properties))) {
      properties.set(name, properties.has(name) ? { allOf: [properties.get(name), member] } : member);
    }
    return {
      ...all,
      ...part,
      ...(properties.size > 0 && { properties: Object.fromEntries(properties) }),
      required: [...listOf(all.required), ...listOf(part.required)],
    };
  }, {});
}

/** The members of an object that a request may hold. */
export function membersOf(schema: JsonObject): { name: string; schema: unknown; required: boolean }[] {
  return Object.entries(objectOf(schema.properties))
    .filter(([name, member]) => name !== '__proto__' && mergeAllOf(member).readOnly !== true)
    .map(([name, member]) => ({ name, schema: member, required: listOf(schema.required).includes(name) }));
}

export function typesOf(schema: JsonObject): string[] {
  const implied = schema.properties ? 'object' : schema.items ? 'array' : '';
  return [...new Set([schema.type ?? implied].flat().map(stringOf))].filter((type) => TYPE.test(type));
}

/** Whether the value is the bytes of a file, as Swagger 2.0, OpenAPI 3.0 or OpenAPI 3.1 says it. */
export function isBinary({ type, format, contentMediaType, contentEncoding }: JsonObject): boolean {
  if (type === 'file' || format === 'binary') return true;
  return typeof contentMediaType === 'string' && !contentEncoding && !/^text\/|json/.test(contentMediaType);
}

export function choicesOf(schema: JsonObject): unknown[] {
  return listOf(schema.oneOf ?? schema.anyOf);
}
