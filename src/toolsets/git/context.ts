import type { CallContext } from '../../core/operation.js';
import type { Turns } from '../../core/turns.js';
import type { Host } from '../../io/host.js';

interface Services {
  host: Host;
  /** By repository: its commits are made one at a time, in order of arrival. */
  commitTurns: Map<string, Turns>;
}

export type Context = CallContext & Services;

export function createServices(host: Host): Services {
  return { host, commitTurns: new Map() };
}
