import { expect, test } from '@jest/globals';
import { bodyOf, documentOf, importAndServe, toolIn } from './support.js';

const query = (...names) => ({ parameters: names.map((name) => ({ name, in: 'query', description: 'A filter.' })) });

test('a valid name stays with its parameter, and the cleaned ones can be told apart', async () => {
  const paths = {
    '/calls': { get: query('status!', 'status', 'DateSent<', 'DateSent>', 'DateSent', 'size>=', 'kind!') },
    '/items': {
      get: query('$filter', 'filter', 'page[size]', 'page_size', '_id', 'id', '名前'),
      post: { ...query('tags[]', 'id'), ...bodyOf({ properties: { tags: {}, id: {}, body_id: {} } }) },
    },
  };
  const { send, out } = await importAndServe(documentOf(paths));
  const lineFor = async (name, args) => (await send(name, args)).line;
  expect(await lineFor('get_calls', { status: 'a', DateSent: 'b' })).toBe('GET /calls?status=a&DateSent=b');
  expect(await lineFor('get_calls', { status_not: 'a', DateSent_lt: 'b', DateSent_gt: 'c', size_gte: 'd' })).toBe(
    'GET /calls?status!=a&DateSent<=b&DateSent>=c&size>==d',
  );
  expect(toolIn(out, 'get_calls').properties).not.toHaveProperty('kind');
  expect(await lineFor('get_items', { filter: 'a', page_size: 'b', _id: 'c', id: 'd' })).toBe(
    'GET /items?filter=a&page_size=b&_id=c&id=d',
  );
  expect(toolIn(out, 'get_items').properties).toMatchObject({
    query_filter: { description: 'Sent as "$filter". A filter.' },
    query: { description: 'Sent as "名前". A filter.' },
  });
  expect((await send('post_items', { tags: 1, body_id: 2 })).body).toBe('{"tags":1,"body_id":2}');
});
