import { Semaphore } from '../core/concurrency.js';
import type { Host } from '../core/host.js';
import { IdlePool } from '../system/idle-pool.js';
import { IDLE_SECONDS, MAX_CONCURRENT_QUERIES, type Driver, type ResultSet, type SqlQuery } from './driver.js';
import { cannotConnect } from './errors.js';
import { tlsConfigOf, type TlsConfig } from './tls.js';
import type { ServerAddress } from './url.js';

const CONNECT_SECONDS = 10;

/** The timeout for cancelling a statement on the server. Shutdown waits for it. */
export const CANCEL_MS = 2000;

export interface Connection {
  /** False once the connection is lost or closed, and while the server is still running a statement. */
  readonly usable: boolean;
  /** Leaves no session state for the next query. */
  run(query: SqlQuery): Promise<ResultSet>;
  /** Also stops the statement that is running. Never rejects. */
  close(): Promise<void>;
}

/** How to connect to one kind of database server. */
export interface Connector {
  connect(address: ServerAddress, tls: TlsConfig | undefined, timeoutMs: number): Promise<Connection>;
  offersNoTls(error: unknown): boolean;
}

/** A driver backed by a connection pool. Each query has a connection to itself. */
export function pooledDriver(connector: Connector, address: ServerAddress, host: Host): Driver {
  const semaphore = new Semaphore(MAX_CONCURRENT_QUERIES);
  const open = new Set<Connection>();
  const close = (connection: Connection): Promise<unknown> => connection.close().then(() => open.delete(connection));
  const idle = new IdlePool<Connection>(IDLE_SECONDS, (connection) => void close(connection));
  host.onClose(() => Promise.all([...open].map(close)));

  return (query, signal) =>
    semaphore.run(async () => {
      signal.throwIfAborted();
      const connection = idle.take() ?? (await connect(connector, address));
      open.add(connection);
      const stop = (): void => void close(connection);
      signal.addEventListener('abort', stop);
      try {
        signal.throwIfAborted();
        return await connection.run(query);
      } finally {
        signal.removeEventListener('abort', stop);
        if (signal.aborted || !connection.usable) stop();
        else idle.put(connection);
      }
    });
}

async function connect(connector: Connector, address: ServerAddress): Promise<Connection> {
  const timeoutMs = (Number(address.connect_timeout) || CONNECT_SECONDS) * 1000;
  try {
    const tls = tlsConfigOf(address);
    return await connector.connect(address, tls, timeoutMs).catch((error: unknown) => {
      if (tls?.optional && connector.offersNoTls(error)) return connector.connect(address, undefined, timeoutMs);
      throw error;
    });
  } catch (error) {
    throw cannotConnect(error);
  }
}
