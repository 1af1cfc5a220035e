import type { Semaphore } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import type { CallContext } from '../../core/operation.js';

interface Services {
  host: Host;
  /** By repository: its commits are made one at a time, in order of arrival. */
  commitTurns: Map<string, Semaphore>;
  /** Aborts when the server stops, which then waits for each commit to be completed or undone. */
  shutdown: AbortSignal;
}

export type Context = CallContext & Services;

export function createServices(host: Host): Services {
  const commitTurns = new Map<string, Semaphore>();
  const shutdown = new AbortController();
  host.onClose(() => {
    shutdown.abort(new ToolError('cancelled', 'The server is stopping.'));
    return Promise.all([...commitTurns.values()].map((turns) => turns.run(() => Promise.resolve())));
  });
  return { host, commitTurns, shutdown: shutdown.signal };
}
