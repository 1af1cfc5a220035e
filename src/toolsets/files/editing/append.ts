import { Pacer } from '../../../core/concurrency.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { quote } from '../../../core/text.js';
import { decoderFor, type Encoding } from '../../../formats/text/decode.js';
import type { Change } from '../../../workspace/changes/change.js';
import { appendContents, readStart } from '../../../workspace/changes/contents.js';
import type { Tree } from '../../../workspace/tree.js';
import { encode, requireOneEncoding, SLICE_BYTES } from './encode.js';

/** How much of a file is checked to be in the encoding of the appended text. */
const MAX_CHECKED_BYTES = 16 * 1024 * 1024;
/** Files with a record on each line, where text that ran on would change the last record and lose the new one. */
const RECORD_FILE = /\.(csv|tsv|jsonl|ndjson)$/i;

/** Adds `text` to the end of a file, whose first bytes are `start`. */
export async function append(
  change: Change,
  target: ResolvedPath,
  old: Tree,
  start: Buffer,
  text: string,
  encoding: Encoding,
): Promise<{ bytes: number; notes: string[] }> {
  const notes: string[] = [];
  let lineBreak = '';
  if (/^[^\r\n]/.test(text) && (await endsInsideLine(change, target, old, encoding))) {
    if (RECORD_FILE.test(target.real)) lineBreak = await lineBreakOf(start, encoding);
    notes.push(`The last line had no line break, so ${lineBreak ? 'one goes first' : 'the text continues it'}.`);
  }
  const bytes = await encode(lineBreak + text, encoding);
  // ASCII is the same in most encodings.
  if (Buffer.byteLength(text) !== text.length) await requireEncoding(change, target, old, bytes, encoding);
  await appendContents(change, target, old, bytes);
  return { bytes: bytes.length, notes };
}

async function endsInsideLine(change: Change, target: ResolvedPath, old: Tree, encoding: Encoding): Promise<boolean> {
  const [lf, cr] = [await encode('\n', encoding), await encode('\r', encoding)];
  const position = old.bytes - lf.length;
  if (position < encoding.bomBytes) return false;
  const last = await readStart(change, target, Buffer.allocUnsafe(lf.length), position);
  return !last.equals(lf) && !last.equals(cr);
}

async function lineBreakOf(start: Buffer, encoding: Encoding): Promise<string> {
  for (const ending of ['\r\n', '\n', '\r']) if (start.includes(await encode(ending, encoding))) return ending;
  return '\n';
}

/** Refuses to leave the file in mixed encodings. */
async function requireEncoding(
  change: Change,
  target: ResolvedPath,
  old: Tree,
  added: Buffer,
  encoding: Encoding,
): Promise<void> {
  const start = await readStart(change, target, Buffer.allocUnsafe(Math.min(old.bytes, MAX_CHECKED_BYTES)));
  requireOneEncoding(target, start, added, encoding);
  const decode = decoderFor(encoding, () => quote(target.shown));
  const pacer = new Pacer(change.signal);
  for (let at = 0; at < start.length; at += SLICE_BYTES) {
    decode(start.subarray(at, at + SLICE_BYTES), at + SLICE_BYTES < old.bytes);
    if (pacer.isDue) await pacer.pause();
  }
}
