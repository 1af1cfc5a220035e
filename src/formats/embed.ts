import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { ToolError } from '../core/errors.js';
import type { CallContext } from '../core/operation.js';
import type { ResolvedPath } from '../core/paths.js';
import type { ResourceContents } from '../core/result.js';
import { formatBytes } from '../core/text.js';
import { MEDIA_BYTES, readContents } from './contents.js';
import { pageBudget, viaReadFile } from './text/paging.js';

const TEXT_TYPES = new Map([
  ['.csv', 'text/csv'],
  ['.html', 'text/html'],
  ['.json', 'application/json'],
  ['.md', 'text/markdown'],
  ['.svg', 'image/svg+xml'],
  ['.xml', 'application/xml'],
]);

/** A file as a prompt or a resource holds it: the start of a text or of a document's text, or else a blob. */
export async function embedFile(
  file: ResolvedPath,
  context: CallContext,
  maxBytes = context.maxBytes,
): Promise<ResourceContents> {
  const uri = pathToFileURL(file.real).href;
  const page = pageBudget(context, maxBytes, viaReadFile({ path: file.shown }));
  const contents = await readContents(file, { blob: true }, page, context.host);
  if (contents.kind === 'image') return { uri, mimeType: contents.mimeType, blob: contents.bytes.toString('base64') };
  if (contents.kind !== 'binary') {
    return {
      uri,
      mimeType: TEXT_TYPES.get(path.extname(file.real).toLowerCase()) ?? 'text/plain',
      text: contents.text,
    };
  }
  if (contents.bytes) return { uri, mimeType: 'application/octet-stream', blob: contents.bytes.toString('base64') };
  throw new ToolError('too_large', contents.text, `As a blob, it is over the limit of ${formatBytes(MEDIA_BYTES)}.`);
}
