import { renameSync } from 'node:fs';
import path from 'node:path';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { count, quote } from '../../../core/text.js';
import { unanimous } from '../../../formats/table/scan.js';
import type { TableOptions, Variants } from '../../../formats/table/table.js';
import { DuckDb } from '../../../sql/duckdb/engine.js';
import type { Part } from '../../../sql/duckdb/instance.js';
import type { PartNote, StoredTable } from '../../../sql/duckdb/load.js';
import type { SourceFile } from './folder.js';
import { stageFile, type StagedFile } from './stage.js';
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
  /** The currency or other unit of each column that has one. */
  units: Map<string, string>;
  fileCount: number;
}

type Load = Promise<StoredTable & { notes: PartNote[] }>;

/** Makes a database file of a table's files. The caller removes it. */
export function loadTable(
  files: SourceFile[],
  source: TableSource,
  context: CallContext,
  allowPlain = true,
): Promise<LoadedTable> {
  const { glob, sheet, headerRow, encoding } = source;
  const [duckDb, temp] = [context.host.service(DuckDb), context.host.service(TempFolder)];
  const fileNames = glob === undefined ? undefined : files.map(({ key }) => key);

  return temp.withFolder(async (folder) => {
    const warm = duckDb.run('warmUp', undefined, context.signal).catch(() => {});
    const load = async (parts: Part[], name: string, signal: AbortSignal, busyCores = 0): Load => {
      await warm;
      return duckDb.run('loadTable', { parts, fileNames, file: path.join(folder, name), folder, busyCores }, signal);
    };
    // DuckDB loads a large CSV by the types of its start, while the server checks them against every row.
    const wrongGuess = new AbortController();
    let guess: { part: Part; loading: Load } | undefined;
    const onGuess = (part: Part): void => {
      guess = { part, loading: load([part], 'guess.duckdb', AbortSignal.any([context.signal, wrongGuess.signal]), 1) };
      guess.loading.catch(() => {});
    };
    const dropGuess = async (): Promise<void> => {
      wrongGuess.abort(new ToolError('cancelled', 'The guess was wrong.'));
      await guess?.loading.catch(() => {});
    };

    const staged: StagedFile[] = [];
    try {
      const options = { sheet, headerRow, encoding, allowPlain, onGuess: fileNames ? undefined : onGuess };
      const stage = (index: number, variants?: Variants): Promise<StagedFile> =>
        stageFile(files[index]!.file, { ...options, variants }, path.join(folder, `part${index}`), context);
      for (const index of files.keys()) staged.push(await stage(index));
      await settleAmbiguous(staged, stage);
      const parts = staged.map(({ part }) => part);
      const loading =
        guess && guess.part === parts[0]
          ? guess.loading
          : dropGuess().then(() => load(parts, 'table.duckdb', context.signal));
      const { notes, ...stored } = await loading;
      requireAllRows(stored, staged, source);
      // The reader of a single CSV or sheet has made these notes itself.
      if (parts.length > 1 || !('columns' in parts[0]!))
        notes.push(...(await textNotes({ file: stored.file, folder }, context)).map((text) => ({ text })));
      const file = temp.newPath('.duckdb');
      renameSync(stored.file, file);
      const read = staged.flatMap(({ notes }, part) => notes.map((text) => ({ part, text })));
      const columns = parts.flatMap((part) => ('columns' in part ? part.columns : []));
      const units = new Map(columns.flatMap(({ name, unit }) => (unit ? [[name, unit] as const] : [])));
      return { ...stored, file, notes: attribute([...notes, ...read], fileNames), units, fileCount: files.length };
    } catch (error) {
      await dropGuess();
      // DuckDB's CSV parser may refuse what ours takes. It is then given our rows instead.
      const isFromDuckDb = error instanceof ToolError && error.code === 'unsupported' && staged.length === files.length;
      if (!isFromDuckDb || !staged.some(({ part }) => part.format === 'csv')) throw error;
      return loadTable(files, source, context, false);
    }
  });
}

/** Stages again each file whose `01/02/2024` or `1.234` can be read two ways, if the folder's other files agree on one. */
async function settleAmbiguous(
  staged: StagedFile[],
  stage: (index: number, variants: Variants) => Promise<StagedFile>,
): Promise<void> {
  const shared: Variants = {
    decimals: unanimous(staged.map(({ variants }) => variants?.decimals)),
    dates: unanimous(staged.map(({ variants }) => variants?.dates)),
  };
  for (const [index, { ambiguous }] of staged.entries()) {
    const settled = new Set(ambiguous?.filter((kind) => shared[kind] !== undefined));
    if (settled.size === 0) continue;
    staged[index] = await stage(index, shared);
    staged[index].notes.push(`Its ${[...settled].join(' and ')} can be read two ways, and follow the other files.`);
  }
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
