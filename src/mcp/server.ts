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
  SubscribeRequestSchema,
  UnsubscribeRequestSchema,
  type Notification,
} from '@modelcontextprotocol/sdk/types.js';
import type { Dispatcher } from '../catalog/dispatcher.js';
import { version } from '../generated/version.js';
import { callerOf } from './caller.js';
import { throwAsProtocolError } from './errors.js';
import { Handlers } from './handlers.js';
import { StrictServer } from './strict-server.js';
import { Subscriptions } from './subscriptions.js';

const serverInfo = { name: 'pegboard', title: 'Pegboard', version };
const capabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
};

/** The SDK's low-level `Server` for one client, wired to the dispatch table. */
export function createServer(dispatcher: Dispatcher): Server {
  const server = new StrictServer(serverInfo, { capabilities });
  const handlers = new Handlers(dispatcher);
  // A client that has gone needs no news.
  const notify = (notification: Notification): void => void server.notification(notification).catch(() => {});
  const subscriptions = new Subscriptions(handlers, (uri) =>
    notify({ method: 'notifications/resources/updated', params: { uri } }),
  );

  server.setRequestHandler(ListToolsRequestSchema, () => handlers.listTools());
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) =>
    handlers.callTool(params, callerOf(extra)).catch(throwAsProtocolError),
  );
  server.setRequestHandler(ListPromptsRequestSchema, () => handlers.listPrompts());
  server.setRequestHandler(GetPromptRequestSchema, ({ params }, extra) =>
    handlers.getPrompt(params, callerOf(extra)).catch(throwAsProtocolError),
  );
  server.setRequestHandler(ListResourcesRequestSchema, ({ params }, extra) =>
    handlers.listResources(params, callerOf(extra)).catch(throwAsProtocolError),
  );
  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => handlers.listResourceTemplates());
  server.setRequestHandler(ReadResourceRequestSchema, ({ params }, extra) =>
    handlers.readResource(params, callerOf(extra)).catch(throwAsProtocolError),
  );
  server.setRequestHandler(SubscribeRequestSchema, ({ params }) =>
    subscriptions.add(params.uri).then(() => ({}), throwAsProtocolError),
  );
  server.setRequestHandler(UnsubscribeRequestSchema, ({ params }) => {
    subscriptions.remove(params.uri);
    return {};
  });
  server.setRequestHandler(CompleteRequestSchema, ({ params }) =>
    handlers.complete(params).catch(throwAsProtocolError),
  );

  const stopListening = dispatcher.catalog.onChange((kind) => notify({ method: `notifications/${kind}/list_changed` }));
  server.onclose = () => {
    stopListening();
    subscriptions.clear();
  };
  return server;
}
