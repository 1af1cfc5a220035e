// Both SDK generations serve one table of methods, so a client gets the same answers from either.
import { expect, test } from '@jest/globals';
import { pathToFileURL } from 'node:url';
import { tempFolder } from '../support/folders.js';
import { message } from '../support/http.js';
import { run } from '../support/server.js';

const on = (revision, params) => ({
  ...params,
  _meta: { 'io.modelcontextprotocol/protocolVersion': revision, 'io.modelcontextprotocol/clientCapabilities': {} },
});

/** The replies, in the order of the requests, and the log. */
async function exchange(requests, folder = tempFolder()) {
  const input = requests.map(([method, params], id) => JSON.stringify(message(method, params, id))).join('\n');
  const { stdout, stderr } = await run([folder], { input });
  const replies = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return { replies: replies.sort((a, b) => a.id - b.id), stderr };
}

test.each([
  ['tools/list', { cursor: 7 }],
  ['tools/call', { name: 7, arguments: 'x' }],
  ['prompts/list', { cursor: 7 }],
  ['prompts/get', { name: 'analyze_file', arguments: { path: 7 } }],
  ['resources/list', { cursor: 7 }],
  ['resources/templates/list', { cursor: 7 }],
  ['resources/read', {}],
  ['completion/complete', { ref: { type: 'ref/prompt', name: 'analyze_file' } }],
])('malformed params of %s get the same sentence', async (method, params) => {
  const { replies } = await exchange([
    [method, params],
    [method, on('2026-07-28', params)],
  ]);
  expect(replies[0].error).toEqual({
    code: -32602,
    message: expect.stringMatching(/^Malformed \S+ request\. params\..{1,200}$/),
  });
  expect(replies[1].error).toEqual(replies[0].error);
});

test('an unsupported revision is refused before and after a good request, with the revisions that the SDK offers', async () => {
  const unsupported = ['tools/list', on('2099-01-01')];
  const { replies } = await exchange([
    unsupported,
    ['server/discover', on('2026-07-28')],
    ['tools/list', on('2026-07-28')],
    unsupported,
  ]);
  expect(replies[0].error.data).toEqual({ supported: replies[1].result.supportedVersions, requested: '2099-01-01' });
  expect(replies[2].result.tools.length).toBeGreaterThan(0);
  expect(replies[3].error).toEqual(replies[0].error);
});

test('completions, resource listings and subscriptions are logged like calls, with no values', async () => {
  const folder = tempFolder({ 'rosebud.txt': '' });
  const completion = { ref: { type: 'ref/prompt', name: 'analyze_file' }, argument: { name: 'path', value: 'rose' } };
  const both = (method, params) => [
    [method, params],
    [method, on('2026-07-28', params)],
  ];
  const subscribe = ['resources/subscribe', { uri: pathToFileURL(`${folder}/rosebud.txt`).href }];
  const { stderr } = await exchange(
    [...both('completion/complete', completion), ...both('resources/list', {}), subscribe],
    folder,
  );
  expect(stderr.match(/(?<=info )\S+ ok/g).sort()).toEqual([
    'completion/complete ok',
    'completion/complete ok',
    'resources/list ok',
    'resources/list ok',
    'resources/subscribe ok',
  ]);
  expect(stderr).not.toContain('rose');
});
