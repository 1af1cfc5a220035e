import { beforeAll } from '@jest/globals';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { onCleanup, removeAtEnd } from './cleanup.js';
import { tempFolder, writeFiles } from './folders.js';
import { callers, cleanEnv, connect, serverFile } from './server.js';

const PATH_ARGUMENTS = ['path', 'source', 'destination'];

/** All that a folder holds, in the form that `writeFiles` takes. A link is `-> target`. */
export function contentsOf(folder, prefix = '') {
  const entries = readdirSync(folder).flatMap((name) => {
    const file = path.join(folder, name);
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) return [[prefix + name, `-> ${readlinkSync(file)}`]];
    if (!stats.isDirectory()) return [[prefix + name, stats.isFile() ? readFileSync(file, 'utf8') : 'special']];
    const inner = Object.entries(contentsOf(file, `${prefix}${name}/`));
    return inner.length > 0 ? inner : [[`${prefix}${name}/`, '']];
  });
  return Object.fromEntries(entries);
}

/** One server for a whole test file. Each use gives a test a new folder in it, at which its relative paths start. */
export function sharedServer(flags = []) {
  let root, server;
  beforeAll(async () => {
    root = tempFolder();
    server = await connect([root, ...flags]);
  });
  return (files = {}) => {
    const folder = mkdtempSync(path.join(root, 'test-'));
    writeFiles(folder, files);
    const placed = ([key, value]) =>
      PATH_ARGUMENTS.includes(key) && !path.isAbsolute(value)
        ? [key, `${path.basename(folder)}/${value}`]
        : [key, value];
    const inFolder = (call) => (name, args) => call(name, Object.fromEntries(Object.entries(args).map(placed)));
    return {
      root,
      at: (name) => path.join(folder, name),
      contents: () => contentsOf(folder),
      call: inFolder(server.call),
      ok: inFolder(server.ok),
      fails: inFolder(server.fails),
    };
  };
}

/** Starts the server through a program that first limits what it may do. */
export async function connectThrough(wrapper, args, env) {
  const [command, ...rest] = [...wrapper, process.execPath, serverFile, ...args];
  const client = new Client({ name: 'test', version: '0' });
  onCleanup(() => client.close());
  await client.connect(new StdioClientTransport({ command, args: rest, env: cleanEnv(env), stderr: 'ignore' }));
  return callers(client);
}

const works = ([command, ...args]) => spawnSync(command, args).status === 0;
const WITHOUT_ROOT_POWERS = ['setpriv', '--bounding-set=-dac_override,-dac_read_search,-chown,-fowner'];

/** A wrapper under which permissions bind the server, if there is one. */
export function boundByPermissions() {
  if (process.getuid?.() !== 0) return [];
  return works([...WITHOUT_ROOT_POWERS, 'true']) ? WITHOUT_ROOT_POWERS : undefined;
}

/** A folder on a disk of 256 KB, where mounting is allowed. */
export function smallDisk() {
  const folder = tempFolder();
  if (!works(['mount', '-t', 'tmpfs', '-o', 'size=256k', 'tmpfs', folder])) return undefined;
  onCleanup(() => works(['umount', '--lazy', folder]));
  return folder;
}

export const hasOtherDevice = existsSync('/dev/shm') && statSync('/dev/shm').dev !== statSync(tmpdir()).dev;

export function folderOnOtherDevice() {
  return removeAtEnd(mkdtempSync('/dev/shm/pegboard-test-'));
}
