import { spawnSync } from 'node:child_process';
import { chownSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, mkdtempSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { tempFolder } from './folders.js';
import { serverFile } from './server.js';
import { connectThrough } from './workspace.js';

export const isRoot = process.getuid?.() === 0;
export const NOBODY = 65534;
const AS_NOBODY = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
const xattr = process.platform === 'linux' ? createRequire(import.meta.url)('@napi-rs/xattr') : undefined;

export const setAcl = (file, acl) => spawnSync('setfacl', ['-m', acl, file]).status === 0;
export const setAttribute = (file, name, value) => xattr.setAttributeSync(file, name, value);

export const hasAcls = (() => {
  const folder = mkdtempSync(path.join(tmpdir(), 'pegboard-test-'));
  const works = xattr !== undefined && setAcl(folder, 'user:1234:r');
  rmSync(folder, { recursive: true });
  return works;
})();

/** Whether the tests can make others' files, and start the server as a user without privileges. */
export const canBeNobody =
  isRoot && spawnSync(AS_NOBODY[0], [...AS_NOBODY.slice(1), process.execPath, '--check', serverFile]).status === 0;

export function connectAsNobody(folder, state = tempFolder()) {
  chownSync(state, NOBODY, NOBODY);
  return connectThrough(AS_NOBODY, [folder], { PEGBOARD_STATE_DIR: state });
}

/** The environment of a server that cannot load its library for extended attributes, as on Windows. */
export function withoutXattr() {
  const preload = `const Module = require('node:module'), load = Module._load;
    Module._load = (name, ...rest) => { if (name === '@napi-rs/xattr') throw new Error('No binary.'); return load(name, ...rest); };`;
  return { NODE_OPTIONS: `--require ${path.join(tempFolder({ 'preload.cjs': preload }), 'preload.cjs')}` };
}

/** A path's mode, owner, ACL and extended attributes. */
export function accessOf(file) {
  const { mode, uid, gid } = lstatSync(file);
  const names = xattr?.listAttributesSync(file).sort() ?? [];
  const attributes = names.map((name) => `${name}=${xattr.getAttributeSync(file, name)?.toString('hex')}`);
  return { mode: mode.toString(8), uid, gid, attributes };
}

/** All about a folder's entries but their times, by relative path. `sameAs` is the first name of a hard-linked file. */
export function snapshotOf(folder, prefix = '', firstNames = new Map()) {
  const entries = readdirSync(folder)
    .sort()
    .flatMap((name) => {
      const [file, key] = [path.join(folder, name), prefix + name];
      const stats = lstatSync(file);
      const entry = accessOf(file);
      if (stats.isDirectory())
        return [[key, { ...entry, type: 'folder' }], ...Object.entries(snapshotOf(file, `${key}/`, firstNames))];
      if (stats.isSymbolicLink()) return [[key, { ...entry, type: 'link', target: readlinkSync(file) }]];
      if (!stats.isFile()) return [[key, { ...entry, type: 'special' }]];
      if (!firstNames.has(stats.ino)) firstNames.set(stats.ino, key);
      const links = { names: stats.nlink, sameAs: firstNames.get(stats.ino) };
      return [[key, { ...entry, type: 'file', text: readFileSync(file, 'utf8'), ...links }]];
    });
  return Object.fromEntries(entries);
}
