import { statSync } from 'node:fs';
import { limits } from '../../core/limits.js';
import { identifier, literal, type SqlColumn } from './instance.js';

const DEFAULT_JSON_OBJECT_BYTES = 16 * 1024 * 1024;
const MAX_JSON_OBJECT_BYTES = 256 * 1024 * 1024;

/** A column whose type is already known. One with a `unit` holds amounts of it. */
export interface StagedColumn extends SqlColumn {
  unit?: string;
}

/** One of the user's files, in a form that DuckDB reads without guessing. `file` is a private copy, or made by us. */
export type Part = { file: string; shown: string } & (
  | { format: 'parquet' | 'json' }
  | { format: 'csv'; columns: StagedColumn[]; delimiter: string; hasHeader: boolean }
  /** As `stagedLines` writes them, with binary data in hex. */
  | { format: 'rows'; columns: StagedColumn[] }
  /** The user's own file. `source` is as the fence saw it, and `file` is where its rows are staged. */
  | { format: 'sqlite'; source: { real: string; ino: number }; table: string | undefined }
);

/** A query that gives the part's rows. */
export function selectFrom(part: Exclude<Part, { format: 'sqlite' }>): string {
  // DuckDB takes a path as a glob, and a folder named `a=b` as a column.
  const file = `${literal(part.file.replace(/[*?[]/g, '[$&]'))}, hive_partitioning = false`;
  switch (part.format) {
    case 'parquet':
      return `from read_parquet(${file})`;
    case 'json': {
      const objectBytes = Math.min(
        MAX_JSON_OBJECT_BYTES,
        Math.max(DEFAULT_JSON_OBJECT_BYTES, statSync(part.file).size),
      );
      // Types come from every row. Only ISO dates are taken as dates, as DuckDB would guess at 01-02-2024.
      return `from read_json(${file}, sample_size = -1, maximum_object_size = ${objectBytes}, dateformat = 'iso',
        timestampformat = 'iso', field_appearance_threshold = 0, map_inference_threshold = -1)`;
    }
    case 'csv':
      return selectCsv(file, part.columns, `delim = ${literal(part.delimiter)}, header = ${part.hasHeader}`);
    case 'rows': {
      const sizes = `max_line_size = ${limits.outputBytes}, buffer_size = ${2 * limits.outputBytes}`;
      return selectCsv(
        file,
        part.columns,
        `header = false, new_line = '\\n', nullstr = 'N', allow_quoted_nulls = false, ${sizes}`,
      );
    }
  }
}

function selectCsv(file: string, columns: SqlColumn[], options: string): string {
  const types = columns.map(({ type }, index) => `c${index}: ${literal(type === 'BLOB' ? 'VARCHAR' : type)}`);
  const cells = columns.map(
    ({ name, type }, index) => `${type === 'BLOB' ? 'unhex' : ''}(c${index}) as ${identifier(name)}`,
  );
  return `select ${cells.join()}
    from read_csv(${file}, auto_detect = false, columns = {${types.join()}}, quote = '"', escape = '"', ${options})`;
}
