import { lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { ToolError } from '../../core/errors.js';
import type { ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import { attempt } from './attempt.js';
import { asSeen } from './spelling.js';

const MOST_LINKS = 40;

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

/** The one name in `folder` that differs from `typed` only in ways that nobody can see, or else `typed`. */
function savedName(folder: string, typed: string): string {
  if (!/[^!-~]/.test(typed)) return typed;
  const wanted = asSeen(typed);
  const [only, another] = attempt(() => readdirSync(folder))?.filter((name) => asSeen(name) === wanted) ?? [];
  return only !== undefined && another === undefined ? only : typed;
}
