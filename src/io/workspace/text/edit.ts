import { isUtf8 } from 'node:buffer';
import { ToolError } from '../../../core/errors.js';
import { limits } from '../../../core/limits.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { formatBytes, quote } from '../../../core/text.js';
import { decodeText, encodingOf, type Encoding } from '../../reading/decode.js';
import type { Change } from '../changes/change.js';
import { findWritable, readStart, writeContents } from '../changes/contents.js';
import { missing } from '../file-error.js';
import { applyEdits, type Edit } from './apply-edits.js';
import { encode, requireText } from './encode.js';

export interface Editing {
  edits: Edit[];
  encoding?: string;
}

/** Returns nothing if the edits leave the file as it is. */
export async function editText(
  change: Change,
  target: ResolvedPath,
  { edits, encoding: asked }: Editing,
): Promise<{ replacements: number; diff: Iterable<string> } | undefined> {
  const old = await findWritable(change, target);
  if (!old) throw missing(target, change.fence);
  if (old.bytes > limits.wholeFileBytes) {
    const sizes = `${formatBytes(old.bytes)}, over the limit of ${formatBytes(limits.wholeFileBytes)}`;
    throw new ToolError('too_large', `${quote(target.shown)} is ${sizes} for a file to edit.`);
  }
  const bytes = await readStart(change, target, old.bytes);
  const encoding = encodingOf(bytes, asked);
  requireText(target, bytes, encoding);

  const before = await asUtf8(target, bytes, encoding);
  const { text: after, spans, replacements } = await applyEdits(before, edits, change.signal);
  if (after.equals(before)) return undefined;
  const body = encoding.name === 'utf-8' ? after : await encode(after.toString(), encoding);
  const mark = bytes.subarray(0, encoding.bomBytes);
  const { hunksAround } = await import('./diff.js');
  await writeContents(change, target, old, mark.length > 0 ? Buffer.concat([mark, body]) : body);
  return { replacements, diff: hunksAround(before, after, spans) };
}

/** The file's text without its byte order mark, if it will turn back into the same bytes. */
async function asUtf8({ shown }: ResolvedPath, bytes: Buffer, encoding: Encoding): Promise<Buffer> {
  const body = bytes.subarray(encoding.bomBytes);
  if (encoding.name === 'utf-8' && isUtf8(body)) return body;
  const text = decodeText(bytes, shown, encoding.name);
  const again = await encode(text, encoding).catch(() => undefined);
  if (again?.equals(body)) return Buffer.from(text);
  throw new ToolError(
    'unsupported',
    `${quote(shown)} cannot be edited as ${encoding.name}: its text would not turn back into the same bytes.`,
    'Check "encoding".',
  );
}
