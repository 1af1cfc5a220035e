import { Pacer } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { count } from '../../../core/text.js';
import { asBuffer, sourceInMemory } from '../../../formats/byte-source.js';
import { extract } from '../../../formats/extract/extractor.js';
import type { DocumentFormat, TextReplacement } from '../../../formats/format.js';
import { applyEdits, MAX_SPANS, type EditedBytes, type EditOptions, type Span } from './apply-edits.js';
import { diffAround, diffOfFewChanges } from './diff.js';
import { toLf } from './lines.js';
import { lookalikeNotes } from './lookalikes.js';

/** Edits a document's text as `read_file` gives it, by the rules for any text. A worker then changes the file to match. */
export async function editDocument(
  bytes: Buffer,
  { shown }: ResolvedPath,
  format: DocumentFormat,
  { edits, trackChanges, diffBytes }: EditOptions,
  { host, signal }: CallContext,
): Promise<EditedBytes | undefined> {
  const source = sourceInMemory(bytes, shown);
  const before = asBuffer((await extract(host, source, 'text', { format: format.name }, { signal })).text);
  const { text: asked, spans, replacements } = await applyEdits(before, edits, new Pacer(signal));
  if (asked.equals(before)) return undefined;
  if (spans.length >= MAX_SPANS)
    throw new ToolError('too_large', `A document can be changed in fewer than ${count(MAX_SPANS, 'place')} at once.`);

  const text = before.toString();
  const edit = { length: text.length, replacements: inCharacters(before, asked, spans), trackChanges };
  const edited = await extract(host, source, 'edit', { format: format.name, ...edit }, { signal });
  const after = asBuffer(edited.text);
  if (after.equals(before)) return undefined;
  // The document may read otherwise than was asked: its lists renumber, and tracked changes are marked.
  const actual = after.equals(asked) ? undefined : diffOfFewChanges(text, after.toString());
  const diff = actual ?? diffAround(before, asked, spans, diffBytes);
  const notes = [...edited.notes, ...lookalikeNotes(asked.toString(), edits)];
  if (!actual && !after.equals(asked)) notes.push('The diff leaves out new list numbers and marks.');
  return { bytes: asBuffer(edited.bytes), replacements, diff: () => diff, note: notes.join(' ') };
}

/** Spans are ranges of bytes in the new text, and replacements are ranges of UTF-16 units in the old one. */
function inCharacters(before: Buffer, after: Buffer, spans: Span[]): TextReplacement[] {
  let [read, shift, to] = [0, 0, 0];
  return spans.map(({ start, end, growth }) => {
    const from = to + before.toString('utf8', read, start - shift).length;
    read = end - shift - growth;
    to = from + before.toString('utf8', start - shift, read).length;
    shift += growth;
    return { from, to, text: toLf(after.toString('utf8', start, end)) };
  });
}
