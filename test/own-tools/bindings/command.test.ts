import { beforeAll, expect, test } from '@jest/globals';
import { Document, Packer, Paragraph } from 'docx';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { pdf } from '../../support/documents.js';
import { tempFolder } from '../../support/folders.js';
import { isRunning } from '../../support/processes.js';
import { connect, ended, eventually, run } from '../../support/server.js';
import { nodeScript, strings, toolFile } from '../../support/tool-files.js';

const SECRET = 'tok/en "12345678';
const PROXY = 'http://ann:proxy-password@127.0.0.1:9';
const echo = nodeScript('console.log(JSON.stringify(process.argv.slice(1)))');
let server, tools, work;

beforeAll(async () => {
  work = tempFolder({ 'a.txt': 'old', '.env': 'hidden', 'count.txt': '0', 'sub/': '', 'ca.pem': '' });
  tools = tempFolder({
    'words.json': toolFile(
      {
        command: [
          ...echo,
          { if: 'all', then: '--all', else: ['--not', 'all'] },
          '--n={{n}}',
          '--tag={{tags}}',
          '{{order}}',
          '{{text}}',
          '--',
          '{{rest}}',
        ],
      },
      {
        'all?': 'boolean',
        'n?': 'integer',
        'tags?': strings,
        'order?': { enum: ['-r'] },
        'text?': 'string',
        'rest?': strings,
      },
    ),
    'around.json': toolFile(
      {
        command: nodeScript('console.log(JSON.stringify([process.cwd(), process.env, fs.readFileSync(0, "utf8")]))'),
        stdin: '<{{text}}>',
        cwd: '{{dir}}',
        env: { KEY: '${TOKEN}', TEXT: '{{text}}', ABSENT: '{{none}}' },
      },
      { text: 'string', dir: { type: 'string', 'x-path': 'read' }, 'none?': 'string' },
    ),
    'files.json': toolFile({ command: [...echo, '{{files}}'] }, { files: { ...strings, 'x-path': 'read' } }),
    'bump.json': toolFile(
      {
        effect: 'write',
        command: [
          ...nodeScript(
            'const f = process.argv[1], n = +fs.readFileSync(f); setTimeout(() => fs.writeFileSync(f, String(n + 1)), 100)',
          ),
          '{{file}}',
        ],
      },
      { file: { type: 'string', 'x-path': 'write' } },
    ),
    'fail.json': toolFile({
      command: nodeScript(
        'console.error("noise\\n".repeat(20000) + "bad key " + process.env.KEY); process.exitCode = 3',
      ),
      env: { KEY: '${TOKEN}' },
    }),
    'warn.json': toolFile({ command: nodeScript('process.stdout.write("out"); console.error("careful")') }),
    'hang.json': toolFile(
      {
        command: [
          ...nodeScript(
            'const c = child_process.spawn(process.execPath, ["-e", "setInterval(() => {}, 99)"]); fs.writeFileSync(process.argv[1], process.pid + " " + c.pid)',
          ),
          '{{file}}',
        ],
      },
      { file: 'string' },
    ),
    'slow.json': toolFile({ command: nodeScript('setInterval(() => {}, 99)'), timeoutSeconds: 0.2 }),
    'flood.json': toolFile({
      command: nodeScript('(function more() { process.stdout.write("y".repeat(1e6), more) })()'),
    }),
    'data.json': toolFile(
      {
        command: nodeScript('process.stdin.pipe(process.stdout)'),
        stdin: '{{text}}',
        output: { type: 'object', properties: { n: { type: 'integer' } } },
      },
      { text: 'string' },
    ),
    'local.json': toolFile({ command: ['./local.sh'], cwd: work }),
    'local.sh': '#!/bin/sh\necho local',
    'exit.json': toolFile(
      {
        command: [
          ...nodeScript('process.stdout.write(process.argv[2]); process.exitCode = +process.argv[1]'),
          '{{code}}',
          '{{text}}',
        ],
        okExitCodes: [1],
        allowLeadingDash: ['text'],
      },
      { code: 'integer', text: 'string' },
    ),
    'print.json': toolFile(
      {
        command: nodeScript('process.stdout.write(Buffer.from(fs.readFileSync(0, "utf8"), "base64"))'),
        stdin: '{{base64}}',
      },
      { base64: 'string' },
    ),
    'create.json': toolFile(
      {
        effect: 'write',
        command: [...nodeScript('fs.writeFileSync(process.argv[1], process.argv[2])'), '{{file}}', '{{text}}'],
      },
      { file: { type: 'string', 'x-path': 'write' }, 'text?': 'string' },
    ),
    'stall.json': toolFile({ command: ['sh', '-c', 'echo begun; echo stuck >&2; sleep 60'], timeoutSeconds: 1 }),
    'unset.json': toolFile({ command: [...echo, '${NOT_SET}'] }),
  });
  chmodSync(path.join(tools, 'local.sh'), 0o755);
  server = await connect([work, '--tools', tools], {
    env: {
      TOKEN: SECRET,
      OTHER: 'not for children',
      https_proxy: PROXY,
      NO_PROXY: 'localhost',
      NODE_EXTRA_CA_CERTS: path.join(work, 'ca.pem'),
    },
  });
});

const json = async (name, args) => JSON.parse(await server.ok(name, args));

test('drops the elements whose values are absent', async () => {
  expect(await json('words', { tags: [] })).toEqual(['--not', 'all', '--']);
});

test('fills an element for each item, and keeps text as text', async () => {
  const text = '$(id); `id` "a b" * ${TOKEN} {{n}}';
  expect(await json('words', { all: true, n: 0, tags: ['a', '-b'], order: '-r', text, rest: ['-x', ''] })).toEqual([
    '--all',
    '--n=0',
    '--tag=a',
    '--tag=-b',
    '-r',
    text,
    '--',
    '-x',
    '',
  ]);
});

test('refuses free text that would pass for an option', async () => {
  expect(await server.fails('words', { text: '--output=x' })).toContain('"text" may not begin with "-"');
});

test("gives stdin, cwd and env, and none of the server's other variables", async () => {
  const [cwd, env, stdin] = await json('around', { text: 'é', dir: 'sub' });
  expect([cwd, stdin]).toEqual([path.join(work, 'sub'), '<é>']);
  expect(env).toMatchObject({ KEY: '${TOKEN}', TEXT: 'é' });
  expect(env).toMatchObject({
    https_proxy: '${https_proxy}',
    NO_PROXY: 'localhost',
    NODE_EXTRA_CA_CERTS: path.join(work, 'ca.pem'),
  });
  for (const name of ['TOKEN', 'OTHER', 'ABSENT']) expect(env).not.toHaveProperty(name);
});

test('leaves out the paths of a list that the fence refuses, and runs nothing if none is left', async () => {
  const { content } = await server.call('files', { files: ['a.txt', '.env'] });
  expect(content[0].text).toMatch(/^Left out: ".env" is hidden/);
  expect(JSON.parse(content[1].text)).toEqual([path.join(work, 'a.txt')]);
  expect(await server.fails('files', { files: [tools] })).toContain('outside the allowed folders');
});

test('takes turns on a path to write, and saves a version first', async () => {
  const count = () => readFileSync(path.join(work, 'count.txt'), 'utf8');
  await Promise.all([1, 2, 3].map(() => server.ok('bump', { file: 'count.txt' })));
  expect(count()).toBe('3');
  await server.ok('restore_file', { path: 'count.txt' });
  expect(count()).toBe('2');
});

test('reports a failure with its status and both ends of its output', async () => {
  const text = await server.fails('fail');
  expect(text).toMatch(/exited with code 3\.\n\[stderr\]\nnoise\n.*\[Cut: .*\nbad key \$\{TOKEN\}$/s);
  expect(text.length).toBeGreaterThan(30_000);
});

test('shows stderr after the output of a command that worked', async () => {
  expect(await server.ok('warn')).toBe('out\n[stderr]\ncareful');
});

test('ends a cancelled command with its children', async () => {
  const file = path.join(work, 'pids');
  const cancel = new AbortController();
  const call = server.call('hang', { file }, { signal: cancel.signal }).catch(() => {});
  const pids = await eventually(() => readFileSync(file, 'utf8').match(/\d+/g).map(Number));
  expect(pids.map(isRunning)).toEqual([true, true]);
  cancel.abort();
  await call;
  await ended(pids);
});

test('stops a command that hangs or prints without end', async () => {
  expect(await server.fails('slow')).toContain('time limit of 0.2 s');
  expect(await server.fails('flood')).toMatch(/printed over 16 MB.*\n\[stdout\]\nyyy/);
});

test('returns data that fits the output schema, and fails on any other', async () => {
  expect((await server.call('data', { text: '{"n": 1}' })).data).toEqual({ n: 1 });
  expect(await server.fails('data', { text: '{"n": "x"}' })).toContain('"output" schema: /n must be integer.\n');
  expect(await server.fails('data', { text: '{"n": 9007199254740993}' })).toContain('too long for JavaScript');
  expect(await server.fails('data', { text: 'oops' })).toContain('not a JSON object.\noops');
});

(process.platform === 'win32' ? test.skip : test)(
  "finds a program's path from the tool's folder, whatever cwd is",
  async () => {
    expect(await server.ok('local')).toBe('local\n');
  },
);

test('names a variable that is not set, at the start and in the call', async () => {
  expect(await server.fails('unset')).toContain('NOT_SET is not set');
  expect(server.stderr()).toMatch(/unset\.json:\d+: warning: .*NOT_SET is not set/);
});

test('a dry run shows the command with secrets hidden, and runs nothing', async () => {
  const dryRun = (name, args) =>
    run(['call', name, JSON.stringify(args), '--dry-run', '--tools', tools, '--dir', work], {
      env: { TOKEN: `it's ${SECRET}` },
    });
  const { stdout } = await dryRun('around', { text: 'a b', dir: '.' });
  expect(stdout).toContain(`cwd: ${work}\nenv: KEY='\${TOKEN}'\nenv: TEXT='a b'\nstdin: <a b>\n`);
  expect((await dryRun('hang', { file: path.join(work, 'never') })).stdout).toMatch(/^Would run: /);
  expect(await dryRun('write_file', { path: 'never', content: '' })).toMatchObject({ code: 1 });
  expect(existsSync(path.join(work, 'never'))).toBe(false);
});

(process.platform === 'win32' ? test.skip : test)('a timeout keeps what was printed', async () => {
  expect(await server.fails('stall')).toMatch(/time limit of 1 s\..*\n\[stdout\]\nbegun\n\[stderr\]\nstuck$/);
});

test('an exit code that the tool allows is no failure, and is shown', async () => {
  expect(await server.ok('exit', { code: 1, text: '' })).toMatch(/^\S+ exited with code 1, with no output\.$/);
  expect(await server.ok('exit', { code: 1, text: 'differs' })).toMatch(/^differs\n\[\S+ exited with code 1\.\]$/);
  expect(await server.fails('exit', { code: 2, text: 'no' })).toMatch(/code 2\.\n\[stdout\]\nno$/);
});

test('an argument that the tool allows may begin with a dash', async () => {
  expect(await server.ok('exit', { code: 0, text: '--flag' })).toBe('--flag');
});

test('returns a printed image as an image, a document as its text, and other bytes as their size', async () => {
  const print = (bytes) => server.call('print', { base64: Buffer.from(bytes).toString('base64') });
  const letter = new Document({ sections: [{ children: [new Paragraph('Dear Ann')] }] });
  const png = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
  expect((await print(Buffer.from(png, 'base64'))).content).toEqual([
    { type: 'image', mimeType: 'image/png', data: png },
  ]);
  expect((await print(await Packer.toBuffer(letter))).text).toBe('Dear Ann');
  expect((await print(pdf([['Total 42']]))).text).toContain('Total 42');
  expect((await print('%PDF-1.7 and no more')).text).toBe('%PDF-1.7 and no more');
  expect((await print(Buffer.from('%PDF-1.7\xff', 'latin1'))).text).toMatch(
    /^\[9 B of binary data, which cannot be read: /,
  );
  expect((await print([0, 255, 254])).text).toBe('[3 B of binary data]');
  expect((await print('a\0b\0')).text).toBe('a\0b\0');
});

test('makes the folder of a path to write, and removes it if nothing was written', async () => {
  await server.ok('create', { file: 'new/deep/a.txt', text: 'made' });
  expect(readFileSync(path.join(work, 'new/deep/a.txt'), 'utf8')).toBe('made');
  await server.fails('create', { file: 'unused/deep/a.txt' });
  expect(existsSync(path.join(work, 'unused'))).toBe(false);
});

test('undo removes the folders that were made for a path to write', async () => {
  const since = new Date().toISOString();
  await server.ok('create', { file: 'undone/deep/a.txt', text: 'made' });
  await server.ok('undo_changes', { since });
  expect(existsSync(path.join(work, 'undone'))).toBe(false);
});
