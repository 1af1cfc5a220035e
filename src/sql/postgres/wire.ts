import pg from 'pg';
import { limits } from '../../core/limits.js';
import { rowTooLarge } from '../errors.js';

/** Each value as the server writes it. */
export type TextRow = (string | null)[];

/** Statements that travel together. Only the one in the middle is reported on. */
export interface Batch {
  before?: string[];
  /** Without it, the statement of the last batch is meant. */
  sql?: string;
  /** Without them, the statement is only compiled. */
  values?: TextRow;
  after?: string[];
  onFields?: (fields: pg.FieldDef[]) => void;
  /** Once it returns false the batch resolves, though the server may go on. */
  onRow?: (row: TextRow) => boolean;
}

interface Outcome {
  /** Undefined for a statement that returns no rows. */
  fields: pg.FieldDef[] | undefined;
  parameterTypes: number[];
  /** Such as `UPDATE 3`. */
  tag: string;
}

export type Settings = Record<string, string>;

export const ALWAYS: Settings = {
  // Whatever the server's defaults, values come in forms that are exact and have one reading.
  datestyle: 'ISO',
  extra_float_digits: '3',
  bytea_output: 'hex',
  // Compiling a plan for ten million rows takes far longer than sending the first thousand.
  jit: 'off',
};

/** A connection in the extended protocol, where the server takes only one statement at a time. */
export class Wire {
  readonly #client: pg.Client;
  readonly #cancel: () => Promise<void>;
  #running = false;
  #lost = false;
  #closing: Promise<void> | undefined;

  constructor(client: pg.Client, cancel: () => Promise<void>) {
    this.#client = client;
    this.#cancel = cancel;
    client.on('error', () => (this.#lost = true));
  }

  get usable(): boolean {
    return !this.#running && !this.#lost && !this.#closing;
  }

  /** pg gathers a whole message before it hands any over, and one can be 1 GB. */
  limitMessages(): void {
    const { connection } = this.#client;
    let gathered = 0;
    connection.on('message', () => (gathered = 0));
    connection.stream.on('data', (chunk: Buffer) => {
      if ((gathered += chunk.length) > limits.outputBytes) connection.stream.destroy(rowTooLarge());
    });
  }

  /** For Pegboard's own SQL only: this protocol runs stacked statements. Gives the rows of the last. */
  async own<Row>(sql: string): Promise<Row[]> {
    const results = (await this.#client.query(sql)) as pg.QueryResult | pg.QueryResult[];
    return [results].flat().at(-1)!.rows as Row[];
  }

  close(): Promise<void> {
    if (!this.#closing) {
      this.#closing = this.#running ? this.#cancel() : Promise.resolve();
      void this.#client.end();
    }
    return this.#closing;
  }

  /** One round trip. After an error the server skips the rest of the batch. */
  send(batch: Batch): Promise<Outcome> {
    let ahead = batch.before?.length ?? 0;
    const outcome: Outcome = { fields: undefined, parameterTypes: [], tag: '' };
    const { connection } = this.#client;
    const onParameters = (message: { dataTypeIDs: number[] }): unknown =>
      (outcome.parameterTypes = message.dataTypeIDs);
    const finish = (): void => {
      this.#running = false;
      connection.off('parameterDescription', onParameters);
    };
    this.#running = true;
    return new Promise((resolve, reject) => {
      const submittable = {
        submit() {
          connection.on('parameterDescription', onParameters).stream.cork();
          write(connection, batch);
          connection.sync();
          connection.stream.uncork();
        },
        handleRowDescription({ fields }: { fields: pg.FieldDef[] }) {
          outcome.fields = fields;
          batch.onFields?.(fields);
        },
        handleDataRow({ fields }: { fields: TextRow }) {
          if (ahead === 0 && !batch.onRow?.(fields)) resolve(outcome);
        },
        handleCommandComplete({ text }: { text: string }) {
          if (ahead-- === 0) outcome.tag = text;
        },
        handleCopyInResponse: () => connection.stream.destroy(new Error('COPY FROM STDIN has no input here')),
        handleCopyData() {},
        handleEmptyQuery() {},
        handleReadyForQuery() {
          finish();
          resolve(outcome);
        },
        handleError: (error: Error & { severity?: string }) => {
          this.#lost ||= error.severity === undefined || error.severity === 'FATAL';
          finish();
          reject(error);
        },
      };
      this.#client.query(submittable);
    });
  }
}

function write(connection: pg.Connection, { before = [], sql, values, after = [] }: Batch): void {
  const compile = (text: string): void => connection.parse({ name: '', text, types: [] }, true);
  const run = (values: TextRow): void => {
    connection.bind({ values }, true);
    connection.execute({}, true);
  };
  const runOwn = (text: string): void => {
    compile(text);
    run([]);
  };
  before.forEach(runOwn);
  if (sql !== undefined) {
    compile(sql);
    connection.describe({ type: 'S' }, true);
  }
  if (values) run(values);
  after.forEach(runOwn);
}

/** One statement that sets them all until the transaction ends. */
export function setLocally(settings: Settings): string {
  const calls = Object.entries(settings).map(
    ([name, value]) => `set_config('${name}', ${pg.escapeLiteral(value)}, true)`,
  );
  return `select ${calls.join(', ')}`;
}
