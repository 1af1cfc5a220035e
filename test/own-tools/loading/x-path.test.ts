import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../../support/folders.js';
import { connect, projectFolder, run } from '../../support/server.js';
import { schemaFile, toolFile } from '../../support/tool-files.js';

const mark = { type: 'string', 'x-path': 'read' };
const member = { properties: { src: mark } };
/** Each passes `check`, and most let through other shapes than their marks expect. */
const SCHEMAS = {
  string: mark,
  list: { type: 'array', items: { type: 'string' }, 'x-path': 'read' },
  untyped: { items: mark },
  union: { type: ['string', 'array'], items: mark },
  written: { items: { ...mark, 'x-path': 'write' } },
  nested: { items: { items: mark } },
  tuple: { type: 'array', prefixItems: [{}], items: mark },
  member,
  members: { items: member },
  deep: { properties: { src: { items: member } } },
  referred: { items: { $ref: '#/$defs/mark' } },
};
let allowed, inside, outside, server;

/** A tool, and a prompt and a resource of both kinds, that give back the argument `a`. */
function echoes(name, a) {
  const rest = [{ 'a?': a }, { $defs: { mark } }];
  const module = '../echo.mjs';
  return {
    [`${name}.json`]: toolFile({ effect: 'write', module: './echo.mjs' }, ...rest),
    [`prompts/${name}.json`]: schemaFile('x-prompt', { messages: [{ role: 'user', text: '{{a}}' }] }, ...rest),
    [`prompts/${name}-module.json`]: schemaFile('x-prompt', { module }, ...rest),
    [`resources/${name}.json`]: schemaFile('x-resource', { uri: `${name}://x{?a}`, text: '{{a}}' }, ...rest),
    [`resources/${name}-module.json`]: schemaFile('x-resource', { uri: `${name}-module://x{?a}`, module }, ...rest),
  };
}

/** What each of those gave, or undefined where the request was refused. Prompts and URIs carry only text. */
function echoed(name, a) {
  const text = typeof a === 'object' ? JSON.stringify(a) : a?.toString();
  const query = text === undefined ? '' : `?a=${encodeURIComponent(text)}`;
  const { client } = server;
  const requests = [name, `${name}-module`].flatMap((name) => [
    client.getPrompt({ name, arguments: { a: text } }).then(({ messages }) => messages[0].content.text),
    client.readResource({ uri: `${name}://x${query}` }).then(({ contents }) => contents[0].text),
  ]);
  const called = server.call(name, { a }).then(({ isError, content }) => (isError ? undefined : content.at(-1).text));
  return Promise.all([called, ...requests.map((request) => request.catch(() => undefined))]);
}

beforeAll(async () => {
  allowed = tempFolder({ 'a.txt': '', '.env': '' });
  inside = path.join(allowed, 'a.txt');
  outside = path.join(tempFolder({ 'b.txt': '' }), 'b.txt');
  const schemas = {
    ...SCHEMAS,
    typed: { type: 'array', items: mark },
    fallback: { items: mark, default: outside },
    inner: { default: {}, properties: { src: { ...mark, default: outside } } },
    usual: { items: mark, default: 'a.txt' },
  };
  const files = Object.entries(schemas).map(([name, schema]) => echoes(name, schema));
  const echo = 'export default ({ a }) => (typeof a === "string" ? a : JSON.stringify(a));';
  server = await connect([allowed, '--tools', tempFolder(Object.assign({ 'echo.mjs': echo }, ...files))]);
});

describe('a marked value', () => {
  test.each(['untyped', 'union', 'nested', 'written'])(
    'is fenced as a string in place of the %s list',
    async (name) => {
      expect(await echoed(name, 'a.txt')).toEqual(Array(5).fill(inside));
      expect(await echoed(name, outside)).toEqual(Array(5).fill(undefined));
    },
  );

  test('is fenced as a default', async () => {
    expect(await echoed('usual')).toEqual(Array(5).fill(inside));
    for (const name of ['fallback', 'inner']) expect(await echoed(name)).toEqual(Array(5).fill(undefined));
  });

  test('is fenced as an object in place of a list, and as a list in place of an object', async () => {
    expect(await server.ok('members', { a: { src: 'a.txt' } })).toBe(JSON.stringify({ src: inside }));
    expect(await server.ok('member', { a: [{ src: 'a.txt' }] })).toBe(JSON.stringify([{ src: inside }]));
  });

  test.each([
    ['untyped', 7, '"a" must be a path, as a string, not 7'],
    ['untyped', { b: 'x' }, '"a" must be a path'],
    ['tuple', [null], '"a[0]" must be a path'],
    ['member', 'a.txt', '"a" must be an object'],
  ])('is refused where %s gets %j', async (name, a, says) => {
    expect(await server.fails(name, { a })).toContain(says);
  });

  test('in a list reaches prompts and resources as real paths, all or none', async () => {
    expect(await echoed('typed', ['a.txt'])).toEqual(Array(5).fill(JSON.stringify([inside])));
    expect(await echoed('typed', ['a.txt', outside])).toEqual([JSON.stringify([inside]), ...Array(4).fill(undefined)]);
  });

  test('arrives as an allowed real path or not at all, whatever its shape', async () => {
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom('a.txt', 'a.txt', outside, '../b.txt', '.env', 7, true),
        fc.array(tie('value'), { minLength: 1, maxLength: 2 }),
        fc.record({ src: tie('value') }),
      ),
    }));
    const leaves = (value) => (typeof value === 'object' ? Object.values(value).flatMap(leaves) : [value]);
    let arrived = 0;
    const property = fc.asyncProperty(fc.constantFrom(...Object.keys(SCHEMAS)), value, async (name, a) => {
      const [called, ...others] = await echoed(name, a);
      for (const leaf of called ? leaves(/^[[{]/.test(called) ? JSON.parse(called) : called) : []) {
        expect(leaf).toBe(inside);
        arrived++;
      }
      // JSON in a string may be taken as the odd name of a file inside.
      for (const text of others.filter(Boolean)) {
        for (const leaf of leaves(/^[[{]/.test(text) ? JSON.parse(text) : text)) {
          expect(path.dirname(leaf).startsWith(allowed) && leaf !== path.join(allowed, '.env')).toBe(true);
        }
      }
    });
    await fc.assert(property, { seed: 12, numRuns: 400 });
    expect(arrived).toBeGreaterThan(20);
  }, 120_000);
});

test('a mark under any other keyword keeps a tool, prompt or resource from loading', async () => {
  const { properties } = JSON.parse(readFileSync(path.join(projectFolder, 'schemas/meta/keywords.json'), 'utf8'));
  const isSchema = (rule) => String(rule?.type) === 'object,boolean';
  const schemas = Object.entries(properties).flatMap(([keyword, rule]) => {
    if (['properties', 'items', '$defs', 'definitions'].includes(keyword)) return [];
    const holder = isSchema(rule)
      ? mark
      : isSchema(rule.items)
        ? [mark]
        : isSchema(rule.additionalProperties) && { b: mark };
    return holder ? [[keyword, { [keyword]: holder }]] : [];
  });
  expect(schemas.length).toBeGreaterThanOrEqual(16);
  const files = Object.assign({}, ...schemas.map(([keyword, schema]) => echoes(keyword, schema)));
  const { problems } = JSON.parse((await run(['check', tempFolder(files), '--json'])).stdout);
  const refused = problems.filter(({ message, warning }) => !warning && message.includes('would not be checked'));
  expect(refused).toHaveLength(Object.keys(files).length);
});
