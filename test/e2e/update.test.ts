import { expect, test } from '@jest/globals';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { onCleanup } from '../support/cleanup.js';
import { tempFolder } from '../support/folders.js';
import { callers, cleanEnv, projectFolder } from '../support/server.js';
import { moduleTool } from '../support/tool-files.js';

function install() {
  const dist = path.join(tempFolder(), 'dist');
  cpSync(path.join(projectFolder, 'dist'), dist, { recursive: true });
  symlinkSync(path.join(projectFolder, 'node_modules'), path.join(dist, '..', 'node_modules'), 'junction');
  const scripts = readdirSync(dist).filter((name) => name.endsWith('.js'));
  return { dist, server: path.join(dist, 'index.js'), scripts: scripts.map((name) => path.join(dist, name)) };
}

test('a release copied over an older one runs its own code, though the files keep their names and lengths', () => {
  const { server, scripts } = install();
  const greet = () =>
    execFileSync(process.execPath, [server, 'call', 'greet', '--arg', 'name=Ann'], { env: cleanEnv() }).toString();
  expect(greet()).toContain('Hello');
  for (const file of scripts) writeFileSync(file, readFileSync(file, 'utf8').replaceAll('Hello', 'Howdy'));
  expect(greet()).toContain('Howdy');
});

test.each([
  ['removed', (dist) => rmSync(dist, { recursive: true }), ['analyze_csv_file', 'read_file', 'own']],
  ['copied over', (dist) => writeFileSync(path.join(dist, 'build-id'), 'another'), ['own']],
])('a server whose files were %s says to restart', async (_, update, tools) => {
  const { dist, server } = install();
  const folder = tempFolder({ 'a.txt': 'a', 'b.bin': Buffer.from([0, 1]) });
  const own = tempFolder(moduleTool('own', 'export default () => "ran";', { args: { path: 'string' } }));
  const client = new Client({ name: 'test', version: '0' });
  onCleanup(() => client.close());
  const args = [server, folder, '--tools', own];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: cleanEnv(), stderr: 'ignore' }),
  );
  const { ok, fails } = callers(client);
  await ok('read_file', { path: 'a.txt' });
  update(dist);
  for (const tool of tools) expect(await fails(tool, { path: 'b.bin' })).toMatch(/has been updated.*must restart it/);
  expect(await ok('read_file', { path: 'a.txt' })).toBe('a');
});
