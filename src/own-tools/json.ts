/** The keys of a JSON Pointer, such as `/messages/0`. */
export function keysOf(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export function valueAt(root: unknown, pointer: string): unknown {
  return keysOf(pointer).reduce(
    (value, key) => (Object.hasOwn(Object(value) as object, key) ? (value as Record<string, unknown>)[key] : undefined),
    root,
  );
}

const LONG_DIGITS = /\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** JSON from another program, or undefined. An integer that would be rounded, such as a 64-bit id, becomes a string. */
export function parseExactJson(text: string): unknown {
  const keep = (token: string): string =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  try {
    // First as it is: the pattern is linear only where every string is closed.
    const value: unknown = JSON.parse(text);
    return LONG_DIGITS.test(text) ? JSON.parse(text.replace(STRING_OR_NUMBER, keep)) : value;
  } catch {
    return undefined;
  }
}
