import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import { codeOf, ToolError } from '../../core/errors.js';
import { limits } from '../../core/limits.js';
import { formatBytes } from '../../core/text.js';

const UNPACKERS = new Map([
  ['gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
]);

/** The whole body, which may pass the limit neither as it comes nor once unpacked. */
export async function readBody(incoming: IncomingMessage, host: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > limits.outputBytes) throw tooLarge(host);
    chunks.push(chunk);
  }
  const body = Buffer.concat(chunks, bytes);
  const unpack = UNPACKERS.get(incoming.headers['content-encoding']?.toLowerCase() ?? '');
  if (!unpack || bytes === 0) return body;
  return unpack(body, { maxOutputLength: limits.outputBytes }).catch((error: unknown) => {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(host);
    throw new ToolError('unavailable', `The compressed reply from ${host} is damaged or cut off.`, 'Try again.');
  });
}

function tooLarge(host: string): ToolError {
  const limit = formatBytes(limits.outputBytes);
  return new ToolError('too_large', `The reply from ${host} is over the limit of ${limit}.`, 'Ask for less.');
}
