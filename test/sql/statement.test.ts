import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { bindNamed, bindPositional, parseNamed, renderSql } from '../../src/sql/statement.js';

const decoy = fc
  .array(fc.constantFrom(':a', '?', '$1', ';', "'", '"', '`', '\\', '--', '#', '$$', ' ', 'é'))
  .map((parts) => parts.join(''));
const doubled = (mark) => (text) => mark + text.replaceAll(mark, mark + mark) + mark;
const slashed = (mark) => (text) => mark + text.replace(/['"\\]/g, '\\$&') + mark;
const comments = [(text) => `-- ${text}\n`, (text) => `/* ${text} */`];

/** The ways in which each dialect holds text that is not code. */
const HOLDERS = {
  sqlite: [...comments, doubled("'"), doubled('"'), doubled('`'), (text) => `[${text}]`],
  mysql: [...comments, slashed("'"), slashed('"'), doubled('`'), (text) => `#${text}\n`],
  postgres: [
    ...[...comments, doubled("'"), doubled('"'), (text) => `E${slashed("'")(text)}`],
    ...[(text) => `$tag$${text}$tag$`, (text) => `/* /* */ ${text} */`, () => 'x::a', () => 'list[1:a]', () => 'a$1'],
  ],
};

test.each(Object.keys(HOLDERS))('in %s, names are parameters just where they are code', (dialect) => {
  const held = fc.tuple(fc.constantFrom(...HOLDERS[dialect]), decoy).map(([hold, text]) => ({ text: hold(text) }));
  const named = fc.constantFrom('a', 'b_2', 'größe', 'constructor').map((name) => ({ name, text: `:${name}` }));
  const args = { a: ':b_2', b_2: 0, größe: false };
  const shown = (value) => `<${value}>`;
  fc.assert(
    fc.property(fc.array(fc.oneof(held, named)), (parts) => {
      const statement = bindNamed(parseNamed(parts.map(({ text }) => text).join(' '), dialect), args);
      const expected = parts.map(({ name, text }) => (name ? shown(name === 'constructor' ? null : args[name]) : text));
      expect(renderSql(statement, (slot) => shown(statement.values[slot]))).toBe(expected.join(' '));
      expect(statement.stacked).toBe(false);
    }),
    { seed: 6, numRuns: 1000 },
  );
});

test("PostgreSQL's ? operator is left alone unless it must be the parameter", () => {
  const text = (sql, values) => renderSql(bindPositional(sql, 'postgres', values), (slot) => `$${slot + 1}`);
  expect(text("select doc ? 'key'", [])).toBe("select doc ? 'key'");
  expect(text('select doc ? $1', ['key'])).toBe('select doc ? $1');
  expect(text('select ?, ?', [1, 2])).toBe('select $1, $2');
});

test.each(['select ?', 'select :id', 'select @id', 'select $0'])('%s without a value is refused, not NULL', (sql) => {
  expect(() => bindPositional(sql, 'sqlite', [])).toThrow('parameter');
});

test('a last semicolon or comment is no second statement', () => {
  expect(parseNamed('select 1;; -- a\n/* b */', 'sqlite').stacked).toBe(false);
  expect(parseNamed("select 1; 'b'", 'sqlite').stacked).toBe(true);
});
