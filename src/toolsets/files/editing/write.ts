import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { quote } from '../../../core/text.js';
import { asBuffer, sourceInMemory } from '../../../formats/byte-source.js';
import { binaryFormatByName, detectFormat, extensionOf, SNIFF_BYTES } from '../../../formats/registry.js';
import { decoderFor, encodingOf, type Encoding } from '../../../formats/text/decode.js';
import type { Change } from '../../../workspace/changes/change.js';
import { findWritable, readStart, writeContents } from '../../../workspace/changes/contents.js';
import type { Tree } from '../../../workspace/tree.js';
import { append } from './append.js';
import { hunksBetween } from './diff.js';
import { encode, requireText, utf8 } from './encode.js';

const BOM = '\ufeff';
const MAX_PREVIEW_BYTES = 256 * 1024;

/** Office's, OpenDocument's and iWork's binary formats that the registry does not list. */
const OTHER_BINARY_EXTENSIONS =
  /^\.(dotm|xla|xlam|potm|ppsm|ppa|ppam|sldx|sldm|thmx|vsd|vsdx|vsdm|vstx|mpp|mdb|accdb|one|xps|oxps|odg|otg|odb|odm|pages|numbers)$/;

interface WriteOptions {
  content: string;
  append?: boolean;
  encoding?: string;
}

export interface Written {
  bytes: number;
  /** The size of the file that was there, if one was. */
  oldBytes: number | undefined;
  appended?: boolean;
  /** In a dry run over a text that is short enough. */
  diff?: string[];
  /** What a document holds and could not carry over, or how an append met the last line. */
  notes?: string[];
}

/** Writes the text, or the document that it describes if the name ends in `.docx` or `.xlsx`. */
export async function write(
  change: Change,
  target: ResolvedPath,
  options: WriteOptions,
  { host, signal }: CallContext,
): Promise<Written> {
  if (/[\\/]$/.test(target.shown)) {
    throw new ToolError('invalid_arguments', `${quote(target.shown)} names a folder.`, "Add the file's name.");
  }
  const old = await findWritable(change, target);
  const start = old ? await readStart(change, target, Buffer.allocUnsafe(SNIFF_BYTES)) : Buffer.alloc(0);
  const extension = extensionOf(target.real);
  if (extension === '.docx' || extension === '.xlsx') {
    if (old?.bytes && (options.append || detectFormat(start, target.real).kind !== 'text'))
      throw documentExists(target, extension);
    const { extract } = await import('../../../formats/extract/extractor.js');
    const source = sourceInMemory(utf8(options.content), target.shown);
    const { bytes, notes } = await extract(host, source, 'create', { extension }, { signal });
    await writeContents(change, target, old, asBuffer(bytes));
    return { bytes: bytes.length, oldBytes: old?.bytes, notes };
  }
  const encoding = encodingOf(start, options.encoding);
  requireText(target, start, encoding);
  if (!old?.bytes) requireTextName(target, options.content);

  // Without a byte order mark, readers could not tell that a new file is UTF-16.
  const needsBom = start.length === 0 ? encoding.name.startsWith('utf-16') : encoding.bomBytes > 0 && !options.append;
  const text = needsBom && !options.content.startsWith(BOM) ? BOM + options.content : options.content;
  if (old && options.append)
    return { ...(await append(change, target, old, start, text, encoding)), oldBytes: old.bytes, appended: true };
  const bytes = await encode(text, encoding);
  await writeContents(change, target, old, bytes);
  const diff = change.dryRun && old ? await preview(change, target, old, text, encoding) : undefined;
  return { bytes: bytes.length, oldBytes: old?.bytes, diff };
}

function documentExists({ shown }: ResolvedPath, extension: string): ToolError {
  const tool = extension === '.docx' ? 'edit_file' : 'edit_spreadsheet';
  return new ToolError(
    'unsupported',
    `${quote(shown)} is a document, which writing text would ruin.`,
    `${tool} changes it. To make it anew, write to another path, or call delete_file first.`,
  );
}

/** Refuses a name such as `.pptx`, or the caller would believe that it had made a document. A PDF can be all text. */
function requireTextName({ real, shown }: ResolvedPath, content: string): void {
  const [format, extension] = [binaryFormatByName(real), extensionOf(real)];
  if (format ? format.signature && content.startsWith(format.signature) : !OTHER_BINARY_EXTENSIONS.test(extension))
    return;
  const advice = format?.hasSheets ? '.xlsx and give CSV' : '.docx and give Markdown';
  throw new ToolError(
    'unsupported',
    `${quote(shown)} would not open, as a ${extension} file cannot be made from text.`,
    `End the name in ${advice}, or use a text ending such as .md, .html or .csv. The user can convert that file.`,
  );
}

async function preview(
  change: Change,
  target: ResolvedPath,
  old: Tree,
  text: string,
  encoding: Encoding,
): Promise<Written['diff']> {
  if (Math.max(old.bytes, text.length) > MAX_PREVIEW_BYTES) return undefined;
  const bytes = await readStart(change, target, Buffer.allocUnsafe(old.bytes));
  try {
    return [...hunksBetween(decoderFor(encoding, () => target.shown)(bytes), text)];
  } catch {
    // Text in another encoding can be replaced all the same.
    return undefined;
  }
}
