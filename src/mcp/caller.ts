import type { Caller } from '../core/operation.js';
import type { Extra } from './strict-server.js';

/** The client behind one request, as the call path sees it. */
export function callerOf({ signal, _meta, sendNotification }: Extra): Caller {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return { signal };
  return {
    signal,
    progress(progress, total, message) {
      // A client that has gone has no use for progress.
      sendNotification({ method: 'notifications/progress', params: { progressToken, progress, total, message } }).catch(
        () => {},
      );
    },
  };
}
