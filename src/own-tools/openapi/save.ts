import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { attempt, ToolError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { causeOf } from '../../workspace/file-error.js';
import { parseJsonc } from '../loading/parse.js';
import { schemaFileName } from '../loading/scan.js';
import { copySupportFiles, SUPPORT_FOLDER } from '../starters.js';
import { objectOf } from './document.js';
import { targetOf, type ExistingTool, type Service } from './service.js';
import type { ImportedTool } from './tool-file.js';

const RECORD = path.join(SUPPORT_FOLDER, 'imported.txt');

/** The files by what became of them. An `edited` one was kept, and so was one `taken` by another tool. */
export type SaveResult = Record<'written' | 'unchanged' | 'edited' | 'taken', string[]>;

/** The folder that an import writes to. */
export class ImportFolder {
  /** The tool files that it held before the import. */
  readonly existing: ExistingTool[];
  readonly #folder: string;
  readonly #title: string;
  /** One for each file that an import wrote. If the record is lost, existing files are kept, which is safe. */
  readonly #hashes: Set<string>;

  constructor(folder: string, title: string) {
    this.#folder = folder;
    this.#title = title;
    this.#hashes = new Set(this.read(RECORD).split('\n'));
    this.existing = (attempt(() => readdirSync(folder)) ?? []).flatMap((file) => {
      const name = schemaFileName(file);
      if (name === undefined) return [];
      const text = this.read(file);
      const { value, diagnostic } = parseJsonc(file, text);
      const keys = diagnostic ? undefined : objectOf(value)['x-tool'];
      const isPristine = file === `${name}.json` && this.#hashes.has(this.#hashOf(text));
      return { name, file, text, keys: isObject(keys) ? keys : undefined, isPristine };
    });
  }

  /** `supportFiles` are by their paths in the folder, and are always replaced. */
  save(tools: ImportedTool[], supportFiles: Record<string, string>, service: Service, overwrite: boolean): SaveResult {
    const saved: SaveResult = { written: [], unchanged: [], edited: [], taken: [] };
    // Names that differ only in letter case are one file on macOS and Windows.
    const existing = new Map(this.existing.map((tool) => [tool.name.toLowerCase(), tool]));
    try {
      copySupportFiles(this.#folder, ['tool.json']);
      for (const [file, text] of Object.entries(supportFiles)) this.#write(file, text);
      for (const tool of tools) {
        const [file, text] = [`${tool.name}.json`, `${JSON.stringify(tool.file, null, 2)}\n`];
        const present = existing.get(tool.name);
        const outcome = !present
          ? 'written'
          : present.text === text
            ? 'unchanged'
            : outcomeOf(present, tool, service, overwrite);
        if (outcome === 'written') {
          this.#write(present?.file ?? file, text);
          if (present) this.#hashes.delete(this.#hashOf(present.text));
        }
        if (outcome === 'written' || outcome === 'unchanged') this.#hashes.add(this.#hashOf(text));
        saved[outcome].push(present?.file ?? file);
      }
      this.#write(RECORD, `${[...this.#hashes].filter(Boolean).sort().join('\n')}\n`);
      return saved;
    } catch (error) {
      const cause = causeOf(error);
      throw cause ? new ToolError(cause.code, `${this.#folder} cannot be written to: ${cause.reason}.`) : error;
    }
  }

  #hashOf(text: string): string {
    return createHash('sha256').update(`${this.#title}\n${text}`).digest('hex');
  }

  /** The text of a file in the folder, if it can be read. Git on Windows changes line endings, which is no edit. */
  read(file: string): string {
    return attempt(() => readFileSync(path.join(this.#folder, file), 'utf8').replaceAll('\r\n', '\n')) ?? '';
  }

  #write(file: string, text: string): void {
    const temporary = path.join(this.#folder, SUPPORT_FOLDER, `${process.pid}.tmp`);
    writeFileSync(temporary, text);
    renameSync(temporary, path.join(this.#folder, file));
  }
}

/** Not even `overwrite` points a tool at another service. */
function outcomeOf(present: ExistingTool, tool: ImportedTool, service: Service, overwrite: boolean): keyof SaveResult {
  const ifAllowed = (isAllowed: boolean): keyof SaveResult => (isAllowed || overwrite ? 'written' : 'edited');
  if (!present.keys) return ifAllowed(false);
  const { http, module } = tool.file['x-tool'];
  if (!http) return present.keys.module === module ? ifAllowed(present.isPristine) : 'taken';

  const [before, after] = [targetOf(present.keys.http), targetOf(http)];
  if (!before || !after) return 'taken';
  const isSameRequest =
    before.ending === after.ending && before.server === after.server && before.route === after.route;
  if (before.envPrefix === service.earlierPrefix) return ifAllowed(isSameRequest && present.isPristine);
  return isSameRequest && before.envPrefix === after.envPrefix ? ifAllowed(present.isPristine) : 'taken';
}
