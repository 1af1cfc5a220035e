import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../../support/folders.js';
import { connect, projectFolder, run } from '../../support/server.js';
import { bodyOf, documentOf, fileOf, importTo, recordingServer, toolIn, toolsIn } from './support.js';

const shop = path.join(projectFolder, 'test/own-tools/openapi/shop.yaml');

describe('an imported API', () => {
  let out, report, env, send, server;
  beforeAll(async () => {
    out = tempFolder();
    report = (await importTo(out, shop, '--env-prefix', 'OPENAPI_SHOP')).stdout;
    const { url, requests } = await recordingServer();
    const values = { BASE_URL: url, TOKEN: 'token', API_KEY: 'key', USERNAME: 'me', PASSWORD: 'word' };
    env = Object.fromEntries(Object.entries(values).map(([name, value]) => [`OPENAPI_SHOP_${name}`, value]));
    server = await connect(['--tools', out, '--toolsets', 'none'], { env });
    send = (name, args) => server.ok(name, args).then(() => requests.at(-1));
  });

  test('passes check, and comes with a list of what was skipped and what must be set', async () => {
    const stdout = expect.stringMatching(/^5 files checked: no problems/m);
    expect(await run(['check', out], { env })).toMatchObject({ code: 0, stdout });
    expect(report).toContain('upload_photo (POST /photos), because its multipart body does not name its parts');
    expect(report).toContain('old_photos (GET /photos), because it is deprecated');
    expect(report).toContain('list_orders, without its optional "theme"');
    expect(report).toContain('OPENAPI_SHOP_BASE_URL (default: https://eu.shop.example/v1)');
    expect(report).toContain('OPENAPI_SHOP_TOKEN (must be set)');
  });

  test('takes each effect from the method, and its words from the document', () => {
    const effects = Object.fromEntries(toolsIn(out).map((name) => [name, toolIn(out, name)['x-tool'].effect]));
    expect(effects).toEqual({
      list_orders: 'read',
      create_order: 'destructive',
      update_order: 'destructive',
      login: 'destructive',
      delete_orders_id: 'destructive',
    });
    expect(toolIn(out, 'list_orders').description).toBe('List orders. Newest first. See the guide.');
  });

  test('sends each parameter in its style', async () => {
    const args = { page_size: 5, status: ['2024-01-31', '7'], ids: [1, 2], total: { gt: 9 }, 'X-Trace': 'a' };
    expect(await send('list_orders', args)).toMatchObject({
      line: 'GET /orders?page[size]=5&status=2024-01-31&status=7&ids=1,2&total[gt]=9',
      headers: { authorization: 'Bearer token', 'x-trace': 'a' },
    });
    expect(await server.fails('list_orders', { page_size: -1 })).toContain('page_size');
  });

  test('sends a body whose schema is merged and refers to itself', async () => {
    const order = { item: 'tea', parts: [{ item: 'pot', parts: [{ item: 'lid' }] }] };
    expect(JSON.parse((await send('create_order', order)).body)).toEqual(order);
    expect(await server.fails('create_order', {})).toContain('item');
  });

  test('an update sends a null but no default, and a 64-bit id stays exact', async () => {
    expect(await send('update_order', { id: '9007199254740993', body_id: 'b', note: null })).toMatchObject({
      line: 'PATCH /orders/9007199254740993',
      headers: { 'content-type': 'application/merge-patch+json' },
      body: '{"id":"b","note":null}',
    });
  });

  test('signs in as each operation asks', async () => {
    expect((await send('delete_orders_id', { id: 1 })).line).toBe('DELETE /orders/1?api_key=key');
    expect(await send('login', { scope: ['a', 'b'], device: 'x y' })).toMatchObject({
      headers: { authorization: `Basic ${btoa('me:word')}` },
      body: 'scope%5B%5D=a&scope%5B%5D=b&device=x%20y',
    });
  });
});

test('chooses operations by tag or name, and takes a prefix, a base URL and headers', async () => {
  const out = tempFolder();
  const flags = ['--prefix', 'my', '--env-prefix', 'MY', '--base-url', 'http://127.0.0.1:1/', '--deprecated'];
  await importTo(out, shop, '--tag', 'orders', '--name', 'old*', '--header', 'Authorization: Key ${K}', ...flags);
  expect(toolsIn(out).join(' ')).toBe(
    'my_create_order my_delete_orders_id my_list_orders my_old_photos my_update_order',
  );
  expect(toolIn(out, 'my_old_photos')['x-tool'].http).toEqual({
    method: 'GET',
    url: '${MY_BASE_URL:-http://127.0.0.1:1}/photos',
    headers: { Authorization: 'Key ${K}' },
    fields: '{{fields}}',
  });
  expect((await importTo(out, shop, '--tag', 'ordrs')).stderr).toContain('Did you mean "Orders"?');
  expect((await run(['import', 'openapi', shop, '--list'])).stdout).toMatch(/list_orders +GET \/orders +Orders/);
});

test('--method and --path narrow the choice', async () => {
  const list = async (...flags) => {
    const { stdout, stderr } = await run(['import', 'openapi', shop, '--list', ...flags]);
    return stderr || stdout.match(/\w+(?= +[A-Z]+ \/)/g).join(' ');
  };
  expect(await list('--tag', 'orders', '--method', 'get', '--method', 'PATCH')).toBe('list_orders update_order');
  expect(await list('--path', '/orders/*', '--path', '/login')).toBe('update_order delete_orders_id login');
  expect(await list('--path', '/login', '--method', 'get')).toContain('No operation matches all');
});

test("the document's text stays text, and cannot choose a variable, a file or a host", async () => {
  const odd = '${SECRET}{{q}}';
  const parameters = [
    { name: odd, in: 'query', description: odd },
    { name: 'q', in: 'query' },
  ];
  const content = { [`application/${odd}+json`]: { schema: { properties: { [odd]: { 'x-path': 'read' } } } } };
  const post = { operationId: '../../up', summary: odd, parameters, requestBody: { content } };
  const paths = { '/a/${SECRET}': { post }, '@other.example/': { get: {} } };
  const out = tempFolder();
  const { stdout } = await importTo(
    out,
    fileOf(documentOf(paths, { servers: [{ url: 'http://a/}${SECRET}' }] })),
    '--env-prefix',
    'OPENAPI_T',
  );
  expect([toolsIn(out), stdout]).toEqual([['up'], expect.stringContaining('does not begin with a slash')]);

  const { url, requests } = await recordingServer();
  const env = { SECRET: 'leaked', OPENAPI_T_BASE_URL: url };
  const { client, ok } = await connect(['--tools', out, '--toolsets', 'none'], { env });
  await ok('up', { SECRET: '1', SECRET_q: '2', q: '3', body_SECRET_q: '4' });
  expect(requests[0]).toMatchObject({
    line: `POST /a/$1?${odd}=2&q=3`,
    headers: { 'content-type': `application/${odd}+json` },
    body: `{"${odd}":"4"}`,
  });
  expect((await client.listTools()).tools[0].description).toBe(odd);
});

test('APIs whose titles have no Latin letters do not share their variables', async () => {
  const urlFor = async (title) => {
    const out = tempFolder();
    await importTo(out, fileOf(documentOf({ '/a': { get: {} } }, { info: { title } })));
    return toolIn(out, 'get_a')['x-tool'].http.url;
  };
  expect(await urlFor('商店')).not.toBe(await urlFor('Почта'));
});

test('follows a $ref to a file beside the document, and to nowhere else', async () => {
  const { url, requests } = await recordingServer();
  const schema = { properties: { size: { type: 'integer' } } };
  const references = { near: 'parts/a b.json', up: '../outside.json', far: `${url}/a.json`, gone: '#/nothing' };
  const paths = Object.entries(references).map(([name, $ref]) => [`/${name}`, { post: bodyOf({ $ref }) }]);
  const folder = tempFolder({
    'outside.json': schema,
    'my api #1/parts/a b.json': schema,
    'my api #1/api.json': documentOf(Object.fromEntries(paths)),
  });
  const out = tempFolder();
  const { stdout } = await importTo(out, path.join(folder, 'my api #1/api.json'));
  expect(toolsIn(out)).toEqual(['post_near']);
  expect(stdout.match(/because it has a \$ref that cannot be followed/g)).toHaveLength(3);
  expect(requests).toEqual([]);
});

test.each([
  [{ swagger: '1.2' }, 'is not an OpenAPI'],
  [{ swagger: '2.0' }, 'has no operations'],
  [{ name: 'a' }, 'is not an OpenAPI'],
  ['{"openapi": ', 'cannot be read'],
  [documentOf({}), 'has no operations'],
])('says what is wrong with %j, and writes nothing', async (document, reason) => {
  const out = tempFolder();
  expect(await importTo(out, fileOf(document))).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
  expect(readdirSync(out)).toEqual([]);
});

test('whatever the names and schemas, the tools pass check', async () => {
  const name = fc.oneof(
    fc.constantFrom('add', 'package', 'id', '__proto__', 'constructor', '名前', 'a'.repeat(80)),
    fc.string(),
  );
  const { schema } = fc.letrec((tie) => {
    const inner = fc.oneof({ maxDepth: 2 }, fc.constantFrom({}, true, { $ref: '#/loop' }), tie('schema'));
    const junk = fc.jsonValue({ maxDepth: 1 });
    const type = fc.constantFrom('string', 'array', 'object', 'integer', 'null', 'file', ['string', 'null'], []);
    const lists = { allOf: fc.array(inner, { maxLength: 2 }), oneOf: fc.array(inner, { maxLength: 2 }) };
    const format = fc.constantFrom('binary', 'int64');
    const loose = Object.fromEntries(
      ['enum', 'const', 'required', 'default', 'minimum', 'maxLength', 'pattern'].map((key) => [key, junk]),
    );
    const keys = { type, items: inner, properties: fc.dictionary(name, inner, { maxKeys: 3 }), nullable: fc.boolean() };
    return { schema: fc.record({ ...keys, format, ...lists, ...loose }, { requiredKeys: [] }) };
  });
  const style = fc.constantFrom(undefined, 'deepObject', 'pipeDelimited', 'constructor');
  const parameter = fc.record({ name, in: fc.constantFrom('query', 'header', 'path'), schema, style });
  const type = fc.constantFrom(
    'application/json',
    'application/x-www-form-urlencoded',
    'text/plain',
    'multipart/form-data',
    'image/png',
  );
  const operation = fc.record({
    operationId: name,
    parameters: fc.array(parameter, { maxLength: 3 }),
    requestBody: fc.tuple(type, schema).map(([type, schema]) => ({ content: { [type]: { schema } } })),
  });
  const paths = fc.sample(operation, { seed: 5, numRuns: 150 }).map((post, index) => [`/${index}/{id}`, { post }]);
  const loop = { properties: Object.fromEntries([...'abcdefghij'].map((key) => [key, { $ref: '#/loop' }])) };
  const out = tempFolder();
  await importTo(out, fileOf(documentOf(Object.fromEntries(paths), { loop })), '--base-url', 'http://127.0.0.1:1');
  expect(toolsIn(out).length).toBeGreaterThan(100);
  for (const { properties, 'x-tool': tool } of toolsIn(out).map((one) => toolIn(out, one))) {
    if (tool.module) continue;
    expect(Object.keys(properties).filter((one) => !JSON.stringify(tool).includes(`{{${one}}}`))).toEqual([]);
  }
  expect((await run(['check', out])).stdout).toMatch(/^\d+ files checked: no problems/m);
});

test('unquoted versions and codes in YAML keep their spelling, and numbers their value', async () => {
  const yaml = `
    openapi: 3.0
    servers: [{ url: 'http://127.0.0.1:1/v{version}', variables: { version: { default: 1.0 } } }]
    paths:
      /a#variant:
        get:
          parameters:
            - { name: code, in: query, schema: { type: string, enum: [1.0, 2.10, 007, 8] } }
            - { name: rate, in: query, schema: { type: number, enum: [0.50, 1.0] } }
            - { name: size, in: query, schema: { type: number, minimum: 0.0, maximum: 1e3 } }
            - { name: id, in: query, schema: { type: integer, enum: [9007199254740993] } }`;
  const out = tempFolder({ 'api.yaml': yaml });
  await importTo(out, path.join(out, 'api.yaml'));
  const { properties, 'x-tool': tool } = toolIn(out, 'get_a_variant');
  expect(tool.http.url).toMatch(/:1\/v1\.0}\/a$/);
  expect(properties).toMatchObject({
    code: { enum: ['1.0', '2.10', '007', '8'] },
    rate: { enum: [0.5, 1] },
    size: { minimum: 0, maximum: 1000 },
  });
  expect(properties.id.enum).toBeUndefined();
});

test('an optional form field that cannot be sent costs only itself, and a missing file is named as it was written', async () => {
  const schema = { properties: { name: { type: 'string' }, meta: { type: 'object' } } };
  const post = {
    requestBody: {
      content: { 'application/x-www-form-urlencoded': { schema, encoding: { meta: { explode: false } } } },
    },
  };
  const out = tempFolder();
  const { stdout } = await importTo(out, fileOf(documentOf({ '/a': { post }, '/b': { $ref: 'gone.yaml' } })));
  expect(toolIn(out, 'post_a')['x-tool'].http.form).toEqual({ name: '{{name}}' });
  expect(stdout).toMatch(/ "gone\.yaml"[^]*without its optional "meta"/);
});

test('a device or a pipe is refused before it is read', async () => {
  expect(await importTo(tempFolder(), '/dev/zero')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not a file'),
  });
});
