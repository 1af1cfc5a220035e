import mysql from 'mysql2';
import net from 'node:net';
import { userInfo } from 'node:os';
import { codeOf, messageOf } from '../../core/errors.js';
import { limits } from '../../core/limits.js';
import type { Engine } from '../driver.js';
import { CANCEL_MS, pooled, type Server } from '../pool.js';
import type { Tls } from '../tls.js';
import { badUrl, type ServerAddress } from '../url.js';
import { catalog } from './catalog.js';
import { MysqlConnection } from './connection.js';
import { keepBytes } from './values.js';
import { Wire, type Link } from './wire.js';

const mysqlServer: Server = {
  offersNoTls: (error) => codeOf(error) === 'HANDSHAKE_NO_SSL_SUPPORT',

  async connect(address, tls, timeoutMs) {
    const link = await open(address, tls, timeoutMs);
    const wire = new Wire(link, async () => {
      // An account may always end its own connections.
      const { client, socket } = await open(address, tls, CANCEL_MS);
      socket.setTimeout(CANCEL_MS, () => socket.destroy());
      await client
        .promise()
        .query(`kill ${link.client.threadId}`)
        .finally(() => client.end());
    });
    return new MysqlConnection(wire);
  },
};

export default {
  title: 'MySQL or MariaDB',
  catalog,
  open: (address, host) => pooled(mysqlServer, address, host),
} satisfies Engine<ServerAddress>;

async function open(address: ServerAddress, tls: Tls | undefined, connectTimeout: number): Promise<Link> {
  const { host, port, user, password, dbname } = address;
  const socketPath = host.startsWith('/') ? host : undefined;
  const socket = socketPath ? net.connect(socketPath) : net.connect({ host, port, noDelay: true, keepAlive: true });
  const client = mysql.createConnection({
    ...{ host, port, socketPath, password, connectTimeout },
    // mysql2 does not tell TLS an IP address, and Node would then check the certificate against "localhost".
    stream: Object.assign(socket, { _host: host }),
    user: user || userInfo().username,
    database: dbname || undefined,
    ssl: tls && { ...tls.options, verifyIdentity: tls.checksHost },
    // Neither LOAD DATA LOCAL nor stacked statements are agreed to in the handshake.
    flags: ['-LOCAL_FILES', '-MULTI_STATEMENTS'],
    maxAllowedPacket: limits.outputBytes,
    typeCast: keepBytes,
    trace: false,
    // It would compile and keep a parser for each shape of result, and few shapes come twice.
    disableEval: true,
    ...{ supportBigNumbers: true, bigNumberStrings: true, dateStrings: true, jsonStrings: true, rowsAsArray: true },
  });
  await new Promise((resolve, reject) => client.on('connect', resolve).on('error', reject)).catch((error: unknown) => {
    socket.destroy();
    // mysql2 would advise options that a --database URL does not have.
    if (!messageOf(error).includes('allowPublicKeyRetrieval')) throw error;
    throw badUrl('leads to a server that takes this password only over TLS', 'Use sslmode=require, or a socket.');
  });
  // After a reset mysql2 would spend a round trip asking for the character set, which Pegboard sets next anyway.
  Object.defineProperty(client, '_clientCharsetUnknown', { get: () => false, set() {} });
  return { client, socket };
}
