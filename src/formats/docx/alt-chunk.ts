import path from 'node:path/posix';
import type { DocumentReader, InputFile } from '../format.js';
import { bracket } from '../office/marks.js';
import { decodeText } from '../text/decode.js';

/** How much of a chunk's start is looked at to tell its format. */
const SIGNATURE_BYTES = 256;

type ReadParts = DocumentReader['readParts'];

/**
 * The text of an `altChunk`: a whole file in another format, which Word merges into the document on opening it.
 * Without `readDocx`, a DOCX only leaves a mark.
 */
export async function altChunkText(file: InputFile, name: string, readDocx: ReadParts | undefined): Promise<string> {
  const extension = path.extname(name).toLowerCase();
  if (extension === '.txt') return decodeText(file.bytes, file.shown);
  const readParts = await readerOf(file.bytes.toString('latin1', 0, SIGNATURE_BYTES), extension, readDocx);
  if (!readParts) return bracket('embedded document', `${path.basename(name)}, not read`);
  const texts: string[] = [];
  for await (const { text } of readParts(file, {})) texts.push(text);
  return texts.join('\n');
}

/** Many programs name every chunk `.dat`, so its `start` counts too. */
async function readerOf(
  start: string,
  extension: string,
  readDocx: ReadParts | undefined,
): Promise<ReadParts | undefined> {
  if (start.startsWith('PK')) return readDocx;
  if (start.startsWith('{\\rtf')) return (await import('../rtf/rtf.js')).readParts;
  if (/^\.mht(ml)?$/.test(extension) || /^MIME-Version:/i.test(start))
    return (await import('../mail/eml.js')).readParts;
  if (/^\.x?html?$/.test(extension) || /<(!doctype )?html\b/i.test(start))
    return (await import('../html.js')).readParts;
  return undefined;
}
