import { pathToFileURL } from 'node:url';
import { ToolError } from '../core/errors.js';
import type { CallContext } from '../core/operation.js';
import type { ResolvedPath } from '../core/paths.js';
import type { ResourceContents } from '../core/result.js';
import { formatBytes } from '../core/text.js';
import { MAX_MEDIA_BYTES, readContents } from './contents.js';
import { textMimeType } from './registry.js';
import { pageBudget, viaReadFile } from './text/paging.js';

/** A file as MCP resource contents: the first page of a text or a document, or else a blob. */
export async function embedFile(
  file: ResolvedPath,
  context: CallContext,
  maxBytes = context.maxBytes,
): Promise<ResourceContents> {
  const uri = pathToFileURL(file.real).href;
  const page = pageBudget(context, maxBytes, viaReadFile({ path: file.shown }));
  const contents = await readContents(file, { blob: true }, page, context.host);
  if (contents.kind === 'image') return { uri, mimeType: contents.mimeType, blob: contents.bytes.toString('base64') };
  const mimeType = contents.kind === 'text' ? textMimeType(file.real) : 'text/plain';
  if (contents.kind !== 'binary') return { uri, mimeType, text: contents.text };
  if (contents.bytes) return { uri, mimeType: 'application/octet-stream', blob: contents.bytes.toString('base64') };
  throw new ToolError(
    'too_large',
    contents.text,
    `As a blob, it is over the limit of ${formatBytes(MAX_MEDIA_BYTES)}.`,
  );
}
