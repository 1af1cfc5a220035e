import { describe, expect, test } from '@jest/globals';
import { bodyOf, documentOf, importAndServe } from './support.js';

const [FORM, MULTIPART] = ['application/x-www-form-urlencoded', 'multipart/form-data'];
const text = { type: 'string' };
const encoded = (type, schema, encoding) => ({ post: { requestBody: { content: { [type]: { schema, encoding } } } } });

describe('JSON within a form', () => {
  const address = { properties: { city: { ...text, nullable: true }, id: { type: 'integer', format: 'int64' } } };
  const properties = { address, free: { type: 'object' }, rows: { items: address }, tags: { items: text }, raw: text };
  const json = { contentType: 'application/json' };

  test('is how an object goes into a URL-encoded body, unless it has a style', async () => {
    const paths = {
      '/plain': encoded(FORM, { properties }, { tags: json, raw: json }),
      '/styled': encoded(FORM, { properties }, { address: { ...json, explode: true }, free: { style: 'deepObject' } }),
      '/open': encoded(FORM, { properties, additionalProperties: true }),
    };
    const { send, fails } = await importAndServe(documentOf(paths));
    const fieldsOf = async (name, args) => [...new URLSearchParams((await send(name, args)).body)];
    const args = {
      address: { city: null, id: '9007199254740993' },
      free: { a: [1] },
      rows: [{ city: 'a&b' }, { id: 2 }],
      tags: ['x'],
      raw: '{"a":1}',
    };
    expect(await fieldsOf('post_plain', args)).toEqual([
      ['address', '{"city":null,"id":9007199254740993}'],
      ['free', '{"a":[1]}'],
      ['rows', '{"city":"a&b"}'],
      ['rows', '{"id":2}'],
      ['tags', '["x"]'],
      ['raw', '{"a":1}'],
    ]);
    expect((await fieldsOf('post_styled', { city: 'a', free: { b: 1 } })).join(' ')).toBe('city,a free[b],1');
    expect((await fieldsOf('post_open', { body: { free: '{"b":1}', more: 2 } })).join(' ')).toBe('free,{"b":1} more,2');
    expect(await fails('post_open', { body: { free: { b: 1 } } })).toContain('must be a string');
  });

  test('is sent under the type that the document gives its part', async () => {
    const encoding = { tags: json, raw: { contentType: 'text/csv' }, free: { contentType: 'application/ld+json' } };
    const { send } = await importAndServe(documentOf({ '/parts': encoded(MULTIPART, { properties }, encoding) }));
    const { body } = await send('post_parts', { address: { city: null }, free: {}, tags: ['x', 'y'], raw: 'a,b' });
    expect([...body.matchAll(/name="(\w+)"\r\nContent-Type: (.*)\r\n\r\n(.*)/g)].map((part) => part.slice(1))).toEqual([
      ['address', 'application/json', '{"city":null}'],
      ['free', 'application/ld+json', '{}'],
      ['tags', 'application/json', '["x","y"]'],
      ['raw', 'text/csv', 'a,b'],
    ]);
  });
});

describe('an optional body', () => {
  const schema = { properties: { reason: text, note: text }, required: ['reason'] };
  const post = (type, required, one = schema) => ({
    post: { requestBody: { ...bodyOf(one, type).requestBody, required } },
  });

  test('is sent only if it has something in it', async () => {
    const optional = {
      '/unstated': post('application/json'),
      '/json': post('application/json', false),
      '/patch': post('application/merge-patch+json', false),
      '/form': post(FORM),
      '/parts': post(MULTIPART),
      '/text': post('text/plain', false, text),
      '/file': post('image/png', false, {}),
    };
    const paths = {
      ...optional,
      '/needed': post('application/json', true),
      '/empty': post('application/json', true, { properties: { note: text } }),
    };
    const { send, fails } = await importAndServe(documentOf(paths));
    for (const route of Object.keys(optional)) {
      const { body, headers } = await send(`post_${route.slice(1)}`);
      expect([route, body, headers['content-type']]).toEqual([route, '', undefined]);
    }
    expect(await send('post_patch', { reason: 'a' })).toMatchObject({
      body: '{"reason":"a"}',
      headers: { 'content-type': 'application/merge-patch+json' },
    });
    expect(await fails('post_needed', {})).toContain('"reason" is required');
    expect((await send('post_empty')).body).toBe('{}');
  });

  test('is not what a Swagger form with a required field has', async () => {
    const parameters = [{ name: 'reason', in: 'formData', type: 'string', required: true }];
    const { fails } = await importAndServe({ swagger: '2.0', paths: { '/a': { post: { parameters } } } });
    expect(await fails('post_a', {})).toContain('"reason" is required');
  });
});

test('reserved characters are encoded, except where the document allows them', async () => {
  const get = (...parameters) => ({ get: { parameters } });
  const allowed = { in: 'query', allowReserved: true };
  const paths = {
    '/plain/{id}': get({ name: 'q', in: 'query' }),
    '/search': get({ name: 'q', ...allowed }, { name: 'ids', ...allowed, explode: false, schema: { items: text } }),
    '/files/{path}': get({ name: 'path', in: 'path', allowReserved: true }),
    '/v1/{+name}:run': get({ name: 'name', in: 'path' }),
    '/form': encoded(FORM, { properties: { to: text } }, { to: { allowReserved: true } }),
  };
  const { send, fails } = await importAndServe(documentOf(paths));
  const urlOf = async (name, args) => (await send(name, args)).url;
  expect(await urlOf('get_plain_id', { id: "a/b (c)!*'%2F", q: 'a/b' })).toBe(
    '/plain/a%2Fb%20%28c%29%21%2A%27%252F?q=a%2Fb',
  );
  expect(await urlOf('get_search', { q: 'a/b:c,d?%2F 5%&x=+#', ids: ['a:b', 'c,d'] })).toBe(
    '/search?q=a/b:c,d?%2F%205%25%26x%3D%2B%23&ids=a:b,c%2Cd',
  );
  expect(await urlOf('get_files_path', { path: 'a b/c@d?e#f' })).toBe('/files/a%20b/c@d%3Fe%23f');
  expect(await urlOf('get_v1_name_run', { name: 'projects/p' })).toBe('/v1/projects/p:run');
  expect((await send('post_form', { to: 'a@b/c' })).body).toBe('to=a@b/c');
  for (const path of ['a/../../b', 'a/%2e%2E', '/a'])
    expect(await fails('get_files_path', { path })).toContain('another path');
});
