import type { Host } from '../core/host.js';
import type { Statement } from './statement.js';
import type { Address } from './url.js';

/** A string is text. `bare` is a number or a truth value, in the engine's own digits. */
export type Value = null | string | Uint8Array | { bare: string };

export interface Query {
  statement: Statement;
  /** `guarded` is a read whose text came from a client, so the account's other powers must be out of its reach. */
  access: 'guarded' | 'read' | 'write';
  /** Rows to pass over. */
  skip: number;
  /** The most that the rows may take as text. */
  maxBytes: number;
}

export interface Rows {
  columns: string[];
  rows: Value[][];
  /** Whether rows were left out at the end. */
  more: boolean;
  /** Sentences that the reader needs to take the values rightly. */
  notes: string[];
  /** How many rows a write touched. */
  changed?: number;
}

/** Runs one statement, in a transaction of its own. An abort stops it in the engine. */
export type Driver = (query: Query, signal: AbortSignal) => Promise<Rows>;

/** Statements that read the schema. A table's name is in the form that a statement would use. */
export interface CatalogSql {
  /** Rows of name and kind, in order. */
  tables: string;
  /** Rows of table, column name or NULL, and wording, for the names in the JSON array `:tables`. */
  details: string[];
}

export interface Engine<Target extends Address = Address> {
  title: string;
  catalog: CatalogSql;
  /** Connects only when the driver is first used. */
  open(address: Target, host: Host): Driver;
}

export const QUERIES_AT_ONCE = 8;
export const IDLE_SECONDS = 60;
