import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  CompleteRequestSchema,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  ReadResourceRequestSchema,
  SetLevelRequestSchema,
  SubscribeRequestSchema,
  UnsubscribeRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import type { Dispatcher } from '../catalog/view.js';
import { capabilities, serverInfo } from './identity.js';
import { Peer, StrictServer } from './legacy-server.js';
import { Handlers } from './methods.js';
import { Subscriptions } from './subscriptions.js';

/** The SDK's low-level `Server` for one client of a revision up to 2025-11-25, wired to the dispatch table. */
export function createServer(dispatcher: Dispatcher): Server {
  const server = new StrictServer(serverInfo, { capabilities });
  const handlers = new Handlers(dispatcher);
  const peer = new Peer(server);

  server.setRequestHandler(ListToolsRequestSchema, () => handlers.listTools());
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
    const result = await handlers.callTool(params, peer.callerOf(extra));
    return { ...result, content: result.content.map((part) => peer.fit(part)) };
  });
  server.setRequestHandler(ListPromptsRequestSchema, () => handlers.listPrompts());
  server.setRequestHandler(GetPromptRequestSchema, async ({ params }, extra) => {
    const { description, messages } = await handlers.getPrompt(params, peer.callerOf(extra));
    return { description, messages: messages.map(({ role, content }) => ({ role, content: peer.fit(content) })) };
  });
  server.setRequestHandler(ListResourcesRequestSchema, ({ params }, extra) =>
    handlers.listResources(params, peer.callerOf(extra)),
  );
  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => handlers.listResourceTemplates());
  server.setRequestHandler(ReadResourceRequestSchema, ({ params }, extra) =>
    handlers.readResource(params, peer.callerOf(extra)),
  );
  server.setRequestHandler(CompleteRequestSchema, ({ params }) => handlers.complete(params));
  server.setRequestHandler(SetLevelRequestSchema, ({ params }) => {
    peer.logLevel = params.level;
    return {};
  });

  server.onrevision = (revision) => (peer.revision = revision);
  return server;
}

/** The same for a client that stays, and so can be told of changes. */
export function createSessionServer(dispatcher: Dispatcher): Server {
  const server = createServer(dispatcher);
  const news = new Subscriptions(dispatcher, (notification) => server.notification(notification));
  server.setRequestHandler(SubscribeRequestSchema, async ({ params }) => {
    await news.subscribe(params.uri);
    return {};
  });
  server.setRequestHandler(UnsubscribeRequestSchema, ({ params }) => {
    news.unsubscribe(params.uri);
    return {};
  });
  server.onclose = () => news.stop();
  return server;
}
