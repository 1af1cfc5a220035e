const NEWLINE = 0x0a;

/** Takes the place of a line over the limit. The rest of it is skipped as it arrives. */
export const TOO_LONG = Symbol('too long');

export type Line = Buffer | typeof TOO_LONG;

/** Cuts a stream of bytes into lines, in linear time and bounded memory. */
export class LineSplitter {
  readonly #maxBytes: number;
  #pieces: Buffer[] = [];
  #bytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  push(chunk: Buffer): Line[] {
    const lines: Line[] = [];
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline === -1 ? chunk.length : newline;
      const wasWithinLimit = this.#bytes <= this.#maxBytes;
      this.#bytes += end - start;
      if (this.#bytes <= this.#maxBytes) {
        this.#pieces.push(chunk.subarray(start, end));
      } else if (wasWithinLimit) {
        this.#pieces = [];
        lines.push(TOO_LONG);
      }
      if (newline !== -1) lines.push(...this.end());
      start = end + 1;
    }
    return lines;
  }

  /** Ends the line under way, which at end of input has no newline. */
  end(): Line[] {
    const pieces = this.#pieces;
    this.#pieces = [];
    this.#bytes = 0;
    return pieces.length > 1 ? [Buffer.concat(pieces)] : pieces;
  }
}
