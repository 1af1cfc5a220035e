import { statSync } from 'node:fs';
import { opendir } from 'node:fs/promises';
import path from 'node:path';
import { attempt, ToolError } from '../../../core/errors.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { count, quote } from '../../../core/text.js';
import { causeOf, fileError } from '../../../workspace/file-error.js';
import { globTest } from '../../../workspace/globs.js';
import type { Workspace } from '../../../workspace/workspace.js';

const MAX_FILES = 2000;
/** Office's lock files and macOS's resource forks, which are named after the file that they belong to. */
const COMPANION_FILE = /^(~\$|\._|\.~lock\.)/;

export interface SourceFile {
  /** The path from the table's folder, with `/` between names. */
  key: string;
  file: ResolvedPath;
}

interface MatchedFiles {
  /** Sorted by key. */
  files: SourceFile[];
  notes: string[];
}

/** The files of a folder that match a glob, in which only `**` and `/` lead into other folders. */
export async function matchFiles(
  folder: ResolvedPath,
  glob: string,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<MatchedFiles> {
  const matches = globTest(`/${glob.replace(/^\.?\//, '')}`);
  const maxDepth = glob.includes('**') ? Infinity : glob.split('/').length;
  const files: SourceFile[] = [];
  const leftOut = { hidden: 0, unreadable: 0, links: 0, companions: 0 };

  async function add(key: string): Promise<void> {
    const file = await workspace.resolve(path.join(folder.shown, key), 'read').catch(() => undefined);
    if (!file || !attempt(() => statSync(file.real).isFile())) return void leftOut.unreadable++;
    if (files.push({ key, file }) <= MAX_FILES) return;
    const message = `More than ${count(MAX_FILES, 'file')} match ${quote(glob)}, which is the limit for one table.`;
    throw new ToolError('too_large', message, 'Narrow "glob".');
  }

  async function visit(prefix: string, depth: number): Promise<void> {
    const real = path.join(folder.real, prefix);
    const hides = workspace.hidesIn(prefix ? real.slice(0, -1) : folder.real);
    for await (const entry of await opendir(real)) {
      signal.throwIfAborted();
      const key = prefix + entry.name;
      if (entry.name === '.git') continue;
      // Counted whether it matches or not, or the count would let a caller guess hidden names.
      if (hides(entry.name)) leftOut.hidden++;
      else if (entry.isDirectory()) await descend(`${key}/`, depth + 1);
      // A link may lead to a file that matches too, whose rows would then count twice.
      else if (entry.isSymbolicLink()) leftOut.links += Number(matches(key) || depth < maxDepth);
      else if (matches(key)) await (COMPANION_FILE.test(entry.name) ? leftOut.companions++ : add(key));
    }
  }

  async function descend(prefix: string, depth: number): Promise<void> {
    if (depth > maxDepth) return;
    await visit(prefix, depth).catch((error: unknown) => {
      if (error instanceof ToolError || !causeOf(error)) throw error;
      leftOut.unreadable++;
    });
  }

  await workspace.settled(folder);
  if (attempt(() => statSync(folder.real).isFile())) {
    throw new ToolError('invalid_arguments', `${quote(folder.shown)} is not a folder.`, 'Leave "glob" out.');
  }
  await visit('', 1).catch((error: unknown) => {
    throw fileError(error, folder, workspace);
  });
  const omissions = [
    leftOut.hidden && `${count(leftOut.hidden, 'hidden file or folder', 'hidden files or folders')} (matching or not)`,
    leftOut.unreadable && `${count(leftOut.unreadable, 'entry', 'entries')} that cannot be read`,
    leftOut.links && count(leftOut.links, 'link'),
    leftOut.companions && count(leftOut.companions, 'lock or metadata file'),
  ].filter(Boolean);
  const notes = omissions.length > 0 ? [`Left out: ${omissions.join(', ')}.`] : [];
  if (files.length === 0) {
    const hint = [...notes, 'list_directory shows what it holds, and "**/" in "glob" looks in its folders.'].join(' ');
    throw new ToolError('not_found', `No file in ${quote(folder.shown)} matches ${quote(glob)}.`, hint);
  }
  return { files: files.sort((a, b) => (a.key < b.key ? -1 : 1)), notes };
}
