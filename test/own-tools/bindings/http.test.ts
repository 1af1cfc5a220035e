import { beforeAll, expect, test } from '@jest/globals';
import { onCleanup } from '../../support/cleanup.js';
import { pdf } from '../../support/documents.js';
import { tempFolder } from '../../support/folders.js';
import { listen } from '../../support/loopback.js';
import { connect, run } from '../../support/server.js';
import { strings, toolFile } from '../../support/tool-files.js';

const TOKEN = 'a+secret/token';
const PNG = Buffer.from('89504e470d0a1a0a0000000d', 'hex');
const INT64 = { format: 'int64', anyOf: [{ type: 'integer' }, { type: 'string', pattern: '^-?\\d+$' }] };
let api, other, server, tools, env, answer;

beforeAll(async () => {
  api = await listen((request, response) => answer(request, response));
  other = await listen(() => ({ moved: true }));
  [api, other].forEach(({ close }) => onCleanup(close));
  const post = (http, args) => toolFile({ effect: 'write', http: { method: 'POST', url: '${API}/p', ...http } }, args);
  tools = tempFolder({
    'get.json': toolFile(
      {
        http: {
          url: '${API}/items/{{id}}?fixed=1',
          headers: { 'X-Key': '${TOKEN}', 'X-Note': 'is {{note}}' },
          query: { key: '${TOKEN}', tag: '{{tags}}', csv: { join: '{{tags}}', with: ',' }, f: '{{filter}}', on: true },
        },
      },
      { id: 'string', 'note?': 'string', 'tags?': strings, 'filter?': 'object' },
    ),
    'json.json': post(
      { json: { n: '{{n}}', text: 'n={{n}}', list: ['{{n}}', 1], inner: { o: '{{o}}' }, empty: {}, none: null } },
      { 'n?': 'number', 'o?': 'object' },
    ),
    'whole.json': post({ json: '{{body}}' }, { 'body?': 'object' }),
    'form.json': post({ form: '{{body}}', basicAuth: { username: 'me', password: '${TOKEN}' } }, { body: 'object' }),
    'text.json': post({ body: '<{{text}}>', headers: { 'Content-Type': 'text/csv' } }, { text: 'string' }),
    'choose.json': toolFile({ http: { url: '${API}/p', fields: '{{fields}}' } }, { 'fields?': strings }),
    'ids.json': post(
      {
        method: 'PATCH',
        headers: { 'Content-Type': 'application/merge-patch+json' },
        json: { id: '{{id}}', note: 'for {{id}}', text: '{{text}}', more: '{{more}}' },
      },
      {
        id: INT64,
        text: { type: 'string', format: 'int64' },
        more: {
          type: 'array',
          items: { anyOf: [{ type: 'object', properties: { name: { type: 'string' } }, additionalProperties: INT64 }] },
        },
      },
    ),
    'pick.json': post({ failure: { at: '/errors', message: '/errors/0' }, select: '/data', fields: ['id', 'by/name'] }),
  });
  env = { API: `${api.origin}/`, TOKEN };
  server = await connect(['--tools', tools, '--toolsets', 'none'], { env });
});

/** The request that a call makes. */
async function sent(name, args) {
  answer = () => ({});
  await server.ok(name, args);
  return api.requests.at(-1);
}

const replying = (status, body, headers) => (answer = (_, response) => response.writeHead(status, headers).end(body));

test('encodes each value for its place', async () => {
  const { url, headers } = await sent('get', {
    id: '../a b?#',
    note: 'é',
    tags: ['a&b', 'c'],
    filter: { x: [1, { y: 2 }] },
  });
  expect(url.pathname).toBe('/items/..%2Fa%20b%3F%23');
  expect([...url.searchParams].map((pair) => pair.join(' '))).toEqual([
    'fixed 1',
    `key ${TOKEN}`,
    'tag a&b',
    'tag c',
    'csv a&b,c',
    'f[x][] 1',
    'f[x][1][y] 2',
    'on true',
  ]);
  expect(headers).toMatchObject({ 'x-key': TOKEN, 'x-note': 'is é' });
});

test('leaves out the fields and headers whose arguments are absent', async () => {
  const { url, headers } = await sent('get', { id: '1' });
  expect([...url.searchParams.keys()]).toEqual(['fixed', 'key', 'on']);
  expect(headers).not.toHaveProperty('x-note');
});

test.each([[{ id: '..' }], [{ id: '.' }], [{ id: '' }], [{ id: '1', note: 'a\r\nX-Admin: 1' }], [{ id: '\ud800' }]])(
  'sends nothing for %j',
  async (args) => {
    const before = api.requests.length;
    expect(await server.fails('get', args)).toMatch(/another path|line break|half a character/);
    expect(api.requests).toHaveLength(before);
  },
);

test('keeps the type of a lone placeholder in JSON, and drops what is absent', async () => {
  const { body, headers } = await sent('json', { n: 0, o: { a: null } });
  expect(JSON.parse(body)).toEqual({
    n: 0,
    text: 'n=0',
    list: [0, 1],
    inner: { o: { a: null } },
    empty: {},
    none: null,
  });
  expect(headers['content-type']).toBe('application/json');
  expect(JSON.parse((await sent('json', {})).body)).toEqual({ list: [1], empty: {}, none: null });
});

test('takes a whole body from one argument, or sends none', async () => {
  expect((await sent('whole', { body: { a: '${TOKEN}' } })).body).toBe('{"a":"${TOKEN}"}');
  expect((await sent('whole', {})).body).toBe('');
});

test('sends forms, text and basic authentication', async () => {
  const { body, headers } = await sent('form', { body: { a: 'b c', d: { e: 1 } } });
  expect(body).toBe('a=b%20c&d%5Be%5D=1');
  expect(headers).toMatchObject({
    authorization: `Basic ${btoa(`me:${TOKEN}`)}`,
    'content-type': 'application/x-www-form-urlencoded',
  });
  expect(await sent('text', { text: 'é' })).toMatchObject({ body: '<é>', headers: { 'content-type': 'text/csv' } });
});

test('hides its secrets when a server sends them back', async () => {
  answer = ({ url, headers }) => [url.search, headers['x-key'], headers.authorization];
  expect(await server.ok('get', { id: '1' })).toBe('["?fixed=1&key=${TOKEN}&on=true","${TOKEN}",null]');
  expect(await server.ok('form', { body: {} })).toContain('"Basic base64(me:${TOKEN})"');
});

test('reports a failure with its status and the start of the reply', async () => {
  replying(429, `Slow down, ${TOKEN}.${'x'.repeat(50_000)}`, { 'retry-after': '7' });
  const text = await server.fails('get', { id: '1' });
  expect(text).toMatch(
    /^The request failed with HTTP 429 Too Many Requests \(Retry-After: 7\)\.\nSlow down, \$\{TOKEN\}\.x+\n\[Cut .* call get_next_part with .*\]$/,
  );
});

test('takes no credential to another origin', async () => {
  replying(302, '', { location: `${other.origin}/there` });
  expect(await server.ok('get', { id: '1' })).toBe('{"moved":true}');
  expect(JSON.stringify(other.requests)).not.toContain('secret');
});

test('returns the chosen part of a reply, with long ids whole', async () => {
  replying(200, '{"errors":[],"data":[{"id":12345678901234567890,"by":{"name":"n"},"more":1},{"id":2}]}');
  expect(await server.ok('pick')).toBe('[{"id":"12345678901234567890","by/name":"n"},{"id":2}]');
});

test.each([
  ['{"errors":["No such item"]}', 'says that it failed.\nNo such item'],
  ['{"other":1}', 'nothing at "/data".\n{"other":1}'],
  ['<h1>Log in</h1>', 'not JSON.\n<h1>Log in</h1>'],
])('fails on the reply %s, though its status is 200', async (body, expected) => {
  replying(200, body);
  expect(await server.fails('pick')).toContain(expected);
});

test('returns an empty reply, another charset, an image and binary data for what they are', async () => {
  const get = async (...reply) => (replying(...reply), (await server.call('get', { id: '1' })).content[0]);
  expect((await get(204)).text).toBe('HTTP 204 No Content, with no content.');
  expect((await get(200, Buffer.from([0x80, 0xe9]), { 'content-type': 'text/plain; charset=windows-1252' })).text).toBe(
    '€é',
  );
  const feed = '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>';
  expect((await get(200, Buffer.from(feed, 'latin1'), { 'content-type': 'text/xml' })).text).toBe(feed);
  expect(await get(200, PNG)).toEqual({ type: 'image', mimeType: 'image/png', data: PNG.toString('base64') });
  expect((await get(200, Buffer.alloc(9), { 'content-type': 'application/zip' })).text).toBe(
    '[9 B of application/zip]',
  );
});

test('a dry run shows the request with secrets hidden, and sends nothing', async () => {
  const before = api.requests.length;
  const { stdout } = await run(['call', 'form', '{"body":{"a":1}}', '--dry-run', '--tools', tools], { env });
  expect(stdout).toBe(
    `Would send: POST ${api.origin}/p\n` +
      'content-type: application/x-www-form-urlencoded\nauthorization: Basic base64(me:${TOKEN})\n\na=1\n',
  );
  expect(api.requests).toHaveLength(before);
});

test('joins a list with plain commas, and encodes those within an item', async () => {
  expect((await sent('get', { id: '1', tags: ['a', 'b,c'] })).url.search).toContain('&csv=a,b%2Cc&');
});

test('sends a 64-bit integer as a bare number at any depth, under the type that the tool names', async () => {
  const big = '9223372036854775807';
  const { body, headers } = await sent('ids', { id: big, text: big, more: [{ name: big, a: `-${big}`, b: 7 }] });
  expect(body).toBe(`{"id":${big},"note":"for ${big}","text":"${big}","more":[{"name":"${big}","a":-${big},"b":7}]}`);
  expect(headers['content-type']).toBe('application/merge-patch+json');
});

test('shows the headers that tell of more, and no cookie', async () => {
  const link = `<${api.origin}/p?page=2&key=${encodeURIComponent(TOKEN)}>; rel="next"`;
  replying(201, '[1]', {
    link,
    location: '/p/1',
    'x-total-count': '900',
    'set-cookie': 'session=1',
    'x-auth-token': 't',
  });
  expect(await server.ok('get', { id: '1' })).toBe(
    `[1]\n[Link: <${api.origin}/p?page=2&key=\${TOKEN}>; rel="next"]\n[Location: /p/1]\n[X-Total-Count: 900]`,
  );
});

const PAGE =
  '{"next":null,"data":[{"id":9007199254740993,"tags":[{"name":"a","x":1}],"by":{"name":"n"}},{"id":2,"by":null}],"none":[]}';

test.each([
  [[], PAGE],
  [['next', 'data/id'], '{"next":null,"data":[{"id":"9007199254740993"},{"id":2}]}'],
  [['data/by/name', 'data/tags/name'], '{"data":[{"by/name":"n","tags":[{"name":"a"}]},{}]}'],
  [['data/1/id', 'none/id'], '{"data/1/id":2,"none":[]}'],
  [['data/1/id', 'data/1'], '{"data/1":{"id":2,"by":null}}'],
  [
    ['next', 'data/ID', 'constructor'],
    '{"next":null,"data":[{},{}]}\n[Nothing in the reply matches the fields "data/ID", "constructor". It has: next, data, none.]',
  ],
])('the caller picks the fields %j', async (fields, expected) => {
  replying(200, PAGE);
  expect(await server.ok('choose', { fields })).toBe(expected);
});

test('returns a PDF as its text', async () => {
  replying(200, pdf([['Invoice 42']]), { 'content-type': 'application/pdf' });
  expect(await server.ok('choose')).toBe('--- page 1 of 1 ---\nInvoice 42');
});

test.each([1, 1_000_000])('fields round no number, beside %d other bytes', async (length) => {
  const numbers = '"price":123456789.123456789012,"huge":1e400,"plain":1.50';
  answer = (_, response) => void response.end(`{"other":"${'x'.repeat(length)}",${numbers}}`);
  const text = await server.ok('choose', { fields: ['price', 'huge', 'plain', 'absent'] });
  expect(text).toContain('{"price":"123456789.123456789012","huge":"1e400","plain":1.5}');
  expect(text).toContain('Nothing in the reply matches the fields "absent"');
});
