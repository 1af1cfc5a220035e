import { beforeAll, expect, test } from '@jest/globals';
import { ElicitRequestSchema, LoggingMessageNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../../support/folders.js';
import { connect, ended, eventually } from '../../support/server.js';
import { moduleTool } from '../../support/tool-files.js';

const SECRET = 'handler-secret-123';

/** One handler for most tests, as each handler takes a process. */
const ACTS = `import fs from 'node:fs';
const later = (work) => setTimeout(work, 1);
const until = (file) => new Promise((done) => { const t = setInterval(() => fs.existsSync(file) && done(clearInterval(t)), 5); });
const acts = {
  pid: () => process.pid,
  caller: ({ caller }) => caller,
  nothing() {},
  data: () => ({ type: 'image', big: 2n ** 64n, map: new Map([['a', new Set([1])]]), at: new Date(0) }),
  mixed: ({ image, audio, resource }) => ['Look:', image(Buffer.from('i'), 'image/png'), audio('YQ==', 'audio/wav'), resource({ uri: 'a://b', text: process.env.KEY })],
  badPart: ({ image }) => image('not base64!', 'image/png'),
  huge: () => 'x'.repeat(17 * 2 ** 20),
  env: () => Object.keys(process.env),
  print() { console.log('out', process.env.KEY); console.error('err'); fs.writeSync(1, 'raw\\n'); return 'ok'; },
  refuse() { throw new Error('No such city: ' + process.env.KEY); },
  slip: () => undefined.name,
  exit: () => process.exit(4),
  sdkFailure: () => ({ isError: true, content: [{ type: 'text', text: 'No such order.' }] }),
  unawaited: () => ({ rows: Promise.resolve([1]) }),
  unread: () => new Response('text'),
  callback: () => new Promise(() => later(() => { throw new Error('From a callback.'); })),
  rejection: () => new Promise(() => void Promise.reject(new Error('Unhandled.'))),
  leak(_, file) { until(file).then(() => { fs.writeFileSync(file + '.thrown', ''); throw new Error('Leaked.'); }); return 'ok'; },
  leakExit(_, file) { until(file).then(() => { fs.writeFileSync(file + '.thrown', ''); process.exit(3); }); return process.pid; },
  leakSpin(_, file) { until(file).then(() => { fs.writeFileSync(file + '.spinning', ''); for (;;); }); return process.pid; },
  trigger: async (_, file) => { fs.writeFileSync(file, ''); await until(file + '.thrown'); return 'ok'; },
  wait: async (_, file) => { fs.writeFileSync(file + '.waiting', ''); await until(file); return 'ok'; },
  spin(_, file) { fs.writeFileSync(file, String(process.pid)); for (;;); },
  tidy: ({ signal, progress }, file) => new Promise((done) => {
    signal.onabort = () => done(fs.writeFileSync(file, signal.reason.message));
    progress(1, 1, 'listening');
  }),
  report: async ({ progress, log }, file) => { progress(1, 2, process.env.KEY); log('error', { key: process.env.KEY, n: 1n, why: new Error('x') }); await until(file); },
  ask: ({ ask }) => ask({ kind: 'input', params: { message: 'Name?', requestedSchema: { type: 'object', properties: { name: { type: 'string' } } } } }),
};
export default ({ act, file }, context) => acts[act](context, file);`;

let server, work;
const logged = [];

beforeAll(async () => {
  work = tempFolder();
  const tools = tempFolder({
    ...moduleTool('act', ACTS, { args: { act: 'string', 'file?': 'string' }, env: { KEY: '${TOKEN}' } }),
    ...moduleTool(
      'typed',
      `import { Mark } from './lib/mark.js';\nexport default ({ file }: { file: string }): string => file + Mark.End;`,
      {
        args: { file: { type: 'string', 'x-path': 'read' } },
        ending: 'ts',
      },
    ),
    'lib/mark.ts': `export enum Mark { End = '!' }`,
    ...moduleTool('common', `module.exports = () => 'CommonJS';`, { ending: 'cjs' }),
    ...moduleTool('plain', `export default await Promise.resolve(() => 'ESM in .js');`, { ending: 'js' }),
    ...moduleTool('endless', 'export default () => { for (;;); }', { timeoutSeconds: 0.5 }),
    ...moduleTool('no_default', 'export const run = () => 1;'),
  });
  server = await connect([work, '--tools', tools], {
    env: { TOKEN: SECRET },
    capabilities: { elicitation: {} },
    prepare(client) {
      client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { name: 'Ada' } }));
      client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => void logged.push(params));
    },
  });
});

const args = (act, name = act) => ({ act, file: path.join(work, name) });
const appears = (name) => eventually(() => expect(existsSync(path.join(work, name))).toBe(true));

test('runs TypeScript with its imports, CommonJS and ES modules, with no build step', async () => {
  expect(await server.ok('typed', { file: 'a.txt' })).toBe(`${path.join(work, 'a.txt')}!`);
  expect(await server.ok('common')).toBe('CommonJS');
  expect(await server.ok('plain')).toBe('ESM in .js');
});

test('keeps its process warm', async () => {
  expect(await server.ok('act', args('pid'))).toBe(await server.ok('act', args('pid')));
});

test('returns nothing, data and mixed content', async () => {
  expect(await server.ok('act', args('nothing'))).toBe('Done.');
  expect(JSON.parse(await server.ok('act', args('data')))).toEqual({
    type: 'image',
    big: '18446744073709551616',
    map: { a: [1] },
    at: '1970-01-01T00:00:00.000Z',
  });
  expect((await server.call('act', args('mixed'))).content).toEqual([
    { type: 'text', text: 'Look:' },
    { type: 'image', data: 'aQ==', mimeType: 'image/png' },
    { type: 'audio', data: 'YQ==', mimeType: 'audio/wav' },
    { type: 'resource', resource: { uri: 'a://b', text: '${TOKEN}' } },
  ]);
});

test("gets its own variables and none of the server's", async () => {
  const names = JSON.parse(await server.ok('act', args('env')));
  expect(names).toContain('KEY');
  expect(names).not.toContain('TOKEN');
});

test('what it prints goes to stderr, with secrets hidden', async () => {
  await server.ok('act', args('print'));
  for (const line of ['[act] out ${TOKEN}', '[act] err', '[act] raw'])
    await eventually(() => expect(server.stderr()).toContain(line));
  expect(server.stderr()).not.toContain(SECRET);
});

test.each([
  ['refuse', /^No such city: \$\{TOKEN\}$/],
  ['slip', /^TypeError: Cannot read .* \(act\.mjs:15\)$/],
  ['exit', /exited with code 4/],
  ['callback', /^From a callback\.$/],
  ['rejection', /^Unhandled\.$/],
  ['sdkFailure', /^No such order\.$/],
  ['unawaited', /A Promise is not a result/],
  ['unread', /A Response is not a result/],
  ['badPart', /base64/],
  ['huge', /returned over 16 MB/],
])('the mishap "%s" fails its call, and the next works', async (act, expected) => {
  expect(await server.fails('act', args(act))).toMatch(expected);
  await server.ok('act', args('pid'));
});

test('a throw that an earlier call left behind does not fail a later one', async () => {
  await server.ok('act', args('leak'));
  expect(await server.ok('act', args('trigger', 'leak'))).toBe('ok');
});

test('an exit that an earlier call left behind waits for the end of a later one', async () => {
  const pid = await server.ok('act', args('leakExit'));
  expect(await server.ok('act', args('trigger', 'leakExit'))).toBe('ok');
  expect(await server.ok('act', args('pid'))).not.toBe(pid);
});

test('a process in which a timer has begun to spin gets no further call', async () => {
  const pid = await server.ok('act', args('leakSpin'));
  writeFileSync(path.join(work, 'leakSpin'), '');
  await appears('leakSpin.spinning');
  expect(await server.ok('act', args('pid'))).not.toBe(pid);
  await ended([Number(pid)]);
});

test('a call that spins or exits fails no other in flight', async () => {
  const waiting = server.ok('act', args('wait'));
  await appears('wait.waiting');
  const cancel = new AbortController();
  const spinning = server.call('act', args('spin'), { signal: cancel.signal }).catch(() => {});
  const pid = await eventually(() => Number(readFileSync(path.join(work, 'spin'), 'utf8').match(/\d+/)[0]));
  await server.fails('act', args('exit'));
  cancel.abort();
  await spinning;
  await ended([pid]);
  writeFileSync(path.join(work, 'wait'), '');
  expect(await waiting).toBe('ok');
});

test('stops a handler at its time limit', async () => {
  expect(await server.fails('endless')).toContain('time limit of 0.5 s');
});

test('lets a handler that listens for a cancel tidy up', async () => {
  const cancel = new AbortController();
  const onprogress = ({ message }) => message === 'listening' && cancel.abort();
  await expect(server.call('act', args('tidy'), { signal: cancel.signal, onprogress })).rejects.toThrow(/abort/i);
  await eventually(() => expect(readFileSync(path.join(work, 'tidy'), 'utf8')).toBe('act was cancelled.'));
});

test('passes on progress and log messages, with secrets hidden', async () => {
  const reports = [];
  const call = server.ok('act', args('report'), { onprogress: (report) => reports.push(report) });
  await eventually(() => expect(reports).toContainEqual({ progress: 1, total: 2, message: '${TOKEN}' }));
  writeFileSync(path.join(work, 'report'), '');
  await call;
  expect(logged).toMatchObject([{ level: 'error', data: { key: '${TOKEN}', n: '1', why: 'Error: x' } }]);
});

test('asks the client', async () => {
  expect(JSON.parse(await server.ok('act', args('ask')))).toEqual({ action: 'accept', content: { name: 'Ada' } });
});

test('says what a handler with no default export lacks', async () => {
  expect(await server.fails('no_default')).toContain(
    'no_default.mjs does not load: its default export is not a function',
  );
});

test("a handler gets its caller's name", async () => {
  expect(await server.ok('act', { act: 'caller' })).toBe('owner');
});
