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
