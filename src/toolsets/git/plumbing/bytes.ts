import { isUtf8 } from 'node:buffer';

/** Git's output with one character to a byte, since neither a file's name nor its text need be UTF-8. */
export type Bytes = string;

const LONGEST_RECORD = 1024 * 1024;
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

export const toBuffer = (bytes: Bytes): Buffer => Buffer.from(bytes, 'latin1');

export const toText = (bytes: Bytes): string => (/[\x80-\xff]/.test(bytes) ? toBuffer(bytes).toString() : bytes);

/** As `toText`, but what is not UTF-8 is marked, and keeps its bytes. */
export function readable(bytes: Bytes): string {
  if (!/[\x80-\xff]/.test(bytes) || isUtf8(toBuffer(bytes))) return toText(bytes);
  return `${bytes.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`)} [not UTF-8]`;
}

/** Git writes a name that holds a quote, a backslash or a control character as a C string. */
export function unquote(name: Bytes): Bytes {
  if (!name.startsWith('"')) return name;
  const unescape = (_: string, code: string): string =>
    code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code);
  return name.slice(1, -1).replace(/\\([0-7]{3}|.)/g, unescape);
}

/** Turns chunks into the records that `end` ends, until `take` says to stop. An overlong one loses its tail. */
export function splitter(end: string, take: (record: Bytes) => 'stop' | void): (chunk: Buffer) => 'stop' | void {
  let pending = '';
  return (chunk) => {
    const records = chunk.toString('latin1').split(end);
    records[0] = pending.length > LONGEST_RECORD ? withoutLastCharacter(pending) : pending + records[0];
    if (records.length > 1 || pending.length <= LONGEST_RECORD) pending = records.at(-1)!;
    return records.slice(0, -1).some((record) => take(record) === 'stop') ? 'stop' : undefined;
  };
}

function withoutLastCharacter(bytes: Bytes): Bytes {
  return bytes.slice(0, -4) + bytes.slice(-4).replace(/[\xc0-\xff][\x80-\xbf]*$/, '');
}
