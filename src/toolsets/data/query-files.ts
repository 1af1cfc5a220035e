import { limits } from '../../core/limits.js';
import type { CallContext } from '../../core/operation.js';
import { count, pageOfLines } from '../../core/text.js';
import type { QueryFilesArgs } from '../../generated/data.js';
import type { ResultSet, SqlQuery } from '../../sql/driver.js';
import { identifier } from '../../sql/duckdb/instance.js';
import { formatRow, truncate } from '../../sql/page.js';
import { queryAsText } from '../../sql/result-text.js';
import { queryPage } from './query.js';
import { notesOf, withTables, type NamedTable } from './tables/named-tables.js';

const SAMPLE_ROWS = 3;
const SAMPLE_LENGTH = 60;

export default function queryFiles(
  { tables: sources, sql, offset }: QueryFilesArgs,
  context: CallContext,
): Promise<string> {
  return withTables(sources, context, async (tables) => {
    if (sql === undefined) return describe(tables, offset, context);
    const notes = notesOf(tables, context);
    async function run({ skip, maxBytes }: SqlQuery): Promise<ResultSet> {
      const page = { skip, maxBytes: maxBytes - Buffer.byteLength(notes.join(' ')) };
      const result = await queryPage(tables, sql!, page, context);
      return { ...result, notes: [...notes, ...result.notes] };
    }
    const statement = { pieces: [sql], slots: [], values: [], stacked: false };
    return queryAsText({ run }, { statement, access: 'read', skip: offset, offset }, context);
  });
}

/** A line for each table, each of its columns and each of its notes. `offset` counts those lines. */
async function describe(tables: NamedTable[], offset: number, context: CallContext): Promise<string> {
  const lines: string[] = [];
  for (const table of tables) {
    const { name, columns, rowCount, fileCount, units, notes } = table;
    const sql = `from ${identifier(name)} limit ${SAMPLE_ROWS}`;
    const { rows } = await queryPage([table], sql, { skip: 0, maxBytes: limits.outputBytes }, context);
    const files = fileCount > 1 ? ` from ${count(fileCount, 'file')}` : '';
    lines.push(`${identifier(name)}: ${count(rowCount, 'row')}${files}. Columns, with their types and first values:`);
    for (const [index, column] of columns.entries()) {
      const unit = units.has(column.name) ? ` in ${units.get(column.name)}` : '';
      const samples = rows.map((row) => truncate(row[index]!, SAMPLE_LENGTH));
      lines.push(formatRow([column.name, column.type + unit, ...samples]));
    }
    lines.push(...notes.map((note) => `[${note}]`));
  }
  return pageOfLines(lines.slice(offset), context.maxBytes, (shown) => context.nextPart({ offset: offset + shown }));
}
