import { isInitializeRequest, type JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import type { Dispatcher } from '../../catalog/dispatcher.js';
import { isObject } from '../../core/json.js';
import { isListen, isRequest, namesItsRevision } from '../messages.js';
import type { ModernEndpoint } from '../modern/http.js';
import { createServer } from '../server.js';
import type { HttpOptions } from './options.js';
import type { Post } from './post.js';
import { HttpRefusal } from './refusal.js';
import { Sessions } from './sessions.js';
import { StreamableTransport } from './streamable.js';
import type { Pass } from './traffic.js';

const SESSION_HEADER = 'mcp-session-id';

/** `/mcp`: Streamable HTTP, with a session for a client that makes a handshake and no state for any other. */
export class McpEndpoint {
  readonly #dispatcher: Dispatcher;
  readonly #token: string | undefined;
  readonly #sessions: Sessions;
  #modern: Promise<ModernEndpoint> | undefined;

  constructor(dispatcher: Dispatcher, options: HttpOptions) {
    this.#dispatcher = dispatcher;
    this.#token = options.token;
    this.#sessions = new Sessions(options);
  }

  async post(post: Post, { holdStream }: Pass): Promise<Response> {
    const { request, messages, takesEvents, onEnd } = post;
    if (messages.some(namesItsRevision) || (request.headers.get('mcp-protocol-version') ?? '') >= '2026-07-28') {
      if (messages.some(isListen)) holdStream();
      this.#modern ??= import('../modern/http.js').then(
        (modern) => new modern.ModernEndpoint(this.#dispatcher, this.#token),
      );
      return (await this.#modern).post(post);
    }
    if (messages.some(isHandshake)) return this.#startSession(post);
    const streams = takesEvents && messages.some((message) => this.#maySpeakFirst(message));
    const id = request.headers.get(SESSION_HEADER);
    if (id) return this.#sessions.use(id, onEnd).post(post, streams);
    // A server of its own keeps this call apart from all others. Hanging up is the only way to cancel it.
    const transport = await this.#connect();
    onEnd(() => void transport.close());
    return transport.post(post, streams);
  }

  get(request: Request, pass: Pass): Promise<Response> {
    const transport = this.#sessions.use(sessionOf(request), pass.onEnd);
    pass.holdStream();
    return transport.get(request, pass);
  }

  delete(request: Request, { onEnd }: Pass): Response {
    this.#sessions.use(sessionOf(request), onEnd);
    this.#sessions.end(sessionOf(request));
    return new Response(null, { status: 200 });
  }

  async close(): Promise<void> {
    this.#sessions.endAll();
    await (await this.#modern)?.close();
  }

  async #connect(): Promise<StreamableTransport> {
    const transport = new StreamableTransport();
    await createServer(this.#dispatcher).connect(transport);
    return transport;
  }

  async #startSession(post: Post): Promise<Response> {
    const transport = await this.#connect();
    try {
      const response = await transport.post(post, false);
      if (response.ok) response.headers.set(SESSION_HEADER, this.#sessions.add(transport));
      else await transport.close();
      return response;
    } catch (error) {
      await transport.close();
      throw error;
    }
  }

  /** Progress needs a token, and only a user's module logs or asks. Other calls have nothing to send but their reply. */
  #maySpeakFirst(message: JSONRPCMessage): boolean {
    if (!isRequest(message)) return false;
    const { method, params } = message;
    if (params?._meta?.progressToken !== undefined || method === 'prompts/get' || method === 'resources/read')
      return true;
    const settings = this.#dispatcher.catalog.get('tools').get(params?.name as string)?.schema['x-tool'];
    return isObject(settings) && 'module' in settings;
  }
}

function isHandshake(message: JSONRPCMessage): boolean {
  return isRequest(message) && message.method === 'initialize' && isInitializeRequest(message);
}

function sessionOf(request: Request): string {
  const id = request.headers.get(SESSION_HEADER);
  if (id) return id;
  throw new HttpRefusal(405, 'Without an Mcp-Session-Id, /mcp takes only POST.', { allow: 'POST' });
}
