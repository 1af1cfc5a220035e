import type { DuckDBConnection } from '@duckdb/node-api';
import { identifier, literal, rowsOf, withInstance } from './instance.js';

const SAMPLE_VALUES = 3;
const SAMPLE_LENGTH = 60;

/** Some text columns of a stored table. Empty text counts as no value. */
interface ProfileRequest {
  file: string;
  names: string[];
  /** An empty private folder to spill to. */
  folder: string;
}

/** The start of each column's first values. */
export function sampleValues(request: ProfileRequest): Promise<string[][]> {
  return forEachColumn(request, async (connection, values) => {
    const sql = `select left(value, ${SAMPLE_LENGTH}) from ${values} limit ${SAMPLE_VALUES}`;
    return (await rowsOf<[string]>(connection, sql)).flat();
  });
}

export function countDistinct(request: ProfileRequest): Promise<number[]> {
  return forEachColumn(request, async (connection, values) => {
    const [row] = await rowsOf<[bigint]>(connection, `select count(distinct value) from ${values}`);
    return Number(row![0]);
  });
}

function forEachColumn<T>(
  { file, names, folder }: ProfileRequest,
  measure: (connection: DuckDBConnection, values: string) => Promise<T>,
): Promise<T[]> {
  return withInstance(folder, async (connection) => {
    await connection.run(`attach ${literal(file)} as stored (read_only)`);
    const results: T[] = [];
    for (const column of names.map(identifier))
      results.push(await measure(connection, `(select ${column} as value from stored.data where ${column} <> '')`));
    return results;
  });
}
