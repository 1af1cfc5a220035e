import { renameSync } from 'node:fs';
import path from 'node:path';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { count, quote } from '../../../core/text.js';
import type { TableOptions } from '../../../formats/table/table.js';
import { DuckDb } from '../../../sql/duckdb/engine.js';
import type { LoadResult, PartNote, StoredTable } from '../../../sql/duckdb/load.js';
import type { Part } from '../../../sql/duckdb/part.js';
import type { SourceFile } from './folder.js';
import { stageFiles, type StagedFile } from './stage.js';
import { TempFolder } from './temp-folder.js';
import { textNotes } from './text-notes.js';

/** An item of the `tables` argument. */
export interface TableSource extends TableOptions {
  name?: string;
  path: ResolvedPath;
  glob?: string;
}

export interface LoadedTable extends StoredTable {
  /** What the reading left out, or found doubtful. */
  notes: string[];
  /** The currency or other unit of each column of numbers that has one. */
  units: Map<string, string>;
  /** For each column that has any, how many cells do not fit its type and are NULL. */
  misfits: Map<string, number>;
  fileCount: number;
  /** The names of the columns that are text for want of any value. */
  untyped: string[];
}

type LoadParts = (parts: Part[], signal: AbortSignal, isGuess: boolean) => Promise<LoadResult>;

/** Loads a large CSV with the types that its start suggests, while the server checks them against every row. */
class Guess {
  readonly #stop = new AbortController();
  #part: Part | undefined;
  #loading: Promise<LoadResult> | undefined;

  start(part: Part, load: LoadParts, signal: AbortSignal): void {
    this.#part = part;
    this.#loading = load([part], AbortSignal.any([signal, this.#stop.signal]), true);
    this.#loading.catch(() => {});
  }

  /** The load under way, if it is of this very part. */
  loadOf(part: Part): Promise<LoadResult> | undefined {
    return part === this.#part ? this.#loading : undefined;
  }

  async cancel(): Promise<void> {
    this.#stop.abort(new ToolError('cancelled', 'The guess was wrong.'));
    await this.#loading?.catch(() => {});
  }
}

/** Makes a database file of a table's files. The caller removes it. `allowPlain` is as in `StageOptions`. */
export function loadTable(
  files: SourceFile[],
  source: TableSource,
  context: CallContext,
  allowPlain = true,
): Promise<LoadedTable> {
  const { glob, sheet, headerRow, headerRows, encoding, text } = source;
  const fileNames = glob === undefined ? undefined : files.map(({ key }) => key);
  const temp = context.host.service(TempFolder);
  return temp.withFolder(async (folder) => {
    const load = startLoader(folder, fileNames, context);
    const guess = new Guess();
    const onGuess = fileNames ? undefined : (part: Part) => guess.start(part, load, context.signal);
    let staged: StagedFile[] = [];
    try {
      staged = await stageFiles(
        files,
        { sheet, headerRow, headerRows, encoding, text, allowPlain, onGuess },
        folder,
        context,
      );
      const parts = staged.map(({ part }) => part);
      const loaded = await (guess.loadOf(parts[0]!) ?? guess.cancel().then(() => load(parts, context.signal, false)));
      requireAllRows(loaded, staged, source);
      const notes = attribute(await notesOn(loaded, staged, folder, context), fileNames);
      const file = temp.newPath('.duckdb');
      renameSync(loaded.file, file);
      return {
        ...loaded,
        file,
        notes,
        units: unitsOf(loaded, parts),
        misfits: misfitsOf(staged),
        fileCount: files.length,
        untyped: untypedColumns(loaded, staged),
      };
    } catch (error) {
      await guess.cancel();
      // DuckDB's CSV parser may refuse what ours takes. It is then given our rows instead.
      const isRefused = error instanceof ToolError && error.code === 'unsupported';
      if (isRefused && staged.some(({ part }) => part.format === 'csv'))
        return loadTable(files, source, context, false);
      throw error;
    }
  });
}

/** Starts DuckDB, so that it is ready by the time the files are staged. */
function startLoader(folder: string, fileNames: string[] | undefined, context: CallContext): LoadParts {
  const duckDb = context.host.service(DuckDb);
  // The load reports any failure.
  const started = duckDb.run('warmUp', undefined, context.signal).catch(() => {});
  return async (parts, signal, isGuess) => {
    await started;
    const file = path.join(folder, isGuess ? 'guess.duckdb' : 'table.duckdb');
    return duckDb.run('loadTable', { parts, fileNames, file, folder, busyCores: isGuess ? 1 : 0 }, signal);
  };
}

async function notesOn(
  { file, notes }: LoadResult,
  staged: StagedFile[],
  folder: string,
  context: CallContext,
): Promise<PartNote[]> {
  // The reader of a single CSV or sheet has checked its text itself.
  const isChecked = staged.length === 1 && 'columns' in staged[0]!.part;
  const onText = isChecked ? [] : await textNotes({ file, folder }, context);
  const onReading = staged.flatMap(({ notes }, part) => notes.map((text) => ({ part, text })));
  return [...notes, ...onText.map((text) => ({ text })), ...onReading];
}

function unitsOf(stored: StoredTable, parts: Part[]): Map<string, string> {
  const staged = parts.flatMap((part) => ('columns' in part ? part.columns : []));
  const units = new Map(staged.flatMap(({ name, unit }) => (unit ? [[name.toLowerCase(), unit] as const] : [])));
  // A column that a folder's files made text has its units in its values.
  const numbers = stored.columns.filter(({ name, type }) => type !== 'VARCHAR' && units.has(name.toLowerCase()));
  return new Map(numbers.map(({ name }) => [name, units.get(name.toLowerCase())!]));
}

function misfitsOf(staged: StagedFile[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { name, misfits } of staged.flatMap(({ columns }) => columns ?? []))
    if (misfits) counts.set(name, (counts.get(name) ?? 0) + misfits);
  return counts;
}

function untypedColumns({ columns, rowCount }: StoredTable, staged: StagedFile[]): string[] {
  const isEmpty = (name: string): boolean =>
    rowCount === 0 || staged.every((file) => file.columns?.some((each) => each.name === name && each.type === 'empty'));
  return columns.filter(({ name, type }) => type === 'VARCHAR' && isEmpty(name)).map(({ name }) => name);
}

function requireAllRows(stored: StoredTable, staged: StagedFile[], { path: { shown } }: TableSource): void {
  const counted = staged.reduce((sum, { rowCount }) => sum + (rowCount ?? NaN), 0);
  if (Number.isNaN(counted) || counted === stored.rowCount) return;
  throw new ToolError(
    'unsupported',
    `${quote(shown)} has ${count(counted, 'row')}, but DuckDB found ${stored.rowCount}.`,
  );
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
