/** How much of a line is shown, and how much of that comes before a match that lies far into it. */
const WIDTH_BYTES = 400;
const LEAD_BYTES = 100;

/** After a path and its NUL come the line's number and then, if the line matches, the byte at which it does. */
const POSITION = /^(\d+)(?::(\d+):|-)/;
const MAX_POSITION_BYTES = 48;

export interface FoundLine {
  key: string;
  number: number;
  /** In a document, the page, slide, sheet or section that holds the line. */
  label?: string;
  /** False for a context line. */
  matches: boolean;
  /** Without its line ending. A long line is cut to the part around its first match, with `…` at each cut. `␀` is a run of NULs. */
  text: string;
}

type PartialLine = Omit<FoundLine, 'text'> & { from: number; bytesSeen: number; kept: Buffer[] };

/** Parses the lines that ripgrep prints, in bounded memory however long one is. */
export class LineParser {
  #unread: Buffer = Buffer.alloc(0);
  #open: PartialLine | undefined;

  /** The lines that `chunk` completes. */
  *read(chunk: Buffer): Generator<FoundLine> {
    this.#unread = this.#unread.length > 0 ? Buffer.concat([this.#unread, chunk]) : chunk;
    while ((this.#open ??= this.#readPosition())) {
      const line = this.#open;
      const end = this.#unread.indexOf('\n');
      const part = this.#take(end === -1 ? this.#unread.length : end + 1);
      // With room for a line ending, which tells a line that just fits from one that is cut.
      const [from, to] = [line.from - line.bytesSeen, line.from + WIDTH_BYTES + '\r\n'.length - line.bytesSeen];
      if (to > 0 && from < part.length) line.kept.push(part.subarray(Math.max(0, from), to));
      line.bytesSeen += part.length;
      if (end === -1) return;
      this.#open = undefined;
      yield { key: line.key, number: line.number, matches: line.matches, text: textOf(line) };
    }
  }

  #readPosition(): PartialLine | undefined {
    const nul = this.#unread.indexOf(0);
    const position = nul !== -1 && POSITION.exec(this.#unread.toString('latin1', nul + 1, nul + MAX_POSITION_BYTES));
    if (!position) return undefined;
    const key = this.#take(nul + 1 + position[0].length).toString('utf8', './'.length, nul);
    const column = Number(position[2] ?? 0);
    const from = excerptStart(column);
    return { key, number: Number(position[1]), matches: column > 0, from, bytesSeen: 0, kept: [] };
  }

  #take(bytes: number): Buffer {
    const taken = this.#unread.subarray(0, bytes);
    this.#unread = this.#unread.subarray(bytes);
    return taken;
  }
}

/** What is shown of a whole line, whose first match begins at the byte `column`, counted from 1. */
export function excerpt(line: string, column: number): string {
  const from = excerptStart(column);
  return textOf({ from, kept: [Buffer.from(`${line}\n`).subarray(from, from + WIDTH_BYTES + '\r\n'.length)] });
}

function excerptStart(column: number): number {
  return column > WIDTH_BYTES - LEAD_BYTES ? column - 1 - LEAD_BYTES : 0;
}

function textOf({ from, kept }: Pick<PartialLine, 'from' | 'kept'>): string {
  const text = Buffer.concat(kept).toString().replace(/\0+/g, '␀');
  // A cut may fall inside a character.
  const started = from > 0 ? text.replace(/^\uFFFD{0,3}/, '…') : text;
  return started.endsWith('\n') ? started.replace(/\r?\n$/, '') : started.replace(/[\uFFFD\r]?$/, '…');
}
