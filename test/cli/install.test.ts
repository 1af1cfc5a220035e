import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parse as parseJsonc } from 'jsonc-parser';
import { existsSync, lstatSync, readFileSync, realpathSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { jsonFormat } from '../../src/cli/clients/formats.js';
import { tempFolder } from '../support/folders.js';
import { startHttp, TOKEN } from '../support/http.js';
import { run, serverFile } from '../support/server.js';

const DESKTOP = `${process.platform === 'darwin' ? 'Library/Application Support' : '.config'}/Claude/claude_desktop_config.json`;

/** A home that is the working folder too. */
function machine(files = {}, env = {}) {
  const home = tempFolder({ 'notes/': '', ...files });
  const pegboard = (...args) =>
    run(args, { cwd: home, env: { HOME: home, PEGBOARD_STATE_DIR: `${home}/state`, ...env } });
  const read = (file) => readFileSync(path.resolve(home, file), 'utf8');
  return { home, pegboard, read };
}

test.each([
  ['claude-desktop', DESKTOP, 'mcpServers'],
  ['claude-code', '.claude.json', 'mcpServers'],
  ['cursor', '.cursor/mcp.json', 'mcpServers'],
  ['vscode', '.vscode/mcp.json', 'servers'],
  ['devin', '.config/devin/mcp_config.json', 'mcpServers'],
  ['windsurf', '.codeium/windsurf/mcp_config.json', 'mcpServers'],
  ['codex', '.codex/config.toml', 'mcp_servers'],
  ['gemini', '.gemini/settings.json', 'mcpServers'],
])('%s gets an entry with absolute paths that the doctor can start, and loses it again', async (client, file, key) => {
  const { home, pegboard, read } = machine();
  const entry = () => (file.endsWith('.toml') ? parseToml : JSON.parse)(read(file))[key]?.pegboard;
  expect(await pegboard('install', client, 'notes', '--read-only')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Restart|Quit/),
  });
  expect(entry().args).toEqual([serverFile, `${home}/notes`, '--read-only']);
  expect(realpathSync(entry().command)).toBe(realpathSync(process.execPath));
  expect(await pegboard('doctor', client)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/lists \d+ tools: .*greet[^]*Its logs/),
  });
  expect((await pegboard('uninstall', client)).code).toBe(0);
  expect(entry()).toBeUndefined();
});

test.each([
  [
    'cursor',
    '.cursor/mcp.json',
    '\ufeff// Mine\r\n{\r\n\t"mcpServers": {\r\n\t\t// First\r\n\t\t"a": { "id": 12345678901234567890 }, // Trails\r\n\t},\r\n}',
  ],
  ['codex', '.codex/config.toml', '# Mine\nmodel = "o3" # Trails\n\n[mcp_servers.pegboard-old]\ncommand = "a"\n'],
])(
  "%s's comments, entries and layout survive two installs and an uninstall, with a backup",
  async (client, file, text) => {
    const { pegboard, read } = machine({ [file]: text });
    const { stdout } = await pegboard('install', client, 'notes');
    expect(read(/Backup.*: (.*)/.exec(stdout)[1])).toBe(text);
    const installed = read(file);
    expect((await pegboard('install', client, 'notes')).stdout).toContain('already has this entry');
    expect(read(file)).toBe(installed);
    await pegboard('install', client, '.', '--env', 'A=b');
    await pegboard('uninstall', client);
    expect(read(file)).toBe(text);
  },
);

test('a second install lifts no restriction unasked, and names what it drops', async () => {
  const { home, pegboard, read } = machine({ 'tools/': '' });
  const guards = ['--read-only', '--deny', 'private/**', '--disable', 'greet'];
  await pegboard('install', 'cursor', 'notes', ...guards);
  const before = read('.cursor/mcp.json');
  const refused = await pegboard('install', 'cursor', 'notes', '--tools', 'tools');
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--read-only --deny 'private/**' --disable greet"),
  });
  expect(read('.cursor/mcp.json')).toBe(before);
  expect((await pegboard('install', 'cursor', '--tools', 'tools', ...guards)).stdout).toContain(
    `lacks the folder ${home}/notes.`,
  );
  expect((await pegboard('install', 'cursor', 'notes', '--overwrite')).stdout).toMatch(
    /lacks --read-only, .* the tools in /,
  );
  expect(JSON.parse(read('.cursor/mcp.json')).mcpServers.pegboard.args).toEqual([serverFile, `${home}/notes`]);
});

test('a second install adds no toolset that was left out, unless it is named', async () => {
  const { pegboard } = machine({ '.cursor/mcp.json': '{}' });
  await pegboard('install', 'cursor', 'notes', '--toolsets', 'data');
  expect((await pegboard('install', 'cursor', 'notes')).stderr).toContain('would lose --toolsets data.');
  expect((await pegboard('install', 'cursor', 'notes', '--toolsets', 'files')).stdout).toContain(
    'lacks the data toolset.',
  );
});

test('an entry with a value that only its client can fill keeps its restrictions too', async () => {
  const args = [serverFile, '--read-only', '--max-result-bytes', '${input:bytes}'];
  const { pegboard } = machine({
    '.vscode/mcp.json': JSON.stringify({ servers: { pegboard: { command: 'node', args } } }),
  });
  expect((await pegboard('install', 'vscode', 'notes')).stderr).toContain('would lose --read-only');
  expect((await pegboard('install', 'vscode', 'notes', '--read-only')).code).toBe(0);
});

test("a second install leaves Codex's entry where it is, with each comment at its key", async () => {
  const toml = (command, args) => `# Above
[mcp_servers.pegboard] # Header
command = ${command} # Command
${args}
# Slow disk
tool_timeout_sec = 60.0 # Seconds

[mcp_servers.pegboard.env]
KEY = '#1' # Key

# Next
[other]
text = """
[mcp_servers.pegboard]
"""
`;
  const file = '.codex/config.toml';
  const { home, pegboard, read } = machine({ [file]: toml('"#old"', 'args = [\n  "a#b", # First\n  # "c",\n]') });
  await pegboard('install', 'codex', 'notes');
  const { command } = parseToml(read(file)).mcp_servers.pegboard;
  expect(read(file)).toBe(toml(`"${command}"`, `# First\n# "c",\nargs = [ "${serverFile}", "${home}/notes" ]`));
});

test.each([
  [
    'cursor',
    '.cursor/mcp.json',
    `{ "mcpServers": { // note 1
      "pegboard": { // note 2
        "command" /* note 3 */ : "old", // note 4
        "args": ["a", // note 5
          /* note 6 */ "//b"],
        "env": { "KEY": "1" // note 7
        }, "timeout": 5 /* note 8 */ } // note 9
    } }`,
  ],
  [
    'codex',
    '.codex/config.toml',
    '[mcp_servers.pegboard] # note 1\r\n# note 2\r\ncommand = "old" # note 3\r\nenv = { A = "1", B = "2" } # note 4',
  ],
])("no comment in %s's entry is lost, whichever keys come and go", async (client, file, text) => {
  const { pegboard, read } = machine({ [file]: text });
  for (const args of [['notes', '--env', 'NEW=1'], ['--url', 'https://mcp.invalid'], ['.']]) {
    expect((await pegboard('install', client, ...args)).code).toBe(0);
    const notes = read(file).match(/note \d/g);
    expect(notes.sort()).toEqual(text.match(/note \d/g));
  }
});

test('removing an entry keeps every comment and every other entry, wherever it stands', () => {
  const gap = fc.constantFrom('', ' ', '\n  ', ' // note, too\n', '/* a, b */');
  const layouts = fc.tuple(
    fc.shuffledSubarray(['a', 'b']),
    fc.nat(2),
    fc.array(gap, { minLength: 8, maxLength: 8 }),
    fc.boolean(),
  );
  const keepsTheRest = ([others, at, gaps, trailingComma]) => {
    const members = others
      .toSpliced(at, 0, 'pegboard')
      .map((name, index) => `${gaps[index]}"${name}": {"x": 1, "y": 2}${gaps[index + 3]}`);
    const text = `{"z": 1, "servers": {${members.join(',')}${trailingComma ? ',' : ''}${gaps[7]}}, "w": 2}`;
    const removed = jsonFormat.remove(text, 'servers');
    expect(Object.keys(jsonFormat.parse(removed).servers)).toEqual(others);
    expect(removed.match(/note|a, b/g)).toEqual(text.match(/note|a, b/g));
  };
  fc.assert(fc.property(layouts, keepsTheRest), { seed: 1, numRuns: 500 });
});

test.each([
  ['cursor', '.cursor/mcp.json', '{\n  "mcpServers": {\n    "a": {}\n    "b": {}\n  }\n}', 'line 4: comma expected'],
  ['cursor', '.cursor/mcp.json', '{\n"mcpServers": []}', 'line 2: "mcpServers" must be an object'],
  ['cursor', '.cursor/mcp.json', '{"mcpServers": {}, "mcpServers": {"a": {}}}', 'cannot be edited safely'],
  ['codex', '.codex/config.toml', 'a = 1\nb = \n', 'line 2'],
  ['codex', '.codex/config.toml', 'mcp_servers = { a = { command = "a" } }\n', 'cannot be edited safely'],
])('a broken file of %s is left untouched (%#)', async (client, file, text, message) => {
  const { pegboard, read } = machine({ [file]: text });
  expect(await pegboard('install', client)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(read(file)).toBe(text);
});

test('a dry run, or a folder that is missing, writes nothing', async () => {
  const { home, pegboard } = machine();
  expect((await pegboard('install', 'cursor', 'notes', '--dry-run')).stdout).toContain(`"${home}/notes"`);
  expect(await pegboard('install', 'cursor', 'ntoes')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no folder'),
  });
  expect(existsSync(`${home}/.cursor`)).toBe(false);
});

test.each([
  [['--disable', 'gret'], 'Did you mean "greet"?'],
  [['--disable', 'gret', '--dry-run'], 'Did you mean "greet"?'],
  [['--audit-log', 'missing/audit.jsonl'], 'cannot be opened'],
  [['--env', 'PEGBOARD_MAX_RESULT_BYTES=1'], 'takes a whole number'],
])('%j, with which the server would not start, is refused', async (flags, message) => {
  const { home, pegboard } = machine();
  const { code, stderr } = await pegboard('install', 'cursor', 'notes', ...flags);
  expect([code > 0, stderr]).toEqual([true, expect.stringContaining(message)]);
  expect(existsSync(`${home}/.cursor`)).toBe(false);
});

test("one of the user's own tools can be disabled, and a dry run makes no audit log", async () => {
  const tool = {
    description: 'Runs.',
    type: 'object',
    'x-tool': { effect: 'read', http: { url: 'http://127.0.0.1:1/' } },
  };
  const { home, pegboard } = machine({ 'tools/mine.json': tool });
  const flags = ['--tools', 'tools', '--disable', 'mine', '--audit-log', 'audit.jsonl'];
  expect((await pegboard('install', 'cursor', ...flags, '--dry-run')).code).toBe(0);
  expect(existsSync(`${home}/audit.jsonl`)).toBe(false);
  expect((await pegboard('install', 'cursor', ...flags)).code).toBe(0);
});

test('what the user added to the entry stays, and a linked file stays linked', async () => {
  const mine = { command: 'old', env: { MINE: '1' }, autoApprove: ['greet'] };
  const { home, pegboard, read } = machine({ 'dotfiles.json': { mcpServers: { pegboard: mine } }, '.cursor/': '' });
  symlinkSync(`${home}/dotfiles.json`, `${home}/.cursor/mcp.json`);
  await pegboard('install', 'cursor');
  expect(JSON.parse(read('dotfiles.json')).mcpServers.pegboard).toEqual({
    ...mine,
    command: expect.stringMatching(/node$/),
    args: [serverFile],
  });
  expect(lstatSync(`${home}/.cursor/mcp.json`).isSymbolicLink()).toBe(true);
});

test('the variables of every kind of tool file are passed, and one that is not set is named', async () => {
  const { pegboard, read } = machine(
    {
      'tools/a.jsonc': '"${IN_JSONC} ${UNSET} ${OPTIONAL:-x}"',
      'tools/prompts/b.json': Buffer.from('\ufeff"${IN_PROMPT}"', 'utf16le'),
      'tools/folder.json/': '',
    },
    { IN_JSONC: '1', IN_PROMPT: '2' },
  );
  const { stdout } = await pegboard('install', 'cursor', '--tools', 'tools');
  expect(stdout.match(/\w+(?= is not set)/g)).toEqual(['UNSET']);
  expect(JSON.parse(read('.cursor/mcp.json')).mcpServers.pegboard.env).toMatchObject({ IN_JSONC: '1', IN_PROMPT: '2' });
});

test("secrets go only into the user's own settings, readable by the user alone and never shown", async () => {
  const tool = {
    description: 'Calls.',
    type: 'object',
    'x-tool': { effect: 'read', http: { url: 'http://127.0.0.1/?k=${TOKEN}' } },
  };
  const { home, pegboard, read } = machine(
    { 'tools/api.json': tool, '.cursor/mcp.json': '{}' },
    { PW: 'hunter-1', TOKEN: 'hunter-2', KEY: 'hunter-3' },
  );
  // Installing tries the database, so it is a socket in this test's own folder.
  const flags = [
    '--database',
    `shop=postgres://me:\${PW}@/shop?host=${home}&port=1`,
    '--tools',
    'tools',
    '--env',
    'KEY',
  ];

  expect((await pegboard('install', 'cursor', ...flags)).stdout).not.toContain('hunter');
  expect(JSON.parse(read('.cursor/mcp.json')).mcpServers.pegboard.env).toMatchObject({
    PW: 'hunter-1',
    TOKEN: 'hunter-2',
    KEY: 'hunter-3',
  });
  expect(statSync(`${home}/.cursor/mcp.json`).mode & 0o077).toBe(0);

  await pegboard('install', 'vscode', ...flags);
  expect(parseJsonc(read('.vscode/mcp.json')).servers.pegboard.env).toMatchObject({
    PW: '${env:PW}',
    KEY: '${env:KEY}',
  });
  for (const written of [
    ['--env', 'KEY=hunter'],
    ['--database', 'a=mysql://me:hunter@127.0.0.1/a'],
    ['--database', 'a=postgres://127.0.0.1/a?password=hunter'],
  ]) {
    expect(await pegboard('install', 'vscode', ...written)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no secret'),
    });
  }
  expect(read('.vscode/mcp.json')).not.toContain('hunter');
});

test.each([
  [
    'claude-code',
    '.claude.json',
    '{\n"a": 1, // Mine\n"b": 2}',
    'line 2: Claude Code does not read a file with a comment',
  ],
  ['claude-code', '.claude.json', '{\n"a": [1,\n]}', 'line 2: Claude Code does not read a file with a trailing comma'],
  [
    'gemini',
    '.gemini/settings.json',
    '// Fine\n{"a": 1,\n}',
    'line 2: Gemini CLI does not read a file with a trailing comma',
  ],
  ['gemini', '.gemini/settings.json', '\ufeff{}', 'line 1: Gemini CLI does not read a file with a byte order mark'],
])('a file that %s would ignore gets no entry (%#)', async (client, file, text, message) => {
  const { pegboard, read } = machine({ [file]: text });
  expect(await pegboard('install', client)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(read(file)).toBe(text);
});

test("Gemini's home and folder trust, and Codex's lack of roots, are taken into account", async () => {
  const elsewhere = tempFolder();
  const { pegboard } = machine({}, { GEMINI_CLI_HOME: elsewhere });
  expect((await pegboard('install', 'gemini')).stdout).toContain('not trusted');
  expect(existsSync(`${elsewhere}/.gemini/settings.json`)).toBe(true);
  expect((await pegboard('install', 'codex')).stdout).toContain('Codex offers no roots');
  expect(await pegboard('doctor', 'codex')).toMatchObject({ code: 1, stdout: expect.stringContaining('no roots') });
});

test('a value that a client would expand reaches the server unchanged, and survives a second install', async () => {
  const name = '$HOME ${HOME} %OS%.db';
  const { home, pegboard, read } = machine({ [name]: '' });
  const database = ['--database', 'shop=sqlite:${SHOP}'];
  await pegboard('install', 'gemini', ...database, '--env', `SHOP=${home}/${name}`);
  expect((await pegboard('install', 'gemini', ...database, '--env', 'OTHER=$1')).stdout).not.toContain('is not set');
  expect(JSON.stringify(JSON.parse(read('.gemini/settings.json')).mcpServers.pegboard.env)).not.toMatch(/[$%]/);
  expect(await pegboard('doctor', 'gemini')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('"shop" answers'),
  });
});

describe('--url', () => {
  let url;
  beforeAll(async () => {
    url = `${(await startHttp()).url}/mcp`;
  });
  const bearer = (reference) => ({ headers: { Authorization: `Bearer \${${reference}}` } });

  test.each([
    ['claude-code', '.claude.json', 'url', { type: 'http', ...bearer('PEGBOARD_TOKEN') }],
    ['vscode', '.vscode/mcp.json', 'url', { type: 'http', ...bearer('env:PEGBOARD_TOKEN') }],
    ['windsurf', '.codeium/windsurf/mcp_config.json', 'serverUrl', bearer('env:PEGBOARD_TOKEN')],
    ['codex', '.codex/config.toml', 'url', { bearer_token_env_var: 'PEGBOARD_TOKEN' }],
    ['gemini', '.gemini/settings.json', 'httpUrl', bearer('PEGBOARD_TOKEN')],
  ])("replaces %s's local entry with one that only names the token", async (client, file, urlKey, rest) => {
    const { pegboard, read } = machine({}, { PEGBOARD_TOKEN: TOKEN });
    const entry = () => Object.values((file.endsWith('.toml') ? parseToml : JSON.parse)(read(file)))[0]?.pegboard;
    await pegboard('install', client, 'notes', '--env', 'PEGBOARD_TOKEN');
    await pegboard('install', client, '--url', url);
    expect(entry()).toEqual({ [urlKey]: url, ...rest });
    expect(await pegboard('doctor', client)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/lists \d+ tools/),
    });
    await pegboard('uninstall', client);
    expect(entry()).toBeUndefined();
  });

  test.each([
    [['--token-variable', 'UNSET'], 'UNSET is not set'],
    [['--token-variable', 'WRONG'], 'refuses the token'],
    [['--oauth'], 'needs a token, and the entry sends none'],
  ])('the doctor finds what is wrong with %j', async (flags, message) => {
    const { pegboard } = machine({}, { WRONG: 'wrong' });
    await pegboard('install', 'cursor', '--url', url, ...flags);
    expect(await pegboard('doctor', 'cursor')).toMatchObject({ code: 1, stdout: expect.stringContaining(message) });
  });

  test("the user's own headers are never shown, and stay only for the same server", async () => {
    const mine = { url, headers: { 'X-Key': 'hunter' }, timeout: 5 };
    const { pegboard, read } = machine({ '.cursor/mcp.json': { mcpServers: { pegboard: mine } } });
    const entry = () => JSON.parse(read('.cursor/mcp.json')).mcpServers.pegboard;
    expect((await pegboard('install', 'cursor', '--url', url)).stdout).not.toContain('hunter');
    expect(entry().headers).toHaveProperty('X-Key');
    await pegboard('install', 'cursor', '--url', 'https://other.invalid', '--oauth');
    expect(entry()).toEqual({ url: 'https://other.invalid/mcp', timeout: 5 });
    await pegboard('install', 'cursor');
    expect(Object.keys(entry())).toEqual(['command', 'args', 'timeout']);
  });

  test.each([
    [['cursor', '--url', 'mcp.invalid'], "takes the server's address"],
    [['cursor', '--url', 'https://ann:hunter@mcp.invalid/mcp'], 'no user, password or query'],
    [['cursor', '--url', 'https://mcp.invalid', '--token-variable', 'hunter'], 'not the token'],
    [['cursor', '--url', 'https://mcp.invalid', '--read-only'], '--read-only is given where the server starts'],
    [['cursor', '--oauth'], 'needs --url'],
    [['claude-desktop', '--url', 'https://mcp.invalid'], 'Connectors'],
  ])('%j is refused', async (args, message) => {
    const { code, stderr } = await machine().pegboard('install', ...args);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
    expect(stderr).not.toContain('hunter');
  });
});
