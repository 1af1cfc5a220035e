import { beforeAll, describe, expect, test } from '@jest/globals';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { databaseWith, describeOn, followAdvice, serve } from '../../support/database-suites.js';
import { tempFolder } from '../../support/folders.js';

const SETUP = "create table notes (id int primary key, body text); insert into notes values (1, 'kept')";

const WRITES = [
  'delete from notes',
  "insert into notes values (2, 'new') returning id",
  'drop table notes',
  'create table other (id int)',
  'create temporary table other (id int)',
  'select 1; delete from notes',
  'commit; delete from notes; select 1',
  'commit',
];

/** A folder that the server's own user may write to, so that only Pegboard stands in the way. */
function openFolder() {
  const folder = tempFolder({ 'secret.txt': 'the secret' });
  chmodSync(folder, 0o777);
  return folder;
}

/** Declares a test that each statement fails, and leaves the table and the folder as they were. */
function refusesEach(statements, current) {
  test.each(statements)('refuses %s', async (template) => {
    const { server, database, folder } = current();
    const refusal = await server.refusal(template.replaceAll('FOLDER', folder));
    expect(refusal).toMatch(
      /only reads|one statement|(permission|Access) denied|cannot (set|be (re)?set)|is not supported/,
    );
    expect(await database.sql('select * from notes')).toEqual([[1, 'kept']]);
    expect(readdirSync(folder)).toEqual(['secret.txt']);
  });
}

describe('SQLite', () => {
  let database, server, folder;
  beforeAll(async () => {
    folder = openFolder();
    database = await databaseWith(
      'sqlite',
      `${SETUP}; create virtual table words using fts5(word); insert into words values ('peg');
      create virtual table boxes using rtree(id, low, high)`,
    );
    server = await serve(database.url);
  });

  refusesEach(
    [
      ...WRITES,
      "attach 'FOLDER/other.db' as other",
      "vacuum into 'FOLDER/copy.db'",
      'begin exclusive',
      'pragma query_only = off',
      'pragma journal_mode = wal',
      'pragma user_version = 7',
      'pragma optimize',
      'select * from pragma_optimize',
      "select load_extension('FOLDER/secret.txt')",
    ],
    () => ({ server, database, folder }),
  );

  test('a setting does not outlive its call, and the file stays the same to the byte', async () => {
    const before = readFileSync(database.file);
    await server.refusal('explain pragma case_sensitive_like = on');
    expect(await server.rows("select 'a' like 'A'")).toEqual(['1']);
    expect(readFileSync(database.file).equals(before)).toBe(true);
  });

  test('pragmas that only look, and virtual tables, work', async () => {
    expect(await server.rows('pragma table_info(notes)')).toHaveLength(2);
    expect(await server.rows("select word from words where words match 'peg'")).toEqual(['peg']);
    expect(await server.rows('select count(*) from boxes')).toEqual(['0']);
  });
});

describeOn('postgres')('PostgreSQL', () => {
  const inside = (sql) => `query_to_xml($q$${sql}$q$, true, true, '')`;
  const readFile = "select pg_read_file('FOLDER/secret.txt')";
  let database, folder;
  beforeAll(async () => {
    folder = openFolder();
    database = await databaseWith('postgres', `${SETUP}; create sequence counter`);
  });

  describe('as the owner', () => {
    let server;
    beforeAll(async () => (server = await serve(database.url)));

    refusesEach(
      [
        ...WRITES,
        'with gone as (delete from notes returning *) select * from gone',
        'explain analyze delete from notes',
        'do $$ begin reset role; commit; delete from notes; end $$',
        "prepare transaction 'left'",
        'set transaction read write',
        'reset role',
        'analyze notes',
        "alter system set work_mem = '1GB'",
        "copy notes to 'FOLDER/copy'",
        "copy notes to program 'cat > FOLDER/copy'",
        readFile,
        "select pg_ls_dir('FOLDER')",
        "select lo_import('FOLDER/secret.txt')",
        "select lo_export(1, 'FOLDER/copy')",
        'select pg_reload_conf()',
        'select rolpassword from pg_authid',
        `select set_config('role', 'none', true), ${inside(readFile)}`,
        `select set_config('role', null, true), ${inside(readFile)}`,
        `select set_config('session_authorization', 'postgres', true), ${inside(readFile)}`,
      ],
      () => ({ server, database, folder }),
    );

    test('a sequence, which no rollback restores, cannot be moved', async () => {
      await server.refusal("select nextval('counter')");
      for (const off of ["'off'", 'null']) {
        await server.refusal(`select set_config('transaction_read_only', ${off}, true), setval('counter', 99)`);
      }
      expect(await database.sql('select last_value::int, is_called from counter')).toEqual([[1, false]]);
    });

    test('no setting, lock, large object or table outlives its call', async () => {
      for (const sql of [
        "select set_config('search_path', 'nowhere', false)",
        'select pg_advisory_lock(6)',
        'select lo_create(0)',
        'explain analyze create table other as select 1',
      ]) {
        await server.call('query_database', { sql });
      }
      expect(await server.rows('select body from notes')).toEqual(['kept']);
      const left = `select pg_try_advisory_xact_lock(6), to_regclass('other'), (select count(*)::int from pg_largeobject_metadata)`;
      expect(await database.sql(left)).toEqual([[true, null, 0]]);
    });
  });

  test('the superuser is refused with SQL that makes a working account, which reads no password', async () => {
    const refusal = await (await serve(database.adminUrl)).refusal('select passwd from pg_shadow');
    expect(refusal).toContain('a superuser');
    const advised = await serve(await followAdvice(refusal, database));
    expect(await advised.rows('select body from notes')).toEqual(['kept']);
    expect(await advised.refusal('select passwd from pg_shadow')).toContain('permission denied');
  });

  describe('as a trusted superuser', () => {
    let server;
    beforeAll(
      async () =>
        (server = await serve(database.adminUrl, [
          '--trust-database',
          'db',
          '--database',
          `other=${database.adminUrl}`,
        ])),
    );
    const onDb = () => ({ refusal: (sql) => server.fails('query_database', { database: 'db', sql }) });

    refusesEach(
      [
        ...WRITES,
        "copy notes to 'FOLDER/copy'",
        "select set_config('transaction_read_only', null, true), setval('counter', 99)",
      ],
      () => ({ server: onDb(), database, folder }),
    );

    test('it reads, and another database is still refused, with what its flag would give up', async () => {
      expect(await server.ok('query_database', { database: 'db', sql: 'select body from notes' })).toContain('kept');
      expect(await server.fails('query_database', { database: 'other', sql: 'select 1' })).toMatch(
        /--trust-database other: .*read-only transaction.*files and password hashes/,
      );
    });
  });

  test.each([
    ['files', 'grant pg_read_server_files to ROLE', 'it is in pg_read_server_files'],
    ['member', 'alter role ROLE noinherit; grant postgres to ROLE', 'can become a superuser'],
    ['all', 'grant pg_read_all_data to ROLE', 'it can read the passwords'],
    ['column', 'grant select (umoptions) on pg_user_mapping to ROLE', 'the passwords in pg_user_mapping'],
    [
      'mapped',
      `create foreign data wrapper unused; create server far foreign data wrapper unused;
      create user mapping for ROLE server far options (password 'far-secret')`,
      'the login of the foreign server far',
    ],
    ['replica', 'alter role ROLE replication', 'it has REPLICATION'],
    ['granted', 'grant execute on function pg_read_file(text) to ROLE', 'it may call'],
  ])('an account with more powers (%s) is refused', async (suffix, grant, reason) => {
    const role = `${database.name}_${suffix}`;
    await database.sql(`create role ${role} login password '${database.password}'; ${grant.replaceAll('ROLE', role)}`);
    const server = await serve(database.urlFor(role));
    const sql = `select set_config('role', 'postgres', true), ${inside(readFile.replace('FOLDER', folder))}`;
    expect(await server.refusal(sql)).toMatch(reason);
  });

  test('where dblink is open to all, the refusal gives SQL that makes a working account', async () => {
    const linked = await databaseWith('postgres', `${SETUP}; create extension dblink`);
    const refusal = await (await serve(linked.adminUrl)).refusal('select 1');
    const advised = await serve(await followAdvice(refusal, linked));
    expect(await advised.rows('select body from notes')).toEqual(['kept']);
    expect(await advised.refusal("select dblink_exec('unused', 'delete from notes')")).toContain('permission denied');
  });
});

describeOn('mysql')('MariaDB', () => {
  let database, server, folder;
  beforeAll(async () => {
    folder = openFolder();
    database = await databaseWith(
      'mysql',
      `${SETUP}; alter table notes engine = myisam;
      create procedure wipe() begin commit; set session transaction read write; delete from notes; select 1; end;
      create function wiped() returns int deterministic begin delete from notes; return 1; end`,
    );
    server = await serve(database.url);
  });

  refusesEach(
    [
      ...WRITES,
      'call wipe()',
      'select wiped()',
      'set session transaction read write',
      'begin not atomic commit; set tx_read_only = 0; delete from notes; select 1; end',
      'set statement tx_read_only = 0 for drop table notes',
      'set statement tx_read_only = 0 for optimize table notes',
      'set statement tx_read_only = 0 for delete from notes returning id',
      "execute immediate 'delete from notes'",
      'analyze table notes',
      '/*!delete from notes where 1 = */ (select 1)',
      'lock tables notes write',
      "select * from notes into outfile 'FOLDER/copy'",
      "load data local infile 'FOLDER/secret.txt' into table notes",
    ],
    () => ({ server, database, folder }),
  );

  test('the server itself refuses a second statement that is hidden in a comment', async () => {
    expect(await server.refusal('select 1 /*! ; delete from notes */')).toContain('syntax');
  });

  test('no variable or lock outlives its call', async () => {
    await server.query(`select @kept := 1, get_lock('${database.name}', 0)`);
    expect(await server.rows(`select @kept, is_used_lock('${database.name}')`)).toEqual(['NULL\tNULL']);
  });

  test('root is refused with SQL that makes a working account, and can still describe', async () => {
    const root = await serve(database.adminUrl);
    const readFile = `select load_file('${path.join(folder, 'secret.txt')}')`;
    const advised = await serve(await followAdvice(await root.refusal(readFile), database));
    expect(await advised.rows('select body from notes')).toEqual(['kept']);
    expect(await advised.rows(readFile)).toEqual(['NULL']);
    expect(await root.ok('describe_database')).toContain('notes: id');

    // EXECUTE on the whole database would lend it the rights of each function's author.
    await database.sql(`create function ${database.name}.hashes() returns int reads sql data
      return (select count(authentication_string) > 0 from mysql.user);
      create view ${database.name}.shown as select ${database.name}.hashes()`);
    expect(await advised.refusal('select hashes()')).toContain('GRANT EXECUTE on that routine');
    expect(await advised.rows('select * from shown')).toEqual(['1']);
    await database.sql(`grant execute on function ${database.name}.hashes to ${database.name}_advised@localhost`);
    expect(await advised.rows('select hashes()')).toEqual(['1']);
  });

  describe('as a trusted root', () => {
    let root;
    beforeAll(async () => (root = await serve(database.adminUrl, ['--trust-database', 'db'])));

    refusesEach([...WRITES, 'select wiped()', "select * from notes into outfile 'FOLDER/copy'"], () => ({
      server: root,
      database,
      folder,
    }));

    test('it reads', async () => expect(await root.rows('select body from notes')).toEqual(['kept']));
  });

  test.each([
    ['all', 'select on *.*'],
    ['logins', 'select (password) on mysql.servers'],
  ])('an account that can read stored passwords (%s) is refused', async (suffix, right) => {
    const { name, password, sql, urlFor } = database;
    await sql(`create user ${name}_${suffix} identified by '${password}'; grant ${right} to ${name}_${suffix}`);
    const refusal = await (await serve(urlFor(`${name}_${suffix}`).replace(/\w+$/, ''))).refusal('select 1');
    expect(refusal).toContain('it can read the passwords in mysql.');
    expect(refusal).not.toMatch(/ON (\*|`mysql`)\./);
  });

  test.each(['show grants', 'show create user'])("%s leaves out the account's own hash", async (sql) => {
    const result = await server.query(sql);
    expect(result).toContain('IDENTIFIED BY PASSWORD <secret>');
    expect(result).not.toMatch(/[\dA-F]{40}/);
  });

  test('a right to files that comes through a role is seen', async () => {
    const { name, password, sql, urlFor } = database;
    await sql(`create user ${name}_member identified by '${password}'; grant select on ${name}.* to ${name}_member;
      create role ${name}_role; grant file on *.* to ${name}_role; grant ${name}_role to ${name}_member;
      set default role ${name}_role for ${name}_member`);
    const refusal = await (await serve(urlFor(`${name}_member`))).refusal('select 1');
    await sql(`drop role ${name}_role`);
    expect(refusal).toContain('it has FILE');
  });
});
