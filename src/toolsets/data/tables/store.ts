import { closeSync, lstatSync, statSync, type Stats } from 'node:fs';
import { attempt, ToolError } from '../../../core/errors.js';
import type { Host } from '../../../core/host.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { quote } from '../../../core/text.js';
import { openForReading, outwaitClockTick, stampOf } from '../../../workspace/open.js';
import { Workspace } from '../../../workspace/workspace.js';
import { matchFiles, type SourceFile } from './folder.js';
import { loadTable, type LoadedTable, type TableSource } from './load-table.js';
import { remove } from './temp-folder.js';

const KEPT_SECONDS = 600;
const MAX_KEPT_TABLES = 40;

interface Entry {
  table: LoadedTable;
  /** Changes if the user's files or our database file do. */
  version: string;
  /** How many calls hold it. Its file is removed only when none does. */
  users: number;
  timer?: NodeJS.Timeout;
}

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
    const { path: named, glob, sheet, headerRow, headerRows, encoding, text } = source;
    const key = JSON.stringify([named.real, named.shown, glob, sheet, headerRow, headerRows, encoding, text]);
    while (this.#loading.has(key)) await this.#loading.get(key);
    const acquiring = this.#acquire(key, source, context);
    const forget = (): unknown => this.#loading.delete(key);
    this.#loading.set(key, acquiring.then(forget, forget));
    return acquiring;
  }

  async #acquire(key: string, source: TableSource, context: CallContext): Promise<LoadedTable & { release(): void }> {
    const workspace = this.#host.service(Workspace);
    const { files, notes } = await filesOf(source, workspace, context.signal);
    const stats = files.flatMap(({ file }) => sourceStats(file, workspace));
    const sources = [...files.map(({ key }) => key), ...stats.map(stampOf)].join();
    const versionOf = ({ file }: LoadedTable): string => [sources, ...statsIfAny(file).map(stampOf)].join();
    let entry = this.#entries.get(key);
    if (!entry || entry.version !== versionOf(entry.table)) {
      this.#evict(key);
      for (const each of stats) await outwaitClockTick(each, context.signal);
      const table = await loadTable(files, source, context);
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
function sourceStats(file: ResolvedPath, workspace: Workspace): Stats[] {
  const { fd, stats } = openForReading(file, workspace);
  closeSync(fd);
  // SQLite's latest changes may be in its write-ahead log alone.
  return [stats, ...statsIfAny(`${file.real}-wal`)];
}

function statsIfAny(real: string): Stats[] {
  const stats = attempt(() => lstatSync(real, { throwIfNoEntry: false }));
  return stats ? [stats] : [];
}
