import type pg from 'pg';
import { limits } from '../../../core/limits.js';
import { rowTooLarge } from '../failures.js';

/** Each value as the server writes it. */
export type TextRow = (string | null)[];

export interface Shape {
  /** Undefined for a statement that returns no rows. */
  fields: pg.FieldDef[] | undefined;
  parameterTypes: number[];
}

interface Outcome extends Shape {
  /** Such as `UPDATE 3`. */
  tag: string;
}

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

  /** Runs `setup`, then compiles `sql` without running it, in one round trip. */
  prepare(setup: string[], sql: string): Promise<Shape> {
    return this.#exchange((connection) => {
      for (const text of setup) run(connection, text, []);
      connection.parse({ name: '', text: sql, types: [] }, true);
      connection.describe({ type: 'S' }, true);
    });
  }

  /** Runs what was prepared, or else `sql`. Once `onRow` returns false it resolves, though the server may go on. */
  async execute(values: TextRow, onRow: (row: TextRow) => boolean, sql?: string): Promise<string> {
    return (await this.#exchange((connection) => run(connection, sql, values), onRow)).tag;
  }

  close(): Promise<void> {
    if (!this.#closing) {
      this.#closing = this.#running ? this.#cancel() : Promise.resolve();
      void this.#client.end();
    }
    return this.#closing;
  }

  #exchange(send: (connection: pg.Connection) => void, onRow = (row: TextRow) => Boolean(row)): Promise<Outcome> {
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
          send(connection);
          connection.sync();
          connection.stream.uncork();
        },
        handleRowDescription: ({ fields }: { fields: pg.FieldDef[] }) => (outcome.fields = fields),
        handleDataRow: ({ fields }: { fields: TextRow }) => onRow(fields) || resolve(outcome),
        handleCommandComplete: ({ text }: { text: string }) => (outcome.tag = text),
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

function run(connection: pg.Connection, text: string | undefined, values: TextRow): void {
  if (text !== undefined) connection.parse({ name: '', text, types: [] }, true);
  connection.bind({ values: values }, true);
  connection.execute({}, true);
}
