import { expect, test } from '@jest/globals';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from '../../../../src/core/errors.js';
import { HttpClient } from '../../../../src/system/http/client.js';
import { Upstream } from '../../../../src/toolsets/weather/providers/upstream.js';
import { onCleanup } from '../../../support/cleanup.js';
import { listen } from '../../../support/loopback.js';
import { eventually } from '../../../support/server.js';

async function setUp(answer, options) {
  const { origin, requests, close } = await listen(answer);
  onCleanup(close);
  const upstream = new Upstream(new HttpClient({ env: {} }), {
    name: 'It',
    concurrency: 2,
    rates: [],
    ttlSeconds: 60,
    ...options,
  });
  const read = ({ status, body }) => {
    if (status !== 200) throw new ToolError('unavailable', `status ${status}`);
    return String(body);
  };
  const get = (path, { signal = new AbortController().signal, cost } = {}) =>
    upstream.get({ url: new URL(path, origin), read, signal, cost }).then(({ value }) => value);
  return { get, requests };
}

/** A server that answers only when the test ends one of `held`. */
async function holding(options) {
  const held = [];
  return { held, ...(await setUp((_, response) => void held.push(response), options)) };
}

test("one caller's cancel does not fail those who share its request", async () => {
  const { get, held } = await holding();
  const controller = new AbortController();
  const [first, second] = [get('/', controller), get('/')];
  await eventually(() => expect(held).toHaveLength(1));
  controller.abort(new Error('stop'));
  await expect(first).rejects.toThrow('stop');
  held[0].end('shared');
  expect(await second).toBe('shared');
});

test('when the last caller cancels, the request is closed and the next caller starts afresh', async () => {
  const { get, held } = await holding();
  const controller = new AbortController();
  const cancelled = get('/', controller);
  await eventually(() => expect(held).toHaveLength(1));
  controller.abort(new Error('stop'));
  await Promise.all([expect(cancelled).rejects.toThrow('stop'), once(held[0], 'close')]);
  const next = get('/');
  await eventually(() => held[1].end('fresh'));
  expect(await next).toBe('fresh');
});

test('no more requests are open than the options allow', async () => {
  let [open, most] = [0, 0];
  const { get } = await setUp(async () => {
    most = Math.max(most, ++open);
    await sleep(10);
    return open--;
  });
  await Promise.all(['/a', '/b', '/c', '/d', '/e', '/f'].map((path) => get(path)));
  expect(most).toBeLessThanOrEqual(2);
});

test('a reply is kept only for its time', async () => {
  const { get, requests } = await setUp(() => requests.length, { ttlSeconds: 0.01 });
  await get('/');
  await sleep(30);
  expect(await get('/')).toBe('2');
});

test('a request counts as its cost, and a cached reply as nothing', async () => {
  const { get, requests } = await setUp(() => 0, { rates: [{ calls: 3, perSeconds: 600 }] });
  await get('/a', { cost: 3 });
  await get('/a');
  await expect(get('/b')).rejects.toThrow('It has a rate limit of 3 calls in 600 seconds.');
  expect(requests).toHaveLength(1);
});

test('a server that never answers is a time-out', async () => {
  const { get } = await holding({ timeoutSeconds: 0.02 });
  await expect(get('/')).rejects.toThrow('It timed out');
});

test.each([
  ['1', 2],
  ['60', 1],
  [new Date(Date.now() + 3_600_000).toUTCString(), 1],
])('Retry-After is waited for only if it is short (case %#)', async (wait, tries) => {
  const { get, requests } = await setUp((_, response) =>
    requests.length > 1 ? 0 : response.writeHead(503, { 'retry-after': wait }).end(),
  );
  await get('/').catch(() => {});
  expect(requests).toHaveLength(tries);
});
