import type { JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import { createMcpHandler, type McpHttpHandler, type Server, type ServerEvent } from '@modelcontextprotocol/server';
import type { Dispatcher } from '../../catalog/view.js';
import type { Post } from '../http/post.js';
import { isListen } from '../messages.js';
import { Subscriptions, watchListened } from '../subscriptions.js';
import { modernServers } from './server.js';

const EVENT_KINDS: Record<string, ServerEvent['kind']> = {
  'notifications/tools/list_changed': 'tools_list_changed',
  'notifications/prompts/list_changed': 'prompts_list_changed',
  'notifications/resources/list_changed': 'resources_list_changed',
  'notifications/resources/updated': 'resource_updated',
};

/** `/mcp` for clients of 2026-07-28. */
export class ModernEndpoint {
  readonly #dispatcher: Dispatcher;
  readonly #createServer: () => Server;
  readonly #calls: McpHttpHandler;
  readonly #listens = new Set<McpHttpHandler>();

  constructor(dispatcher: Dispatcher, secret: string | undefined) {
    this.#dispatcher = dispatcher;
    this.#createServer = modernServers(dispatcher, { secret });
    this.#calls = createMcpHandler(this.#createServer, { legacy: 'reject' });
  }

  post(post: Post): Promise<Response> {
    const { request, body } = post;
    if (!Array.isArray(body) && isListen(body)) return this.#listen(post, body);
    return this.#calls.fetch(request, { parsedBody: body });
  }

  async close(): Promise<void> {
    await Promise.all([this.#calls, ...this.#listens].map((handler) => handler.close()));
  }

  /** Each has a handler of its own, and so hears only its own watches. */
  async #listen({ request, permit }: Post, message: JSONRPCRequest): Promise<Response> {
    permit.holdStream();
    const handler = createMcpHandler(this.#createServer, { legacy: 'reject' });
    const subscriptions = new Subscriptions(this.#dispatcher, ({ method, params }) =>
      Promise.resolve(handler.bus.publish({ kind: EVENT_KINDS[method], uri: params?.uri } as ServerEvent)),
    );
    this.#listens.add(handler);
    permit.onEnd(() => {
      subscriptions.stop();
      this.#listens.delete(handler);
    });
    return handler.fetch(request, { parsedBody: await watchListened(message, subscriptions) });
  }
}
