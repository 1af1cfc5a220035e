import type { CallContext } from '../../core/operation.js';
import type { Turns } from '../../core/turns.js';
import type { Host } from '../../io/host.js';
import { Layouts } from './layouts.js';

interface Services {
  host: Host;
  layouts: Layouts;
  /** By repository: its commits are made one at a time, in order of arrival. */
  commitTurns: Map<string, Turns>;
}

export type Context = CallContext & Services;

export function createServices(host: Host): Services {
  return { host, layouts: new Layouts(host), commitTurns: new Map() };
}
