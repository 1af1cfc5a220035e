import { describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { HttpClient } from '../../../src/system/http/client.js';
import { proxyFor } from '../../../src/system/http/proxy.js';
import { onCleanup } from '../../support/cleanup.js';
import { listen } from '../../support/loopback.js';
import { freePort } from '../../support/ports.js';

const LIMIT = 16 * 1024 * 1024;

async function serve(answer) {
  const server = await listen(answer);
  onCleanup(server.close);
  return server;
}

function send(url, { env = {}, signal = new AbortController().signal, ...request } = {}) {
  return new HttpClient({ env }).send({ url: new URL(url), signal, ...request });
}

const redirect = (status, location) => (request, response) =>
  request.url.pathname === '/there' ? 'arrived' : response.writeHead(status, { location }).end();

test.each(['POST', 'PUT', 'PATCH', 'DELETE'])('%s carries its headers and body', async (method) => {
  const { origin, requests } = await serve(() => 'done');
  await send(origin, { method, headers: { 'X-Key': 'k', Accept: 'text/csv' }, body: 'żółć' });
  expect(requests).toMatchObject([{ method, body: 'żółć', headers: { 'x-key': 'k', accept: 'text/csv' } }]);
});

test('a failure comes back with its status and body, and is not repeated', async () => {
  const { origin, requests } = await serve((_, response) => response.writeHead(503).end('busy'));
  const { status, statusText, body } = await send(origin);
  expect([status, statusText, String(body), requests.length]).toEqual([503, 'Service Unavailable', 'busy', 1]);
});

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['br', brotliCompressSync],
])('a %s body is unpacked', async (encoding, pack) => {
  const { origin } = await serve((_, response) => response.setHeader('content-encoding', encoding).end(pack('text')));
  expect(String((await send(origin)).body)).toBe('text');
  expect((await send(origin, { method: 'HEAD' })).body).toHaveLength(0);
});

test('a body may reach the limit but not pass it, packed or not', async () => {
  const { origin } = await serve(({ url }, response) => {
    const body = Buffer.alloc(LIMIT + Number(url.searchParams.get('over')));
    return url.pathname === '/'
      ? response.end(body)
      : response.setHeader('content-encoding', 'gzip').end(gzipSync(body));
  });
  expect((await send(`${origin}/?over=0`)).body.length).toBe(LIMIT);
  await expect(send(`${origin}/?over=1`)).rejects.toThrow('over the limit of 16 MB');
  await expect(send(`${origin}/packed?over=1`)).rejects.toThrow('over the limit of 16 MB');
});

test('a reply that is cut off is an error', async () => {
  const { origin } = await serve((_, response) => {
    response.writeHead(200, { 'content-length': 100 }).write('half', () => response.destroy());
  });
  await expect(send(origin)).rejects.toThrow('cut off');
});

test('an error names the host, and never the path or query', async () => {
  const origin = `http://127.0.0.1:${await freePort()}`;
  const error = await send(`${origin}/secret?key=secret`).catch((failure) => failure);
  expect(error.message).toBe(`Could not reach ${new URL(origin).host}: the connection was refused.`);
  expect(`${error.explanation} ${error.stack}`).not.toContain('secret');
});

test('https to a plain port says so', async () => {
  const { origin } = await serve(() => 0);
  await expect(send(origin.replace('http', 'https'))).rejects.toThrow('did not answer in HTTPS');
});

test('a line break cannot start a header', async () => {
  const { origin, requests } = await serve(() => 0);
  await expect(send(origin, { headers: { a: 'x\r\nb: y' } })).rejects.toThrow('The header "a"');
  expect(requests).toEqual([]);
});

test.each(['before', 'during'])('an abort %s the reply closes the connection', async (when) => {
  const controller = new AbortController();
  let closed;
  const { origin } = await serve((_, response) => {
    closed = once(response, 'close');
    const abort = () => controller.abort(new Error('stop'));
    if (when === 'before') abort();
    else response.write('part', () => setTimeout(abort, 20));
  });
  await expect(send(origin, { signal: controller.signal })).rejects.toThrow('stop');
  await closed;
});

test('when a kept connection turns out closed, a GET is sent again and a POST is not', async () => {
  const used = new Set();
  const { origin } = await serve((_, response) => {
    if (used.has(response.socket)) return void response.destroy();
    used.add(response.socket);
    return 'fresh';
  });
  await send(origin);
  expect((await send(origin)).status).toBe(200);
  await expect(send(origin, { method: 'POST' })).rejects.toThrow('cut off');
});

describe('redirects', () => {
  const post = { method: 'POST', body: 'b', headers: { Authorization: 'a', 'X-Key': 'k', 'Content-Type': 'text/csv' } };

  test.each([
    [302, 'GET', ''],
    [303, 'GET', ''],
    [307, 'POST', 'b'],
  ])('%d within an origin goes on as %s, with the credentials', async (status, method, body) => {
    const { origin, requests } = await serve(redirect(status, '/there'));
    expect(String((await send(origin, post)).body)).toBe('"arrived"');
    expect(requests[1]).toMatchObject({ method, body, headers: { authorization: 'a', 'x-key': 'k' } });
  });

  test("another origin gets none of the caller's headers, and never a body", async () => {
    const other = await serve(() => 'arrived');
    await send((await serve(redirect(302, other.origin))).origin.replace('//', '//me:word@'), post);
    const names = Object.keys(other.requests[0].headers).sort();
    expect(names).toEqual(['accept', 'accept-encoding', 'connection', 'host', 'user-agent']);
    await expect(send((await serve(redirect(307, other.origin))).origin, post)).rejects.toThrow('body was not sent');
    expect(other.requests).toHaveLength(1);
  });

  test.each([
    ['/', 'more than 10 times'],
    ['data:,text', 'Only http: and https:'],
    ['http://', 'not a URL'],
  ])('to %s is an error', async (location, message) => {
    await expect(send((await serve(redirect(302, location))).origin)).rejects.toThrow(message);
  });
});

describe('proxies', () => {
  test('a plain request goes to the proxy, with its password', async () => {
    const [target, proxy] = [await serve(() => 'direct'), await serve(() => 'proxied')];
    const env = { HTTP_PROXY: proxy.origin.replace('//', '//me:p%40ss@') };
    expect(String((await send(`${target.origin}/a?b`, { env })).body)).toBe('"proxied"');
    expect(proxy.requests[0].url.href).toBe(`${target.origin}/a?b`);
    expect(proxy.requests[0].headers['proxy-authorization']).toBe(`Basic ${btoa('me:p@ss')}`);
  });

  test('an abort ends a tunnel that the proxy never opens', async () => {
    const [target, proxy] = [await serve(() => 0), await serve(() => 0)];
    const controller = new AbortController();
    const sent = send(target.origin.replace('http', 'https'), {
      env: { HTTPS_PROXY: proxy.origin },
      signal: controller.signal,
    });
    const [request, socket] = await once(proxy.server, 'connect');
    onCleanup(() => socket.destroy());
    expect(request.url).toBe(new URL(target.origin).host);
    controller.abort(new Error('stop'));
    await Promise.all([expect(sent).rejects.toThrow('stop'), once(socket.resume(), 'end')]);
  });

  test.each([
    ['https://a.test', { https_proxy: 'p:1', HTTPS_PROXY: 'q:1' }, 'http://p:1/'],
    ['https://a.test', { HTTP_PROXY: 'p:1' }, undefined],
    ['http://a.test', { ALL_PROXY: 'https://p:1' }, 'https://p:1/'],
    ['http://b.a.test', { HTTP_PROXY: 'p:1', NO_PROXY: 'x, A.test' }, undefined],
    ['http://a.test', { HTTP_PROXY: 'p:1', NO_PROXY: '.a.test' }, undefined],
    ['http://ba.test', { HTTP_PROXY: 'p:1', NO_PROXY: 'a.test,' }, 'http://p:1/'],
    ['http://a.test', { HTTP_PROXY: 'p:1', NO_PROXY: 'a.test:80' }, undefined],
    ['http://a.test:81', { HTTP_PROXY: 'p:1', NO_PROXY: 'a.test:80' }, 'http://p:1/'],
    ['http://[::1]:81', { HTTP_PROXY: 'p:1', NO_PROXY: '::1' }, undefined],
    ['http://a.test', { HTTP_PROXY: 'p:1', no_proxy: '*' }, undefined],
  ])('%s with %j uses %s', (url, env, proxy) => {
    expect(proxyFor(new URL(url), env)?.href).toBe(proxy);
  });

  test('a proxy of another kind is refused, not skipped', () => {
    expect(() => proxyFor(new URL('http://a.test'), { ALL_PROXY: 'socks5://me:word@p' })).toThrow(
      /^ALL_PROXY is not an http: or https: URL\.$/,
    );
  });
});
