import { isAscii, isUtf8 } from 'node:buffer';
import type { Pacer } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { quote } from '../../../core/text.js';
import { detectFormat } from '../../../formats/registry.js';
import { decoderFor, type Encoding } from '../../../formats/text/decode.js';

/** How much is decoded before yielding to the event loop. */
export const SLICE_BYTES = 128 * 1024;

/** Text as bytes, with no byte order mark. Refuses what would not read back as the same text. */
export async function encode(text: string, { name }: Encoding): Promise<Buffer> {
  if (name === 'utf-8') return utf8(text);
  const { default: iconv } = await import('iconv-lite');
  if (!iconv.encodingExists(name)) throw new ToolError('unsupported', `Text cannot be written as ${quote(name)}.`);
  // iconv-lite writes "?" for what the encoding lacks.
  const bytes = iconv.encode(requireWellFormed(text), name, { addBOM: false });
  const readBack = decoderFor({ name, bomBytes: 0 }, () => 'The new text')(bytes);
  if (readBack === text) return bytes;
  let at = 0;
  while (text[at] === readBack[at]) at++;
  throw new ToolError(
    'invalid_arguments',
    `${quote([...text.slice(at, at + 2)][0])} cannot be written in ${name}.`,
    'Leave it out, or write the whole file anew as utf-8.',
  );
}

/** Converts between encodings slice by slice, so as not to block the event loop. `shown` names the text in errors. */
export async function transcode(
  bytes: Buffer,
  from: Encoding,
  to: Encoding,
  shown: string,
  pacer: Pacer,
): Promise<Buffer[]> {
  const decode = decoderFor(from, () => quote(shown));
  const slices: Buffer[] = [];
  for (let start = 0, end; start < bytes.length; start = end) {
    end = start + SLICE_BYTES;
    slices.push(await encode(decode(bytes.subarray(start, end), end < bytes.length), to));
    if (pacer.isDue) await pacer.pause();
  }
  return slices;
}

export function utf8(text: string): Buffer {
  return Buffer.from(requireWellFormed(text));
}

function requireWellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  throw new ToolError('invalid_arguments', 'The text holds half of a surrogate pair, which no encoding can store.');
}

/** `start` is the file's first bytes. */
export function requireText({ real, shown }: ResolvedPath, start: Buffer, { name }: Encoding): void {
  const found = detectFormat(start, real, name.startsWith('utf-16') ? name : undefined);
  if (found.kind === 'text') return;
  const what = { image: 'an image', document: 'a document', binary: 'a binary file' }[found.kind];
  let hint = found.kind === 'binary' ? 'If it is UTF-16 text, name that in "encoding".' : 'Write to another path.';
  if (found.kind === 'document' && found.format.name === 'XLSX') hint = 'edit_spreadsheet sets its cells.';
  throw new ToolError('unsupported', `${quote(shown)} is ${what}, which writing text would ruin.`, hint);
}

/** Almost any bytes decode in an older encoding, so naming one for a UTF-8 file would leave it in two. */
export function requireOneEncoding({ shown }: ResolvedPath, old: Buffer, written: Buffer, { name }: Encoding): void {
  if (name.startsWith('utf-') || isAscii(old) || !isUtf8(old) || isUtf8(written)) return;
  throw new ToolError(
    'invalid_arguments',
    `${quote(shown)} is in utf-8, and text in ${name} would garble it.`,
    'Leave "encoding" out.',
  );
}
