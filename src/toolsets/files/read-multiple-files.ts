import { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { RefusedPath, type ResolvedPath } from '../../core/paths.js';
import { Reply, type Content } from '../../core/result.js';
import { clipBytes } from '../../core/text.js';
import { withFile } from '../../formats/byte-source.js';
import { imagesOf, MAX_MEDIA_BYTES, readContents, toContent, type FileContents } from '../../formats/contents.js';
import { detectFormat } from '../../formats/registry.js';
import { pageBudget, viaReadFile } from '../../formats/text/paging.js';
import type { ReadMultipleFilesArgs } from '../../generated/files.js';
import { Workspace } from '../../workspace/workspace.js';

export default async function readMultipleFiles(
  { paths, encoding }: ReadMultipleFilesArgs,
  context: CallContext,
): Promise<Reply> {
  const files = [];
  const pacer = new Pacer(context.signal);
  for (const path of paths) {
    files.push({ path, ...(await measure(path, context)), content: [] as Content[] });
    if (pacer.isDue) await pacer.pause();
  }
  let textLeft = context.maxBytes - Buffer.byteLength(paths.map(headingOf).join(''));
  let mediaLeft = MAX_MEDIA_BYTES;

  // Smallest first, so that the unused part of each file's equal share goes to the larger files.
  const queue = files.toSorted((a, b) => a.size - b.size);
  for (let file; (file = queue.shift());) {
    const share = Math.max(0, Math.floor(textLeft / (queue.length + 1)));
    const mediaShare = mediaLeft / (queue.filter(({ isImage }) => isImage).length + 1);
    // Which documents are scans is not known beforehand, so none may take all the room.
    const mediaBytes = file.isDocument && paths.length > 1 ? Math.min(mediaShare, MAX_MEDIA_BYTES / 3) : mediaShare;
    const contents = await read(file.path, share, { encoding, mediaBytes }, context);
    for (const { bytes } of imagesOf(contents)) mediaLeft -= bytes.length;
    const text = contents.kind === 'image' ? (contents.note ?? '') : contents.text;
    textLeft -= Buffer.byteLength(text);
    file.content = [
      { type: 'text', text: headingOf(file.path) + text },
      ...toContent(contents).filter(({ type }) => type === 'image'),
    ];
    if (pacer.isDue) await pacer.pause();
  }
  return new Reply(files.flatMap(({ content }) => content));
}

function headingOf({ shown }: ResolvedPath | RefusedPath): string {
  return `==> ${clipBytes(shown, 300)} <==\n`;
}

/** A file's claim on the text and media budgets. Errors are ignored here, and reported when the file is read. */
async function measure(
  path: ResolvedPath | RefusedPath,
  { host }: CallContext,
): Promise<{ size: number; isImage?: boolean; isDocument?: boolean }> {
  const workspace = host.service(Workspace);
  if (path instanceof RefusedPath) return { size: 0 };
  return withFile(path, workspace, ({ size, start }) => {
    const found = detectFormat(start, path.real);
    const isDocument = found.kind === 'document' || (found.kind === 'binary' && found.container !== undefined);
    return { size: found.kind === 'text' || isDocument ? size : 0, isImage: found.kind === 'image', isDocument };
  }).catch(() => ({ size: 0 }));
}

async function read(
  path: ResolvedPath | RefusedPath,
  maxBytes: number,
  options: { encoding?: string; mediaBytes: number },
  context: CallContext,
): Promise<FileContents> {
  try {
    if (path instanceof RefusedPath) throw path.error;
    const page = pageBudget(context, maxBytes, viaReadFile({ path: path.shown, encoding: options.encoding }));
    return await readContents(path, options, page, context.host);
  } catch (error) {
    context.signal.throwIfAborted();
    if (!(error instanceof ToolError)) throw error;
    return { kind: 'text', text: `[Not read: ${error.explanation}]` };
  }
}
