import { beforeAll, expect, test } from '@jest/globals';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { databaseWith, describeOn, serve } from '../../support/database-suites.js';
import { bigView, dialects } from '../../support/databases.js';
import { tempFolder } from '../../support/folders.js';
import { eventually, nextArguments, projectFolder, run } from '../../support/server.js';

const examples = path.join(projectFolder, 'examples', 'sql');

const tool = (effect, statement, properties = {}, more = {}) => ({
  description: 'A tool.',
  type: 'object',
  properties,
  'x-tool': { effect, sql: { database: 'db', statement }, ...more },
});
const text = { type: 'string', description: 'Text.' };
const integer = { type: 'integer', description: 'A number.' };
const number = { type: 'number', description: 'A number.' };

const IN_LIST = {
  sqlite: 'in (select value from json_each(:ids))',
  postgres: '= any(:ids)',
  mysql: "in (select id from json_table(:ids, '$[*]' columns (id int path '$')) ids)",
};

for (const dialect of dialects) {
  describeOn(dialect)(dialect, () => {
    let database, server;
    const notes = async () => Number((await database.sql('select count(*) from notes'))[0][0]);
    beforeAll(async () => {
      database = await databaseWith(
        dialect,
        `${readFileSync(path.join(examples, 'shop.sql'), 'utf8')} ${bigView(3)};
        create table notes (id int primary key, body text); create table bulk (id int, label text)`,
      );
      const folder = tempFolder({
        'add.json': tool('write', 'insert into notes values (:id, :body), (:other, :body)', {
          id: integer,
          other: integer,
          body: text,
        }),
        'fill.json': tool('write', 'insert into notes select id + 1000, label from big returning id, body'),
        'endless.json': tool('write', 'insert into bulk select a.id, a.label from big a, big b, big c'),
        'lying.json': tool('read', 'delete from orders'),
        'pages.json': tool('read', 'select id from big order by id', { offset: integer }),
        'share.json': tool('read', 'select total_cents / nullif(:n, 0) as part from orders where id = :id limit :n', {
          n: number,
          id: number,
        }),
        'whole.json': tool('read', 'select total_cents / :n as part from orders where id = 1', { n: integer }),
        'label.json': tool('write', "insert into bulk values (-1, :n), (-2, '/')", { n: number }),
        'listed.json': tool('read', `select id from orders where id ${IN_LIST[dialect]} order by id`, {
          ids: { type: 'array' },
        }),
      });
      // The superuser will do, as the statements are the user's own.
      const url = database.adminUrl ?? database.url;
      const flags = ['--database', `shop=${url}`, '--tools', examples, '--tools', folder, '--max-result-bytes', '1500'];
      server = await serve(url, flags);
    });

    test('the example tools find and ship an order', async () => {
      expect(await server.ok('ship_order', { id: 1 })).toBe('Committed: 1 row affected.');
      expect(await server.ok('ship_order', { id: 1 })).toBe('Committed: 0 rows affected.');
      expect(await server.ok('find_orders', { customer: 'Corner Cafe' })).toBe(
        'id\ttotal_cents\tstatus\n3\t990\topen\n1\t4250\tshipped\n[2 rows.]',
      );
      expect(await server.ok('find_orders', { customer: 'Corner Cafe', status: 'open' })).toContain('[1 row.]');
    });

    test('a value stays a value', async () => {
      const body = "\\'); drop table notes; -- :id ? $1 ${HOME} {{id}}";
      await server.ok('add', { id: 1, other: 2, body });
      expect(await database.sql('select body from notes where id = 1')).toEqual([[body]]);
    });

    test('a number divides as a fraction even if it is whole, and an integer as in the engine', async () => {
      const part = async (name, args) => Number((await server.ok(name, args)).split('\n')[1]);
      expect(await part('share', { n: 4, id: 1 })).toBe(1062.5);
      expect(await part('whole', { n: 4 })).toBe(dialect === 'mysql' ? 1062.5 : 1062);
    });

    test('a whole number that is stored as text gains no decimal point', async () => {
      await server.ok('label', { n: 5 });
      expect(await database.sql('select label from bulk where id = -1')).toEqual([['5']]);
      await database.sql('delete from bulk');
    });

    test('a list can be an argument', async () => {
      expect(await server.ok('listed', { ids: [1, 3, 9] })).toBe('id\n1\n3\n[2 rows.]');
    });

    test('a write that fails leaves nothing', async () => {
      const before = await notes();
      expect(await server.fails('add', { id: 7, other: 7 })).toMatch(/unique|duplicate/i);
      expect(await notes()).toBe(before);
      // Nor a lock, which would hold this up.
      await database.sql('update notes set body = body');
    });

    test('a write whose rows are cut is made in full, and says not to repeat it', async () => {
      const before = await notes();
      expect(await server.ok('fill')).toMatch(/Committed: 1,000 rows affected.*do not repeat it/);
      expect(await notes()).toBe(before + 1000);
    });

    test('a cancelled write leaves nothing, and the database can be read again', async () => {
      const underWay = {
        sqlite: () => existsSync(`${database.file}-journal`) && readFileSync(`${database.file}-journal`)[0] > 0,
        postgres: async () => (await database.sql("select pg_relation_size('bulk') > 0"))[0][0],
        mysql: async () =>
          (await database.sql("select 1 from information_schema.processlist where info like 'insert into bulk%'"))
            .length > 0,
      };
      const controller = new AbortController();
      const call = server.call('endless', {}, { signal: controller.signal }).catch(() => {});
      await eventually(async () => expect(await underWay[dialect]()).toBe(true));
      controller.abort();
      await call;
      expect(await server.ok('find_orders', { customer: 'Hill Farm' })).toContain('[1 row.]');
      expect(await database.sql('select id from bulk limit 1')).toEqual([]);
    });

    test('a tool that declares reading cannot write, even after one that could', async () => {
      await server.ok('ship_order', { id: 9 });
      expect(await server.fails('lying')).toContain('only reads');
      expect(await database.sql('select id from orders')).toHaveLength(3);
    });

    test('an offset argument leads to the next part', async () => {
      const { offset } = nextArguments(await server.ok('pages'));
      expect((await server.ok('pages', { offset })).split('\n')[1]).toBe(String(offset + 1));
    });
  });
}

test('check names the mistakes of an sql tool', async () => {
  const folder = tempFolder({
    'slip.json': tool('read', "select :nmae, ':not_one'", { name: text }),
    'braces.json': tool('read', "select '{{name}}'", { name: text }),
    'mark.json': tool('write', 'update a set b = $1 where c = :name', { name: text }),
    'two.json': tool('write', 'delete from a; delete from b'),
  });
  const { code, stdout, stderr } = await run(['check', folder]);
  expect(code).toBe(1);
  for (const part of [
    ':nmae is not an argument',
    'Did you mean "name"?',
    'Write :name',
    '$1 names no',
    'more than one statement',
  ]) {
    expect(stdout + stderr).toContain(part);
  }
  expect(stdout + stderr).not.toContain('not_one');
});

test('a write to a mistyped SQLite path makes no file', async () => {
  const file = path.join(tempFolder(), 'shpo.db');
  const { stderr } = await run([
    'call',
    'ship_order',
    '{"id":1}',
    '--tools',
    examples,
    '--database',
    `shop=sqlite:${file}`,
  ]);
  expect(stderr).toContain('there is no such file');
  expect(existsSync(file)).toBe(false);
});
