import { isObject, type JsonObject } from '../../core/json.js';
import type { Schema } from '../../core/schema.js';
import { listOf, numberOf, stringOf } from './document.js';
import { membersOf, mergeAllOf, typesOf } from './merge.js';
import { joinSentences, plainText } from './text.js';
import { mergeVariant, openChoicesOf } from './variants.js';

const MAX_DEPTH = 6;
/** An argument's schema is cut to fewer levels until it has fewer subschemas than this. */
const MAX_SCHEMAS = 100;

/** A 64-bit integer loses digits as a JavaScript number, so it may be given as a string. */
const DIGITS: Schema = { type: 'string', pattern: '^-?\\d+$' };

const isPlain = (value: unknown): boolean => value === null || typeof value !== 'object';

/**
 * Converts an OpenAPI schema to one that every client accepts. It may be looser than the original, never stricter: the
 * API does the final validation. `inJson` says whether the value is sent as JSON, or as text, which has no null.
 */
export function argumentSchema(source: unknown, inJson: boolean): { schema: Schema; isCut: boolean } {
  const attempt = (depth: number, listsVariants: boolean): ReturnType<typeof argumentSchema> | undefined => {
    const conversion = { inJson, listsVariants, budget: MAX_SCHEMAS, ancestors: new Set(), isCut: false };
    const schema = convert(source, depth, conversion);
    return conversion.budget > 0 || depth === 0 ? { schema, isCut: conversion.isCut } : undefined;
  };
  let result;
  for (let depth = MAX_DEPTH; !result && depth >= 2; depth--) result = attempt(depth, true);
  for (let depth = MAX_DEPTH; !result; depth--) result = attempt(depth, false);
  return result;
}

interface Conversion {
  inJson: boolean;
  /** Whether an object with members of its own is repeated for each of its variants, which takes much room. */
  listsVariants: boolean;
  budget: number;
  /** The schemas that enclose the current one, to detect cycles. */
  ancestors: Set<unknown>;
  /** Whether members were left out that no enclosing schema shows. */
  isCut: boolean;
}

function convert(source: unknown, depth: number, conversion: Conversion): Schema {
  const { inJson, ancestors } = conversion;
  const schema = mergeVariant(source);
  const description = describe(schema);
  // A choice that only adds a rule, such as "one of these two members", is left to the API.
  const branches = openChoicesOf(source);
  const hasVariants =
    !schema.items &&
    branches.some((one) => !schema.properties || mergeAllOf(one).properties || openChoicesOf(one).length > 0);
  const descends = --conversion.budget > 0 && depth > 0 && !ancestors.has(source);
  const inner = (part: unknown): Schema => convert(part, depth - 1, conversion);
  if (descends) ancestors.add(source);
  else if (!ancestors.has(source) && (schema.properties || schema.items || hasVariants)) conversion.isCut = true;

  const listsVariants = descends && hasVariants && (conversion.listsVariants || !schema.properties);
  const omitsVariants = descends && hasVariants && !listsVariants;
  conversion.isCut ||= omitsVariants;
  const variants = (listsVariants ? branches : []).map((branch) =>
    convert({ allOf: [source, branch] }, schema.properties ? depth : depth - 1, conversion),
  );
  const isTyped = variants.length > 0 && variants.every((one) => one.type ?? one.anyOf ?? one.enum);
  let shapes = isTyped
    ? distinct(variants, description).filter(({ type }) => inJson || type !== 'null')
    : typesOf(schema).flatMap((type) => shapesOf(type, schema, descends ? inner : undefined));
  if (descends) ancestors.delete(source);

  shapes = enumOf(schema) ?? shapes;
  const isOnlyNull = schema.type === 'null';
  const mayBeNull = (schema.nullable ?? schema['x-nullable']) === true || listOf(schema.type).includes('null');
  const lacksNull = shapes.length > 0 && !shapes.some(({ type }) => type === 'null');
  if (isOnlyNull || (inJson && mayBeNull && lacksNull)) shapes.push({ type: 'null' });

  // The format tells the http binding to send a string of digits as a number.
  const format = inJson && shapes.includes(DIGITS) && { format: 'int64' };
  const text = joinSentences(description, omitsVariants ? 'Its variants have more members.' : '');
  return { ...(shapes.length > 1 ? { anyOf: shapes } : shapes[0]), ...format, ...(text && { description: text }) };
}

/** Variants as one flat list, without repeats or the `shared` description, and with plain enums of a type joined. */
function distinct(variants: Schema[], shared: string): Schema[] {
  const found = new Map<string, Schema>();
  for (const { description, ...rest } of variants) {
    const variant: Schema = { ...rest, ...(description && description !== shared && { description }) };
    for (const one of Object.keys(variant).join() === 'anyOf' ? variant.anyOf! : [variant]) {
      const key = JSON.stringify({ ...one, enum: one.enum && [] });
      found.set(key, one.enum ? { ...one, enum: [...new Set([...(found.get(key)?.enum ?? []), ...one.enum])] } : one);
    }
  }
  return [...found.values()];
}

function enumOf(schema: JsonObject): Schema[] | undefined {
  const values = ('const' in schema ? [schema.const] : listOf(schema.enum)).filter((value) => value !== null);
  if (values.length === 0 || !values.every(isPlain)) return undefined;
  const type = typesOf(schema).join();
  // YAML reads an unquoted 1 or true among strings as a number or a boolean.
  const isNumeric = /^(number|integer)$/.test(type);
  const options = [
    ...new Set<unknown>(type === 'string' ? values.map(String) : isNumeric ? values.map(numberOf) : values),
  ];
  // An enum whose numbers were rounded in parsing would reject the correct value.
  if (options.some((one) => typeof one === 'number' && !(Math.abs(one) <= Number.MAX_SAFE_INTEGER))) return undefined;
  return [{ ...(/^(string|number|integer|boolean)$/.test(type) && { type }), enum: options }];
}

function shapesOf(type: string, schema: JsonObject, inner?: (part: unknown) => Schema): Schema[] {
  const counts = (...keys: string[]): Schema =>
    Object.fromEntries(
      keys.filter((key) => Number.isInteger(schema[key]) && Number(schema[key]) > 0).map((key) => [key, schema[key]]),
    );
  if (type === 'string') return [{ type, ...counts('minLength', 'maxLength') }];
  if (type === 'boolean') return [{ type }];
  if (type === 'array') {
    const items = inner && schema.items !== undefined && !schema.prefixItems ? inner(schema.items) : {};
    return [{ type, items, ...counts('minItems', 'maxItems') }];
  }
  if (type === 'object') return [inner ? objectShape(schema, inner) : { type }];
  const asDigits = /int64/.test(stringOf(schema.format)) ? [DIGITS] : [];
  return [{ type, ...boundsOf(schema) }, ...asDigits];
}

function objectShape(schema: JsonObject, inner: (part: unknown) => Schema): Schema {
  const members = membersOf(schema);
  const required = members.filter((member) => member.required).map(({ name }) => name);
  const others = schema.additionalProperties;
  return {
    type: 'object',
    ...(members.length > 0 && { properties: Object.fromEntries(members.map((one) => [one.name, inner(one.schema)])) }),
    ...(required.length > 0 && { required }),
    ...(isObject(others) &&
      members.length === 0 &&
      !schema.patternProperties && { additionalProperties: inner(others) }),
  };
}

/** 3.0 marks a bound as exclusive with a flag, and 3.1 gives the bound itself. */
function boundsOf(schema: JsonObject): Schema {
  const bounds = Object.entries({ minimum: 'exclusiveMinimum', maximum: 'exclusiveMaximum' }).flatMap(
    ([plain, strict]) =>
      schema[strict] === true
        ? [[strict, numberOf(schema[plain])]]
        : [plain, strict].map((key) => [key, numberOf(schema[key])]),
  );
  return Object.fromEntries(bounds.filter(([, bound]) => Number.isFinite(bound))) as Schema;
}

/**
 * Format, pattern and default are described, not enforced. An enforced default would be sent, and overwrite stored data
 * in an update. A pattern may use another regex dialect, or backtrack catastrophically.
 */
function describe({ description, title, format, pattern, default: defaultValue, deprecated }: JsonObject): string {
  const isInformative = stringOf(format) !== '' && !/^(u?int\d+|float|double)$/.test(stringOf(format));
  return joinSentences(
    deprecated === true ? 'Deprecated.' : '',
    plainText(description ?? (/\s/.test(stringOf(title)) ? title : ''), 300),
    isInformative ? `Format: ${plainText(format, 40)}.` : '',
    typeof pattern === 'string' && pattern.length <= 100 ? `Pattern: ${pattern}` : '',
    defaultValue !== undefined && defaultValue !== null && isPlain(defaultValue)
      ? `Default: ${plainText(JSON.stringify(defaultValue), 100)}.`
      : '',
  );
}
