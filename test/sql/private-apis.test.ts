// src/sql relies on undocumented parts of its drivers and of Node. Each test here names one, and fails if it changes.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { DatabaseSync } from '@photostructure/sqlite';
import mysql from 'mysql2';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import tls from 'node:tls';
import { promisify } from 'node:util';
import pg from 'pg';
import { onCleanup } from '../support/cleanup.js';
import { databaseWith, describeOn } from '../support/database-suites.js';
import { tempFolder } from '../support/folders.js';

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => void server.close());
  return server.address().port;
}

test.each(['pg', 'mysql2', '@photostructure/sqlite'])('%s is pinned to the installed version', (name) => {
  const manifestOf = (folder) => JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const { dependencies, devDependencies } = manifestOf('.');
  expect({ ...dependencies, ...devDependencies }[name]).toBe(manifestOf(`node_modules/${name}`).version);
});

test('Node verifies a certificate against the _host of the socket that TLS wraps', async () => {
  const file = path.join(tempFolder(), 'server.pem');
  const flags = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test'.split(' ');
  execFileSync(
    'openssl',
    [...flags, '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', file, '-out', `${file}.crt`],
    {
      stdio: 'pipe',
    },
  );
  const cert = readFileSync(`${file}.crt`);
  const port = await listen(
    tls.createServer({ key: readFileSync(file), cert }, (socket) => socket.on('error', () => {})),
  );
  const handshake = async (fields) => {
    const secure = tls.connect({ ca: cert, socket: Object.assign(net.connect(port, '127.0.0.1'), fields) });
    await once(secure, 'secureConnect').finally(() => secure.destroy());
    return secure.authorized;
  };
  expect(await handshake({ _host: '127.0.0.1' })).toBe(true);
  await expect(handshake({})).rejects.toMatchObject({ code: 'ERR_TLS_CERT_ALTNAME_INVALID', host: 'localhost' });
});

test("pg's Connection sends a CancelRequest", async () => {
  const server = net.createServer();
  const connection = new pg.Connection({ ssl: false });
  connection.on('connect', () => connection.cancel(7, 9)).connect(await listen(server), '127.0.0.1');
  const [socket] = await once(server, 'connection');
  const [request] = await once(socket, 'data');
  connection.stream.destroy();
  expect([0, 4, 8, 12].map((offset) => request.readInt32BE(offset))).toEqual([16, 80877102, 7, 9]);
});

describeOn('postgres')('pg', () => {
  let client, url, mechanisms;
  beforeAll(async () => {
    url = new URL((await databaseWith('postgres')).url);
    client = new pg.Client(url.href);
    Object.assign(client.connectionParameters, { options: '-c work_mem=1234kB' });
    client.connection.prependListener('authenticationSASL', (message) => ({ mechanisms } = message));
    await client.connect();
  });
  afterAll(() => client.end());

  test('connectionParameters can be changed until it connects', async () => {
    expect((await client.query('show work_mem')).rows).toEqual([{ work_mem: '1234kB' }]);
  });

  test('the connection emits the SASL mechanisms on offer', () => {
    expect(mechanisms).toContain('SCRAM-SHA-256');
  });

  test('the client keeps the key that cancels its statements', async () => {
    expect((await client.query('select pg_backend_pid() as pid')).rows).toEqual([{ pid: client.processID }]);
    expect(client.secretKey).toEqual(expect.any(Number));
  });

  (process.env.TEST_DATABASE_CERT || process.env.CI ? test : test.skip)(
    'a bare Connection upgrades to TLS',
    async () => {
      const connection = new pg.Connection({ ssl: { rejectUnauthorized: false } });
      connection.on('connect', () => connection.requestSsl()).connect(Number(url.port), url.hostname);
      await once(connection, 'sslconnect');
      expect(connection.stream.encrypted).toBe(true);
      connection.stream.destroy();
    },
  );

  test('a Submittable is handed the messages of the extended query protocol', async () => {
    const seen = { messages: [] };
    client.connection.on('message', ({ name }) => seen.messages.push(name));
    client.connection.once('parameterDescription', ({ dataTypeIDs }) => (seen.parameterTypes = dataTypeIDs));
    await new Promise((resolve, reject) =>
      client.query({
        submit(connection) {
          connection.parse({ name: '', text: 'select $1::int4 as n', types: [] });
          connection.describe({ type: 'S' });
          connection.bind({ values: ['5'] });
          connection.execute({});
          connection.sync();
        },
        handleRowDescription: ({ fields }) => (seen.fields = fields),
        handleDataRow: ({ fields }) => (seen.row = fields),
        handleCommandComplete: ({ text }) => (seen.tag = text),
        handleReadyForQuery: resolve,
        handleError: reject,
      }),
    );
    expect(seen).toMatchObject({
      messages: expect.arrayContaining(['dataRow']),
      parameterTypes: [23],
      fields: [{ name: 'n', dataTypeID: 23 }],
      row: ['5'],
      tag: 'SELECT 1',
    });
  });
});

describeOn('mysql')('mysql2', () => {
  test('a prepared statement has its columns before it runs', async () => {
    const client = mysql.createConnection((await databaseWith('mysql')).url);
    const prepare = promisify(client.prepare.bind(client));
    const statements = await Promise.all(['select 1, 2', 'do 1'].map((sql) => prepare(sql))).finally(() =>
      client.end(),
    );
    expect(statements.map(({ columns }) => columns.length)).toEqual([2, 0]);
  });
});

describe('the SQLite driver', () => {
  test.each([
    ['-- nothing', /^Statement is not properly initialized$/],
    ['select zeroblob(2000)', /^string or blob too big$/],
    ['create table t (n)', /^attempt to write a readonly database/],
  ])('has a fixed error message for %s', (sql, message) => {
    const database = new DatabaseSync(':memory:', { limits: { length: 1000 } });
    onCleanup(() => database.close());
    database.exec('pragma query_only = on');
    expect(() => {
      const statement = database.prepare(sql);
      return [statement.columns(), ...statement.iterate()];
    }).toThrow(message);
  });
});
