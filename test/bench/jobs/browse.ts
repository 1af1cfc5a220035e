import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { fileURLToPath } from 'node:url';
import { rgPath } from '@vscode/ripgrep';
import { RawClient, startPegboard } from '../client.js';
import { filePeers } from '../file-peers.js';
import { compare, report, slowestPing } from '../measure.js';
import { scratchFolder } from '../scratch.js';

const SOURCE = 'export function total(items) {\n  return items.reduce((sum, { price }) => sum + price, 0);\n}\n'.repeat(
  40,
);

/** `amount` source files, `perFolder` to a folder. The last is the needle, by name and by content. */
function fill(folder, amount, perFolder, contents = SOURCE) {
  for (let index = 0; index < amount; index++) {
    const group = Math.floor(index / perFolder);
    const place =
      perFolder < amount ? path.join(folder, `package-${Math.floor(group / 10)}`, `part-${group % 10}`) : folder;
    if (index % perFolder === 0) mkdirSync(place, { recursive: true });
    if (index < amount - 1) writeFileSync(path.join(place, `module-${index}.js`), contents);
    else writeFileSync(path.join(place, 'needle.js'), `${contents}findTheNeedle();\n`);
  }
  return folder;
}

export default async function browse() {
  const root = scratchFolder();
  const modules = fileURLToPath(new URL('../../../node_modules/', import.meta.url));
  const ours = await startPegboard([root, modules, '--max-result-bytes', '100000']);
  const servers = { pegboard: ours };
  for (const [name, command] of Object.entries(filePeers))
    servers[name] = await new RawClient(command(root)).handshake();
  const onEach = (call) =>
    Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, () => call(server, name)]));

  for (const amount of [300, 3000]) {
    const folder = fill(path.join(root, `list-${amount}`), amount, amount, '');
    const args = (name) => ({ path: folder, ...(name === 'pegboard' && amount > 1000 && { limit: amount }) });
    const list = onEach((server, name) => server.call('list_directory', args(name), 'needle.js'));
    await compare(`List ${amount} entries`, list, { calls: 90_000 / amount, rounds: 9 });
  }

  const searchContent = (job, folder, pattern, expected) => {
    const bare = async () => {
      const args = ['--no-config', '--hidden', '--no-ignore', '--line-number', '--max-columns=400', pattern, '.'];
      const { stdout } = await promisify(execFile)(rgPath, args, { cwd: folder, maxBuffer: Infinity });
      if (!stdout.includes(expected)) throw new Error(`ripgrep did not give ${expected}.`);
    };
    const pegboard = () => ours.call('search_content', { path: folder, pattern }, expected);
    return compare(job, { pegboard, 'bare ripgrep': bare }, { rounds: 9 });
  };
  await searchContent('Search node_modules for a rare word', modules, 'class StdioClientTransport', 'stdio.js');
  await searchContent('Search node_modules for a common word', modules, 'function', 'function');

  let tree;
  for (const amount of [10_000, 100_000]) {
    tree = fill(path.join(root, `tree-${amount}`), amount, 20);
    // agent-infra matches part of a name, and the official server a glob.
    const pattern = (name) => (name === 'agent-infra' ? 'needle' : '**/needle*');
    const find = onEach((server, name) =>
      server.call('search_files', { path: tree, pattern: pattern(name) }, 'needle.js'),
    );
    await compare(`Find by name in ${amount} files`, find, { rounds: amount > 10_000 ? 1 : 5 });
    await searchContent(`Search the contents of ${amount} files`, tree, 'findThe\\w+', 'needle.js');
  }

  const flat = fill(path.join(root, 'flat'), 100_000, 100_000, '');
  for (const [job, tool, args, expected] of [
    ['listing 100000 entries by size', 'list_directory', { path: flat, sortBy: 'size' }, 'needle.js'],
    ['a tree of 100000 files', 'directory_tree', { path: tree }, 'package-0/'],
    ['finding by name in 100000 files', 'search_files', { path: tree, pattern: 'needle' }, 'needle.js'],
    ['finding all of 100000 names in one folder', 'search_files', { path: flat, pattern: '*.js' }, 'module-0.js'],
    ['a search that matches in 100000 files', 'search_content', { path: tree, pattern: 'price' }, 'in 100,000 files'],
  ]) {
    report(`Slowest ping during ${job}`, { pegboard: await slowestPing(ours, () => ours.call(tool, args, expected)) });
  }
  report('Peak memory', { pegboard: ours.megabytes('VmHWM') }, 'MB');
}
