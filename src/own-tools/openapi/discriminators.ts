// A discriminator names its subtypes, or they name it, by references that a schema alone cannot follow.
import { isObject, valueAtPointer, type JsonObject } from '../../core/json.js';
import { listOf, objectOf, stringOf } from './document.js';

/** A Discriminator Object whose references have been followed. */
export class Discriminator {
  readonly propertyName: string;
  /** `isMapped` is false for a value that is only the schema's name, which many servers do not go by. */
  readonly subtypes: { value: string; schema: JsonObject; isMapped: boolean }[];

  constructor(propertyName: string, subtypes: Discriminator['subtypes']) {
    this.propertyName = propertyName;
    this.subtypes = subtypes;
  }
}

/** A `$ref` with sibling keywords is a copy of its target, but shares the target's subschemas. */
export function identityOf(schema: unknown): unknown {
  const { allOf, properties, oneOf } = objectOf(schema);
  return [allOf, properties, oneOf].find((part) => typeof part === 'object' && part !== null) ?? schema;
}

/** A schema, after all that it inherits through `allOf`. */
export function partsOf(schema: unknown, seen = new Set<unknown>()): unknown[] {
  if (seen.has(schema)) return [];
  seen.add(schema);
  return [...listOf(objectOf(schema).allOf).flatMap((part) => partsOf(part, seen)), schema];
}

/** Puts a `Discriminator` in the place of each, and gives each base an `anyOf` of its subtypes and itself. */
export function resolveDiscriminators(document: JsonObject): void {
  const named = objectOf(objectOf(document.components).schemas);
  const names = new Map(Object.entries(named).map(([name, schema]) => [identityOf(schema), name]));
  const children = new Map<unknown, JsonObject[]>();
  for (const schema of Object.values(named).filter(isObject)) {
    for (const parent of listOf(schema.allOf).map(identityOf))
      children.set(parent, [...(children.get(parent) ?? []), schema]);
  }

  function resolve(base: JsonObject): Discriminator {
    const mapped = Object.entries(objectOf(objectOf(base.discriminator).mapping)).map(([value, target]) => {
      const ref = stringOf(target);
      const found = ref.startsWith('#/') ? valueAtPointer(document, ref.slice(1)) : named[ref];
      // Nothing is known of a subtype in another file, so it may have any members.
      return { value, schema: isObject(found) ? found : { additionalProperties: {} }, isMapped: true };
    });
    const family = new Set([base, ...listOf(base.oneOf ?? base.anyOf)].map(identityOf));
    for (const one of family) for (const child of children.get(one) ?? []) family.add(identityOf(child));
    for (const one of [base, ...mapped.map(({ schema }) => schema)]) family.delete(identityOf(one));
    const implied = [...family]
      .flatMap((one) => names.get(one) ?? [])
      .map((name) => {
        const schema = objectOf(named[name]);
        const stated = stringOf(schema['x-discriminator-value'] ?? schema['x-ms-discriminator-value']);
        return { value: stated || name, schema, isMapped: stated !== '' };
      });
    return new Discriminator(propertyNameOf(base), [...mapped, ...implied]);
  }

  // The set grows during the loop.
  const nodes = new Set<object>([document]);
  for (const node of nodes) {
    for (const value of Object.values(node) as unknown[]) if (typeof value === 'object' && value) nodes.add(value);
  }
  const schemas = [...nodes].filter(isObject);
  for (const schema of schemas.filter(propertyNameOf)) schema.discriminator = resolve(schema);
  for (const schema of schemas.filter((one) => !one.oneOf && !one.anyOf)) {
    if (!partsOf(schema).some(discriminatorOf)) continue;
    const own = new Set(partsOf(schema).map(identityOf));
    // A mapping may name schemas that do not inherit from the base.
    const unrelated = (discriminatorOf(schema)?.subtypes ?? [])
      .map((one) => one.schema)
      .filter((one) => !own.has(identityOf(one)) && !partsOf(one).map(identityOf).includes(identityOf(schema)));
    const subtypes = new Set([...(children.get(identityOf(schema)) ?? []), ...unrelated]);
    if (subtypes.size > 0) schema.anyOf = [...subtypes, {}];
  }
}

export function discriminatorOf(schema: unknown): Discriminator | undefined {
  const { discriminator } = objectOf(schema);
  return discriminator instanceof Discriminator ? discriminator : undefined;
}

/** Swagger 2.0 gives only the name. */
function propertyNameOf({ discriminator }: JsonObject): string {
  return stringOf(isObject(discriminator) ? discriminator.propertyName : discriminator);
}
