import type { Host } from '../../core/host.js';
import type { CallContext } from '../../core/operation.js';
import { databases, type Databases } from '../../sql/databases.js';

interface Services {
  databases: Databases;
}

export type Context = CallContext & Services;

export function createServices(host: Host): Services {
  return { databases: host.service(databases) };
}
