import { lstatSync, opendirSync, readlinkSync, realpathSync, type Dirent } from 'node:fs';
import path, { type PlatformPath } from 'node:path';
import { fileURLToPath } from 'node:url';
import { attempt, codeOf, messageOf, ToolError } from '../core/errors.js';
import type { ResolvedPath } from '../core/paths.js';
import { count, quote } from '../core/text.js';

const MAX_PATH_LENGTH = 4096;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d\xb9\xb2\xb3]) *(\.|$)/i;

export function expandHome(typed: string, home: string): string {
  return typed.replace(/^~(?=$|[\\/])/, () => home);
}

/**
 * The absolute form of a typed path, found without touching the disk. `folders` are the allowed folders and their
 * aliases. A relative path starts at the first.
 */
export function absolutePath(typed: string, folders: string[], home: string, platform: PlatformPath = path): string {
  const refuse = (reason: string): never => {
    throw new ToolError('invalid_arguments', `${quote(typed)} cannot be used as a path: ${reason}.`);
  };
  if (typed.length > MAX_PATH_LENGTH) refuse(`it is longer than ${count(MAX_PATH_LENGTH, 'character')}`);
  if (typed.includes('\0')) refuse('it holds a NUL character');
  if (/^file:\/\//i.test(typed)) return absolutePath(pathOfUri(typed, platform.sep !== '/'), folders, home, platform);
  if (platform.sep === '/') {
    // As from a client on Windows, with the server in WSL or a container.
    if (/^[a-z]:[\\/]/i.test(typed)) refuse('it is a Windows path, and this system has no drive letters');
    return platform.resolve(folders[0] ?? '', expandHome(typed, home));
  }

  const plain = typed.replace(/^\\\\\?\\UNC\\/i, '\\\\').replace(/^(\\\\\?\\|\/)(?=[a-z]:)/i, '');
  const absolute = platform.resolve(folders[0] ?? '', expandHome(plain, home));
  const { root } = platform.parse(absolute);
  // Merely looking at a share sends the user's credentials to its server.
  if (root.startsWith('\\\\') && !folders.some((folder) => isInside(root, folder, platform))) {
    refuse('it is on a share or device that holds no allowed folder');
  }
  for (const name of absolute.slice(root.length).split('\\')) {
    if (WINDOWS_DEVICE.test(name)) refuse(`${quote(name)} is the name of a device on Windows`);
    if (/[<>:"|?*]|[. ]$/.test(name)) refuse('a name on Windows cannot hold <>:"|?* or end in a dot or a space');
  }
  return absolute;
}

/** Whether `inner` is `folder` or lies in it. Both are real paths, so only a Windows root may differ in case. */
export function isInside(folder: string, inner: string, platform: PlatformPath = path): boolean {
  const { sep } = platform;
  const asPrefix = (real: string): string => {
    const rooted = sep === '/' ? real : real.replace(/^(.:|\\\\[^\\]+\\[^\\]+)/, (root) => root.toLowerCase());
    return rooted.endsWith(sep) ? rooted : rooted + sep;
  };
  return asPrefix(inner).startsWith(asPrefix(folder));
}

/**
 * Case-folds and Unicode-normalises a path, with forward slashes, so that paths which any file system treats as the
 * same compare equal. Variables named `folded` hold its result.
 */
export function foldPath(anyPath: string, platform: PlatformPath = path): string {
  const slashed = platform.sep === '/' ? anyPath : anyPath.replaceAll('\\', '/');
  if (!/[^ -~]/.test(slashed)) return slashed.toLowerCase();
  // APFS takes "ſ" for "s" and "ß" for "ss", and HFS+ skips invisible characters.
  return slashed
    .replace(/\p{DI}/gu, '')
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .normalize();
}

/** A name in NFC with plain spaces, as typed: macOS decomposes accents, and names screenshots with a narrow space. */
export function normalizeName(name: string): string {
  return /[^ -~]/.test(name) ? name.normalize().replace(/\p{Zs}/gu, ' ') : name;
}

/** `isInside` for folded paths. */
export function covers(folder: string, inner: string): boolean {
  return (
    inner.startsWith(folder) && (inner.length === folder.length || inner[folder.length] === '/' || folder.endsWith('/'))
  );
}

/** Whether any folded path of one list equals, holds or lies in one of the other. */
export function overlap(some: string[], others: string[]): boolean {
  return some.some((one) => others.some((other) => covers(one, other) || covers(other, one)));
}

const MAX_LINKS = 40;
/** A scan for a similar name blocks the event loop, and one call may need fifty of them. */
const MAX_SCANNED_ENTRIES = 2000;
const MAX_NAME_LENGTH = 255;

/**
 * Like `realpath`, but the path need not exist: a dangling link resolves to its target. With `keepLink`, a link in the
 * last component is not followed. Returns undefined for a loop of links.
 */
export function realPath(absolute: string, { keepLink = false } = {}): string | undefined {
  let linksLeft = MAX_LINKS;

  function follow(wanted: string, keep = false): string | undefined {
    const isKept = keep && attempt(() => lstatSync(wanted).isSymbolicLink());
    const real = isKept ? undefined : attempt(() => realpathSync.native(wanted));
    if (real !== undefined) return real;
    if (path.dirname(wanted) === wanted) return wanted;
    const parent = follow(path.dirname(wanted));
    if (parent === undefined) return undefined;
    const entry = path.join(parent, nameOnDisk(parent, path.basename(wanted)));
    const target = attempt(() => readlinkSync(entry));
    if (target === undefined) return attempt(() => realpathSync.native(entry)) ?? entry;
    if (keep) return entry;
    return linksLeft-- > 0 ? follow(path.resolve(parent, target)) : undefined;
  }

  return follow(absolute, keepLink);
}

/** Refuses a path in which a link has replaced a folder since it passed the fence. */
export function confirmUnmoved({ real, shown, access }: ResolvedPath): void {
  if (realPath(real, { keepLink: access === 'entry' }) === real) return;
  throw new ToolError('conflict', `The place of ${quote(shown)} changed during the call.`, 'Try again.');
}

/** A folder's entries, unless it has too many to scan at once or cannot be read. */
export function entriesIfFew(folder: string): Dirent[] | undefined {
  return attempt(() => {
    const open = opendirSync(folder, { bufferSize: 256 });
    try {
      const entries: Dirent[] = [];
      for (let entry; (entry = open.readSync());) if (entries.push(entry) > MAX_SCANNED_ENTRIES) return undefined;
      return entries;
    } finally {
      open.closeSync();
    }
  });
}

/** The one name in `folder` that differs from `typed` only in Unicode form or kind of space, or else `typed`. */
function nameOnDisk(folder: string, typed: string): string {
  if (!/[^!-~]/.test(typed) || typed.length > MAX_NAME_LENGTH) return typed;
  const wanted = normalizeName(typed);
  const exists = (name: string): unknown =>
    attempt(() => lstatSync(path.join(folder, name), { throwIfNoEntry: false }));
  const index = nameIndexOf(folder);
  const [only, another] = [...(index ? (index.get(wanted) ?? []) : unicodeVariants(wanted))].filter(exists);
  return only !== undefined && another === undefined ? only : typed;
}

/** A folder's names, by their normalised form. Some may since have been removed. */
type NameIndex = Map<string, Set<string>>;

/** By folder, and only until the next tick, so that the new names of a batch share one scan. */
const nameIndexes = new Map<string, NameIndex | undefined>();

/** Undefined where `entriesIfFew` is. */
function nameIndexOf(folder: string): NameIndex | undefined {
  if (nameIndexes.has(folder)) return nameIndexes.get(folder);
  if (nameIndexes.size === 0) process.nextTick(forgetNames);
  const index = entriesIfFew(folder)?.reduce<NameIndex>((index, { name }) => addName(index, name), new Map());
  nameIndexes.set(folder, index);
  return index;
}

function addName(index: NameIndex, name: string): NameIndex {
  const key = normalizeName(name);
  return index.set(key, (index.get(key) ?? new Set<string>()).add(name));
}

/** Call it when this process has put something at `real`, so that `realPath` sees that within the same tick. */
export function noteName(real: string): void {
  for (const folder of nameIndexes.keys()) if (isInside(real, folder)) nameIndexes.delete(folder);
  const index = nameIndexes.get(path.dirname(real));
  if (index) addName(index, path.basename(real));
}

/** Makes `realPath` scan folders afresh, to see what other processes have done within this tick. */
export function forgetNames(): void {
  nameIndexes.clear();
}

/** The name in NFC and NFD, with one or all of its spaces replaced by another kind of space. */
function unicodeVariants(name: string): string[] {
  const spaces = [...name.matchAll(/ /g)].map(({ index }) => index);
  const respaced = ['\u00a0', '\u202f', '\u3000'].flatMap((space) => [
    name.replaceAll(' ', space),
    ...spaces.map((index) => name.slice(0, index) + space + name.slice(index + 1)),
  ]);
  return [...new Set([name, ...respaced].flatMap((variant) => [variant, variant.normalize('NFD')]))];
}

/**
 * The path that a `file:` URI names. People write `file://notes.txt` for a relative path, so what stands in the host's
 * place begins one, except where it can be a server: on Windows, before the name of a share.
 */
export function pathOfUri(uri: string, windows = process.platform === 'win32'): string {
  // A {+path} template leaves ? and # as they are, and to drop what follows them would name another file.
  // A URL parser would also drop line breaks, tabs and a last space.
  const whole = uri.replace(/[?#\s]/g, encodeURIComponent);
  // Filling that template with an absolute path gives a fourth slash. On Windows it begins a share.
  const rooted = whole.replace(/^file:\/{4,}/i, windows ? 'file://' : 'file:///');
  const [, host, rest] = /^file:\/\/([^/]+)(.*)$/is.exec(rooted) ?? [];
  const isRelative =
    host !== undefined && !/^(localhost|[a-z]:.*)$/i.test(host) && !(windows && rest && !/^[.~]+$/.test(host));
  try {
    return isRelative ? decodeURIComponent(host + rest) : fileURLToPath(rooted, { windows });
  } catch (error) {
    const reason = codeOf(error) ? messageOf(error) : 'its percent-encoding is broken (write a % as %25)';
    throw new ToolError('invalid_arguments', `${quote(uri)} does not name a file: ${reason}.`);
  }
}
