import { execFileSync } from 'node:child_process';
import path from 'node:path';

/** Runs the built server through a client's usual first steps, which leaves their compiled code in its cache. */
export function warmCodeCache(folder: string): void {
  const requests = [
    ['initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'build', version: '0' } }],
    ['tools/list', {}],
    ['tools/call', { name: 'read_file', arguments: { path: 'package.json' } }],
    ['tools/call', { name: 'list_directory', arguments: {} }],
    ['tools/call', { name: 'add', arguments: { a: 1, b: 2 } }],
  ] as const;
  const input = requests
    .map(([method, params], id) => JSON.stringify({ jsonrpc: '2.0', id, method, params }))
    .join('\n');
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('PEGBOARD_')));
  execFileSync(process.execPath, [path.join(folder, 'index.js'), folder], { input, env, stdio: 'pipe' });
}
