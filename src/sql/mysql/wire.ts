import type mysql from 'mysql2';
import type { FieldPacket, QueryError, ResultSetHeader } from 'mysql2';
import type { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';

export interface Link {
  client: mysql.Connection;
  socket: Socket;
}

/** What mysql2 gives for a prepared statement, of which its types leave out the columns. */
export interface Prepared {
  columns: unknown[];
  execute(values: unknown[]): EventEmitter;
}

export interface Reader {
  onFields(fields: FieldPacket[]): void;
  /** Returns whether it has a use for more rows. */
  onRow(row: unknown[]): boolean;
}

/** Errors after which the server hangs up. */
const FAREWELLS = { shuttingDown: 1053, killed: 1927 };

/** A connection whose steps are promises, and can be stopped. */
export class Wire {
  readonly #link: Link;
  readonly #kill: () => Promise<void>;
  #running = false;
  #lost = false;
  #closing: Promise<void> | undefined;
  #failStep: (error: unknown) => void = () => {};

  constructor(link: Link, kill: () => Promise<void>) {
    this.#link = link;
    this.#kill = kill;
    // mysql2 tells a streamed statement nothing of a lost connection.
    const lose = (error: unknown): void => {
      this.#lost = true;
      this.#failStep(error);
    };
    link.client.on('error', lose);
    link.socket.on('close', () => lose(new Error('it was closed')));
  }

  get usable(): boolean {
    return !this.#running && !this.#lost && !this.#closing;
  }

  /** Ends the transaction, drops variables, locks and statements, then runs `setup`. Later steps queue behind it. */
  reset(setup: string[]): void {
    const check = (error: QueryError | null): unknown => error && this.close();
    this.#link.client.reset(check);
    for (const sql of setup) this.#link.client.query(sql, check);
  }

  own<Row = unknown[]>(sql: string): Promise<Row[]> {
    return this.#step((done) => this.#link.client.query(sql, (error, rows) => done(error, rows as Row[])));
  }

  prepare(sql: string): Promise<Prepared> {
    return this.#step((done) => this.#link.client.prepare(sql, (error, prepared) => done(error, prepared as never)));
  }

  /** Gives the count of rows written. Once `onRow` returns false it resolves, though the server may go on. */
  execute(prepared: Prepared, values: unknown[], reader: Reader): Promise<number> {
    let affected = 0;
    return this.#step((done, leave) =>
      prepared
        .execute(values)
        .on('fields', (fields?: FieldPacket[]) => fields && reader.onFields(fields))
        .on('result', (row: unknown[] | ResultSetHeader) => {
          affected += Array.isArray(row) ? 1 : row.affectedRows;
          if (Array.isArray(row) && !reader.onRow(row)) leave(affected);
        })
        .on('error', (error: QueryError) => done(error, 0))
        .on('end', () => done(null, affected)),
    );
  }

  close(): Promise<void> {
    if (!this.#closing) {
      const { client, socket } = this.#link;
      if (this.usable) client.end(() => socket.destroySoon());
      else socket.destroy();
      this.#closing = this.#running && !this.#lost ? this.#kill().catch(() => {}) : Promise.resolve();
    }
    return this.#closing;
  }

  #step<T>(start: (done: (error: QueryError | null, value: T) => void, leave: (value: T) => void) => void): Promise<T> {
    this.#running = true;
    return new Promise((resolve, reject) => {
      this.#failStep = reject;
      start((error, value) => {
        this.#running = false;
        if (!error) return resolve(value);
        this.#lost ||= error.fatal || Object.values(FAREWELLS).includes(error.errno ?? 0);
        reject(error);
      }, resolve);
    });
  }
}
