import { beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { readdirSync, renameSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { onCleanup } from '../../support/cleanup.js';
import { databaseWith, describeOn, serve } from '../../support/database-suites.js';
import { bigView } from '../../support/databases.js';
import { tempFolder } from '../../support/folders.js';
import { eventually } from '../../support/server.js';

/** Stands between Pegboard and a server, so that it can go away and come back without troubling other tests. */
async function relayTo({ hostname, port }, prepare = () => {}) {
  const sockets = new Set();
  const relay = net.createServer((near) => {
    const far = net.connect(port, hostname);
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    prepare(near, far);
    near.pipe(far).pipe(near);
  });
  const up = (at) => once(relay.listen(at, '127.0.0.1'), 'listening');
  const down = () => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  };
  await up(0);
  onCleanup(down);
  const own = relay.address().port;
  return { port: own, up: () => up(own), down };
}

/** Makes a relay's server look like one that has no TLS. */
const WITHOUT_TLS = {
  postgres(near, far) {
    const asksForTls = (first) => first.length === 8;
    near.once('data', (first) => asksForTls(first) && far.destroy() && near.end('N'));
  },
  mysql: (near, far) => far.once('data', (greeting) => (greeting[greeting.indexOf(0, 5) + 15] &= ~0x08)),
};

describe('SQLite', () => {
  test('a mistyped path is named, and makes no file', async () => {
    const folder = tempFolder();
    const server = await serve('sqlite:shpo.db', [], { cwd: folder });
    expect(await server.refusal('select 1')).toContain(`${path.join(folder, 'shpo.db')}: there is no such file`);
    expect(readdirSync(folder)).toEqual([]);
  });

  test('a file of another kind fails even for select 1', async () => {
    const server = await serve(`sqlite:${path.join(tempFolder({ 'a.csv': 'a,b\n'.repeat(100) }), 'a.csv')}`);
    expect(await server.refusal('select 1')).toContain('not a database');
  });

  test("another program's commits to a WAL file show, and a cut result holds no lock", async () => {
    const database = await databaseWith('sqlite', bigView(6));
    const server = await serve(database.url);
    await server.query('select * from big');
    expect(await database.sql('pragma journal_mode = wal')).toEqual([['wal']]);
    for (const left of [9, 8]) {
      await database.sql(`delete from digits where d = ${left}`);
      expect(await server.rows('select count(*) from digits')).toEqual([String(left)]);
    }
  });

  test('a file that was replaced is read anew', async () => {
    const [old, fresh] = await Promise.all(
      [1, 2].map((n) => databaseWith('sqlite', `create table t as select ${n} n`)),
    );
    const server = await serve(old.url);
    expect(await server.rows('select n from t')).toEqual(['1']);
    renameSync(fresh.file, old.file);
    expect(await server.rows('select n from t')).toEqual(['2']);
  });

  test('a query that takes too much memory is stopped', async () => {
    const server = await serve((await databaseWith('sqlite', 'create table t (n)')).url);
    const values = Array.from({ length: 60 }, (_, index) => `zeroblob(60000000) || ${index}`);
    expect(await server.refusal(`select ${values.join(', ')}`)).toContain('1 GB of memory');
    expect(await server.rows('select 1')).toEqual(['1']);
  });
});

test('a MySQL server that wants the password encrypted with its own key is refused without TLS', async () => {
  const packet = (sequence, hex) => Buffer.concat([Buffer.of(hex.length / 2, 0, 0, sequence), Buffer.from(hex, 'hex')]);
  const text = (value) => Buffer.from(`${value}\0`).toString('hex');
  // The capabilities are PROTOCOL_41, SECURE_CONNECTION and PLUGIN_AUTH.
  const greeting = ['0a', text('8.4.0'), '01000000', text('12345678'), '0082', 'ff', '0200', '0800', '15'];
  greeting.push('00'.repeat(10), text('123456789012'), text('caching_sha2_password'));
  const performFullAuthentication = '0104';
  const mysql = net.createServer((socket) => {
    socket.on('error', () => {}).write(packet(0, greeting.join('')));
    socket.once('data', () => socket.write(packet(2, performFullAuthentication)));
  });
  await once(mysql.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => void mysql.close());
  const server = await serve(`mysql://reader:hunter2@127.0.0.1:${mysql.address().port}/shop?sslmode=disable`);
  expect(await server.refusal('select 1')).toContain('takes this password only over TLS');
});

for (const dialect of ['postgres', 'mysql']) {
  describeOn(dialect)(dialect, () => {
    const pick = (postgres, mysql) => (dialect === 'postgres' ? postgres : mysql);
    let database;
    beforeAll(async () => (database = await databaseWith(dialect)));

    test('a server that goes away gives clear errors, and works again once it is back', async () => {
      const relay = await relayTo(database);
      const server = await serve(database.url.replace(`:${database.port}/`, `:${relay.port}/`));
      await server.query('select 1');
      const underWay = server.refusal(pick('select pg_sleep(20)', 'select sleep(20)'));
      const sleeping = pick(
        "pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()",
        "information_schema.processlist where state = 'User sleep' and db = database()",
      );
      await eventually(async () => expect(await database.sql(`select 1 from ${sleeping}`)).toHaveLength(1));
      relay.down();
      expect(await underWay).toContain('The connection to the database was lost');
      expect(await server.refusal('select 1')).toMatch(/Could not connect.*ECONNREFUSED/);
      await relay.up();
      expect(await server.rows('select 1')).toEqual(['1']);
      await database.sql(pick(`select pg_terminate_backend(pid) from ${sleeping}`, `kill user ${database.name}`));
    });

    test('a server without TLS is used, unless the URL requires TLS', async () => {
      const relay = await relayTo(database, WITHOUT_TLS[dialect]);
      const url = database.url.replace(`:${database.port}/`, `:${relay.port}/`);
      const server = await serve(url, ['--database', `strict=${url}?sslmode=require`]);
      expect(await server.ok('query_database', { database: 'db', sql: 'select 1' })).toContain('[1 row.]');
      expect(await server.fails('query_database', { database: 'strict', sql: 'select 1' })).toMatch(
        /not support (SSL|secure)/,
      );
    });

    test('a password with odd characters works through a variable, and neither it nor a wrong one shows', async () => {
      const [user, password] = [`${database.name}_odd`, 'p@ss:/w#rd?a=b&%41 ${X}é'];
      await database.sql(
        pick(
          `create role ${user} login password '${password}'`,
          `create user ${user} identified by '${password}'; grant select on ${database.name}.* to ${user}`,
        ),
      );
      const env = { RIGHT: password, WRONG: `${password}!` };
      const wrong = ['--database', `wrong=${database.urlFor(user, '${WRONG}')}`];
      const server = await serve(database.urlFor(user, '${RIGHT}'), wrong, { env });
      expect(await server.ok('query_database', { database: 'db', sql: 'select 1' })).toContain('[1 row.]');
      const refusal = await server.fails('query_database', { database: 'wrong', sql: 'select 1' });
      expect(refusal).toMatch(/authentication failed|Access denied/);
      await eventually(() => expect(server.stderr()).toContain('query_database unavailable'));
      expect(refusal + server.stderr()).not.toMatch(/p@ss|p%40ss/);
    });

    test('variables and files of other clients change nothing', async () => {
      const { name, password, url, urlFor } = database;
      const home = tempFolder({ '.pgpass': `*:*:*:*:${password}`, '.my.cnf': `[client]\npassword=${password}` });
      const env = {
        ...{ HOME: home, PGPASSWORD: password, MYSQL_PWD: password, PGDATABASE: 'postgres', PGREPLICATION: 'true' },
        ...{ PGOPTIONS: '-c role=nobody', PGSSLMODE: 'verify-full', PGSSLNEGOTIATION: 'direct', PGBINARY: '1' },
      };
      const server = await serve(pick(url.replace(/\w+$/, ''), url), ['--database', `bare=${urlFor(name, '')}`], {
        env,
      });
      const sql = pick('select current_database()', 'select database()');
      expect(await server.ok('query_database', { database: 'db', sql })).toContain(name);
      expect(await server.fails('query_database', { database: 'bare', sql })).toMatch(/no password|using password: NO/);
    });

    (process.env.TEST_DATABASE_CERT || process.env.CI ? test : test.skip)('TLS is as the URL asks', async () => {
      const cert = process.env.TEST_DATABASE_CERT;
      const byName = database.url.replace('127.0.0.1', 'localhost');
      const cases = [
        [database.url, /TLSv1/],
        [`${database.url}?sslmode=disable`, /\t?(NULL|"")\n/],
        [`${database.url}?ssl-mode=REQUIRED${pick('&channel_binding=require', '')}`, /TLSv1/],
        [`${database.url}?sslmode=verify-full`, /self.signed certificate/],
        [`${database.url}?sslmode=verify-full&sslrootcert=${cert}`, /TLSv1/],
        [`${byName}?sslmode=verify-ca&sslrootcert=${cert}`, /TLSv1/],
        [`${byName}?sslmode=verify-full&sslrootcert=${cert}`, /does not match/],
        [`${database.url}?sslmode=sure`, /unknown sslmode/],
      ];
      const server = await serve(
        database.url,
        cases.flatMap(([url], index) => ['--database', `d${index}=${url}`]),
      );
      const sql = pick(
        'select version from pg_stat_ssl where pid = pg_backend_pid()',
        "show status like 'Ssl_version'",
      );
      for (const [index, [, expected]] of cases.entries()) {
        expect((await server.call('query_database', { database: `d${index}`, sql })).text).toMatch(expected);
      }
    });
  });
}
