// JSON Pointers, paths within a document, and parsing without loss of digits.
import { isObject } from '../core/json.js';

/** The keys that lead to a value from the root of a document, such as `['x-tool', 'sql', 'statement']`. */
export type JsonPath = (string | number)[];

const LONG_DIGITS = /\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** The keys of a JSON Pointer, such as `/messages/0`. */
export function pointerKeys(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export function valueAtPointer(root: unknown, pointer: string): unknown {
  return pointerKeys(pointer).reduce(
    (value, key) => (Object.hasOwn(Object(value) as object, key) ? (value as Record<string, unknown>)[key] : undefined),
    root,
  );
}

/** JSON from another program, or undefined. An integer that would be rounded, such as a 64-bit id, becomes a string. */
export function parseExactJson(text: string): unknown {
  const keep = (token: string): string =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  try {
    // Parse the unchanged text first: `STRING_OR_NUMBER` runs in linear time only on valid JSON.
    const value: unknown = JSON.parse(text);
    return LONG_DIGITS.test(text) ? JSON.parse(text.replace(STRING_OR_NUMBER, keep)) : value;
  } catch {
    return undefined;
  }
}

/** Every string within a value, with the keys that lead to it. */
export function findStrings(
  value: unknown,
  at: JsonPath,
  found: [text: string, at: JsonPath][] = [],
): [text: string, at: JsonPath][] {
  if (typeof value === 'string') found.push([value, at]);
  else if (Array.isArray(value)) value.forEach((item, index) => findStrings(item, [...at, index], found));
  else if (isObject(value)) for (const key of Object.keys(value)) findStrings(value[key], [...at, key], found);
  return found;
}
