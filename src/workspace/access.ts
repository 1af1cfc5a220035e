import { accessSync, chmodSync, lchownSync, lstatSync, type Stats } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { lazy } from '../core/concurrency.js';
import { messageOf } from '../core/errors.js';

/** Extended attributes, with their values in base64. On Linux, ACLs are among them. */
type Attributes = Record<string, string>;

/** A file's owner, group, mode and extended attributes. */
export interface FileAccess {
  uid: number;
  gid: number;
  mode: number;
  /** Absent where they cannot be read. */
  attributes?: Attributes;
}

/** The kernel's signatures of a file's contents, which would be wrong on any other file. */
const SIGNATURES = ['security.ima', 'security.evm'];

/** There is no binary for Windows, and a host with library validation refuses to load the one for macOS. */
const loadXattr = lazy(() => import('@napi-rs/xattr').catch(() => undefined));

/** Whether `accessOf` sees all that decides access. Only Linux shows ACLs as extended attributes. */
export async function canReadAcls(): Promise<boolean> {
  return process.platform === 'linux' && (await loadXattr()) !== undefined;
}

export async function accessOf(real: string, stats: Stats = lstatSync(real)): Promise<FileAccess> {
  const attributes = stats.isSymbolicLink() ? {} : await attributesOf(real);
  return { uid: stats.uid, gid: stats.gid, mode: stats.mode & 0o7777, attributes };
}

async function attributesOf(real: string): Promise<Attributes | undefined> {
  const xattr = await loadXattr();
  if (!xattr) return undefined;
  try {
    const names = xattr.listAttributesSync(real).filter((name) => !SIGNATURES.includes(name));
    const values = names.map((name) => xattr.getAttributeSync(real, name));
    if (values.includes(null)) return undefined;
    return Object.fromEntries(names.map((name, index) => [name, values[index]!.toString('base64')]));
  } catch (error) {
    // A disk without extended attributes has none to lose. The library gives no error code.
    return messageOf(error).includes('not supported') ? {} : undefined;
  }
}

/**
 * Returns whether everything was set. If the group or the ACL was not, the mode is narrowed so that nobody gains
 * access.
 */
export async function setAccess(real: string, wanted: FileAccess): Promise<boolean> {
  const stats = lstatSync(real);
  const now = await accessOf(real, stats);
  const hasOwners = now.uid === wanted.uid && now.gid === wanted.gid;
  if (stats.isSymbolicLink()) return hasOwners || succeeds(() => lchownSync(real, wanted.uid, wanted.gid));
  const hasAttributes = !wanted.attributes || isDeepStrictEqual(now.attributes, wanted.attributes);
  if (hasOwners && hasAttributes) return now.mode === wanted.mode || succeeds(() => chmodSync(real, wanted.mode));

  // Owner-only while the steps run, and writable, which setting an attribute requires.
  succeeds(() => chmodSync(real, stats.isDirectory() ? 0o700 : 0o600));
  const hasGroup = now.gid === wanted.gid || succeeds(() => lchownSync(real, -1, wanted.gid));
  const hasOwner = now.uid === wanted.uid || succeeds(() => lchownSync(real, wanted.uid, -1));
  const failed = wanted.attributes ? await setAttributes(real, wanted.attributes) : [];
  let { mode } = wanted;
  if (!hasOwner) mode &= ~0o4000;
  if (!hasGroup) mode &= ~0o2070 | ((mode & 0o007) << 3);
  if (failed.some((name) => name.startsWith('system.'))) mode &= ~0o077;
  return succeeds(() => chmodSync(real, mode)) && hasOwner && hasGroup && failed.length === 0;
}

/** Also removes attributes that are not wanted, such as an inherited ACL. Returns the names for which it failed. */
async function setAttributes(real: string, wanted: Attributes): Promise<string[]> {
  const [xattr, now] = [await loadXattr(), (await attributesOf(real)) ?? {}];
  if (!xattr) return Object.keys(wanted);
  const names = Object.keys({ ...now, ...wanted }).filter((name) => now[name] !== wanted[name]);
  // An ACL sets the mode too, and may take away the right to write the other attributes.
  names.sort((a, b) => Number(a.startsWith('system.')) - Number(b.startsWith('system.')));
  return names.filter((name) => {
    const value = wanted[name];
    if (value === undefined) return !succeeds(() => xattr.removeAttributeSync(real, name));
    return !succeeds(() => xattr.setAttributeSync(real, name, Buffer.from(value, 'base64')));
  });
}

/** `mode` without the group's bits, or the others' bits, where it lets them read and `limit` does not. */
export function noWiderThan(mode: number, limit: number): number {
  const closed = mode & ~limit;
  return mode & ~(closed & 0o040 ? 0o070 : 0) & ~(closed & 0o004 ? 0o007 : 0);
}

export function isPermitted(real: string, right: number): boolean {
  return succeeds(() => accessSync(real, right));
}

/** For calls that may fail harmlessly: not every user may chown, and not every file system has modes or attributes. */
export function succeeds(call: () => void): boolean {
  try {
    call();
    return true;
  } catch {
    return false;
  }
}
