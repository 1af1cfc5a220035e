import { beforeAll, describe, expect, test } from '@jest/globals';
import {
  PromptListChangedNotificationSchema,
  ResourceUpdatedNotificationSchema,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { existsSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { tempFolder, writeFiles } from '../support/folders.js';
import { connect, ended, eventually } from '../support/server.js';
import { moduleTool, nodeScript, schemaFile, toolFile } from '../support/tool-files.js';

const saying = (text, args, more) => toolFile({ command: nodeScript(`process.stdout.write('${text}')`) }, args, more);
const namesOf = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);

describe('at the start', () => {
  let server, first, second;
  beforeAll(async () => {
    const text = JSON.stringify(saying('saved'), null, 2);
    first = tempFolder({
      'bom.json': `\uFEFF// A comment\r\n${text.replaceAll('\n', '\r\n').replace(/\}$/, ', /* another */ }')}`,
      'utf16.JSON': Buffer.from(`\uFEFF${text}`, 'utf16le'),
      'refs.json': saying(
        '',
        { a: { $ref: '#/$defs/list' } },
        {
          $schema: './tool.json',
          $defs: {
            list: { type: 'array', items: { $ref: '#/$defs/a~1path' } },
            'a/path': { type: 'string', 'x-path': 'read' },
          },
        },
      ),
      'twice.json': saying('first'),
      'add.json': saying('mine'),
      'broken.json': '{',
      'folder.json/': '',
      ...Object.fromEntries(
        ['package', 'package-lock', 'tsconfig', '.hidden', 'data/more'].map((name) => [`${name}.json`, {}]),
      ),
    });
    second = tempFolder({ 'twice.json': saying('second') });
    server = await connect([
      tempFolder(),
      '--toolsets',
      'basics',
      '--tools',
      first,
      '--tools',
      second,
      '--tools',
      `${second}/`,
    ]);
  });

  test('files load as people save them, beside broken ones', async () => {
    for (const name of ['bom', 'utf16']) expect(await server.ok(name)).toBe('saved');
    const reported = server.stderr().match(/[\w.-]+(?=\.json(:\d+)?: error)/g);
    expect(reported).toEqual(['broken', 'folder', 'add', 'twice']);
  });

  test('a clash of names is reported, and the first keeps the name', async () => {
    expect(await server.ok('twice')).toBe('first');
    expect(await server.ok('add', { a: 1, b: 2 })).toContain('3');
    expect(server.stderr()).toContain(`"twice" is taken by ${path.join(first, 'twice.json')}`);
    expect(server.stderr()).toContain('"add" is taken by a built-in one');
  });

  test('references are inlined, and a path behind one is fenced', async () => {
    const { inputSchema } = (await server.client.listTools()).tools.find(({ name }) => name === 'refs');
    expect(inputSchema).toEqual({
      type: 'object',
      properties: { a: { description: 'An argument.', type: 'array', items: { type: 'string' } } },
      required: ['a'],
      additionalProperties: false,
    });
    expect(await server.fails('refs', { a: [second] })).toContain('outside the allowed folders');
  });
});

describe('while serving', () => {
  let server, tools;
  const heard = { tools: 0, prompts: 0, resource: 0 };
  const answers = (name, expected) => eventually(async () => expect(await server.ok(name)).toBe(expected));
  const logs = (pattern) => eventually(() => expect(server.stderr()).toMatch(pattern));
  /** Each file appears whole. The server would load a half-written one too, and tell of it. */
  function save(files) {
    for (const [name, contents] of Object.entries(files)) {
      const file = path.join(tools, name);
      writeFiles(tools, { [`${name}.tmp`]: contents });
      renameSync(`${file}.tmp`, file);
    }
  }
  /** Makes a change, and waits until the client has been told of one. */
  async function told(kind, change) {
    const before = heard[kind];
    change();
    await eventually(() => expect(heard[kind]).toBeGreaterThan(before));
  }

  beforeAll(async () => {
    tools = path.join(tempFolder(), 'not', 'yet');
    server = await connect(['--toolsets', 'none', '--tools', tools], {
      prepare(client) {
        client.setNotificationHandler(ToolListChangedNotificationSchema, () => void heard.tools++);
        client.setNotificationHandler(PromptListChangedNotificationSchema, () => void heard.prompts++);
        client.setNotificationHandler(ResourceUpdatedNotificationSchema, () => void heard.resource++);
      },
    });
  });

  test('a tool comes with its folder, changes by an atomic save, outlives a broken edit and goes', async () => {
    await told('tools', () => save({ 'a.json': saying('one') }));
    await answers('a', 'one');

    await told('tools', () => save({ 'a.json': saying('two') }));
    expect(await server.ok('a')).toBe('two');

    save({ 'a.json': '{\n"description": "x"\n"type": "object"}' });
    await logs(/a\.json:3: error: .*Add a comma.*last good version stays/);
    expect(await server.ok('a')).toBe('two');

    await told('tools', () => rmSync(path.join(tools, 'a.json')));
    expect(await namesOf(server)).not.toContain('a');
  });

  test('a changed handler or import takes effect, and the old process ends', async () => {
    const code = (mark) =>
      `import word from '../word.mjs'; export default ({ pid }) => pid ? process.pid : word + '${mark}';`;
    save({
      '../word.mjs': 'export default "one"',
      ...moduleTool('m', code('.'), { args: { 'pid?': 'boolean' } }),
    });
    await answers('m', 'one.');
    const pid = Number(await server.ok('m', { pid: true }));
    await told('tools', () => save({ 'm.mjs': code('!') }));
    await answers('m', 'one!');
    save({ '../word.mjs': 'export default "two"' });
    await answers('m', 'two!');
    await ended([pid]);
  });

  test('an edited handler that is in use is loaded once, for its trial and its calls', async () => {
    const loads = path.join(tempFolder(), 'loads');
    const code = (word) =>
      `import fs from 'node:fs'; fs.appendFileSync(${JSON.stringify(loads)}, '${word} '); export default () => '${word}';`;
    save(moduleTool('used', code('one')));
    await answers('used', 'one');
    save({ 'used.mjs': code('two') });
    await answers('used', 'two');
    expect(readFileSync(loads, 'utf8').match(/two/g)).toHaveLength(1);
  });

  test('a broken edit to a handler keeps the last good one, even if that never ran', async () => {
    await told('tools', () => save(moduleTool('cold', 'export default () => "good";')));
    await eventually(async () => expect(await namesOf(server)).toContain('cold'));
    save({ 'cold.mjs': 'export default () => {{' });
    await logs(/cold\.json:\d+: error: The handler cold\.mjs does not load[^]*last good version stays/);
    expect(await server.ok('cold')).toBe('good');
    save({ 'cold.mjs': 'export default () => "better";' });
    await answers('cold', 'better');
  });

  test("prompts reload, and a resource's subscribers hear of a change to its file", async () => {
    await told('prompts', () =>
      save({
        'resources/n.md': 'one',
        'resources/n.json': schemaFile('x-resource', { uri: 'n://n', file: 'n.md' }),
        'prompts/p.json': schemaFile('x-prompt', { messages: [{ role: 'user', text: 'Hi' }] }),
      }),
    );
    await eventually(() => server.client.subscribeResource({ uri: 'n://n' }));
    await told('resource', () => save({ 'resources/n.md': 'two' }));
    await eventually(async () =>
      expect((await server.client.readResource({ uri: 'n://n' })).contents[0].text).toBe('two'),
    );
  });
});

describe('the file tools', () => {
  let server, work;
  beforeAll(async () => {
    work = tempFolder({
      'tools/m.json': toolFile({ module: '../src/m.ts' }),
      'src/m.ts': `import a from './lib/a';\nimport 'some-package';\nexport default () => import('./later.js');`,
      'src/lib/a.ts': `export * from "../b.mjs";`,
      'src/b.mjs': '',
      'tools/c.json': toolFile({
        effect: 'write',
        command: ['python3', '${HERE}/scripts/c.py', '--config=c.ini', 'status', 'src'],
        cwd: '..',
      }),
      'tools/sh.json': toolFile({ command: ['sh', '-c', 'cd . && ../scripts/inner.sh'] }),
      'tools/on_path.json': toolFile({ command: ['mine'], env: { PATH: '${HERE}/bin' } }),
      'tools/broken.json': '{ "x-tool": { "command": ["../scripts/broken.sh"] "effect": 1 }',
      'tools/prompts/p.json': schemaFile('x-prompt', { module: '../../src/p.mjs' }),
      'elsewhere/linked.json': saying(''),
      'bin/': '',
    });
    symlinkSync(process.execPath, path.join(work, 'bin/mine'));
    symlinkSync(path.join(work, 'elsewhere/linked.json'), path.join(work, 'tools/linked.json'));
    server = await connect([work, '--tools', path.join(work, 'tools')], { env: { HERE: work } });
  });

  test.each([
    'tools/new.json',
    'tools/m.json',
    'src/m.ts',
    'src/lib/a.ts',
    'src/lib/a.js',
    'src/b.mjs',
    'src/later.ts',
    'node_modules/some-package/index.js',
    'scripts/c.py',
    'c.ini',
    'scripts/inner.sh',
    'scripts/broken.sh',
    'src/p.mjs',
    'elsewhere/linked.json',
  ])('cannot write %s', async (file) => {
    const contents = () => existsSync(path.join(work, file)) && readFileSync(path.join(work, file), 'utf8');
    const before = contents();
    expect(await server.fails('write_file', { path: file, content: 'mine' })).toContain('protected');
    expect(contents()).toBe(before);
  });

  test('cannot take away a program on PATH, or a folder that holds a handler', async () => {
    expect(await server.fails('delete_file', { path: 'bin/mine' })).toContain('protected');
    await server.fails('move_file', { source: 'src', destination: 'moved' });
    expect(existsSync(path.join(work, 'src/m.ts'))).toBe(true);
  });

  test('can write beside them', async () => {
    for (const file of ['src/other.ts', 'status']) await server.ok('write_file', { path: file, content: '' });
  });

  test('cannot write a script from the moment that a tool names it', async () => {
    writeFiles(work, { 'tools/late.json': toolFile({ command: ['node', '../late.js'] }) });
    await eventually(async () => expect(await namesOf(server)).toContain('late'));
    expect(await server.fails('write_file', { path: 'late.js', content: '' })).toContain('protected');
  });
});

test("--read-only hides a user's tool that writes, and a rate limit holds", async () => {
  const tools = tempFolder({
    'writes.json': toolFile({ effect: 'write', command: nodeScript('') }),
    'reads.json': toolFile({ command: nodeScript(''), rateLimit: { calls: 1, perSeconds: 600 } }),
  });
  const server = await connect(['--toolsets', 'none', '--tools', tools, '--read-only']);
  expect(await namesOf(server)).toEqual(['reads', 'get_next_part']);
  await expect(server.call('writes')).rejects.toThrow('--read-only');
  expect(await server.ok('reads')).toBe('Done, with no output.');
  expect(await server.fails('reads')).toContain('rate limit of 1 call');
});

describe('prompts and resources', () => {
  let client;
  beforeAll(async () => {
    const handled = { module: '../handler.mjs', env: { KEY: '${TOKEN}' } };
    const tools = tempFolder({
      'prompts/fixed.json': schemaFile(
        'x-prompt',
        {
          messages: [
            { role: 'assistant', text: '{{n}} ${TOKEN}' },
            { role: 'user', file: '{{file}}' },
          ],
        },
        { n: 'integer', 'file?': { type: 'string', 'x-path': 'read' } },
      ),
      'prompts/made.json': schemaFile('x-prompt', handled, { what: 'string' }),
      'resources/made.json': schemaFile(
        'x-resource',
        { uri: 'made://{what}', mimeType: 'a/b', ...handled },
        { what: 'string' },
      ),
      'resources/text.json': schemaFile('x-resource', { uri: 'text://{who}', text: 'Hi, {{who}}' }, { who: 'string' }),
      'handler.mjs': `export default ({ what }, { image }) => ({
        key: process.env.KEY, bytes: Buffer.from('b'), data: { a: 1 },
        messages: [{ role: 'user', content: image('aQ==', 'image/png') }, { role: 'assistant', content: 'Yes' }],
      })[what];`,
    });
    ({ client } = await connect(['--tools', tools], { env: { TOKEN: 'a-long-secret' } }));
  });
  const prompt = async (name, args) => (await client.getPrompt({ name, arguments: args })).messages;
  const resource = async (uri) => (await client.readResource({ uri })).contents[0];

  test('fixed ones fill in arguments, and never a variable', async () => {
    expect(await prompt('fixed', { n: '2' })).toEqual([
      { role: 'assistant', content: { type: 'text', text: '2 ${TOKEN}' } },
    ]);
    await expect(prompt('fixed', { n: 'two' })).rejects.toThrow('must be an integer');
    expect((await resource('text://A%20B')).text).toBe('Hi, A B');
  });

  test("a prompt's handler returns text or messages", async () => {
    expect(await prompt('made', { what: 'key' })).toEqual([
      { role: 'user', content: { type: 'text', text: '${TOKEN}' } },
    ]);
    expect(await prompt('made', { what: 'messages' })).toEqual([
      { role: 'user', content: { type: 'image', data: 'aQ==', mimeType: 'image/png' } },
      { role: 'assistant', content: { type: 'text', text: 'Yes' } },
    ]);
    await expect(prompt('made', { what: 'data' })).rejects.toThrow('{ role, content }');
  });

  test("a resource's handler returns text, data or bytes", async () => {
    expect(await resource('made://key')).toEqual({ uri: 'made://key', mimeType: 'a/b', text: '${TOKEN}' });
    expect((await resource('made://data')).text).toBe('{"a":1}');
    expect(await resource('made://bytes')).toEqual({ uri: 'made://bytes', mimeType: 'a/b', blob: 'Yg==' });
  });
});

test('a call that was waiting while its tool was replaced leaves no process behind', async () => {
  const gate = path.join(tempFolder(), 'open');
  const waiting = `import fs from 'node:fs';
    export default async () => {
      while (!fs.existsSync(${JSON.stringify(gate)})) await new Promise((go) => setTimeout(go, 20));
      return process.pid;
    };`;
  const folder = tempFolder(moduleTool('m', waiting));
  const server = await connect(['--tools', folder]);
  // One more than may run at once.
  const calls = Array.from({ length: 9 }, () => server.ok('m', {}));
  await server.client.ping();
  rmSync(path.join(folder, 'm.json'));
  await eventually(async () => expect(await namesOf(server)).not.toContain('m'));
  writeFiles(path.dirname(gate), { open: '' });
  const pids = (await Promise.all(calls)).map(Number);
  await ended(pids);
});
