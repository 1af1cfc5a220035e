import path, { type PlatformPath } from 'node:path';
import { ToolError } from '../core/errors.js';
import { count, quote } from '../core/text.js';

const LONGEST_PATH = 4096;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i;

export function expandHome(typed: string, home: string): string {
  return typed.replace(/^~(?=$|[\\/])/, () => home);
}

/**
 * The absolute form of a typed path, found without touching the disk. `folders` are the allowed ones in each of their
 * spellings, and a relative path starts at the first.
 */
export function absolutePath(typed: string, folders: string[], home: string, platform: PlatformPath = path): string {
  const refuse = (reason: string): never => {
    throw new ToolError('invalid_arguments', `${quote(typed)} cannot be used as a path: ${reason}.`);
  };
  if (typed.length > LONGEST_PATH) refuse(`it is longer than ${count(LONGEST_PATH, 'character')}`);
  if (typed.includes('\0')) refuse('it holds a NUL character');
  if (/^file:\/\//i.test(typed)) refuse('it is a URI. Give the plain path');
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
  const spell = (real: string): string => {
    const rooted = sep === '/' ? real : real.replace(/^(.:|\\\\[^\\]+\\[^\\]+)/, (root) => root.toLowerCase());
    return rooted.endsWith(sep) ? rooted : rooted + sep;
  };
  return spell(inner).startsWith(spell(folder));
}

/** One spelling, with forward slashes, for all the paths that some file system takes for the same. */
export function fold(anyPath: string, platform: PlatformPath = path): string {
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

/** As a keyboard types it: macOS saves names with decomposed accents, and screenshots with a narrow space. */
export function asSeen(name: string): string {
  return /[^ -~]/.test(name) ? name.normalize().replace(/\p{Zs}/gu, ' ') : name;
}

/** `isInside` for folded paths. */
export function covers(folder: string, inner: string): boolean {
  return (
    inner.startsWith(folder) && (inner.length === folder.length || inner[folder.length] === '/' || folder.endsWith('/'))
  );
}

/** Whether a change to one of some folded paths can affect one of the others. */
export function overlap(some: string[], others: string[]): boolean {
  return some.some((one) => others.some((other) => covers(one, other) || covers(other, one)));
}
