import CFB from 'cfb';

/** The container of Office 97-2003 files. Only its top level is read: embedded objects have streams of the same names. */
export class CompoundFile {
  readonly #container: CFB.CFB$Container;

  constructor(bytes: Buffer) {
    try {
      this.#container = CFB.parse(bytes);
    } catch (error) {
      // cfb does not check that the sectors which it follows exist.
      throw error instanceof TypeError ? new Error('it is cut short, or its directory is damaged') : error;
    }
  }

  /** The same streams in a fresh container, for a parser that would follow a damaged one's chains for ever. */
  rewritten(): Buffer {
    return CFB.write(this.#container, { type: 'buffer' }) as Buffer;
  }

  has(name: string): boolean {
    return CFB.find(this.#container, `/${name}`) !== null;
  }

  stream(name: string): Buffer {
    const entry = CFB.find(this.#container, `/${name}`);
    if (!entry) throw new Error(`its stream ${name} is missing`);
    return Buffer.from(entry.content ?? []);
  }
}
