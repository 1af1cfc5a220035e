import { beforeAll, expect, test } from '@jest/globals';
import { zipSync } from 'fflate';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { onCleanup } from '../../support/cleanup.js';
import { docx, paragraph, pdf } from '../../support/documents.js';
import { tempFolder } from '../../support/folders.js';
import { connect, run } from '../../support/server.js';
import { strings, toolFile } from '../../support/tool-files.js';

/** Over the limit for a reply that is held in memory. */
const BIG = randomBytes(17 * 1024 * 1024);
const toRead = { type: 'string', 'x-path': 'read' };
const toWrite = { type: 'string', 'x-path': 'write' };
const post = (http, args) => toolFile({ effect: 'write', http: { method: 'POST', url: '${API}/p', ...http } }, args);
let server, tools, work, env, answer;
const TOKEN = 'pässword/0123456789';
let requests = 0;

beforeAll(async () => {
  const api = createServer((request, response) => (requests++, answer(request, response)));
  await once(api.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => (api.close(), api.closeAllConnections()));
  work = tempFolder({
    'big.bin': BIG,
    'é.pdf': 'pdf',
    'empty.txt': '',
    '.env': 'hidden',
    'old.txt': 'old',
    'sub/': '',
  });
  tools = tempFolder({
    'form.json': post(
      {
        multipart: {
          note: '{{note}}',
          tag: '{{tags}}',
          meta: '{{meta}}',
          fixed: 1,
          up: { file: '{{files}}', filename: '{{name}}' },
        },
      },
      {
        'note?': 'string',
        'tags?': strings,
        'meta?': 'object',
        'files?': { type: 'array', items: toRead },
        'name?': 'string',
      },
    ),
    'put.json': post({ method: 'PUT', bodyFile: '{{file}}' }, { file: toRead }),
    'keyed.json': post({ query: { key: '${TOKEN}' }, saveTo: '{{file}}' }, { file: toWrite }),
    'signed.json': post(
      { oauth2: { tokenUrl: '${API}/token', clientId: 'me', clientSecret: '${TOKEN}' }, saveTo: '{{file}}' },
      { file: toWrite },
    ),
    'save.json': post({ method: 'GET', saveTo: '{{file}}', failure: { at: '/error' } }, { 'file?': toWrite }),
  });
  env = { API: `http://127.0.0.1:${api.address().port}`, TOKEN };
  server = await connect([work, '--tools', tools], { env });
});

async function received(name, args) {
  let got;
  answer = async (request, response) => {
    if (request.url === '/p')
      return request.resume().on('end', () => response.writeHead(307, { location: '/q' }).end());
    got = new Response(await buffer(request), { headers: request.headers });
    response.end('ok');
  };
  await server.ok(name, args);
  return got;
}

const replying = (status, body, headers) => (answer = (_, response) => response.writeHead(status, headers).end(body));
const contents = (name) => readFileSync(path.join(work, name));

test('sends a form with text, lists, JSON and files, again after a redirect', async () => {
  const args = { note: 'a\r\n--b', tags: ['x', 'y'], meta: { a: 1 }, files: ['é.pdf', 'empty.txt'] };
  const form = await (await received('form', args)).formData();
  const parts = [...form].map(async ([name, part]) => [
    name,
    part.name ? [part.name, part.type, await part.text()] : part,
  ]);
  expect(await Promise.all(parts)).toEqual([
    ['note', 'a\r\n--b'],
    ['tag', 'x'],
    ['tag', 'y'],
    ['meta', '{"a":1}'],
    ['fixed', '1'],
    ['up', ['é.pdf', 'application/pdf', 'pdf']],
    ['up', ['empty.txt', 'text/plain', '']],
  ]);
  expect([...(await (await received('form', {})).formData())]).toEqual([['fixed', '1']]);
});

test("a file's name stays within its header", async () => {
  const text = await (await received('form', { files: ['é.pdf'], name: 'a"\r\nX: y' })).text();
  expect(text).toContain('filename="a%22%0D%0AX: y"\r\nContent-Type: application/pdf\r\n');
});

test('sends a large file as the body', async () => {
  const got = await received('put', { file: 'big.bin' });
  expect(got.headers.get('content-length')).toBe(String(BIG.length));
  expect(BIG.equals(Buffer.from(await got.arrayBuffer()))).toBe(true);
});

test('reports a refusal that comes before the upload has ended', async () => {
  answer = (_, response) => response.writeHead(413).write('Too large.', () => response.end());
  expect(await server.fails('put', { file: 'big.bin' })).toContain('HTTP 413');
});

test.each([
  ['put', '.env', 'hidden'],
  ['put', '../x', 'outside'],
  ['put', 'none.txt', 'does not exist'],
  ['put', 'sub', 'is a folder'],
  ['save', '.env', 'hidden'],
  ['save', 'sub', 'is a folder'],
  ['save', 'old.txt/x', 'not a folder'],
])('%s sends nothing for %s', async (name, file, expected) => {
  const before = requests;
  expect(await server.fails(name, { file })).toContain(expected);
  expect(requests).toBe(before);
});

test('saves a large reply in a new folder', async () => {
  replying(200, BIG, { 'content-type': 'application/zip' });
  expect(await server.ok('save', { file: 'new/a.zip' })).toMatch(/^Saved 17 MB of application\/zip to \S*a\.zip\.$/);
  expect(BIG.equals(contents('new/a.zip'))).toBe(true);
  expect(readdirSync(path.join(work, 'new'))).toEqual(['a.zip']);
});

test('replaces a file with the decompressed reply, and restore_file undoes that', async () => {
  replying(200, gzipSync('new'), { 'content-encoding': 'gzip' });
  expect(await server.ok('save', { file: 'old.txt' })).toContain('replacing what was there');
  expect(String(contents('old.txt'))).toBe('new');
  await server.ok('restore_file', { path: 'old.txt' });
  expect(String(contents('old.txt'))).toBe('old');
});

test.each([
  ['HTTP 404', () => replying(404, 'No such thing.')],
  ['says that it failed', () => replying(200, '{"error":"denied"}')],
  ['Nothing was saved', () => replying(202, 'Still being made.')],
  ['damaged or cut off', () => replying(200, gzipSync('new text').subarray(0, 15), { 'content-encoding': 'gzip' })],
  [
    'cut off',
    () => (answer = (_, reply) => reply.writeHead(200, { 'content-length': 9 }).write('abc', () => reply.destroy())),
  ],
])('touches no file after "%s"', async (expected, prepare) => {
  prepare();
  const before = readdirSync(work);
  for (const file of ['old.txt', 'never/a.txt']) expect((await server.call('save', { file })).text).toContain(expected);
  expect([String(contents('old.txt')), readdirSync(work)]).toEqual(['old', before]);
});

const zipped = (files) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([name, data]) => [name, Buffer.from(data)]))));
/** With no valid Deflate data in its first member, `a.txt`. */
const damaged = (zip) => zip.fill(0xff, 35, 38);

test.each([
  ['as it is', `{"key":"${TOKEN}"}`],
  ['in a URL', `/p?key=${encodeURIComponent(TOKEN)}`],
  ['in UTF-16', Buffer.from(`\ufeff${encodeURIComponent(TOKEN)}`, 'utf16le')],
  ['in a gzip file', gzipSync(`key=${TOKEN}`)],
  ['in a ZIP file, after a damaged member', damaged(zipped({ 'a.txt': 'first', 'b.txt': `key=${TOKEN}` }))],
  ['in a Word document', docx(paragraph(`Asked with ${TOKEN}`))],
  ['on the page of a PDF', pdf([['Invoice'], [`/p?key=${encodeURIComponent(TOKEN)}`]])],
  ['in a PDF in a ZIP file', zipped({ 'a.pdf': pdf([[encodeURIComponent(TOKEN)]]) })],
  ['far into a gzip file in a ZIP file', zipped({ 'log.gz': gzipSync(`${'line\n'.repeat(1e6)}${TOKEN}`) })],
  ['across two blocks of a large file', Buffer.concat([BIG.subarray(0, 2 ** 20 - 2), Buffer.from(TOKEN), BIG])],
])('does not save a reply that repeats a secret %s', async (_, body) => {
  replying(200, body);
  const before = readdirSync(work);
  for (const file of ['old.txt', 'never/a.txt'])
    expect(await server.fails('keyed', { file })).toContain(
      'Nothing was saved, as the reply holds the secret ${TOKEN}. If that is no secret, the user can add "mask": { "TOKEN": false }',
    );
  expect([String(contents('old.txt')), readdirSync(work)]).toEqual(['old', before]);
});

test('does not save a reply that repeats the access token', async () => {
  answer = ({ url, headers }, response) =>
    response.end(url === '/token' ? '{"access_token":"issued-just-now"}' : headers.authorization);
  expect(await server.fails('signed', { file: 'echo.txt' })).toMatch(/holds the secret \[access token\]\.$/);
  expect(existsSync(path.join(work, 'echo.txt'))).toBe(false);
});

test.each([
  ['bytes', BIG],
  ['an archive', zipped({ 'a.gz': gzipSync('text') })],
  ['a PDF', pdf([['Invoice']])],
  ['half a PDF', pdf([['Invoice']]).subarray(0, 100)],
  ['a damaged archive', damaged(zipped({ 'a.txt': 'first' }))],
  ['half a gzip file', gzipSync('text').subarray(0, 12)],
])('a tool with a secret saves other replies unchanged: %s', async (_, body) => {
  replying(200, body);
  await server.ok('keyed', { file: 'keyed.bin' });
  expect(body.equals(contents('keyed.bin'))).toBe(true);
});

test('does not save archives nested too deeply to be checked for a secret', async () => {
  replying(
    200,
    Array.from({ length: 9 }).reduce((inner) => gzipSync(inner), 'text'),
  );
  expect(await server.fails('keyed', { file: 'deep.gz' })).toMatch(/Nothing was saved.* more than 8 deep/);
  expect(existsSync(path.join(work, 'deep.gz'))).toBe(false);
});

test('returns the reply when no path is given', async () => {
  replying(200, '{"a":1}');
  expect(await server.ok('save')).toBe('{"a":1}');
});

test('a dry run names the files, and touches none', async () => {
  const dryRun = async (name, args) =>
    (await run(['call', name, JSON.stringify(args), '--dry-run', '--tools', tools, '--dir', work], { env })).stdout;
  expect(await dryRun('form', { files: ['old.txt'] })).toContain(
    `fixed: 1\nup: [the file ${path.join(work, 'old.txt')}]`,
  );
  expect(await dryRun('save', { file: 'dry/a' })).toContain(`Would save the reply to ${path.join(work, 'dry/a')}`);
  expect(existsSync(path.join(work, 'dry'))).toBe(false);
});

test('check refuses a file that is not behind the fence, and a download that claims only to read', async () => {
  const folder = tempFolder({
    'a.json': post({ bodyFile: '{{file}}' }, { file: 'string' }),
    'b.json': post({ multipart: { up: { file: '{{file}}.bak' } } }, { file: toRead }),
    'c.json': post({ saveTo: '{{file}}' }, { file: toRead }),
    'd.json': toolFile({ http: { url: '${API}', saveTo: '{{file}}' } }, { file: toWrite }),
    'e.json': post({ saveTo: '{{file}}' }, { file: toWrite, other: toWrite }),
    'f.json': post({ fields: '{{fields}}' }, { fields: 'string' }),
    'g.json': post({}, { 'page[size]': 'integer' }),
  });
  const { problems } = JSON.parse((await run(['check', folder, '--json'], { env })).stdout);
  expect(problems.map(({ message }) => message)).toEqual([
    '"bodyFile" takes one placeholder, for a string with "x-path": "read".',
    '"file" takes one placeholder, for an argument with "x-path": "read".',
    '"saveTo" takes one placeholder, for a string with "x-path": "write".',
    'The effect is "read", but an argument is a path to write.',
    'Another argument is a path to write.',
    '"fields" takes one placeholder, for an array of strings.',
    'Some clients drop a tool that has an argument named "page[size]".',
  ]);
});
