import type { JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import {
  createMcpHandler,
  type McpHttpHandler,
  type McpServerFactory,
  type ServerEvent,
} from '@modelcontextprotocol/server';
import type { Catalog } from '../../catalog/catalog.js';
import type { Identity } from '../../core/operation.js';
import { authInfoOf, identityOf } from '../auth/credential.js';
import type { Post } from '../http/post.js';
import { isListen } from '../messages.js';
import { Subscriptions, watchListened } from '../subscriptions.js';
import { modernServerFactory } from './server.js';

const EVENT_KINDS: Record<string, ServerEvent['kind']> = {
  'notifications/tools/list_changed': 'tools_list_changed',
  'notifications/prompts/list_changed': 'prompts_list_changed',
  'notifications/resources/list_changed': 'resources_list_changed',
  'notifications/resources/updated': 'resource_updated',
};

/** `/mcp` for clients of 2026-07-28. */
export class ModernEndpoint {
  readonly #catalog: Catalog;
  readonly #createServer: McpServerFactory;
  readonly #calls: McpHttpHandler;
  readonly #listens = new Set<McpHttpHandler>();

  constructor(catalog: Catalog, secretOf: (identity: Identity) => string) {
    this.#catalog = catalog;
    const createServer = modernServerFactory(catalog, { secretOf });
    // Each request gets a server of its own, and the SDK has checked that this header names the request's method.
    this.#createServer = ({ authInfo, requestInfo }) =>
      createServer(identityOf(authInfo)!, requestInfo?.headers.get('mcp-method') ?? undefined);
    this.#calls = createMcpHandler(this.#createServer, { legacy: 'reject' });
  }

  post(post: Post, identity: Identity): Promise<Response> {
    const { request, body } = post;
    if (!Array.isArray(body) && isListen(body)) return this.#listen(post, body, identity);
    return this.#calls.fetch(request, { parsedBody: body, authInfo: authInfoOf(identity) });
  }

  async close(): Promise<void> {
    await Promise.all([this.#calls, ...this.#listens].map((handler) => handler.close()));
  }

  /** Each subscription gets a handler of its own, so that it is notified only of the resources that it named. */
  async #listen({ request, permit }: Post, message: JSONRPCRequest, identity: Identity): Promise<Response> {
    permit.holdStream();
    const handler = createMcpHandler(this.#createServer, { legacy: 'reject' });
    const subscriptions = new Subscriptions(this.#catalog, identity, ({ method, params }) =>
      Promise.resolve(handler.bus.publish({ kind: EVENT_KINDS[method], uri: params?.uri } as ServerEvent)),
    );
    this.#listens.add(handler);
    permit.onEnd(() => {
      subscriptions.stop();
      this.#listens.delete(handler);
    });
    return handler.fetch(request, {
      parsedBody: await watchListened(message, subscriptions),
      authInfo: authInfoOf(identity),
    });
  }
}
