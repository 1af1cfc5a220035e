import { createWriteStream } from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import { quote } from '../../../core/text.js';
import type { ExportQueryArgs } from '../../../generated/data.js';
import type { ResultColumn } from '../../../sql/duckdb/values.js';
import { chartData } from '../chart/data.js';
import { withParquetFile, withRowsAsParquet, type QueryResult } from '../query.js';
import { TempFolder } from '../tables/temp-folder.js';
import { tablesOf, withWholeResult } from '../whole-result.js';
import { writeCsv, writeJson, type ExportWriter } from './text.js';

const WRITERS: Record<string, (args: ExportQueryArgs) => ExportWriter | Promise<ExportWriter>> = {
  '.csv': () => writeCsv,
  '.json': () => writeJson,
  '.xlsx': async () => (await import('./workbook.js')).writeXlsx,
  '.svg': ({ chart }) =>
    async function* (result, notes) {
      const data = await chartData(chart!, { ...result, notes: [] });
      notes.push(...data.notes);
      yield (await import('../chart/svg.js')).chartSvg(data);
    },
};

/** A finished export, in our temporary folder. */
interface ExportFile {
  file: string;
  rowCount: number;
  notes: string[];
}

/** Refuses a path and a `chart` that name no format, before any query runs. Returns the path's extension. */
export function exportFormat({ path: target, chart }: ExportQueryArgs): string {
  const extension = path.extname(target.real).toLowerCase();
  if (extension !== '.parquet' && !Object.hasOwn(WRITERS, extension)) {
    throw new ToolError(
      'invalid_arguments',
      `${quote(target.shown)} names no format to export.`,
      'End it in .xlsx, .csv, .json, .parquet or .svg.',
    );
  }
  if ((extension === '.svg') !== (chart !== undefined))
    throw new ToolError('invalid_arguments', 'A .svg needs "chart", and no other format takes one.');
  return extension;
}

/** Runs the query into a temporary file of the path's format, which lasts while `use` runs. */
export async function withExportFile<T>(
  args: ExportQueryArgs,
  context: CallContext,
  use: (made: ExportFile) => Promise<T>,
): Promise<T> {
  const format = exportFormat(args);
  const tables = tablesOf(args, context);
  if (format === '.parquet') {
    if (tables) return withParquetFile(tables, args.sql, context, use);
    return withWholeResult(args, context, (result) => withRowsAsParquet(withUniqueNames(result), context, use));
  }
  const write = await WRITERS[format]!(args);
  return context.host.service(TempFolder).withFolder(async (folder) => {
    const made: ExportFile = { file: path.join(folder, 'export'), rowCount: 0, notes: [] };
    await withWholeResult(args, context, async (result) => {
      async function* rows(): QueryResult['rows'] {
        for await (const batch of result.rows) {
          made.rowCount += batch.length;
          yield batch;
        }
      }
      const { signal } = context;
      await pipeline(
        write({ ...withUniqueNames(result), rows: rows() }, made.notes, signal),
        createWriteStream(made.file),
        { signal },
      );
      made.notes.push(...((!args.chart && result.losses) || []), ...result.notes);
    });
    return use(made);
  });
}

/** A join may give two columns one name, and JSON would keep only the second. */
function withUniqueNames(result: QueryResult): QueryResult {
  const taken = new Set<string>();
  const columns = result.columns.map((column): ResultColumn => {
    let name = column.name;
    for (let suffix = 2; taken.has(name.toLowerCase()); suffix++) name = `${column.name}_${suffix}`;
    taken.add(name.toLowerCase());
    return { ...column, name };
  });
  return { ...result, columns };
}
