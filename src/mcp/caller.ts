import type { Notification, ProgressToken } from '@modelcontextprotocol/sdk/types.js';
import type { Caller } from '../core/operation.js';

/** Nothing waits for a notification, and a client that has gone has no use for it. */
export function sendAndForget(sending: Promise<unknown>): void {
  sending.catch(() => {});
}

/** Reports progress to a client that asked for it by giving a token. */
export function progressTo(
  progressToken: ProgressToken | undefined,
  notify: (notification: Notification) => Promise<void>,
): Caller['progress'] {
  if (progressToken === undefined) return undefined;
  return (progress, total, message) =>
    sendAndForget(notify({ method: 'notifications/progress', params: { progressToken, progress, total, message } }));
}
