import type { HttpBindings } from '@hono/node-server';
import type { IncomingMessage } from 'node:http';
import type { Catalog } from '../../catalog/catalog.js';
import { ownerIdentity } from '../../catalog/view.js';
import { quote } from '../../core/text.js';
import { HttpError } from '../errors.js';
import { AdmissionControl, type Permit } from './admission.js';
import { Guard, type HttpOptions } from './guard.js';
import { McpEndpoint } from './mcp-endpoint.js';
import { readPost, type Post } from './post.js';
import { SseEndpoint } from './sse-endpoint.js';

const METHODS: Record<string, string> = { '/mcp': 'GET, POST, DELETE', '/sse': 'GET', '/messages': 'POST' };

/** Takes each request through the guards to its endpoint. */
export class Routes {
  readonly admission: AdmissionControl;
  readonly #guard: Guard;
  readonly #mcp: McpEndpoint;
  readonly #sse: SseEndpoint;

  constructor(catalog: Catalog, options: HttpOptions) {
    this.admission = new AdmissionControl(options.maxStreams);
    this.#guard = new Guard(options, ownerIdentity(catalog.host.settings));
    this.#mcp = new McpEndpoint(catalog, options);
    this.#sse = new SseEndpoint(catalog, options.replica);
  }

  /** Rejects with an `HttpRefusal`. */
  async answer(request: Request, { incoming, outgoing }: HttpBindings): Promise<Response> {
    const { method, url = '', headers } = incoming;
    const path = url.replace(/\/?(\?.*)?$/s, '');
    // A load balancer's probe has no token, and names whatever host it likes.
    if (path === '/healthz') return new Response('ok\n');
    this.#guard.checkSource(incoming);
    if (headers.origin !== undefined) {
      outgoing.setHeader('access-control-allow-origin', headers.origin).setHeader('vary', 'origin');
      outgoing.setHeader('access-control-expose-headers', 'mcp-session-id, retry-after, www-authenticate');
      if (method === 'OPTIONS') return preflight(headers['access-control-request-headers']);
    }
    const identity = this.#guard.authenticate(incoming);
    this.#guard.checkRate(incoming);
    const permit = this.admission.admit(outgoing);
    switch (`${method} ${path}`) {
      case 'POST /mcp':
        return this.#mcp.post(await this.#read(request, incoming, permit), identity);
      case 'GET /mcp':
        return this.#mcp.get(request, permit);
      case 'DELETE /mcp':
        return this.#mcp.delete(request, permit);
      case 'GET /sse':
        return this.#sse.open(outgoing, permit, identity);
      case 'POST /messages':
        return this.#sse.post(await this.#read(request, incoming, permit));
    }
    const allow = path.startsWith('/') ? METHODS[path] : undefined;
    if (allow) throw new HttpError(405, `${path} takes ${allow}.`, { allow });
    throw new HttpError(404, `There is nothing at ${quote(path || '/')}. The MCP endpoint is /mcp.`);
  }

  /** Ends every session and stream. */
  async close(): Promise<void> {
    await Promise.all([this.#mcp.close(), this.#sse.close()]);
  }

  /** Each further message of a batch counts as a request, or one POST would take many calls past the limits. */
  async #read(request: Request, incoming: IncomingMessage, permit: Permit): Promise<Post> {
    const post = await readPost(request, incoming, permit);
    for (let index = 1; index < post.messages.length; index++) {
      this.#guard.checkRate(incoming);
      permit.holdRequest();
    }
    return post;
  }
}

function preflight(wantedHeaders = ''): Response {
  const headers = {
    'access-control-allow-methods': 'GET, POST, DELETE',
    'access-control-allow-headers': wantedHeaders,
  };
  return new Response(null, { status: 204, headers });
}
