import { isUtf8 } from 'node:buffer';
import { lazy, Pacer } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import { limits } from '../../../core/limits.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { formatBytes, quote } from '../../../core/text.js';
import { detectFormat, formatToExtract } from '../../../formats/registry.js';
import { encodingOf, type Encoding } from '../../../formats/text/decode.js';
import type { Change } from '../../../workspace/changes/change.js';
import { findWritable, readStart, writeContents } from '../../../workspace/changes/contents.js';
import { missing } from '../../../workspace/file-error.js';
import { applyEdits, type EditedBytes, type EditOptions } from './apply-edits.js';
import { diffAround } from './diff.js';
import { requireOneEncoding, requireText, transcode } from './encode.js';

const UTF_8: Encoding = { name: 'utf-8', bomBytes: 0 };

/** Edits a text file, or the text of a document. Returns nothing if the edits leave the file as it is. */
export async function editText(
  change: Change,
  target: ResolvedPath,
  options: EditOptions,
  call: CallContext,
): Promise<EditedBytes | undefined> {
  const old = await findWritable(change, target);
  if (!old) throw missing(target, change.fence);
  if (old.bytes > limits.wholeFileBytes) {
    const sizes = `${formatBytes(old.bytes)}, over the limit of ${formatBytes(limits.wholeFileBytes)}`;
    throw new ToolError('too_large', `${quote(target.shown)} is ${sizes} for a file to edit.`);
  }
  const bytes = await readStart(change, target, Buffer.allocUnsafe(old.bytes));
  const found = detectFormat(bytes, target.real);
  const edited =
    found.kind === 'document' && found.format.loadEditor
      ? await (await import('./edit-document.js')).editDocument(bytes, target, found.format, options, call)
      : await editPlainText(bytes, target, options, new Pacer(change.signal));
  if (edited) await writeContents(change, target, old, edited.bytes, { whileFlushing: edited.diff });
  return edited;
}

async function editPlainText(
  bytes: Buffer,
  target: ResolvedPath,
  { edits, encoding: asked, trackChanges, diffBytes }: EditOptions,
  pacer: Pacer,
): Promise<EditedBytes | undefined> {
  const encoding = encodingOf(bytes, asked);
  requireText(target, bytes, encoding);
  if (trackChanges)
    throw new ToolError('invalid_arguments', 'Only a DOCX file has tracked changes.', 'Leave "trackChanges" out.');

  const before = await asUtf8(target, bytes, encoding, pacer);
  const {
    text: after,
    spans,
    replacements,
  } = await applyEdits(before, edits, pacer).catch((error: unknown) => {
    throw withSourceHint(error, target, bytes);
  });
  if (after.equals(before)) return undefined;
  const bom = bytes.subarray(0, encoding.bomBytes);
  const body = encoding.name === 'utf-8' ? [after] : await transcode(after, UTF_8, encoding, target.shown, pacer);
  const edited = await concat(bom.length > 0 ? [bom, ...body] : body, pacer);
  requireOneEncoding(target, bytes, edited, encoding);
  return { bytes: edited, replacements, diff: lazy(() => diffAround(before, after, spans, diffBytes)) };
}

/** read_file gives RTF and mail as extracted text, which the caller may have taken for the file's own. */
function withSourceHint(error: unknown, { real }: ResolvedPath, bytes: Buffer): unknown {
  if (!(error instanceof ToolError) || error.code !== 'not_found' || !formatToExtract(detectFormat(bytes, real)))
    return error;
  const hint = 'Edits apply to the source of this file, which read_file gives with "as": "source".';
  return new ToolError(error.code, error.explanation, hint);
}

/** The file's text as UTF-8 without its byte order mark. Refuses text that would not encode back to the same bytes. */
async function asUtf8({ shown }: ResolvedPath, bytes: Buffer, encoding: Encoding, pacer: Pacer): Promise<Buffer> {
  const body = bytes.subarray(encoding.bomBytes);
  if (encoding.name === 'utf-8' && isUtf8(body)) return body;
  const text = await concat(await transcode(body, encoding, UTF_8, shown, pacer), pacer);
  // Only the older encodings have two ways to write one character.
  if (encoding.name.startsWith('utf-16')) return text;
  const again = await transcode(text, UTF_8, encoding, shown, pacer).catch(() => []);
  if ((await concat(again, pacer)).equals(body)) return text;
  throw new ToolError(
    'unsupported',
    `${quote(shown)} cannot be edited as ${encoding.name}: its text would not turn back into the same bytes.`,
    'Check "encoding".',
  );
}

/** Like `Buffer.concat`, but yields to the event loop, and does not copy a single part. */
async function concat(parts: Buffer[], pacer: Pacer): Promise<Buffer> {
  if (parts.length === 1) return parts[0]!;
  const whole = Buffer.allocUnsafe(parts.reduce((size, part) => size + part.length, 0));
  let written = 0;
  for (const part of parts) {
    written += part.copy(whole, written);
    if (pacer.isDue) await pacer.pause();
  }
  return whole;
}
