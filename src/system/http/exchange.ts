import http, { type ClientRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { codeOf, ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { readBody } from './body.js';
import { networkFailure } from './failures.js';
import { viaProxy } from './proxy.js';

export interface HttpRequest {
  url: URL;
  /** In capitals. Default: GET. */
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
  /** Whole, and unpacked if it was compressed. */
  body: Buffer;
}

const REPEATABLE_METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'PUT', 'DELETE']);
/** Node gives each of a host's addresses 250 ms, which a slow link never meets. */
const DIRECT: RequestOptions & { autoSelectFamilyAttemptTimeout: number } = { autoSelectFamilyAttemptTimeout: 2000 };

/** One request and its reply, on Node's own client: `fetch` and undici take many times as long to load. */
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
    // A server may close an idle connection just as we use it again.
    const stale = !incoming && outgoing.reusedSocket && codeOf(error) === 'ECONNRESET';
    if (stale && REPEATABLE_METHODS.has(method)) return await exchange(request, proxy);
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
  // Node leaves the length out for DELETE and GET, and the server then misreads the body.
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
