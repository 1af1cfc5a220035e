import http, { type ClientRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import { codeOf, ToolError } from '../../core/errors.js';
import { limits } from '../../core/limits.js';
import { formatBytes, quote } from '../../core/text.js';
import { viaProxy } from './proxy.js';

export interface HttpRequest {
  url: URL;
  /** Upper-case. Default: GET. */
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  signal: AbortSignal;
}

export interface HttpResponse {
  status: number;
  statusText: string;
  /** With lower-case names. */
  headers: IncomingHttpHeaders;
  /** Complete and decompressed. */
  body: Buffer;
}

const IDEMPOTENT_METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'PUT', 'DELETE']);
/** Node's default gives each of a host's addresses 250 ms to connect, which is too short for a slow link. */
const DIRECT: RequestOptions & { autoSelectFamilyAttemptTimeout: number } = { autoSelectFamilyAttemptTimeout: 2000 };

const DECOMPRESSORS = new Map([
  ['gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
]);

const CHECK_NETWORK = 'Check the address and the network connection, and set HTTPS_PROXY if a proxy is needed.';
const CAUSES: Record<string, string> = {
  ENOTFOUND: 'the name was not found',
  EAI_AGAIN: 'the name could not be looked up',
  ECONNREFUSED: 'the connection was refused',
  ETIMEDOUT: 'the connection timed out',
  ENETUNREACH: 'the network is unreachable',
  EHOSTUNREACH: 'the host is unreachable',
};

/** One request and its response, without redirects. Uses node:http, as `fetch` and undici are far slower to load. */
export async function exchange(request: HttpRequest, proxy: URL | undefined): Promise<HttpResponse> {
  const { url, method = 'GET', body, signal } = request;
  const outgoing = open(request, proxy ? await viaProxy(proxy, url, signal) : DIRECT);
  let incoming: IncomingMessage | undefined;
  const stop = (): void => void outgoing.destroy();
  signal.addEventListener('abort', stop);
  try {
    incoming = await new Promise<IncomingMessage>((resolve, reject) => {
      const closed = (): void => reject(new Error('The connection closed.'));
      outgoing.on('response', resolve).on('error', reject).on('close', closed).end(body);
    });
    const { statusCode: status = 0, statusMessage: statusText = '', headers } = incoming;
    return { status, statusText, headers, body: await readBody(incoming, url.host) };
  } catch (error) {
    stop();
    signal.throwIfAborted();
    // A server may close a keep-alive connection just as it is reused.
    const stale = !incoming && outgoing.reusedSocket && codeOf(error) === 'ECONNRESET';
    if (stale && IDEMPOTENT_METHODS.has(method)) return await exchange(request, proxy);
    throw error instanceof ToolError ? error : networkFailure(error, url, proxy);
  } finally {
    signal.removeEventListener('abort', stop);
  }
}

function open({ url, method, headers = {}, body, signal }: HttpRequest, route: RequestOptions): ClientRequest {
  signal.throwIfAborted();
  if (url.protocol !== 'http:' && url.protocol !== 'https:') {
    throw new ToolError('unsupported', `Only http: and https: URLs can be requested, not ${url.protocol}`);
  }
  // Node omits Content-Length for DELETE and GET, and the server then misreads the body.
  const sized = body === undefined ? headers : { ...headers, 'content-length': String(Buffer.byteLength(body)) };
  for (const [name, value] of Object.entries(sized)) checkHeader(name, value);
  return (url.protocol === 'https:' ? https : http).request(url, { method, headers: sized, ...route });
}

function checkHeader(name: string, value: string): void {
  try {
    http.validateHeaderName(name);
    http.validateHeaderValue(name, value);
  } catch {
    throw new ToolError(
      'invalid_arguments',
      `The header ${quote(name)} holds a character that HTTP does not allow there, such as a line break or one beyond Latin-1.`,
    );
  }
}

/** Reads the whole body. The size limit applies both before and after decompression. */
async function readBody(incoming: IncomingMessage, host: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > limits.outputBytes) throw tooLarge(host);
    chunks.push(chunk);
  }
  const body = Buffer.concat(chunks, bytes);
  const decompress = DECOMPRESSORS.get(incoming.headers['content-encoding']?.toLowerCase() ?? '');
  if (!decompress || bytes === 0) return body;
  return decompress(body, { maxOutputLength: limits.outputBytes }).catch((error: unknown) => {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(host);
    throw new ToolError('unavailable', `The compressed reply from ${host} is damaged or cut off.`, 'Try again.');
  });
}

function tooLarge(host: string): ToolError {
  const limit = formatBytes(limits.outputBytes);
  return new ToolError('too_large', `The reply from ${host} is over the limit of ${limit}.`, 'Ask for less.');
}

/** Describes a network error. The code is `unavailable` only if a retry may succeed. */
function networkFailure(error: unknown, url: URL, proxy: URL | undefined): ToolError {
  const code = codeOf(error) ?? 'no error code';
  const peer = proxy ? `${url.host} (through the proxy ${proxy.host})` : url.host;
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    const hint = "If a private authority signed it, name that authority's certificate file in NODE_EXTRA_CA_CERTS.";
    return new ToolError('failed', `The certificate of ${peer} is not trusted (${code}).`, hint);
  }
  if (/^(HPE_|ERR_SSL_|EPROTO$)/.test(code)) {
    const message = `${peer} did not answer in ${url.protocol.slice(0, -1).toUpperCase()} (${code}).`;
    return new ToolError('failed', message, "Check the URL's scheme and port.");
  }
  if (code === 'ECONNRESET' || code === 'EPIPE') {
    const message = `The reply from ${peer} was cut off: the connection closed early.`;
    return new ToolError('unavailable', message, 'The request may have arrived. Try again if it is safe to repeat.');
  }
  return new ToolError('unavailable', `Could not reach ${peer}: ${CAUSES[code] ?? code}.`, CHECK_NETWORK);
}
