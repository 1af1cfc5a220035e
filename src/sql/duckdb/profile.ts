import type { DuckDBConnection, DuckDBType } from '@duckdb/node-api';
import { identifier, literal, rowsOf, withInstance } from './instance.js';

const SAMPLE_VALUES = 3;
const SAMPLE_LENGTH = 60;
/** An object with more keys is taken for a map, such as one from identifiers to records. */
const MAX_KEYS = 100;

export interface ProfileRequest {
  /** A stored table. */
  file: string;
  /** An empty private folder to spill to. */
  folder: string;
}

/** A text column, or the text at one place inside a nested column. */
interface TextField {
  /** Such as `lines[].price.currency`. */
  name: string;
  /** A query that gives its values, in the column `value`. */
  query: string;
}

export interface SampledField extends TextField {
  /** The start of a few of its values. */
  samples: string[];
}

/** Each text field that has any values. Empty text counts as no value. */
export function sampleTextFields(request: ProfileRequest): Promise<SampledField[]> {
  return withStoredTable(request, async (connection) => {
    const table = await connection.run('from stored.data limit 0');
    const sampled = [];
    for (const [at, column] of table.columnNames().entries()) {
      const whole = { name: column, query: `select ${identifier(column)} as value from stored.data` };
      for await (const field of sampleField(connection, whole, table.columnType(at))) sampled.push(field);
    }
    return sampled;
  });
}

/** How many different values each field has, once all that matches its pattern `ignoring` is taken out of them. */
export function countDistinct(
  request: ProfileRequest & { fields: (TextField & { ignoring?: string })[] },
): Promise<number[]> {
  return withStoredTable(request, async (connection) => {
    const counts: number[] = [];
    for (const { query, ignoring } of request.fields) {
      const value = ignoring ? `regexp_replace(value, ${literal(ignoring)}, '', 'g')` : 'value';
      const [row] = await rowsOf<[bigint]>(connection, `select count(distinct nullif(${value}, '')) from (${query})`);
      counts.push(Number(row![0]));
    }
    return counts;
  });
}

async function* sampleField(
  connection: DuckDBConnection,
  field: TextField,
  type: DuckDBType,
): AsyncGenerator<SampledField> {
  const inner = (step: string, value: string): TextField => ({
    name: field.name + step,
    query: `select ${value} as value from (${field.query})`,
  });
  if (type.alias === 'JSON') yield* await sampleJson(connection, field);
  else if ('entryTypes' in type && type.entryTypes.length > MAX_KEYS) {
    yield* await sampleJson(connection, inner('.*', "unnest(to_json(value) -> '$.*')"));
  } else if ('entryTypes' in type) {
    for (const [at, key] of type.entryNames.entries())
      yield* sampleField(connection, inner(`.${key}`, `struct_extract_at(value, ${at + 1})`), type.entryTypes[at]!);
  } else if ('valueType' in type) {
    const items = 'keyType' in type ? 'map_values(value)' : 'value';
    yield* sampleField(connection, inner('[]', `unnest(${items})`), type.valueType);
  } else if (String(type) === 'VARCHAR') {
    const sql = `select left(value, ${SAMPLE_LENGTH}) from (${field.query}) where value <> '' limit ${SAMPLE_VALUES}`;
    const samples = (await rowsOf<[string]>(connection, sql)).flat();
    if (samples.length > 0) yield { ...field, samples };
  }
}

/** The type `JSON` says nothing of its fields, so the commonest are found in its values. */
async function sampleJson(connection: DuckDBConnection, { name, query }: TextField): Promise<SampledField[]> {
  const texts = String.raw`select regexp_replace(fullkey[2:], '\[\d+\]', '[]', 'g') as path, atom ->> '$' as value
    from (select value as json from (${query})), json_tree(json) where type = 'VARCHAR'`;
  const paths = await rowsOf<[string, string[]]>(
    connection,
    `select path, min(left(value, ${SAMPLE_LENGTH}), ${SAMPLE_VALUES}) from (${texts}) where value <> ''
      group by path order by count(*) desc, path limit ${MAX_KEYS}`,
  );
  return paths.map(([path, samples]) => ({
    name: name + path,
    query: `select value from (${texts}) where path = ${literal(path)}`,
    samples,
  }));
}

function withStoredTable<T>(
  { file, folder }: ProfileRequest,
  use: (connection: DuckDBConnection) => Promise<T>,
): Promise<T> {
  return withInstance(folder, async (connection) => {
    await connection.run(`attach ${literal(file)} as stored (read_only)`);
    return use(connection);
  });
}
