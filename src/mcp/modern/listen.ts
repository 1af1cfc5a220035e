import type { JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import type { News } from '../news.js';

/** The resources that a `subscriptions/listen` request names. The SDK refuses a malformed one afterwards. */
export function listenedUris({ params }: JSONRPCRequest): string[] {
  const uris = (params?.notifications as { resourceSubscriptions?: unknown } | undefined)?.resourceSubscriptions;
  return Array.isArray(uris) ? uris.filter((uri) => typeof uri === 'string') : [];
}

/** Returns `request` less the resources that cannot be watched, so that its acknowledgement promises only the rest. */
export async function watchListened(request: JSONRPCRequest, news: News): Promise<JSONRPCRequest> {
  const uris = listenedUris(request);
  if (uris.length === 0) return request;
  const outcomes = await Promise.allSettled(uris.map((uri) => news.subscribe(uri)));
  const resourceSubscriptions = uris.filter((_, index) => outcomes[index]?.status === 'fulfilled');
  const notifications = { ...(request.params?.notifications as object), resourceSubscriptions };
  return { ...request, params: { ...request.params, notifications } };
}
