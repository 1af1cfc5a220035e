import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { quote } from '../../../core/text.js';
import { withFile, type ByteSource } from '../../../formats/byte-source.js';
import { readTable, sampleTable } from '../../../formats/table/read.js';
import { stageCopy } from '../../../formats/table/staging.js';
import { unanimous, type Column, type Table, type TableOptions, type Variants } from '../../../formats/table/table.js';
import type { Part, StagedColumn } from '../../../sql/duckdb/part.js';
import { DECIMAL_DIGITS } from '../../../sql/duckdb/values.js';
import { Workspace } from '../../../workspace/workspace.js';
import type { SourceFile } from './folder.js';
import { stageTypedFile, unusedOptions } from './stage-typed.js';

/** For a smaller file, loading it while it is read gains less than a wrong guess costs. */
const MIN_GUESSED_BYTES = 4 * 1024 * 1024;
/** DuckDB keeps the product of short decimals short, so `share * 100` overflows unless digits are left over. */
const SPARE_DIGITS = 6;

export interface StagedFile extends Pick<Table, 'variants' | 'ambiguous'> {
  part: Part;
  notes: string[];
  /** How many rows DuckDB must find, where they have been counted. */
  rowCount?: number;
  /** Set for delimited text and sheets. */
  columns?: Column[];
}

interface StageOptions extends TableOptions {
  /** Whether a CSV that needs no cleaning is copied as it is, which is quicker than passing on its rows. */
  allowPlain: boolean;
  /** Gets the part that a large CSV's start suggests. If the full scan agrees, that same object is returned. */
  onGuess?: (part: Part) => void;
}

/** Reads files behind the fence, and leaves in `folder` what DuckDB is to load: it never opens a user's file. */
export async function stageFiles(
  files: SourceFile[],
  options: StageOptions,
  folder: string,
  context: CallContext,
): Promise<StagedFile[]> {
  const stage = (index: number, more?: TableOptions): Promise<StagedFile> =>
    stageFile(files[index]!.file, { ...options, ...more }, path.join(folder, `part${index}`), context);
  const staged: StagedFile[] = [];
  for (const index of files.keys()) staged.push(await stage(index));

  // A file whose `01/02/2024` or `1.234` can be read two ways is staged again, if the other files agree on one.
  const shared: Variants = {
    decimals: unanimous(staged.map(({ variants }) => variants?.decimals)),
    dates: unanimous(staged.map(({ variants }) => variants?.dates)),
  };
  // So is one with numbers where another has versions, as its 3.1 would become the text 3.10.
  const allColumns = staged.flatMap(({ columns }) => columns ?? []);
  const numbering = new Set(allColumns.flatMap(({ name, isNumbering }) => (isNumbering ? name.toLowerCase() : [])));
  for (const [index, { ambiguous, columns = [] }] of staged.entries()) {
    const settled = new Set(ambiguous?.filter((kind) => shared[kind] !== undefined));
    const versions = columns.filter(({ name, type }) => type === 'number' && numbering.has(name.toLowerCase()));
    if (settled.size === 0 && versions.length === 0) continue;
    const text = [...(options.text ?? []), ...versions.map(({ name }) => name)];
    staged[index] = await stage(index, { variants: shared, text });
    if (settled.size > 0)
      staged[index].notes.push(`Its ${[...settled].join(' and ')} can be read two ways, and follow the other files.`);
  }
  return staged;
}

function stageFile(
  file: ResolvedPath,
  options: StageOptions,
  staged: string,
  context: CallContext,
): Promise<StagedFile> {
  return withFile(file, context.host.service(Workspace), async (source, stats) => {
    const part = await stageTypedFile(file, source, stats, options, staged, context);
    return part ? { part, notes: unusedOptions(part.format, options) } : stageTable(source, options, staged, context);
  });
}

/** For delimited text and sheets, whose header and types our own reader finds. */
async function stageTable(
  source: ByteSource,
  { allowPlain, onGuess, ...options }: StageOptions,
  staged: string,
  context: CallContext,
): Promise<StagedFile> {
  const partOf = ({ columns, plain }: Table, file: string): Part => ({
    file,
    shown: source.shown,
    columns: columns.map(stagedColumn),
    ...(plain && allowPlain ? { format: 'csv', ...plain } : { format: 'rows' }),
  });
  const withoutProgress = { signal: context.signal, progress() {} };
  const wantsGuess = onGuess && allowPlain && source.size >= MIN_GUESSED_BYTES;
  const sample = wantsGuess ? await sampleTable(source, options, withoutProgress, context.host) : undefined;
  const guess = sample?.plain && partOf(sample, `${staged}-guess`);
  const stage = { file: staged, unlessPlain: allowPlain };
  const jobs = [
    readTable(source, { ...options, stage }, context, context.host),
    guess ? stageCopy(source, guess.file, withoutProgress).then(() => onGuess?.(guess)) : Promise.resolve(),
  ] as const;
  // Neither may outlast the open file.
  await Promise.allSettled(jobs);
  const [table] = await Promise.all(jobs);
  if (table.columns.length === 0) throw new ToolError('unsupported', `${quote(source.shown)} holds no table.`);

  const part = guess && isDeepStrictEqual(guess, partOf(table, guess.file)) ? guess : partOf(table, staged);
  if (part !== guess && part.format === 'csv') await stageCopy(source, staged, context);
  const { columns, notes, rowCount, variants, ambiguous } = table;
  const onColumns = columns.flatMap(({ name, notes }) => notes.map((note) => `Column ${quote(name)}: ${note}`));
  return { part, notes: [...notes, ...onColumns], rowCount, columns, variants, ambiguous };
}

function stagedColumn(column: Column): StagedColumn {
  return { name: column.name, type: sqlType(column), unit: column.type === 'number' ? column.unit : undefined };
}

function sqlType(column: Column): string {
  if (column.type === 'boolean') return 'BOOLEAN';
  if (column.type === 'date') return column.zoned ? 'TIMESTAMPTZ' : column.hasTime ? 'TIMESTAMP' : 'DATE';
  if (column.type !== 'number') return 'VARCHAR';
  if (!column.decimal) return 'DOUBLE';
  const { precision, scale } = column.decimal;
  if (scale === 0 && precision <= DECIMAL_DIGITS.short) return 'BIGINT';
  // No wider than that, as DuckDB rounds where the common type of two decimals would pass the maximum.
  const width = Math.min(Math.max(precision + SPARE_DIGITS, DECIMAL_DIGITS.short), DECIMAL_DIGITS.max);
  return `DECIMAL(${width},${scale})`;
}
