import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { attempt, ToolError } from '../../core/errors.js';
import { causeOf } from '../../workspace/file-error.js';
import { copySupportFiles, SUPPORT_FOLDER } from '../starters.js';
import type { ImportedTool } from './tool-file.js';

export interface SaveResult {
  written: string[];
  unchanged: string[];
  /** Files that were not replaced, because they were edited or come from another API. */
  kept: string[];
}

/** Writes tool files. Without `overwrite`, it replaces only what an import of the same `api` wrote and no one changed. */
export function saveTools(tools: ImportedTool[], api: string, folder: string, overwrite: boolean): SaveResult {
  const saved: SaveResult = { written: [], unchanged: [], kept: [] };
  const hashOf = (text: string): string => createHash('sha256').update(`${api}\n${text}`).digest('hex');
  const recordFile = path.join(folder, SUPPORT_FOLDER, 'imported.txt');
  const replace = (file: string, text: string): void => {
    const temporary = path.join(folder, SUPPORT_FOLDER, `${process.pid}.tmp`);
    writeFileSync(temporary, text);
    renameSync(temporary, file);
  };

  try {
    copySupportFiles(folder, ['tool.json']);
    // One hash per line. If the record is lost, existing files are kept, which is safe.
    const hashes = new Set(textIn(recordFile)?.split('\n'));
    for (const { name, text } of tools) {
      const file = path.join(folder, `${name}.json`);
      const present = lstatSync(file, { throwIfNoEntry: false }) && (textIn(file) ?? '');
      const outcome =
        present === text
          ? 'unchanged'
          : present === undefined || overwrite || hashes.delete(hashOf(present))
            ? 'written'
            : 'kept';
      if (outcome === 'written') replace(file, text);
      if (outcome !== 'kept') hashes.add(hashOf(text));
      saved[outcome].push(`${name}.json`);
    }
    replace(recordFile, `${[...hashes].filter(Boolean).sort().join('\n')}\n`);
    return saved;
  } catch (error) {
    const cause = causeOf(error);
    throw cause ? new ToolError(cause.code, `${folder} cannot be written to: ${cause.reason}.`) : error;
  }
}

/** Git on Windows changes line endings, which is no edit. */
function textIn(file: string): string | undefined {
  return attempt(() => readFileSync(file, 'utf8').replaceAll('\r\n', '\n'));
}
