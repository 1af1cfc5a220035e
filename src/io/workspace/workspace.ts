import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { codeOf, ToolError } from '../../core/errors.js';
import { ResolvedPath, type PathResolver } from '../../core/paths.js';
import type { PathAccess } from '../../core/schema.js';
import { quote } from '../../core/text.js';
import type { Host } from '../host.js';

/** The user's folders, and the fence around them. */
export class Workspace implements PathResolver {
  readonly #named: string[];
  #listRoots: (() => Promise<string[]>) | undefined;
  #roots: Promise<string[]> | undefined;

  constructor({ settings }: Host) {
    this.#named = settings.folders.map((folder) => path.resolve(expandHome(folder)));
  }

  /** Takes the folders from `listRoots` when they are next needed, unless some were named. Call it again on a change. */
  followRoots(listRoots: () => Promise<string[]>): void {
    this.#listRoots = listRoots;
    this.#roots = undefined;
  }

  /** The real paths of the allowed folders. */
  async folders(): Promise<string[]> {
    const folders = this.#named.length > 0 ? this.#named : await (this.#roots ??= this.#listRoots?.());
    return (folders ?? []).map(realPath);
  }

  async resolve(typed: string, access: PathAccess): Promise<ResolvedPath> {
    const folders = await this.folders();
    if (!folders[0]) {
      throw new ToolError('denied', 'No folder is allowed.', 'Start Pegboard with one, as in: pegboard ~/notes');
    }
    const absolute = path.resolve(folders[0], expandHome(typed));
    const real =
      access === 'entry' ? path.join(realPath(path.dirname(absolute)), path.basename(absolute)) : realPath(absolute);
    if (!folders.some((folder) => real === folder || real.startsWith(path.join(folder, path.sep)))) {
      throw new ToolError('denied', `${quote(typed)} is outside the allowed folders: ${folders.join(', ')}.`);
    }
    return new ResolvedPath(real, typed, access);
  }
}

function expandHome(typed: string): string {
  return typed.replace(/^~(?=$|[\\/])/, homedir);
}

function realPath(absolute: string): string {
  try {
    return realpathSync.native(absolute);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    return path.join(realPath(path.dirname(absolute)), path.basename(absolute));
  }
}
