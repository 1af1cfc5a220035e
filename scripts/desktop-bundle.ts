// Usage: npm run bundle [-- FILE]. Packs the built server as a Claude Desktop bundle, for every platform at once.
import { execSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import project from '../package.json' with { type: 'json' };
import manifest from './desktop-manifest.json' with { type: 'json' };

const PLATFORMS = ['darwin-arm64', 'darwin-x64', 'win32-arm64', 'win32-x64', 'linux-x64'];
/** There is none for Windows. */
const XATTR_PLATFORMS = ['darwin-arm64', 'darwin-x64', 'linux-x64-gnu'];

const bundleFile = path.resolve(process.argv[2] ?? 'pegboard.mcpb');
const stage = mkdtempSync(path.join(tmpdir(), 'pegboard-bundle-'));
const writeJson = (name: string, value: unknown): void =>
  writeFileSync(path.join(stage, name), JSON.stringify(value, null, 2));
const installed = (name: string): string =>
  (JSON.parse(readFileSync(`node_modules/${name}/package.json`, 'utf8')) as { version: string }).version;

try {
  for (const kept of ['dist', 'schemas/meta', 'LICENSE']) cpSync(kept, path.join(stage, kept), { recursive: true });
  const { name, version, description, license } = project;
  const dependencies = Object.fromEntries([
    ...Object.keys(project.dependencies).map((name): [string, string] => [name, installed(name)]),
    ...PLATFORMS.map((platform): [string, string] => [`@vscode/ripgrep-${platform}`, installed('@vscode/ripgrep')]),
    ...PLATFORMS.map((platform): [string, string] => [
      `@duckdb/node-bindings-${platform}`,
      installed('@duckdb/node-api'),
    ]),
    ...XATTR_PLATFORMS.map((platform): [string, string] => [`@napi-rs/xattr-${platform}`, installed('@napi-rs/xattr')]),
  ]);
  writeJson('package.json', { name, version, dependencies });
  writeJson('manifest.json', { ...manifest, version, description, license });
  // --force, as npm would install only this platform's binaries.
  execSync('npm install --force --ignore-scripts --no-package-lock --loglevel=error', { cwd: stage, stdio: 'inherit' });
  writeFileSync(
    path.join(stage, '.mcpbignore'),
    'dist/cache\nnode_modules/@photostructure/sqlite/src\nnode_modules/node-addon-api\n',
  );
  execSync(`mcpb validate "${path.join(stage, 'manifest.json')}"`, { stdio: 'inherit' });
  execSync(`mcpb pack "${stage}" "${bundleFile}"`);
  process.stdout.write(`Wrote ${bundleFile}\n`);
} finally {
  rmSync(stage, { recursive: true, force: true });
}
