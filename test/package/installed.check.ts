// Installs from the registry, so `npm test` leaves it out. Run it with: npm run test:package
import { getMcpConfigForManifest } from '@anthropic-ai/mcpb';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { DatabaseSync } from '@photostructure/sqlite';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { desktopHost, SHOUT_TOOL } from '../support/desktop-host.js';
import { docx, paragraph, pdf } from '../support/documents.js';
import { tempFolder } from '../support/folders.js';
import { cleanEnv, projectFolder } from '../support/server.js';

const MINUTES = 60_000;
const sh = (program, args, options) => execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe', ...options });
const json = (file) => JSON.parse(readFileSync(file, 'utf8'));

let tarball;
beforeAll(() => {
  const folder = tempFolder();
  sh('npm', ['pack', '--pack-destination', folder], { cwd: projectFolder });
  tarball = `${folder}/${readdirSync(folder)[0]}`;
}, 2 * MINUTES);

/** `start` gives the command for a folder of notes. Each call needs a different part of the package. */
function expectMainJob(start) {
  const notes = tempFolder({
    'a.txt': 'needle',
    'b.pdf': pdf([['From a PDF']]),
    'c.docx': docx(paragraph('From Word')),
  });
  const tools = tempFolder(SHOUT_TOOL);
  const database = new DatabaseSync(`${notes}/shop.db`);
  database.exec("create table items as select 'teapot' as name");
  database.close();
  const calls = [
    ['write_file', { path: 'new.md', content: 'written' }, 'new.md'],
    ['read_file', { path: 'new.md' }, 'written'],
    ['search_content', { pattern: 'needle' }, 'a.txt'],
    ['read_file', { path: 'b.pdf' }, 'From a PDF'],
    ['read_file', { path: 'c.docx' }, 'From Word'],
    ['query_database', { sql: 'select name from items' }, 'teapot'],
    ['query_files', { tables: [{ path: 'shop.db' }], sql: 'select upper(name) from shop' }, 'TEAPOT'],
    ['shout', { text: 'typed' }, 'TYPED'],
  ];
  const input = calls
    .map(([name, args], id) =>
      JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } }),
    )
    .join('\n');
  const { command, args, env } = start(notes);
  const output = sh(command, [...args, '--tools', tools, '--database', `shop=sqlite:${notes}/shop.db`], {
    input,
    env: cleanEnv(env),
    cwd: '/',
  });
  const results = output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .sort((a, b) => a.id - b.id)
    .map(({ result }) => result);
  expect(results).toEqual(
    calls.map(([, , text]) => ({ content: [{ type: 'text', text: expect.stringContaining(text) }] })),
  );
}

describe.each([
  ['the tarball', () => tarball],
  ['a git URL', () => `git+file://${projectFolder}`],
])('installed from %s', (_, source) => {
  let folder;
  beforeAll(() => {
    folder = tempFolder({ 'package.json': {} });
    sh('npm', ['install', source()], { cwd: folder });
  }, 10 * MINUTES);

  test.each(['pegboard', 'mcp-server-pegboard'])('%s runs the main job', (bin) => {
    expectMainJob((notes) => ({ command: `${folder}/node_modules/.bin/${bin}`, args: [notes] }));
  });

  test('it holds only what it needs, and the notices of what it bundles', () => {
    const installed = `${folder}/node_modules/mcp-server-pegboard`;
    expect(readdirSync(installed).sort()).toEqual(['LICENSE', 'README.md', 'dist', 'package.json', 'schemas']);
    expect(readFileSync(`${installed}/dist/NOTICES.txt`, 'utf8')).toMatch(
      /GeoNames[^]*@modelcontextprotocol\/sdk[^]*\najv /,
    );
  });
});

test(
  "an entry written through npx outlives npx's cache",
  () => {
    const home = tempFolder();
    const state = tempFolder();
    const cache = tempFolder();
    // npm needs the real home for its registry settings, so the entry goes to a project.
    sh('npx', ['--yes', '--cache', cache, '--package', tarball, 'pegboard', 'install', 'vscode'], {
      cwd: home,
      env: { ...process.env, PEGBOARD_STATE_DIR: state },
    });
    rmSync(cache, { recursive: true });
    const { command, args } = json(`${home}/.vscode/mcp.json`).servers.pegboard;
    expectMainJob((notes) => ({ command, args: [...args, notes] }));
  },
  5 * MINUTES,
);

function unpackedBundle(name, ...flags) {
  const folder = tempFolder();
  sh('npm', ['run', 'bundle', '--', `${folder}/pegboard.mcpb`, ...flags], { cwd: projectFolder });
  sh('npx', ['mcpb', 'unpack', `${folder}/${name}`, `${folder}/unpacked`], { cwd: projectFolder });
  return `${folder}/unpacked`;
}

test(
  'the Claude Desktop bundle is valid, and runs as its manifest says in a host that is not Node',
  async () => {
    const extensionPath = unpackedBundle('pegboard.mcpb');
    const settings = {
      manifest: json(`${extensionPath}/manifest.json`),
      extensionPath,
      systemDirs: {},
      pathSeparator: '/',
    };
    const { command, args, env } = await getMcpConfigForManifest({ ...settings, userConfig: { folders: ['NOTES'] } });
    expectMainJob((notes) => ({
      command,
      args: args.map((arg) => arg.replace('NOTES', notes)),
      env: { ...env, ...desktopHost().env },
    }));
  },
  5 * MINUTES,
);

test(
  "a bundle for another platform holds that platform's binaries and no others",
  () => {
    const bundle = unpackedBundle('pegboard-darwin-arm64.mcpb', '--platform', 'darwin-arm64');
    const binaries = readdirSync(bundle, { recursive: true }).filter((file) => /\.node$|\/rg(\.exe)?$/.test(file));
    expect(binaries.sort()).toEqual(
      ['@duckdb', '@napi-rs', '@photostructure', '@vscode'].map((scope) =>
        expect.stringMatching(`${scope}/.*darwin-arm64`),
      ),
    );
    expect(json(`${bundle}/manifest.json`).compatibility.platforms).toEqual(['darwin']);
  },
  5 * MINUTES,
);

test('server.json names this package and version', () => {
  const { name, version, mcpName } = json(`${projectFolder}/package.json`);
  expect(json(`${projectFolder}/server.json`)).toMatchObject({
    name: mcpName,
    version,
    packages: [{ identifier: name, version }],
  });
});
