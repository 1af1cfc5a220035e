import { existsSync, lstatSync } from 'node:fs';
import path from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { attempt, ToolError, type ErrorCode } from '../core/errors.js';
import type { ResolvedPath } from '../core/paths.js';
import { nearest, quote } from '../core/text.js';
import { entriesIfFew } from './paths.js';

/** Which real paths a message may name. `Workspace` and `Fence` implement it. */
export interface Visibility {
  contains(real: string): boolean;
  isHidden(real: string): boolean;
  hidesIn(folder: string): (name: string) => boolean;
}

const CAUSES: Record<string, [ErrorCode, string]> = {
  EACCES: ['denied', 'permission is denied'],
  EPERM: ['denied', 'the system does not permit it'],
  EROFS: ['denied', 'the disk is read-only'],
  EISDIR: ['invalid_arguments', 'it is a folder'],
  ENOTDIR: ['invalid_arguments', 'a part of that path is a file, not a folder'],
  ENAMETOOLONG: ['invalid_arguments', 'the name is too long'],
  EEXIST: ['conflict', 'something of that name already exists'],
  EBUSY: ['conflict', 'another program is using it'],
  ELOOP: ['conflict', 'it leads through a link that cannot be followed'],
  ENOSPC: ['failed', 'the disk is full'],
  EDQUOT: ['failed', 'the disk quota is used up'],
  EFBIG: ['too_large', 'the file would be larger than the system allows'],
};

/** Converts a system error about `file` to a `ToolError`, and returns any other error unchanged. */
export function fileError(error: unknown, file: ResolvedPath, view: Visibility): unknown {
  const cause = causeOf(error);
  if (!cause) return error;
  if (cause.code === 'not_found') return missing(file, view);
  const verb = file.access === 'read' ? 'read' : 'changed';
  return new ToolError(cause.code, `${quote(file.shown)} cannot be ${verb}: ${cause.reason}.`);
}

/** A system error in plain words, and without the paths that its message holds. */
export function causeOf(error: unknown): { code: ErrorCode; reason: string } | undefined {
  const { code, errno, syscall } = (error ?? {}) as NodeJS.ErrnoException;
  if (!code || !syscall) return undefined;
  const reason = `${getSystemErrorMap().get(errno ?? 0)?.[1] ?? 'the system reported an error'} (${code})`;
  const known = CAUSES[code] ?? [code === 'ENOENT' ? 'not_found' : 'failed', reason];
  return { code: known[0], reason: known[1] };
}

export const ALLOW_HINT = 'If that is wanted, the user can start Pegboard with --allow and its path.';

/** `subject` begins the message. */
export function hiddenError(subject: string): ToolError {
  return new ToolError('denied', `${subject} is hidden, as such files hold secrets.`, ALLOW_HINT);
}

export function missing(file: ResolvedPath, view: Visibility): ToolError {
  // An unused `*.key` name passes the fence, as the destination of a Keynote deck. It gets the same error as an
  // existing key, so that the error does not reveal which keys exist.
  if (file.access === 'entry' && view.isHidden(file.real)) return hiddenError(quote(file.shown));
  const meant = similarPath(file.real, view);
  const misread = misreadPart(file.real) ?? (meant && misreadPart(meant));
  if (misread) {
    const message = `${quote(file.shown)} cannot be found. The name of ${quote(misread)} is not valid UTF-8, so no tool can open it.`;
    return new ToolError('not_found', message, 'The user must rename it.');
  }
  return new ToolError('not_found', `${quote(file.shown)} does not exist.`, meant && `Did you mean ${quote(meant)}?`);
}

/** The part of `real` that its folder lists, with U+FFFD for bytes that are not UTF-8, but does not have by that name. */
function misreadPart(real: string): string | undefined {
  if (!real.includes('\ufffd') || attempt(() => lstatSync(real))) return undefined;
  const folder = path.dirname(real);
  return entriesIfFew(folder)?.some(({ name }) => name === path.basename(real)) ? real : misreadPart(folder);
}

/** An existing path that is spelled like `real`, for a "Did you mean" hint. */
function similarPath(real: string, view: Visibility): string | undefined {
  const folder = path.dirname(real);
  if (folder === real || !view.contains(folder) || view.isHidden(folder)) return undefined;
  const nearFolder = existsSync(folder) ? folder : similarPath(folder, view);
  if (nearFolder === undefined) return undefined;
  const hides = view.hidesIn(nearFolder);
  // Links are never suggested, so the recursion never lists a folder through one.
  const shown = entriesIfFew(nearFolder)?.filter((entry) => !entry.isSymbolicLink() && !hides(entry.name)) ?? [];
  const name = nearest(
    path.basename(real),
    shown.map(({ name }) => name),
  );
  return name && path.join(nearFolder, name);
}
