import type { JSONRPCRequest, Notification } from '@modelcontextprotocol/sdk/types.js';
import type { Catalog } from '../catalog/catalog.js';
import type { CatalogView } from '../catalog/view.js';
import { ToolError } from '../core/errors.js';
import type { Identity } from '../core/operation.js';
import { asResourceError } from './errors.js';
import { sendAndForget } from './protocol.js';

const MAX_SUBSCRIPTIONS = 1000;

/** Tells one client, until stopped, of changes to the lists and to the resources that it has subscribed to. */
export class Subscriptions {
  readonly #view: CatalogView;
  readonly #notify: (notification: Notification) => void;
  readonly #stopListening: () => void;
  readonly #watches = new Map<string, Promise<() => void>>();
  #stopped = false;

  constructor(catalog: Catalog, identity: Identity, notify: (notification: Notification) => Promise<void>) {
    this.#view = catalog.viewFor({ identity });
    this.#notify = (notification) => sendAndForget(notify(notification));
    this.#stopListening = catalog.onChange((kind) => this.#notify({ method: `notifications/${kind}/list_changed` }));
  }

  async subscribe(uri: string): Promise<void> {
    if (!this.#watches.has(uri) && !this.#stopped) {
      if (this.#watches.size >= MAX_SUBSCRIPTIONS) {
        throw new ToolError('too_large', `A client may subscribe to at most ${MAX_SUBSCRIPTIONS} resources.`);
      }
      const changed = (): void => this.#notify({ method: 'notifications/resources/updated', params: { uri } });
      const watch = this.#view.watchResource(uri, changed).catch(asResourceError(uri));
      this.#watches.set(uri, watch);
      watch.catch(() => this.#watches.delete(uri));
    }
    await this.#watches.get(uri);
  }

  unsubscribe(uri: string): void {
    // A watch that failed to start has been reported by `subscribe`.
    this.#watches
      .get(uri)
      ?.then((stop) => stop())
      .catch(() => {});
    this.#watches.delete(uri);
  }

  stop(): void {
    this.#stopped = true;
    this.#stopListening();
    for (const uri of this.#watches.keys()) this.unsubscribe(uri);
  }
}

/** The resources that a `subscriptions/listen` request names. The SDK refuses a malformed one afterwards. */
export function listenedUris({ params }: JSONRPCRequest): string[] {
  const uris = (params?.notifications as { resourceSubscriptions?: unknown } | undefined)?.resourceSubscriptions;
  return Array.isArray(uris) ? uris.filter((uri) => typeof uri === 'string') : [];
}

/** Returns `request` less the resources that cannot be watched, so that its acknowledgement promises only the rest. */
export async function watchListened(request: JSONRPCRequest, subscriptions: Subscriptions): Promise<JSONRPCRequest> {
  const uris = listenedUris(request);
  if (uris.length === 0) return request;
  const outcomes = await Promise.allSettled(uris.map((uri) => subscriptions.subscribe(uri)));
  const resourceSubscriptions = uris.filter((_, index) => outcomes[index]?.status === 'fulfilled');
  const notifications = { ...(request.params?.notifications as object), resourceSubscriptions };
  return { ...request, params: { ...request.params, notifications } };
}
