import { ToolError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { didYouMean, quote } from '../core/text.js';
import { Database } from './database.js';

/** The databases of `--database`, shared by the toolset and users' tools. */
export class Databases {
  readonly #host: Host;
  readonly #opened = new Map<string, Database>();

  constructor(host: Host) {
    this.#host = host;
  }

  get names(): string[] {
    return [...this.#host.settings.databases.keys()];
  }

  /** The name may be left out when there is only one. */
  get(wanted: string | undefined): Database {
    const { names } = this;
    const choices = names.length > 0 ? `There are: ${names.join(', ')}.` : 'Give it with --database NAME=URL.';
    const name = wanted || (names.length === 1 ? names[0] : undefined);
    if (!name) throw new ToolError('invalid_arguments', '"database" must say which database to use.', choices);
    const url = this.#host.settings.databases.get(name);
    if (!url)
      throw new ToolError('not_found', `No database is named ${quote(name)}.`, didYouMean(name, names) ?? choices);
    if (!this.#opened.has(name)) this.#opened.set(name, new Database(url, this.#host));
    return this.#opened.get(name)!;
  }
}
