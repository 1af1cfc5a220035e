import { readFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import type { CallContext } from '../../core/operation.js';
import type { ResourceContents } from '../../core/output.js';
import type { ResolvedPath } from '../../core/paths.js';
import { boundText } from '../../core/result.js';

/** A file as a prompt or a resource holds it. */
export async function embedFile(file: ResolvedPath, context: CallContext): Promise<ResourceContents> {
  const text = await readFile(file.real, { encoding: 'utf8', signal: context.signal });
  return { uri: pathToFileURL(file.real).href, mimeType: 'text/plain', text: boundText(text, context.maxBytes) };
}
