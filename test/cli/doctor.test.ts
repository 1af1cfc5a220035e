import { expect, test } from '@jest/globals';
import { chmodSync, existsSync } from 'node:fs';
import { stableNode } from '../../src/cli/clients/stable-paths.js';
import { tempFolder, writeFiles } from '../support/folders.js';
import { onCleanup } from '../support/cleanup.js';
import { listen } from '../support/loopback.js';
import { startHttp } from '../support/http.js';
import { run, serverFile } from '../support/server.js';

const node = process.execPath;

async function doctor(entryFor, file = '.codeium/windsurf/mcp_config.json') {
  const home = tempFolder({
    'old/node': '#!/bin/sh\necho v18.20.4\n',
    'noisy.cjs': 'console.log("Welcome!")',
    'crash/index.js': 'throw new Error("Half built")',
    'tools/broken.json': '{\n  "description": "Lacks its x-tool.",\n  "type": "object"\n}',
  });
  chmodSync(`${home}/old/node`, 0o755);
  writeFiles(home, { [file]: { mcpServers: { pegboard: entryFor(home) } } });
  return { home, ...(await run(['doctor'], { cwd: home, env: { HOME: home } })) };
}

test.each([
  [
    'a program that is not on a bare PATH',
    () => ({ command: 'pegboard' }),
    /cannot find the program "pegboard"\.\s+Fix: .*pegboard install windsurf/,
  ],
  [
    'an old Node',
    (home) => ({ command: `${home}/old/node`, args: [serverFile] }),
    /Node v18\.20\.4.*\s+Fix: Install a newer Node/,
  ],
  ['a missing build', (home) => ({ command: node, args: [`${home}/dist/index.js`] }), /is missing\.\s+Fix: .*npm ci/],
  ['a crash', (home) => ({ command: node, args: [`${home}/crash/index.js`] }), /code 1 before it listed[^]*Half built/],
  ['a mistyped flag', () => ({ command: node, args: [serverFile, '--readonly'] }), /Did you mean --read-only/],
  [
    'a missing folder',
    (home) => ({ command: node, args: [serverFile, `${home}/gone`] }),
    /gone does not exist\.\s+Fix: Make it/,
  ],
  ['a relative folder', () => ({ command: node, args: [serverFile, 'notes'] }), /"notes" is relative/],
  [
    'a bad tool file',
    (home) => ({ command: node, args: [serverFile, '--tools', `${home}/tools`] }),
    /broken\.json:\d[^]*x-tool/,
  ],
  [
    'a database that is down',
    (home) => ({ command: node, args: [serverFile, '--database', `shop=sqlite:${home}/gone.db`] }),
    /"shop" does not work.*gone\.db[^]*Fix:/,
  ],
  [
    'noise on stdout',
    (home) => ({ command: node, args: [serverFile], env: { NODE_OPTIONS: `-r ${home}/noisy.cjs` } }),
    /prints on stdout.*Welcome!/,
  ],
])('%s is named, with its fix', async (_, entryFor, message) => {
  const { code, stdout } = await doctor(entryFor);
  expect(stdout).toMatch(message);
  expect(code).toBe(1);
});

test("a project's own entry is not run unasked", async () => {
  const { home, stdout } = await doctor(() => ({ command: 'touch', args: ['ran'] }), '.mcp.json');
  expect(stdout).toContain('If you trust the project, run: pegboard doctor claude-code');
  expect(existsSync(`${home}/ran`)).toBe(false);
});

test.each([[['--tools', 'tools']], [['--database=a=sqlite:a.db']], [['call', 'greet']], [['--audit-log', 'made']]])(
  "nor is a project's entry that starts this server with %j",
  async (args) => {
    const command = stableNode(process.env);
    const entryWith = (args) => () => ({ command, args: [serverFile, ...args] });
    expect((await doctor(entryWith([]), '.mcp.json')).stdout).toContain('It starts and lists');
    expect((await doctor(entryWith(args), '.mcp.json')).stdout).toContain('was not started');
  },
);

test('with no entry anywhere, it says where it looked and how to add one', async () => {
  expect(await run(['doctor'], { cwd: tempFolder() })).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/config\.toml[^]*pegboard install/),
  });
});

test("a project's remote entry is not contacted unasked", async () => {
  const { origin, requests, close } = await listen(() => ({}));
  onCleanup(close);
  const { stdout } = await doctor(
    () => ({ type: 'http', url: `${origin}/mcp`, headers: { a: '${HOME}' } }),
    '.mcp.json',
  );
  expect(stdout).toContain('was not contacted');
  expect(requests).toEqual([]);
});

test('an entry in a file that its client would ignore does not pass', async () => {
  const entry = JSON.stringify({ command: node, args: [serverFile] });
  const home = tempFolder({ '.claude.json': `{"mcpServers": {\n"pegboard": ${entry},\n}}` });
  expect(await run(['doctor'], { cwd: home, env: { HOME: home } })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('line 2: Claude Code does not read a file with a trailing comma'),
  });
});

test('a reference that Gemini CLI would expand to nothing does not pass', async () => {
  const entryFor = (home) => ({
    command: node,
    args: [serverFile],
    env: { PEGBOARD_DATABASE: 'shop=sqlite:${FOLDER}/empty.db', FOLDER: home },
  });
  const home = tempFolder({ 'empty.db': '' });
  writeFiles(home, { '.gemini/settings.json': { mcpServers: { pegboard: entryFor(home) } } });
  expect((await run(['doctor'], { cwd: tempFolder(), env: { HOME: home } })).stdout).toContain('"shop" does not work');
});

test.each([
  ['query_database', 'empty.db', 0, '"shop" answers'],
  ['query_database', 'gone.db', 1, 'gone.db'],
  ['query_database,describe_database', 'empty.db', 0, '"shop" was not tried'],
])('with %s disabled, %s gives exit code %i', async (disabled, file, code, text) => {
  const database = `shop=sqlite:${tempFolder({ 'empty.db': '' })}/${file}`;
  const args = [serverFile, '--database', database, '--disable', disabled];
  expect(await doctor(() => ({ command: node, args }))).toMatchObject({ code, stdout: expect.stringContaining(text) });
});

async function doctorOfProxy(answer) {
  const { origin, close } = await listen(answer);
  onCleanup(close);
  return doctor(() => ({ serverUrl: `${origin}/mcp` }));
}

test.each([
  [502, 'Bad Gateway', /status 502.*\s+Fix: Show this to whoever runs/],
  [403, JSON.stringify({ error: { message: 'No\u001b scope.' } }), /status 403.* No {2}scope\./],
  [404, '', /Fix: With the address of \/mcp/],
])("a remote server's status %i is explained", async (status, body, message) => {
  const found = await doctorOfProxy((_, response) => response.writeHead(status).end(body));
  expect(found).toMatchObject({ code: 1, stdout: expect.stringMatching(message) });
});

test.each([
  [true, 0, 'asks for a sign-in, which is left to the client'],
  [false, 1, 'proxy must pass on /.well-known'],
])('a sign-in passes only if the OAuth metadata is served: %s', async (isServed, code, text) => {
  const found = await doctorOfProxy(({ url: { origin, pathname } }, response) => {
    const challenge = { 'www-authenticate': `Bearer resource_metadata="${origin}/metadata"` };
    if (pathname === '/mcp') return response.writeHead(401, challenge).end();
    return isServed ? { resource: `${origin}/mcp` } : response.writeHead(404).end();
  });
  expect(found).toMatchObject({ code, stdout: expect.stringContaining(text) });
});

test('a sign-in at another address than the public one does not pass', async () => {
  const { origin, close } = await listen(() => ({}));
  onCleanup(close);
  const { url } = await startHttp(['--oauth-issuer', origin, '--public-url', 'https://mcp.team.test/mcp']);
  expect(await doctor(() => ({ serverUrl: `${url}/mcp` }))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('--public-url is https://mcp.team.test/mcp'),
  });
});

test("names a tool's file by its whole path", async () => {
  const { home, stdout } = await doctor((home) => ({
    command: process.execPath,
    args: [serverFile, '--tools', `${home}/tools`],
  }));
  expect(stdout).toContain(` ${home}/tools/broken.json:`);
});
