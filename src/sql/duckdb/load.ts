import type { DuckDBConnection } from '@duckdb/node-api';
import { rmSync } from 'node:fs';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { columnsOf, engineMessage, literal, rowsOf, threadCount, withInstance, type SqlColumn } from './instance.js';
import { jsonNotes } from './json-notes.js';
import { selectFrom, type Part } from './part.js';
import { withRefinedTypes } from './refine-types.js';
import { stackParts } from './stack.js';

export interface LoadRequest {
  parts: Part[];
  /** For a folder: each part's value in the column of file names. */
  fileNames?: string[];
  /** The database file to make. */
  file: string;
  /** An empty private folder to spill to. */
  folder: string;
  /** How many cores the server needs meanwhile. */
  busyCores?: number;
}

/** The table `data`, in a database file of its own. */
export interface StoredTable {
  file: string;
  columns: SqlColumn[];
  rowCount: number;
}

/** A sentence about one of the parts, or about all of them. */
export interface PartNote {
  part?: number;
  text: string;
}

export type LoadResult = StoredTable & { notes: PartNote[] };

export function loadTable({ parts, fileNames, file, folder, busyCores }: LoadRequest): Promise<LoadResult> {
  return withInstance(folder, async (connection) => {
    const notes: PartNote[] = [];
    await connection.run(`set threads = ${threadCount(busyCores)}; attach ${literal(file)} as stored`);
    for (const [index, part] of parts.entries()) {
      const note = (text: string): void => void notes.push({ part: index, text });
      try {
        await loadPart(connection, part, fileNames ? `part${index}` : 'stored.data', note);
      } catch (error) {
        if (error instanceof ToolError) throw error;
        const cause = engineMessage(error)
          .replaceAll(part.file, part.shown)
          .replace(
            /^.*Duplicate name "(".*")" in struct.*/,
            'Its nested key $1 differs from another only in letter case.',
          );
        throw new ToolError('unsupported', `${quote(part.shown)} could not be loaded. ${cause}`);
      }
    }
    if (fileNames) notes.push(...(await stackParts(connection, parts, fileNames)).map((text) => ({ text })));
    const [[rowCount]] = (await rowsOf(connection, 'select count(*) from stored.data')) as [[bigint]];
    const columns = await columnsOf(connection, 'stored.data');
    await connection.run('detach stored');
    return { file, columns, rowCount: Number(rowCount), notes };
  });
}

async function loadPart(
  connection: DuckDBConnection,
  part: Part,
  table: string,
  note: (text: string) => void,
): Promise<void> {
  const create = (select: string): Promise<unknown> => connection.run(`create table ${table} as ${select}`);
  if (part.format === 'sqlite' || part.format === 'json') {
    const staged = part.format === 'sqlite' ? (await import('./sqlite-table.js')).stageSqlite(part, note) : part;
    await connection.run(`create or replace temp table raw as ${selectFrom(staged)}`);
    if (part.format === 'json') (await jsonNotes(connection)).forEach(note);
    await create(await withRefinedTypes(connection, note));
  } else {
    await create(selectFrom(part));
  }
  rmSync(part.file);
}
