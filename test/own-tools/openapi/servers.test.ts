import { expect, test } from '@jest/globals';
import { tempFolder } from '../../support/folders.js';
import { connect } from '../../support/server.js';
import { documentOf, fileOf, importTo, recordingServer, toolIn } from './support.js';

const at = (url, variables) => ({ servers: [{ url, variables }] });

async function imported(document, ...flags) {
  const out = tempFolder();
  const { stdout } = await importTo(out, fileOf(document), '--env-prefix', 'T', ...flags);
  return { out, report: stdout, serve: (env) => connect(['--tools', out, '--toolsets', 'none'], { env }) };
}

test.each(['the document', '--base-url', 'the variable'])(
  'a server on the same host keeps its own path, with the address from %s',
  async (source) => {
    const { url, requests } = await recordingServer();
    const origin = source === 'the document' ? url : 'http://127.0.0.1:1';
    const paths = {
      '/a': { get: {} },
      '/b': { ...at(`${origin}/api/v2`), get: {}, put: at('/admin') },
      '/c': { get: at(`${origin}/api/v1/{stage}`, { stage: { default: 'beta' } }) },
    };
    const flags = source === '--base-url' ? [source, `${url}/api/v1`] : [];
    const { serve } = await imported(documentOf(paths, at(`${origin}/api/v1`)), ...flags);
    const { ok } = await serve(source === 'the variable' ? { T_BASE_URL: `${url}/api/v1/` } : {});
    for (const name of ['get_a', 'get_b', 'put_b', 'get_c']) await ok(name, {});
    expect(requests.map((request) => request.url)).toEqual(['/api/v1/a', '/api/v2/b', '/admin/b', '/api/v1/beta/c']);
  },
);

test('a server on another host has its own variable, which --base-url leaves to be set', async () => {
  const [main, uploads] = [await recordingServer(), await recordingServer()];
  const paths = { '/a': { get: {} }, '/b': { get: at(`${uploads.url}/up`) } };
  const document = documentOf(paths, at('http://127.0.0.1:1'));
  await (await (await imported(document)).serve({ T_BASE_URL: main.url })).ok('get_b', {});

  const { report, serve } = await imported(document, '--base-url', main.url);
  const [, name] = /(T_BASE_URL_\w+) \(must be set\)/.exec(report);
  expect(report).toContain(`${uploads.url}/up`);
  expect(await (await serve({})).fails('get_b', {})).toContain(name);
  await (await serve({ [name]: uploads.url })).ok('get_b', {});
  expect([main.requests, uploads.requests.map(({ url }) => url)]).toEqual([[], ['/up/b', '/b']]);
});

const paths = { '/a': { get: {} } };
const swagger = (more) => ({ swagger: '2.0', paths, ...more });

test.each([
  [documentOf(paths, at('//a.example/v1')), ':-https://a.example/v1'],
  [documentOf(paths, at('https://{region}.a.example', { region: { enum: ['eu'] } })), ':-https://eu.a.example'],
  [documentOf(paths, at('https://a.example/{base}', { base: { default: '/v1' } })), ':-https://a.example/v1'],
  [documentOf(paths, at('https://a.example/{tenant}/v1')), ''],
  [documentOf({ '/a': { ...at('https://b.example'), get: {} } }, at('/')), ':-https://b.example'],
  [swagger({ host: 'a.example', basePath: 'v1' }), ':-https://a.example/v1'],
])('the base URL of %j is "%s"', async (document, fallback) => {
  const { out } = await imported(document);
  expect(toolIn(out, 'get_a')['x-tool'].http.url).toBe(`\${T_BASE_URL${fallback}}/a`);
});

test.each([documentOf(paths, at('/api/v3')), swagger({ basePath: '/api/v3' })])(
  "says when the base URL needs the document's path",
  async (document) => {
    expect((await imported(document)).report).toMatch(/T_BASE_URL .*\/api\/v3/);
    const withFlag = async (url) => (await imported(document, '--base-url', url)).report;
    expect(await withFlag('http://127.0.0.1:1')).toContain('http://127.0.0.1:1/api/v3');
    expect(await withFlag('http://127.0.0.1:1/api/v3')).not.toContain('Check');
  },
);

test('a key in the query stays hidden on another host too', async () => {
  const { url } = await recordingServer({ '/b?c=buttercup': 'You sent buttercup' });
  const securitySchemes = { one: { type: 'apiKey', in: 'query', name: 'c' }, two: { type: 'apiKey' } };
  const more = { ...at('http://127.0.0.1:1'), security: [{ one: [] }], components: { securitySchemes } };
  const { serve } = await imported(documentOf({ ...paths, '/b': { get: at(url) } }, more));
  expect(await (await serve({ T_ONE: 'buttercup' })).ok('get_b', {})).toBe('You sent ${T_ONE}');
});

test('importing again finds the tools that have their own servers up to date', async () => {
  const all = { ...paths, '/b': { get: at('/v2'), put: at('/v3'), post: at('https://b.example') } };
  const [out, file] = [tempFolder(), fileOf(documentOf(all, at('https://a.example/v1')))];
  await importTo(out, file, '--base-url', 'http://127.0.0.1:1/v1');
  expect((await importTo(out, file, '--base-url', 'http://127.0.0.1:1/v1')).stdout).toContain(
    '4 others were up to date',
  );
});
