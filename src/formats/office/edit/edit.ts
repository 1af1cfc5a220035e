// How a Word or PowerPoint file is edited. "The reader" is the code behind `read_file`, and a "mark" is what it adds to
// the document's own text, such as a list number. `LocatedText` traces each character of the reader's text to the XML.
// `planReplacements` turns the replacements into a `Plan` of changes to paragraphs, and the format's `Markup` writes
// those as an `XmlPatch`. The edited file is then read again, to check what could not be known in advance.
import { isUtf8 } from 'node:buffer';
import { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import { asBuffer } from '../../byte-source.js';
import { documentText } from '../../extract/document-text.js';
import type { DocumentFormat, EditedDocument, InputFile, TextEdit } from '../../format.js';
import { OfficeFile } from '../office.js';
import { requireUnsigned, rewritePackage } from '../rewrite.js';
import { SourceMap } from '../source-map.js';
import { planReplacements } from './lines.js';
import { LocatedText } from './located-text.js';
import { protectedError, refusal, type Markup } from './markup.js';
import { XmlPatch } from './patch.js';
import { Plan } from './plan.js';

/** With CR, which an XML parser would turn into LF. */
// eslint-disable-next-line no-control-regex
const NOT_IN_XML = /[\0-\x08\v-\x1f\ufffe\uffff]/;

/** Makes replacements in a document's text, as `read_file` gives it, by splicing the XML that the text comes from. */
export async function editOfficeText(
  input: InputFile,
  format: DocumentFormat,
  edit: TextEdit,
  markup: Markup,
): Promise<EditedDocument> {
  const { shown } = input;
  const file = await OfficeFile.open(input.bytes, shown);
  await requireUnsigned(file, shown);
  await requireNotFinal(file, shown);
  const tracks = await markup.prepare(file, shown, edit.trackChanges);
  for (const { text } of edit.replacements) {
    const character = NOT_IN_XML.exec(text)?.[0];
    if (character) throw refusal(character, 'is a control character, which an Office file cannot hold');
  }

  const sourceMap = new SourceMap();
  const tagged = asBuffer((await documentText(input, format, { sourceMap })).text).toString();
  const parts = new Map<string, string>();
  for (const part of sourceMap.parts) parts.set(part, utf8Of(await file.bytes(part), shown));
  const document = new LocatedText(tagged, sourceMap, parts, markup);
  if (document.text.length !== edit.length)
    throw new ToolError('unsupported', `The text of ${quote(shown)} cannot be traced to where it is stored.`);
  const plan = new Plan(document, markup, tracks);
  if (tracks && !edit.trackChanges) plan.notes.add('The document has Track Changes on, so the edit is tracked.');
  planReplacements(plan, edit.replacements);

  const write = async (trackChanges: boolean): Promise<EditedDocument> => {
    const patch = new XmlPatch();
    plan.write(markup.createWriter(patch, trackChanges, document.parts), patch);
    const changes = new Map<string, Buffer>();
    for (const [part, root] of document.roots) {
      const xml = patch.renderPart(root);
      if (xml) changes.set(part, Buffer.from(xml));
    }
    const bytes = await rewritePackage(input.bytes, changes);
    return { bytes, text: (await documentText({ ...input, bytes }, format, {})).text, notes: [...plan.notes] };
  };
  const edited = await write(tracks);
  // Tracked changes add marks of their own, so the check is of the text as it reads once they are accepted.
  if (plan.expectations.length > 0) requireExpected(plan, edit, tracks ? await write(false) : edited);
  return edited;
}

/** Throws unless each of the plan's expected lines occurs in the edited text as often as was asked. */
function requireExpected({ document, expectations }: Plan, { replacements }: TextEdit, { text }: EditedDocument): void {
  const asked = replacements.map(
    ({ from, text }, at) => document.text.slice(replacements[at - 1]?.to ?? 0, from) + text,
  );
  const wanted = countLines(asked.join('') + document.text.slice(replacements.at(-1)!.to));
  const found = countLines(asBuffer(text).toString());
  for (const { line, error } of expectations) {
    if ((found.get(collapseSpaces(line)) ?? 0) < wanted.get(collapseSpaces(line))!) throw error;
  }
}

function countLines(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const key of text.split('\n').map(collapseSpaces)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

function collapseSpaces(line: string): string {
  return line.replace(/\s+/g, ' ').trim();
}

/** Office opens a file that is marked as final read-only. */
async function requireNotFinal(file: OfficeFile, shown: string): Promise<void> {
  const properties = await file.related(await file.relationshipsOf(''), 'custom-properties');
  const final = properties?.children.find(({ attributes }) => attributes.name === '_MarkAsFinal');
  if (/^(true|1)$/.test(final?.children[0]?.text ?? '')) throw protectedError(shown, 'marked as final');
}

/** With its byte order mark, if it has one. */
function utf8Of(bytes: Buffer, shown: string): string {
  if (isUtf8(bytes)) return bytes.toString();
  const problem = `${quote(shown)} stores its text in another encoding than UTF-8.`;
  throw new ToolError('unsupported', problem, 'It can be edited once the user has saved it in Office.');
}
