import path from 'node:path';
import { Pacer } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import type { Host } from '../../../core/host.js';
import { normalizeName } from '../../../workspace/paths.js';
import { Workspace } from '../../../workspace/workspace.js';
import { listFolder, withSeparator, type FolderEntry } from './folder.js';
import { entryName } from './output.js';

/** One more than the protocol lets an answer hold, which shows that there are more. */
const MAX_PATHS = 101;

/** Completes the last name of a path. Outside the fence, only the allowed folders are offered. */
export async function completePath(host: Host, typed: string, signal: AbortSignal): Promise<string[]> {
  const workspace = host.service(Workspace);
  const cut = Math.max(typed.lastIndexOf('/'), typed.lastIndexOf(path.sep)) + 1;
  const folders = (await workspace.folders()).map(withSeparator);
  const towards = folders.filter(beginsWith(typed)).filter((folder) => folder.length > typed.length);
  const names = await namesIn(workspace, typed.slice(0, cut), typed.slice(cut), signal);
  const inside = names.map((name) => typed.slice(0, cut) + name);
  // A relative path reaches the first folder's files, so that folder need not be offered as well.
  return [...new Set([...inside, ...towards.filter((folder) => typed !== '' || folder !== folders[0])])];
}

/** For `file:///{+path}`, where the path is absolute, has forward slashes, and lacks the leading one. */
export async function completeUriPath(host: Host, typed: string, signal: AbortSignal): Promise<string[]> {
  const folders = (await host.service(Workspace).folders()).map(withSeparator);
  const absolute = path.sep === '/' && !typed.startsWith('/') ? `/${typed}` : typed;
  const paths = typed === '' ? folders : await completePath(host, absolute, signal);
  return paths.map((found) => found.replaceAll(path.sep, '/').replace(/^\//, typed.startsWith('/') ? '/' : ''));
}

async function namesIn(workspace: Workspace, folder: string, start: string, signal: AbortSignal): Promise<string[]> {
  const fits = beginsWith(start);
  const listing = { limit: MAX_PATHS, wanted: ({ name, kind }: FolderEntry) => kind !== 'special' && fits(name) };
  try {
    const { entries } = await listFolder(
      workspace,
      await workspace.resolve(folder, 'read'),
      new Pacer(signal),
      listing,
    );
    return entries.map(entryName);
  } catch (error) {
    // Half-typed paths are often wrong, and a refused folder must look like a missing one.
    if (error instanceof ToolError) return [];
    throw error;
  }
}

function beginsWith(typed: string): (text: string) => boolean {
  const fold = (text: string): string => normalizeName(text).toLowerCase().replaceAll(path.sep, '/');
  const start = fold(typed);
  return (text) => fold(text).startsWith(start);
}
