import { closeSync, lstatSync, statSync, type Stats } from 'node:fs';
import path from 'node:path';
import { attempt, ToolError } from '../../../core/errors.js';
import type { Host } from '../../../core/host.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { count, quote } from '../../../core/text.js';
import type { TableOptions } from '../../../formats/table/table.js';
import { DuckDb } from '../../../sql/duckdb/engine.js';
import type { PartNote, StoredTable } from '../../../sql/duckdb/load.js';
import { openForReading } from '../../../workspace/open.js';
import { Workspace } from '../../../workspace/workspace.js';
import { matchFiles } from './folder.js';
import { stageFile, type StagedFile } from './stage.js';
import { remove, TempFolder } from './temp-folder.js';

const KEPT_SECONDS = 600;
const MAX_KEPT_TABLES = 40;

/** An item of the `tables` argument. */
export interface TableSource extends TableOptions {
  name?: string;
  path: ResolvedPath;
  glob?: string;
}

export interface LoadedTable extends StoredTable {
  /** What the reading left out, or found doubtful. */
  notes: string[];
  /** The currency or other unit of each column that has one. */
  units: Map<string, string>;
  fileCount: number;
}

interface Entry {
  table: LoadedTable;
  /** Of the user's files, and of our own. */
  version: string;
  users: number;
  timer?: NodeJS.Timeout;
}

type SourceFile = { key: string; file: ResolvedPath };

/** Keeps each loaded table on disk while its files are unchanged, and it is in use now and then. */
export class TableStore {
  readonly #host: Host;
  /** The least recently used comes first. */
  readonly #entries = new Map<string, Entry>();
  readonly #loading = new Map<string, Promise<unknown>>();

  constructor(host: Host) {
    this.#host = host;
  }

  /** The table's file stays until `release` is called. Its sources pass the fence anew each time. */
  async acquire(source: TableSource, context: CallContext): Promise<LoadedTable & { release(): void }> {
    const { path: named, glob, sheet, headerRow, encoding } = source;
    const key = JSON.stringify([named.real, named.shown, glob, sheet, headerRow, encoding]);
    while (this.#loading.has(key)) await this.#loading.get(key);
    const acquiring = this.#acquire(key, source, context);
    const forget = (): unknown => this.#loading.delete(key);
    this.#loading.set(key, acquiring.then(forget, forget));
    return acquiring;
  }

  async #acquire(key: string, source: TableSource, context: CallContext): Promise<LoadedTable & { release(): void }> {
    const workspace = this.#host.service(Workspace);
    const { files, notes } = await filesOf(source, workspace, context.signal);
    const sources = files.map(({ key, file }) => `${key} ${sourceVersion(file, workspace)}`).join();
    const versionOf = ({ file }: LoadedTable): string => `${sources} ${fileVersion(file)}`;
    let entry = this.#entries.get(key);
    if (!entry || entry.version !== versionOf(entry.table)) {
      this.#evict(key);
      const table = await load(files, source, context);
      entry = { table, version: versionOf(table), users: 0 };
    }
    entry.users++;
    clearTimeout(entry.timer);
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    if (this.#entries.size > MAX_KEPT_TABLES) this.#evict(this.#entries.keys().next().value!);
    return { ...entry.table, notes: [...notes, ...entry.table.notes], release: () => this.#release(key, entry) };
  }

  #release(key: string, entry: Entry): void {
    if (--entry.users > 0) return;
    if (this.#entries.get(key) !== entry) void remove(entry.table.file);
    else entry.timer = setTimeout(() => this.#evict(key), KEPT_SECONDS * 1000).unref();
  }

  #evict(key: string): void {
    const entry = this.#entries.get(key);
    this.#entries.delete(key);
    clearTimeout(entry?.timer);
    if (entry?.users === 0) void remove(entry.table.file);
  }
}

async function filesOf(
  { path: file, glob }: TableSource,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<{ files: SourceFile[]; notes: string[] }> {
  if (glob !== undefined) return matchFiles(file, glob, workspace, signal);
  await workspace.settled(file);
  if (attempt(() => statSync(file.real).isDirectory())) {
    throw new ToolError('invalid_arguments', `${quote(file.shown)} is a folder.`, 'Give "glob", such as "*.csv".');
  }
  return { files: [{ key: '', file }], notes: [] };
}

/** The file is opened, so that a kept table is refused wherever its file now would be. */
function sourceVersion(file: ResolvedPath, workspace: Workspace): string {
  const { fd, stats } = openForReading(file, workspace);
  closeSync(fd);
  // SQLite's latest changes may be in its write-ahead log alone.
  return `${versionOfStats(stats)} ${fileVersion(`${file.real}-wal`)}`;
}

function fileVersion(real: string): string {
  const stats = attempt(() => lstatSync(real, { throwIfNoEntry: false }));
  return stats ? versionOfStats(stats) : '';
}

function versionOfStats({ dev, ino, size, mtimeMs, ctimeMs }: Stats): string {
  return [dev, ino, size, mtimeMs, ctimeMs].join();
}

async function load(
  files: SourceFile[],
  source: TableSource,
  context: CallContext,
  allowPlain = true,
): Promise<LoadedTable> {
  const { host, signal } = context;
  const { glob, sheet, headerRow, encoding } = source;
  const [duckDb, temp] = [host.service(DuckDb), host.service(TempFolder)];
  const fileNames = glob === undefined ? undefined : files.map(({ key }) => key);
  const staged: StagedFile[] = [];
  const file = temp.newPath('.duckdb');
  const ready = duckDb.run('warmUp', null, signal);
  ready.catch(() => {});
  try {
    const { notes, ...stored } = await temp.withFolder(async (folder) => {
      for (const [index, { file }] of files.entries()) {
        const options = { sheet, headerRow, encoding, allowPlain };
        staged.push(await stageFile(file, options, path.join(folder, `part${index}`), context));
      }
      await ready;
      return duckDb.run('loadTable', { parts: staged.map(({ part }) => part), fileNames, file, folder }, signal);
    });
    const read = staged.flatMap(({ notes }, part) => notes.map((text) => ({ part, text })));
    const columns = staged.flatMap(({ part }) => ('columns' in part ? part.columns : []));
    const units = new Map(columns.flatMap(({ name, unit }) => (unit ? [[name, unit] as const] : [])));
    return { ...stored, notes: attribute([...notes, ...read], fileNames), units, fileCount: files.length };
  } catch (error) {
    await Promise.all([remove(file), remove(`${file}.wal`)]);
    // DuckDB's parser has limits that ours has not, such as on the length of a line.
    const retries = error instanceof ToolError && error.code === 'unsupported' && staged.length === files.length;
    if (retries && staged.some(({ part }) => part.format === 'csv')) return load(files, source, context, false);
    throw error;
  }
}

/** Says which files of a folder each note is about, and gives a note that many files share once. */
function attribute(notes: PartNote[], fileNames: string[] | undefined): string[] {
  const files = new Map<string, string[]>();
  for (const { part, text } of notes) {
    if (!files.has(text)) files.set(text, []);
    if (fileNames && part !== undefined) files.get(text)!.push(fileNames[part]!);
  }
  return [...files].map(([text, [first, ...others]]) => {
    if (first === undefined) return text;
    return `In ${quote(first)}${others.length > 0 ? ` and ${count(others.length, 'other file')}` : ''}: ${text}`;
  });
}
