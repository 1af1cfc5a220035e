import type { JsonObject } from '../../core/json.js';

export const ENTRY_NAME = 'pegboard';

/** A way of writing settings down. `key` holds the servers. Edits leave the rest of the text as it was. */
export interface Format {
  /** Throws `SyntaxFault`. */
  parse(text: string): unknown;
  add(text: string, key: string, entry: JsonObject): string;
  remove(text: string, key: string): string;
}

export class SyntaxFault extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

export function lineEndOf(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}
