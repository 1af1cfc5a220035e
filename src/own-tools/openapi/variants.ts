// The forms that a schema with oneOf, anyOf or a discriminator can take.
import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../../core/json.js';
import { discriminatorOf, identityOf, partsOf } from './discriminators.js';
import { listOf, objectOf } from './document.js';
import { membersOf, mergeAllOf, typesOf } from './merge.js';

/** The branches of the first choice that is still open. A schema that inherits from a branch has made that choice. */
export function openChoicesOf(source: unknown): unknown[] {
  const parts = partsOf(source);
  const own = new Set(parts.map(identityOf));
  const choices = parts.map(objectOf).flatMap(({ oneOf, anyOf }) => [listOf(oneOf), listOf(anyOf)]);
  return choices.find((branches) => branches.length > 0 && !branches.some((one) => own.has(identityOf(one)))) ?? [];
}

/** As `mergeAllOf`, and a discriminator's member says which value stands for this subtype. */
export function mergeVariant(source: unknown): JsonObject {
  const parts = partsOf(source);
  const schema = mergeAllOf(source);
  for (const { propertyName, subtypes } of parts.flatMap((part) => discriminatorOf(part) ?? [])) {
    const subtypesFor = (part: unknown): typeof subtypes =>
      subtypes.filter((one) => identityOf(one.schema) === identityOf(part));
    const own = parts.map(subtypesFor).findLast((found) => found.length > 0);
    const declared = objectOf(schema.properties)[propertyName] ?? { type: 'string' };
    const member = mergeAllOf(declared);
    if (!own || 'const' in member || typesOf(member).some((type) => type !== 'string')) continue;
    const values = own.map(({ value }) => value);
    const isOthers = (value: unknown): boolean =>
      subtypes.some((one) => one.isMapped && one.value === value && !own.includes(one));
    const rule = member.enum
      ? { enum: listOf(member.enum).filter((value) => !isOthers(value)) }
      : own[0]!.isMapped
        ? { enum: values }
        : { description: `For this subtype: ${values.join(' or ')}.` };
    schema.properties = { ...objectOf(schema.properties), [propertyName]: { allOf: [declared], ...rule } };
  }
  return schema;
}

/** The schema with each branch, at any depth. Each is visited once, since all combinations could be millions. */
function variantsOf(source: unknown, seen = new Set<unknown>()): JsonObject[] {
  const branches = openChoicesOf(source).filter((one) => !seen.has(one));
  for (const branch of branches) seen.add(branch);
  if (branches.length === 0) return [mergeVariant(source)];
  return branches.flatMap((branch) => variantsOf({ allOf: [source, branch] }, seen));
}

/**
 * One object that accepts what any variant does. `isComplete` says whether its members are all that the variants can
 * hold.
 */
export function unionOf(source: unknown): { schema: JsonObject; isComplete: boolean } {
  const variants = variantsOf(source);
  const members = variants.map(membersOf);
  const forms = new Map<string, unknown[]>();
  for (const { name, schema } of members.flat()) {
    const known = forms.get(name) ?? [];
    if (!known.some((one) => isDeepStrictEqual(one, schema))) forms.set(name, [...known, schema]);
  }
  const required = [...forms.keys()].filter((name) =>
    members.every((some) => some.some((one) => one.name === name && one.required)),
  );
  // A name that only `required` has may be a member of any type, or a mistake, so it is optional.
  for (const variant of variants.filter(() => forms.size > 0)) {
    for (const name of listOf(variant.required))
      if (typeof name === 'string' && !forms.has(name) && !(name in objectOf(variant.properties)))
        forms.set(name, [{}]);
  }
  const properties = Object.fromEntries(
    [...forms].map(([name, all]) => [
      name,
      all.length > 1 ? { anyOf: all, description: sharedDescription(all) } : all[0],
    ]),
  );

  const base = mergeAllOf(source);
  // A branch that only adds a rule to the base's members often says `additionalProperties: true`, as GitHub's do.
  const isOpen = (one: JsonObject): boolean =>
    !!one.patternProperties ||
    (one === base || !base.properties ? !!one.additionalProperties : isObject(one.additionalProperties));
  const namesMembers = (one: JsonObject): boolean =>
    Object.keys(objectOf(one.properties)).length > 0 || one.additionalProperties === false;
  const isComplete = ![base, ...variants].some(isOpen) && variants.every(namesMembers);
  return { schema: { properties, required }, isComplete };
}

function sharedDescription(schemas: unknown[]): unknown {
  const [first, ...others] = schemas.map((one) => mergeAllOf(one).description);
  return others.every((one) => one === first) ? first : undefined;
}

/** Whether a variant has a member that the schema itself lacks. */
export function addsMembers(source: unknown): boolean {
  const own = objectOf(mergeVariant(source).properties);
  return variantsOf(source).some((one) => membersOf(one).some(({ name }) => !Object.hasOwn(own, name)));
}
