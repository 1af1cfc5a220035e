import { userInfo } from 'node:os';
import type { ConnectionOptions } from 'node:tls';
import pg from 'pg';
import { messageOf } from '../../core/errors.js';
import type { Engine } from '../driver.js';
import { CANCEL_MS, pooledDriver, type Connector } from '../pool.js';
import { badUrl, type ServerAddress } from '../url.js';
import { postgresCatalog } from './catalog.js';
import { PostgresConnection } from './connection.js';
import { PostgresWire } from './wire.js';

/** Private API of pg, here and in wire.ts. Its version is pinned, and test/sql/private-apis.test.ts checks each use. */
type Client = pg.Client & { connectionParameters: object; processID: number; secretKey: number };
type Socket = pg.Connection & {
  connect(portOrPath: number | string, host?: string): void;
  requestSsl(): void;
  cancel(processID: number, secretKey: number): void;
};

const connector: Connector = {
  offersNoTls: (error) => messageOf(error) === 'The server does not support SSL connections',

  async connect(address, tls, connectionTimeoutMillis) {
    const { host, port, password, options, application_name, channel_binding } = address;
    const user = address.user || userInfo().username;
    const ssl = tls ? { ...tls.options, ...(!tls.checksHost && { checkServerIdentity: () => undefined }) } : false;
    let channelBound = false;
    const checkBinding = (): void => {
      if (channel_binding === 'require' && !channelBound) throw new Error('the server offers no channel binding');
    };
    // pg fills each missing option from a PG* variable, and the password from ~/.pgpass, so all are given.
    const client = new pg.Client({
      ...{ host, port, user, ssl, connectionTimeoutMillis, sslnegotiation: 'postgres', keepAlive: true },
      database: address.dbname || user,
      application_name: application_name || 'pegboard',
      client_encoding: 'utf8',
      enableChannelBinding: Boolean(tls) && channel_binding !== 'disable',
      password() {
        checkBinding();
        if (password) return password;
        throw badUrl('has no password, and the server asks for one', 'Write it as postgres://USER:${NAME}@HOST/…');
      },
    }) as Client;
    // These two have no value that means "none", so what pg took from PGOPTIONS and PGREPLICATION is overwritten.
    Object.assign(client.connectionParameters, { options, replication: undefined });
    client.connection.prependListener('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
      channelBound = Boolean(tls) && mechanisms.includes('SCRAM-SHA-256-PLUS');
    });

    const wire = new PostgresWire(client, () => cancel(client, ssl));
    try {
      await client.connect();
      checkBinding();
    } catch (error) {
      client.connection.stream.destroy();
      throw error;
    }
    wire.limitMessageSize();
    return new PostgresConnection(wire, address.schema);
  },
};

export default {
  title: 'PostgreSQL',
  catalog: postgresCatalog,
  open: (address, host) => pooledDriver(connector, address, host),
} satisfies Engine<ServerAddress>;

/** Sends a CancelRequest, which needs no login and so works when the server has no free connection slot. */
function cancel({ host, port, processID, secretKey }: Client, ssl: ConnectionOptions | false): Promise<void> {
  const socket = new pg.Connection({ ssl }) as Socket;
  return new Promise((resolve) => {
    const timer = setTimeout(finish, CANCEL_MS);
    function finish(): void {
      clearTimeout(timer);
      socket.stream.destroy();
      resolve();
    }
    socket.on('error', finish).on('end', finish);
    if (ssl) socket.on('connect', () => socket.requestSsl());
    socket.on(ssl ? 'sslconnect' : 'connect', () => socket.cancel(processID, secretKey));
    if (host.startsWith('/')) socket.connect(`${host}/.s.PGSQL.${port}`);
    else socket.connect(port, host);
  });
}
