import { Semaphore } from '../core/concurrency.js';
import type { Host } from '../core/host.js';
import { IDLE_SECONDS, QUERIES_AT_ONCE, type Driver, type Query, type Rows } from './driver.js';
import { cannotConnect } from './errors.js';
import { tlsOf, type Tls } from './tls.js';
import type { ServerAddress } from './url.js';

const CONNECT_SECONDS = 10;

/** How long a request to stop a statement may take. Shutting down waits for it. */
export const CANCEL_MS = 2000;

export interface Connection {
  /** False once it is lost or closed, and while the server is still at work on a statement. */
  readonly usable: boolean;
  /** Leaves nothing behind for the next query. */
  run(query: Query): Promise<Rows>;
  /** Also stops the statement that is running. Never rejects. */
  close(): Promise<void>;
}

export interface Server {
  connect(address: ServerAddress, tls: Tls | undefined, timeoutMs: number): Promise<Connection>;
  offersNoTls(error: unknown): boolean;
}

/** A driver that lends each query a connection of its own, and keeps it a while for the next. */
export function pooled(server: Server, address: ServerAddress, host: Host): Driver {
  const turns = new Semaphore(QUERIES_AT_ONCE);
  const open = new Set<Connection>();
  const idle: { connection: Connection; timer: NodeJS.Timeout }[] = [];
  const close = (connection: Connection): Promise<unknown> => connection.close().then(() => open.delete(connection));
  host.onClose(() => Promise.all([...open].map(close)));

  function takeIdle(): Connection | undefined {
    for (let kept; (kept = idle.pop());) {
      clearTimeout(kept.timer);
      if (kept.connection.usable) return kept.connection;
      void close(kept.connection);
    }
    return undefined;
  }

  return (query, signal) =>
    turns.run(async () => {
      signal.throwIfAborted();
      const connection = takeIdle() ?? (await connect(server, address));
      open.add(connection);
      const stop = (): void => void close(connection);
      signal.addEventListener('abort', stop);
      try {
        signal.throwIfAborted();
        return await connection.run(query);
      } finally {
        signal.removeEventListener('abort', stop);
        if (signal.aborted || !connection.usable) stop();
        else idle.push({ connection, timer: setTimeout(stop, IDLE_SECONDS * 1000).unref() });
      }
    });
}

async function connect(server: Server, address: ServerAddress): Promise<Connection> {
  const timeoutMs = (Number(address.connect_timeout) || CONNECT_SECONDS) * 1000;
  try {
    const tls = tlsOf(address);
    return await server.connect(address, tls, timeoutMs).catch((error: unknown) => {
      if (tls?.optional && server.offersNoTls(error)) return server.connect(address, undefined, timeoutMs);
      throw error;
    });
  } catch (error) {
    throw cannotConnect(error);
  }
}
