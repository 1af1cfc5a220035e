import type { DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { availableParallelism } from 'node:os';
import { lazy } from '../../core/concurrency.js';
import { messageOf, ToolError } from '../../core/errors.js';
import { clipBytes, formatBytes } from '../../core/text.js';

/** Past this, DuckDB spills to its temporary folder. */
const MAX_MEMORY_BYTES = 2 ** 30;
/** Past this, the process is killed. */
export const MAX_PROCESS_BYTES = 2 ** 31;
/** Each thread needs buffers of its own, which must all fit in `MAX_MEMORY_BYTES`. */
const MAX_THREADS = 4;

export const loadDuckDb = lazy(() =>
  import('@duckdb/node-api').catch((error: unknown) => {
    throw new ToolError(
      'unavailable',
      `DuckDB's native module cannot be loaded here: ${clipBytes(messageOf(error).split('\n')[0]!, 300)}.`,
      "analyze_csv_file and read_file work without it. For SQL, the user must reinstall Pegboard with npm's optional dependencies, and run it with a Node.js of their own: the one inside a client may refuse native modules.",
    );
  }),
);

/** Making an instance takes longer than most queries, so the next job's is made ahead. */
let nextInstance: Promise<DuckDBInstance> | undefined;

/** Runs `use` on an unused in-memory instance, which downloads nothing and spills only to the private `folder`. */
export async function withInstance<T>(folder: string, use: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
  const made = nextInstance ?? newInstance();
  nextInstance = newInstance();
  // The job that takes it reports its failure.
  nextInstance.catch(() => {});
  const instance = await made;
  const connection = await instance.connect();
  try {
    await connection.run(`set temp_directory = ${literal(folder)}; set TimeZone = 'UTC'`);
    return await use(connection);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

async function newInstance(): Promise<DuckDBInstance> {
  return (await loadDuckDb()).DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    allow_persistent_secrets: 'false',
    memory_limit: `${MAX_MEMORY_BYTES}B`,
    threads: String(threadCount()),
    // Every file is temporary.
    fsync_mode: 'none',
  });
}

/** `busyCores` are left to other work. */
export function threadCount(busyCores = 0): number {
  return Math.max(1, Math.min(MAX_THREADS, availableParallelism() - busyCores));
}

export async function rowsOf<Row>(connection: DuckDBConnection, sql: string, values?: string[]): Promise<Row[]> {
  return (await connection.runAndReadAll(sql, values)).getRowsJS() as Row[];
}

export interface SqlColumn {
  name: string;
  /** DuckDB's name for it, such as `DECIMAL(18,2)`. */
  type: string;
}

export async function columnsOf(connection: DuckDBConnection, table: string): Promise<SqlColumn[]> {
  const rows = await rowsOf<[string, string]>(connection, `describe ${table}`);
  return rows.map(([name, type]) => ({ name, type }));
}

/** DuckDB's message, without its excerpt of the statement. */
export function engineMessage(error: unknown): string {
  const message = messageOf(error).replace(/^Failed to extract statements: /, '');
  if (message.startsWith('Out of Memory Error')) {
    return `It needs more than the limit of ${formatBytes(MAX_MEMORY_BYTES)} of memory, for work that cannot spill to disk.`;
  }
  const sentences = clipBytes(message.replace(/\s*\nLINE \d+:.*/s, ''), 2000).trim();
  return sentences.replace(/\s*\n\s*/g, ' ').replace(/(?<![.!?])$/, '.');
}

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""').replaceAll('\0', '\uFFFD')}"`;
}

export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
