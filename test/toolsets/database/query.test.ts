import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { accounts, databaseWith, describeOn, serve } from '../../support/database-suites.js';
import { bigView } from '../../support/databases.js';
import { eventually, nextArguments } from '../../support/server.js';

const TYPES = {
  sqlite: {
    table: `create table kinds (big integer, r real, whole real, t text, b blob, empty blob);
      insert into kinds values (-9223372036854775808, 0.1, 3, '12', x'00ff', x'')`,
    row: ['-9223372036854775808', '0.1', '3.0', '"12"', "x'00ff'", "x''"],
    long: (length) => `printf('%.*c', ${length}, 'x')`,
  },
  postgres: {
    table: `create table kinds as select 9223372036854775807 a, 12345678901234567890.1234567890 b, 0.1::float4 c,
      0.1::float8 + 0.2 d, true e, '\\x00ff'::bytea f, date '2024-02-01' g, timestamp '2024-03-10 02:30:00.123456' h,
      timestamptz '2024-03-10 02:30:00+00' i, '{"id": 9007199254740993}'::jsonb j, array['a b', null] k, 'ab'::char(3) l;
      do $$ begin execute format('alter database %1$I set timezone = ''Asia/Kolkata''; alter database %1$I set datestyle = sql;
        alter database %1$I set bytea_output = escape; alter database %1$I set extra_float_digits = 0', current_database()); end $$`,
    row: [
      ...['9223372036854775807', '12345678901234567890.1234567890', '0.1', '0.30000000000000004', 'true', "x'00ff'"],
      ...['2024-02-01', '2024-03-10 02:30:00.123456', '2024-03-10 08:00:00+05:30', '{"id": 9007199254740993}'],
      ...['{"a b",NULL}', '"ab "'],
    ],
    long: (length) => `repeat('x', ${length})`,
  },
  mysql: {
    table: `create table kinds (a bigint unsigned, b decimal(30, 10), c float, d varbinary(9), e date, f datetime(6), g time,
        h json, i bit(3), j text character set latin1, k point);
      insert into kinds values (18446744073709551615, 12345678901234567890.1234567890, 0.1, x'00ff', '2024-02-01',
        '2024-03-10 02:30:00.123456', '-838:59:59', '{"id": 9007199254740993}', 5, 'é€', point(0, 0))`,
    row: [
      ...['18446744073709551615', '12345678901234567890.1234567890', '0.1', "x'00ff'", '2024-02-01'],
      ...['2024-03-10 02:30:00.123456', '-838:59:59', '{"id": 9007199254740993}', "x'05'", 'é€'],
      `x'000000000101${'0'.repeat(38)}'`,
    ],
    long: (length) => `repeat('x', ${length})`,
  },
};

const SLOW = 'select count(*) as marked_as_slow from big a, big b where a.id + b.id < 0';

for (const { title, dialect, urlOf } of accounts) {
  describeOn(dialect)(title, () => {
    const { table, row, long } = TYPES[dialect];
    const text = dialect === 'postgres' ? '$1::text' : '?';
    let database, server;
    beforeAll(async () => {
      database = await databaseWith(
        dialect,
        `create table customers (id bigint primary key, surname varchar(20));
        insert into customers values (1, 'Ito'), (2, ''), (3, null), (4, 'NULL'), (9007199254740993, 'Big'), (9007199254740992, 'Near');
        ${table}; ${bigView(8)}`,
      );
      server = await serve(await urlOf(database), ['--max-result-bytes', '2000'], { env: { TZ: 'America/New_York' } });
    });

    test('NULL, empty text and the word NULL differ, and equal column names all show', async () => {
      expect(await server.query('select id, surname as id from customers where id < 5 order by 1; -- done')).toBe(
        'id\tid\n1\tIto\n2\t""\n3\tNULL\n4\t"NULL"\n[4 rows.]',
      );
    });

    test('a result without rows still names its columns', async () => {
      expect(await server.query('select surname from customers where id = 0')).toBe('surname\n[0 rows.]');
    });

    test("values are exact, whatever the server's formats and our time zone", async () => {
      expect((await server.rows('select * from kinds'))[0].split('\t')).toEqual(row);
    });

    test('any text comes back as it was sent', async () => {
      const odd = fc.string({ unit: fc.constantFrom(...`"'\\,()\t\n %$?;1x😀`), maxLength: 8 });
      await fc.assert(
        fc.asyncProperty(odd, async (value) => {
          const [before, cell, after] = (await server.rows(`select null, ${text}, '100%'`, [value]))[0].split('\t');
          expect([before, cell.startsWith('"') ? JSON.parse(cell) : cell, after]).toEqual(['NULL', value, '100%']);
        }),
        { seed: 6, numRuns: 60 },
      );
    });

    test('parameters are ? or $1, and a 64-bit one is exact', async () => {
      expect(await server.rows('select surname from customers where id = ?', ['9007199254740993'])).toEqual(['Big']);
      const sql = 'select id from customers where (id = $2 or id = $2 + 1) and 0 < $3 + 0.0 order by id limit $1';
      expect(await server.rows(sql, [5, 2, 1e-20])).toEqual(['2', '3']);
      expect(await server.refusal('select $1, $2', [1])).toContain('has 2 parameters, but "params" has 1');
    });

    test('EXPLAIN works', async () => {
      expect(await server.query('explain select * from customers')).not.toContain('Gather');
    });

    test('a hundred million rows are cut at once, and the next part follows on', async () => {
      const first = await server.query('select * from big');
      expect(Buffer.byteLength(first)).toBeLessThanOrEqual(2000);
      expect(nextArguments(first)).toEqual({ sql: 'select * from big', offset: first.split('\n').length - 2 });
    });

    test('the parts of a result hold each row once', async () => {
      const ids = [];
      let args = {
        sql: 'select a.d * 100 + b.d * 10 + c.d, ? from digits a, digits b, digits c order by 1',
        params: ['x'],
      };
      while (args) {
        const part = await server.ok('query_database', args);
        ids.push(
          ...part
            .split('\n')
            .slice(1, -1)
            .map((line) => parseInt(line)),
        );
        args = nextArguments(part);
      }
      expect(ids).toEqual([...Array(1000).keys()]);
    });

    test('a long statement is not repeated in the way to the next part', async () => {
      expect(await server.query(`select * from big /* ${'long '.repeat(500)} */`)).toMatch(
        /this call with "offset": \d+/,
      );
    });

    test('a value longer than a result is cut, and says so', async () => {
      const result = await server.query(`select 7 as a, ${long(3_000_000)} as b, 'end' as c`);
      expect(result).toMatch(/\n7\t"x{1000,}"…\[cut from 3,000,000 bytes\]\tend\n\[1 row\. .*substr/);
    });

    test('a huge row is refused, and the next query works', async () => {
      const huge = dialect === 'sqlite' ? 'zeroblob(900000000)' : `${long(9_000_000)}, ${long(9_000_000)}`;
      expect(await server.refusal(`select ${huge}`)).toMatch(/over the limit of \d+ MB/);
      expect(await server.rows('select 1')).toEqual(['1']);
    });

    test('a mistyped name is answered with the nearest', async () => {
      expect(await server.refusal('select * from custmers')).toContain('Did you mean "customers"?');
      expect(await server.refusal('select c.surnme from customers c')).toMatch(/(mean|meant).*surname/);
      expect(await server.refusal('select telephone from customers')).toContain('There are: id, surname.');
    });

    test('a statement with nothing in it is refused in plain words', async () => {
      expect(await server.refusal('; -- nothing')).toMatch(/empty|returns no rows|SQL syntax/);
    });

    test('a slow query delays no other, and a cancel stops it in the engine', async () => {
      const controller = new AbortController();
      const slow = server.call('query_database', { sql: SLOW }, { signal: controller.signal }).catch(() => 'cancelled');
      await eventually(async () => expect(await atWork()).toBe(1));
      expect(await server.rows('select 1')).toEqual(['1']);
      controller.abort();
      expect(await slow).toBe('cancelled');
      await eventually(async () => expect(await atWork()).toBe(0));
    });

    /** How many statements the engine is running for the server. */
    async function atWork() {
      if (dialect === 'sqlite') {
        const processes = execFileSync('ps', ['-A', '-o', 'ppid=,state='], { encoding: 'utf8' });
        return processes.match(new RegExp(`^ *${server.pid} +R`, 'gm'))?.length ?? 0;
      }
      const others = {
        postgres: `pg_stat_activity where datname = current_database() and state = 'active'
          and backend_type = 'client backend' and pid <> pg_backend_pid()`,
        mysql: `information_schema.processlist where user = '${database.name}' and command <> 'Sleep'`,
      };
      return (await database.sql(`select 1 from ${others[dialect]}`)).length;
    }
  });
}

describe('SQLite text with a NUL in it', () => {
  let server;
  beforeAll(async () => {
    const { url } = await databaseWith(
      'sqlite',
      `create table t (r real, s text); insert into t values (2, 'a' || char(0) || 'b'), (1.5, 'z')`,
    );
    server = await serve(url);
  });

  test.each([
    ['select s, s from t order by r; /* open', ['z\tz', '"a\\u0000b"\t"a\\u0000b"']],
    ["with x as (select * from t) select s from x where r = 2 union all values (';') -- end", ['"a\\u0000b"', ';']],
    ['values (char(0))', ['"\\u0000"']],
  ])('comes whole from %s', async (sql, rows) => {
    expect(await server.rows(sql)).toEqual(rows);
  });

  test('costs other values nothing of their exactness', async () => {
    const mixed = await server.rows('select r from t union all select 9007199254740993');
    expect(mixed).toEqual(['2.0', '1.5', '9007199254740993']);
    expect(await server.rows("select json_object('a', 1)")).toEqual(['{"a":1}']);
    const either = await server.rows("select iif(random() > 0, 'a', 1) from t a, t b, t c, t d, t e, t f");
    expect(new Set(either)).toEqual(new Set(['a', '1']));
  });
});

describeOn('postgres')('a PostgreSQL table in another schema and letter case', () => {
  test('is named as a statement must write it', async () => {
    const { url, name, sql } = await databaseWith(
      'postgres',
      'create schema sales; create table sales."Orders" (id int)',
    );
    await sql(`grant usage on schema sales to ${name}`);
    expect(await (await serve(url)).refusal('select * from orders')).toContain('There is sales."Orders".');
  });
});

describeOn('mysql')('MariaDB', () => {
  test('a result says what the server cut short with only a warning', async () => {
    const server = await serve((await databaseWith('mysql')).url);
    const numbers = (last) => `with recursive r (n) as (select 1 union all select n + 1 from r where n < ${last})`;
    expect(await server.query(`${numbers(5000)} select max(n) from r`)).toMatch(
      /\n\[1 row\. The server warns: ".*max_recursive_iterations.*"\.\]$/,
    );
    expect(await server.query(`${numbers(900)} select length(group_concat(repeat('x', 2000))) from r`)).toMatch(
      /warns: "Row \d+ was cut by GROUP_CONCAT/,
    );
    expect(await server.query("select cast('1a' as signed), cast('2b' as signed)")).toMatch(/'1a'", and more\.\]$/);
    expect(await server.query('select 1 as n')).toBe('n\n1\n[1 row.]');
  });

  test('a float with a declared scale, and its sum, are rounded as the server rounds them', async () => {
    const cents = fc.sample(fc.integer({ min: -3e8, max: 3e8 }), { seed: 6, numRuns: 300 });
    const { url } = await databaseWith(
      'mysql',
      `create table prices (n float(10, 2)); insert into prices values (1234567.12), (${cents.map((n) => n / 100).join('), (')})`,
    );
    const server = await serve(url);
    for (const value of ['n', 'sum(n)', 'avg(n)']) {
      const rows = await server.rows(`select ${value}, concat(${value}) from prices`);
      const pairs = rows.map((row) => row.replaceAll('"', '').split('\t').map(Number));
      expect(pairs.map(([ours]) => ours)).toEqual(pairs.map(([, servers]) => servers));
    }
    expect(await server.rows('select ?, ? * 1, 1e0 / 3', [1.5e-9, 1.5e-9])).toEqual([
      '1.5e-9\t1.5e-9\t0.3333333333333333',
    ]);
  });
});
