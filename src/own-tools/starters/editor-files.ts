import { copyFileSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { installFolder } from '../../system/install.js';

export const EDITOR_FOLDER = '.pegboard';

/**
 * Copies files of `schemas/meta/` into a folder of tools, for `$schema` and `import type` to point at.
 * Pegboard's own copies would not do: their place differs between machines, and `npx` moves them.
 */
export function copyEditorFiles(folder: string, names: string[]): void {
  mkdirSync(path.join(folder, EDITOR_FOLDER), { recursive: true });
  for (const name of names) {
    copyFileSync(path.join(installFolder(), 'schemas', 'meta', name), path.join(folder, EDITOR_FOLDER, name));
  }
}
