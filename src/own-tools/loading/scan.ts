import { readdirSync } from 'node:fs';
import path from 'node:path';
import { codeOf, messageOf } from '../../core/errors.js';
import { realPath } from '../../workspace/paths.js';
import type { FileDiagnostic } from '../diagnostics.js';
import { localPath } from '../local-path.js';

export type SchemaFileKind = 'tool' | 'prompt' | 'resource';

/** A schema file's path, with the kind and the name that follow from it. */
export interface SchemaFileLocation {
  file: string;
  kind: SchemaFileKind;
  name: string;
}

const SUBFOLDERS: [SchemaFileKind, string][] = [
  ['tool', ''],
  ['prompt', 'prompts'],
  ['resource', 'resources'],
];
const NOT_A_FOLDER: Record<string, string> = { ENOENT: 'There is no such folder.', ENOTDIR: 'This is not a folder.' };
const SCHEMA_FILE = /^(?![.#~])(.+)\.jsonc?$/i;
const OTHER_PROGRAMS_FILE = /^(package|package-lock|npm-shrinkwrap|[jt]sconfig(\..*)?|deno|composer|biome)$/i;

/** The name of the tool, prompt or resource that a file defines. Undefined if it is not a schema file. */
export function schemaFileName(fileName: string): string | undefined {
  const name = SCHEMA_FILE.exec(fileName)?.[1];
  return name === undefined || OTHER_PROGRAMS_FILE.test(name) ? undefined : name;
}

export interface FolderScan {
  /** The schema files, in a fixed order. */
  locations: SchemaFileLocation[];
  /** The folders that were listed, and the files directly in them that are not links. */
  folders: string[];
  plainFiles: Set<string>;
  diagnostics: FileDiagnostic[];
}

/** A folder that is named twice counts once. */
export function scanToolFolders(given: string[]): FolderScan {
  const scanned: FolderScan = { locations: [], folders: [], plainFiles: new Set(), diagnostics: [] };
  const named = given.map((folder) => localPath('.', folder));
  for (const top of new Map(named.map((folder) => [realPath(folder), folder])).values()) {
    for (const [kind, subfolder] of SUBFOLDERS) {
      const folder = path.join(top, subfolder);
      const prefix = path.join(folder, path.sep);
      scanned.folders.push(folder);
      try {
        for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
          const file = prefix + entry.name;
          const name = schemaFileName(entry.name);
          if (name) scanned.locations.push({ file, kind, name });
          if (entry.isFile()) scanned.plainFiles.add(file);
        }
      } catch (error) {
        const absence = NOT_A_FOLDER[codeOf(error) ?? ''];
        if (absence && subfolder) continue;
        const message = absence ?? `The folder cannot be read: ${messageOf(error)}.`;
        scanned.diagnostics.push({
          file: folder,
          message,
          fix: 'Name a folder of tool files. "pegboard new" starts one.',
        });
      }
    }
  }
  return scanned;
}
