import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { tempFolder } from '../../support/folders.js';
import { connect, run } from '../../support/server.js';
import { schemaFile, strings } from '../../support/tool-files.js';

const TEMPLATES = [
  'find://all{?q,n}',
  'find://all{?tags*}',
  'one://{a}',
  'any:///{+a}',
  'two://{a}-{b}',
  'three://{a}-{b}-{q}/end',
  'tail://{+a}/meta/{b}.json',
  'day://log{/a,b}{.q}',
  'tree://{a}{/tags*}{?q}{#b}',
  'fixed://x?kind=all{&q,n}',
  'text://my notes/é/{a}',
];
const args = { 'a?': 'string', 'b?': 'string', 'q?': 'string', 'n?': 'integer', 'tags?': strings };
let folder, client;
const read = async (uri) => JSON.parse((await client.readResource({ uri })).contents[0].text);

beforeAll(async () => {
  const files = TEMPLATES.map((uri, index) => [
    `resources/r${index}.json`,
    schemaFile('x-resource', { uri, module: '../echo.mjs' }, args),
  ]);
  folder = tempFolder({ ...Object.fromEntries(files), 'echo.mjs': 'export default (args) => args;' });
  ({ client } = await connect(['--tools', folder]));
});

test('templates pass check, and are listed as templates', async () => {
  expect((await run(['check', folder])).stdout).toBe('11 files checked: no problems.\n');
  const { resourceTemplates } = await client.listResourceTemplates();
  expect(resourceTemplates.map(({ uriTemplate }) => uriTemplate)).toEqual(expect.arrayContaining(TEMPLATES));
});

test.each([
  ['find://all', {}],
  ['find://all?', {}],
  ['find://all?q=green%20tea', { q: 'green tea' }],
  ['find://all?n=5&q=c++,a=b/c', { q: 'c++,a=b/c', n: 5 }],
  ['find://all?tags=a&tags=b%26', { tags: ['a', 'b&'] }],
  ['one://a,b c@é:?x#y', { a: 'a,b c@é:?x#y' }],
  ['one://a%2fb%2541', { a: 'a/b%41' }],
  ['any:///x/y,z%20?#', { a: 'x/y,z ?#' }],
  ['two://-5--3', { a: '-5', b: '-3' }],
  ['tail://x/y/meta/k.json.json', { a: 'x/y', b: 'k.json' }],
  ['day://log', {}],
  ['day://log/2026.md', { a: '2026', q: 'md' }],
  ['day://log/2026/05', { a: '2026', b: '05' }],
  ['tree://r/x/y%2Fz?q=1/2#top', { a: 'r', tags: ['x', 'y/z'], q: '1/2', b: 'top' }],
  ['fixed://x?kind=all&n=1', { n: 1 }],
  ['text://my notes/é/x', { a: 'x' }],
])('%s gives %j', async (uri, expected) => {
  expect(await read(uri)).toEqual(expected);
});

test.each([
  ['one://', 'No resource'],
  ['one://a/b', 'No resource'],
  ['find://all?a=1', 'No resource'],
  ['find://allq=1', 'No resource'],
  ['fixed://x?kind=some&n=1', 'No resource'],
  ['day://log/1/2/3', 'No resource'],
  ['find://all?q=1&q=2', 'gives "q" twice'],
  ['find://all?q=%zz', 'not valid percent-encoding'],
  ['find://all?n=x', 'must be an integer'],
])('%s is refused', async (uri, says) => {
  await expect(read(uri)).rejects.toThrow(says);
});

test('any values that a client expands a template with come back', async () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(...'/?#&=%+,. '), fc.string({ unit: 'binary', minLength: 1, maxLength: 1 })),
    minLength: 1,
  });
  const values = fc.record(
    { a: text, tags: fc.array(text, { minLength: 1, maxLength: 3 }), q: text },
    { requiredKeys: ['a'] },
  );
  const property = fc.asyncProperty(values, async ({ a, tags, q }) => {
    const encode = encodeURIComponent;
    const uri = `tree://${encode(a)}${(tags ?? []).map((tag) => `/${encode(tag)}`).join('')}${q ? `?q=${encode(q)}` : ''}`;
    expect(await read(uri)).toEqual({ a, tags, q });
  });
  await fc.assert(property, { seed: 6570, numRuns: 200 });
});

test('a URI of megabytes that would make a matcher backtrack is refused', async () => {
  await expect(read(`three://${'a-'.repeat(2e6)}/x/end`)).rejects.toThrow('No resource');
  await expect(read(`find://all?${'tags=a&'.repeat(1e6)}`)).rejects.toThrow('over 1,000 values');
  await expect(read(`tree://a${'/a'.repeat(2e6)}`)).rejects.toThrow('over 1,000 values');
});
