import { beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { readdirSync, readFileSync, renameSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import tls from 'node:tls';
import pg from 'pg';
import { onCleanup } from '../../support/cleanup.js';
import { databaseWith, describeOn, serve, sqlTool } from '../../support/database-suites.js';
import { bigView } from '../../support/databases.js';
import { tempFolder } from '../../support/folders.js';
import { freePort } from '../../support/ports.js';
import { connect, eventually, run } from '../../support/server.js';

/** Stands between Pegboard and a server, so that it can go away and come back without troubling other tests. */
async function relayTo({ hostname, port }, prepare = () => {}) {
  const sockets = new Set();
  const relay = net.createServer((near) => {
    const far = net.connect(port, hostname);
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    prepare(near, far);
    near.pipe(far).pipe(near);
  });
  const own = await freePort();
  const up = () => once(relay.listen(own, '127.0.0.1'), 'listening');
  const down = () => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  };
  await up();
  onCleanup(down);
  return { port: own, up, down };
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

  test("install makes the path of Prisma's URL a full one", async () => {
    const folder = tempFolder();
    const args = ['install', 'cursor', '--database', 'file:./dev.db?connection_limit=1'];
    await run(args, { cwd: folder, env: { HOME: folder, USERPROFILE: folder } });
    const { env } = JSON.parse(readFileSync(`${folder}/.cursor/mcp.json`, 'utf8')).mcpServers.pegboard;
    expect(JSON.parse(env.PEGBOARD_DATABASE)).toEqual([`dev=sqlite:${path.join(folder, 'dev.db')}`]);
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

test('install goes on when a server does not answer', async () => {
  const silent = net.createServer((socket) => socket.on('error', () => {}).resume());
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => void silent.close());
  const flags = ['postgres', 'mysql'].flatMap((scheme) => [
    '--database',
    `${scheme}://ann:hunter2@127.0.0.1:${silent.address().port}/${scheme}?connect_timeout=600`,
  ]);
  const { code, stdout } = await run(['install', 'cursor', ...flags], { cwd: tempFolder() });
  expect(stdout).toMatch(/Added[^]*"postgres" could not be checked.*\n.*"mysql" could not be checked/);
  expect([code, stdout.includes('hunter2')]).toEqual([0, false]);
});

describeOn('postgres')("libpq's options", () => {
  let database;
  beforeAll(async () => (database = await databaseWith('postgres')));

  test('target_session_attrs refuses a server of another kind', async () => {
    const readOnly = '&options=-c%20default_transaction_read_only=on';
    const accepted = ['any', 'read-write', 'primary', 'prefer-standby', `read-only${readOnly}`];
    const targets = [...accepted, 'read-only', 'standby', `read-write${readOnly}`];
    const server = await serve(
      database.url,
      targets.flatMap((target, at) => ['--database', `d${at}=${database.url}?target_session_attrs=${target}`]),
    );
    for (const [at, target] of targets.entries()) {
      const { text } = await server.call('query_database', { database: `d${at}`, sql: 'select 1' });
      expect(text).toContain(accepted.includes(target) ? '[1 row.]' : 'which this server is not');
    }
  });

  (process.env.TEST_DATABASE_CERT || process.env.CI ? test : test.skip)(
    'sslnegotiation=direct starts with TLS, for a cancel too',
    async () => {
      // PostgreSQL takes this from version 17, so a TLS proxy stands in front.
      const cert = process.env.TEST_DATABASE_CERT;
      const files = { cert: readFileSync(cert), key: readFileSync(path.join(path.dirname(cert), 'key.pem')) };
      const protocols = [];
      const proxy = tls.createServer({ ...files, ALPNProtocols: ['postgresql'] }, (near) => {
        protocols.push(near.alpnProtocol);
        const far = net.connect(database.port, database.hostname).on('error', () => {});
        near
          .on('error', () => {})
          .pipe(far)
          .pipe(near);
      });
      await once(proxy.listen(0, '127.0.0.1'), 'listening');
      onCleanup(() => void proxy.close());
      const server = await serve(
        `${database.url.replace(`:${database.port}/`, `:${proxy.address().port}/`)}?sslnegotiation=direct`,
      );
      await expectCancelToStop(server, database);
      expect(protocols).toEqual(['postgresql', 'postgresql']);
    },
  );
});

describeOn('mysql')('a server without XA, like Vitess', () => {
  let database, url;
  beforeAll(async () => {
    database = await databaseWith(
      'mysql',
      `create table notes (id int); insert into notes values (1);
      create function wiped() returns int deterministic begin delete from notes; return 1; end`,
    );
    const relay = await relayTo(database, (near) =>
      near.on('data', (packet) => packet.includes('xa start') && packet.write('no', packet.indexOf('xa start'))),
    );
    url = `${database.url.replace(`:${database.port}/`, `:${relay.port}/`)}?sslmode=disable`;
  });

  test('is described, and its refusal names the cause and the way out', async () => {
    const server = await serve(url);
    expect(await server.refusal('select 1')).toMatch(/no XA.*Vitess.*--trust-database db/);
    expect(await server.ok('describe_database')).toContain('notes: id');
  });

  test('once trusted, is read in a read-only transaction', async () => {
    const server = await serve(url, ['--trust-database', 'db']);
    for (const sql of ['select wiped()', 'delete from notes returning id', 'optimize table notes']) {
      expect(await server.refusal(sql)).toContain('only reads');
    }
    expect(await server.rows('select id from notes')).toEqual(['1']);
  });
});

(process.env.TEST_PGBOUNCER_PORT || process.env.CI ? describe : describe.skip)(
  'behind PgBouncer in transaction mode',
  () => {
    let database, url, server;
    beforeAll(async () => {
      database = await databaseWith('postgres', `create sequence counter; ${bigView(5)}`);
      url = database.url.replace(`:${database.port}/`, `:${process.env.TEST_PGBOUNCER_PORT}/`);
      server = await serve(url);
      // Three transactions at once make the pooler open three backends, which it then uses in turn.
      const clients = [1, 2, 3].map(() => new pg.Client(url));
      for (const client of clients) await client.connect().then(() => client.query('begin'));
      for (const client of clients) await client.query('commit').then(() => client.end());
    });

    test('every call of an account that can write works, on any backend, and leaves nothing there', async () => {
      const backends = new Set();
      for (let call = 0; call < 12; call++) backends.add(...(await server.rows('select pg_backend_pid() + $1', [0])));
      expect(backends.size).toBeGreaterThan(1);
      expect(await server.query('select * from big')).toContain('more follow');
      expect(await database.sql("select 1 from pg_proc where proname = 'pegboard_read'")).toEqual([]);
    });

    test('it is still held to reading', async () => {
      expect(await server.refusal("select nextval('counter')")).toContain('only reads');
      await server.refusal("select set_config('transaction_read_only', null, true), setval('counter', 99)");
      expect(await database.sql('select is_called from counter')).toEqual([[false]]);
    });

    test("a write leaves no lock on the backend, which the application's clients share", async () => {
      const tools = tempFolder({ 'lock.json': sqlTool('write', 'select pg_advisory_lock(7)') });
      const writer = await serve(url, ['--tools', tools]);
      await writer.ok('lock');
      expect(await database.sql("select 1 from pg_locks where locktype = 'advisory' and objid = 7")).toEqual([]);
    });

    test('a cancel stops the statement', () => expectCancelToStop(server, database));
  },
);

async function expectCancelToStop(server, database) {
  const sleepers = () =>
    database.sql("select 1 from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()");
  const controller = new AbortController();
  const call = server
    .call('query_database', { sql: 'select pg_sleep(600)' }, { signal: controller.signal })
    .catch(() => {});
  await eventually(async () => expect(await sleepers()).toHaveLength(1));
  controller.abort();
  await call;
  await eventually(async () => expect(await sleepers()).toEqual([]));
}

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
      expect(refusal).toMatch(/(authentication failed|Access denied).*Check the user, password/);
      await eventually(() => expect(server.stderr()).toContain('query_database unavailable'));
      expect(refusal + server.stderr()).not.toMatch(/p@ss|p%40ss/);
    });

    test("a URL works with no name and with an ORM's options, and keeps to its connection_limit", async () => {
      const options = 'pgbouncer=true&supa=base-pooler.x&connection_limit=1&pool_timeout=0&charset=latin1';
      const server = await connect(['--toolsets', 'none', '--database', `${database.url}?${options}`]);
      const sql = `select '😀' as text, ${pick('pg_backend_pid()', 'connection_id()')} as id`;
      const results = await Promise.all(
        [1, 2, 3].map(() => server.ok('query_database', { database: database.name, sql })),
      );
      expect([...new Set(results)]).toEqual([expect.stringContaining('😀')]);
    });

    test('calls that wait behind a failed one work, with no warning from the driver', async () => {
      const server = await serve(`${database.url}?connection_limit=1`, ['--trust-database', 'db']);
      for (let round = 0; round < 20; round++) {
        const [, rows] = await Promise.all([server.refusal('select missing'), server.rows('select 1')]);
        expect(rows).toEqual(['1']);
      }
      await eventually(() => expect(server.stderr().match(/query_database/g)).toHaveLength(40));
      expect(server.stderr()).not.toContain('Warning');
    });

    test("--database-timeout raises the account's own statement timeout, and socket_timeout is kept", async () => {
      const { name, password, sql, urlFor } = database;
      const user = `${name}_slow`;
      await sql(
        pick(
          `create role ${user} login password '${password}'; alter role ${user} set statement_timeout = 500`,
          `create user ${user} identified by '${password}' with max_statement_time 0.5; grant select on ${name}.* to ${user}`,
        ),
      );
      const sleep = (seconds) => `select 'woke', ${pick('pg_sleep', 'sleep')}(${seconds})`;
      const [usual, raised, capped] = await Promise.all([
        serve(urlFor(user)),
        serve(urlFor(user), ['--database-timeout', '60']),
        serve(`${database.url}?socket_timeout=1`, ['--database-timeout', '60']),
      ]);
      expect(
        await Promise.all([usual.refusal(sleep(20)), raised.query(sleep(0.8)), capped.refusal(sleep(20))]),
      ).toEqual([/statement.time/, /woke/, /socket_timeout.* 1 s/].map((text) => expect.stringMatching(text)));
    });

    test('install says that an account will be refused, unless it is trusted, and installs either way', async () => {
      const home = tempFolder();
      const install = (...flags) =>
        run(['install', 'cursor', '--database', '${URL}', '--env', `URL=${database.adminUrl}`, ...flags], {
          cwd: home,
          env: { HOME: home },
        });
      const refused = await install();
      expect(refused).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/Added[^]*will refuse.*--trust-database db:.*\nCREATE/),
      });
      expect(refused.stdout).not.toContain(new URL(database.adminUrl).password);

      expect((await install('--disable', 'query_database')).stdout).not.toMatch(/will refuse|could not be checked/);

      const flags = ['--trust-database', 'db', '--database-timeout', '120'];
      expect((await install(...flags, '--overwrite')).stdout).not.toMatch(/will refuse|could not be checked/);
      expect(JSON.parse(readFileSync(`${home}/.cursor/mcp.json`, 'utf8')).mcpServers.pegboard.args.slice(1)).toEqual(
        flags,
      );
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
        [`${database.url}?sslaccept=strict`, /self.signed certificate/],
        [`${database.url}?sslaccept=strict&sslmode=disable`, /self.signed certificate/],
        [`${database.url}?sslmode=require&sslaccept=strict&sslcert=${cert}`, /TLSv1/],
        [`${byName}?sslmode=require&sslaccept=strict&sslcert=${cert}`, /does not match/],
        [`${database.url}?sslaccept=accept_invalid_certs`, /TLSv1/],
        [`${database.url}?ssl={"rejectUnauthorized":true}`, /self.signed certificate/],
        [`${database.url}?ssl=%7B%22rejectUnauthorized%22:true%7D&sslrootcert=${cert}`, /TLSv1/],
        [`${database.url}?ssl={rejectUnauthorized:true}`, /self.signed certificate.*sslrootcert=FILE/],
        [`${database.url}?tls=true`, /self.signed certificate/],
        [`${database.url}?ssl={"rejectUnauthorized":false}`, /TLSv1/],
        [`${database.url}?ssl={"minVersion":"TLSv1.3"}`, /unsupported ssl option/],
        [`${database.url}?sslmode=verify-full&ssl=0`, /self.signed certificate/],
        [`${database.url}?ssl=true&sslmode=require`, /TLSv1/],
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
