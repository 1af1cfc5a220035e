import type { CallContext } from '../../core/operation.js';
import type { Host } from '../../io/host.js';
import { databases, type Databases } from '../../io/sql/databases.js';

interface Services {
  databases: Databases;
}

export type Context = CallContext & Services;

export function createServices(host: Host): Services {
  return { databases: host.service(databases) };
}
