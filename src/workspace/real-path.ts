import { lstatSync, opendirSync, readlinkSync, realpathSync, type Dirent } from 'node:fs';
import path from 'node:path';
import { ToolError } from '../core/errors.js';
import type { ResolvedPath } from '../core/paths.js';
import { quote } from '../core/text.js';
import { attempt } from './attempt.js';
import { asSeen } from './spelling.js';

const MOST_LINKS = 40;
/** A scan for a near name cannot be paused, and one call may ask for fifty. */
const MAX_SCANNED_ENTRIES = 2000;
const MAX_NAME_LENGTH = 255;

/**
 * Where a path leads, whether or not anything is there: a dangling link leads to its target. With `keepLink`, a link
 * at the very end is not followed. Links that go round in a circle lead nowhere.
 */
export function realPath(absolute: string, { keepLink = false } = {}): string | undefined {
  let linksLeft = MOST_LINKS;

  function follow(wanted: string, keep = false): string | undefined {
    const isKept = keep && attempt(() => lstatSync(wanted).isSymbolicLink());
    const real = isKept ? undefined : attempt(() => realpathSync.native(wanted));
    if (real !== undefined) return real;
    if (path.dirname(wanted) === wanted) return wanted;
    const parent = follow(path.dirname(wanted));
    if (parent === undefined) return undefined;
    const entry = path.join(parent, savedName(parent, path.basename(wanted)));
    const target = attempt(() => readlinkSync(entry));
    if (target === undefined) return attempt(() => realpathSync.native(entry)) ?? entry;
    if (keep) return entry;
    return linksLeft-- > 0 ? follow(path.resolve(parent, target)) : undefined;
  }

  return follow(absolute, keepLink);
}

/** Refuses a path in which a link has taken a folder's place since it passed the fence. */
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

/** The one name in `folder` that differs from `typed` only in ways that nobody can see, or else `typed`. */
function savedName(folder: string, typed: string): string {
  if (!/[^!-~]/.test(typed) || typed.length > MAX_NAME_LENGTH) return typed;
  const wanted = asSeen(typed);
  const exists = (name: string): unknown =>
    attempt(() => lstatSync(path.join(folder, name), { throwIfNoEntry: false }));
  const names = entriesIfFew(folder)?.map(({ name }) => name) ?? usualSpellings(wanted).filter(exists);
  const [only, another] = names.filter((name) => asSeen(name) === wanted);
  return only !== undefined && another === undefined ? only : typed;
}

/** With accents composed or not, and with one space or all of them in another width. */
function usualSpellings(name: string): string[] {
  const spaces = [...name.matchAll(/ /g)].map(({ index }) => index);
  const respaced = ['\u00a0', '\u202f', '\u3000'].flatMap((space) => [
    name.replaceAll(' ', space),
    ...spaces.map((index) => name.slice(0, index) + space + name.slice(index + 1)),
  ]);
  return [...new Set([name, ...respaced].flatMap((spelling) => [spelling, spelling.normalize('NFD')]))];
}
