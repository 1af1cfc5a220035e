import { isObject, type JsonObject } from '../../../core/json.js';
import { propertySchema, type Schema } from '../../../core/schema.js';

const DIGITS = /^-?\d{1,20}$/;

/**
 * A copy in which each 64-bit integer that had to arrive as a string of digits is a bigint. Its schema has the format
 * `int64` and admits both an integer and a string. One that admits only a string is an API's own way to send it.
 */
export function withBigInts(value: unknown, schemas: unknown[]): unknown {
  const forms = schemas.flatMap(formsOf);
  if (forms.length === 0) return value;
  if (typeof value === 'string') return DIGITS.test(value) && forms.some(isInt64) ? BigInt(value) : value;
  if (Array.isArray(value)) {
    return value.map((item, index) =>
      withBigInts(
        item,
        forms.map(({ prefixItems, items }) => (prefixItems as unknown[] | undefined)?.[index] ?? items),
      ),
    );
  }
  if (!isObject(value)) return value;
  // Another variant may give a member of the same name another type.
  const fitting = forms.filter((form) => !isOtherVariant(form, value));
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [
      name,
      withBigInts(
        member,
        fitting.flatMap((form) => memberSchemas(form, name)),
      ),
    ]),
  );
}

/** As `JSON.stringify`, which throws on a bigint. */
export function stringifyExact(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return `[${value.map(stringifyExact).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(([name, member]) => `${JSON.stringify(name)}:${stringifyExact(member)}`);
  return `{${members.join(',')}}`;
}

/** A schema, and those that it combines. */
function formsOf(schema: unknown): Schema[] {
  if (!isObject(schema)) return [];
  return [schema, ...[schema.anyOf, schema.oneOf, schema.allOf].flat().flatMap(formsOf)];
}

function isOtherVariant({ properties = {}, required = [] }: Schema, value: JsonObject): boolean {
  const rulesOut = ([name, member]: [string, Schema]): boolean =>
    typeof value[name] === 'string' && member.enum?.includes(value[name]) === false;
  return required.some((name) => !Object.hasOwn(value, name)) || Object.entries(properties).some(rulesOut);
}

function memberSchemas(schema: Schema, name: string): unknown[] {
  const byPattern = Object.entries(schema.patternProperties ?? {}).filter(([pattern]) =>
    new RegExp(pattern, 'u').test(name),
  );
  const declared = [propertySchema(schema, name) ?? [], byPattern.map(([, member]): unknown => member)].flat();
  return declared.length > 0 ? declared : [schema.additionalProperties];
}

function isInt64(schema: Schema): boolean {
  if (schema.format !== 'int64' && schema.format !== 'uint64') return false;
  return formsOf(schema).some(({ type }) => [type].flat().includes('integer'));
}
