import { ToolError } from '../../core/errors.js';
import { count, quote } from '../../core/text.js';
import { chunksOf, type ByteSource, type Cancellable } from '../byte-source.js';
import { decoderFor, encodingOf, type Decode, type Encoding } from './decode.js';

const SCAN_BYTES = 512 * 1024;

/**
 * Finds lines in a text's bytes, so that skipped lines are never decoded. A line ends with LF or, in a text whose start
 * has no LF, with CR. Except in UTF-16, neither byte can be part of another character.
 */
export class LineReader {
  readonly source: ByteSource;
  readonly encoding: Encoding;
  /** The size of a code unit. */
  readonly unitBytes: 1 | 2;
  /** The code unit that ends a line. For UTF-16BE it is byte-swapped, as `#codeUnits` reads little-endian. */
  readonly #lineEnd: number;
  readonly #strict: boolean;

  /** Unless `strict`, invalid bytes become U+FFFD, and the caller must say so in its result. */
  constructor(source: ByteSource, encoding?: string, { strict = true } = {}) {
    this.#strict = strict;
    this.source = source;
    this.encoding = encodingOf(source.start, encoding);
    this.unitBytes = this.encoding.name.startsWith('utf-16') ? 2 : 1;
    const [lineFeed, carriageReturn] = this.encoding.name === 'utf-16be' ? [0x0a00, 0x0d00] : [0x0a, 0x0d];
    const start = this.#codeUnits(source.start);
    // The last unit may be the first half of a CRLF.
    this.#lineEnd =
      !start.includes(lineFeed) && start.subarray(0, -1).includes(carriageReturn) ? carriageReturn : lineFeed;
  }

  /** The offset just after each line ending in `bytes`, for up to `maxLines` lines. */
  lineEnds(bytes: Buffer, maxLines = Infinity): number[] {
    const units = this.#codeUnits(bytes);
    const ends: number[] = [];
    for (let end = 0; ends.length < maxLines && (end = units.indexOf(this.#lineEnd, end) + 1) > 0;) {
      ends.push(end * this.unitBytes);
    }
    return ends;
  }

  /** Scans from the top to line `wanted` or to the line that holds byte `before`, whichever comes first. */
  async seek(wanted: number, before: number, call: Cancellable): Promise<{ line: number; position: number }> {
    let line = 1;
    let position = this.encoding.bomBytes;
    let chunkStart = position;
    if (wanted === 1) return { line, position };
    for await (const chunk of chunksOf(this.source, position, SCAN_BYTES, call)) {
      const units = this.#codeUnits(chunk.subarray(0, before - chunkStart));
      const { skipped, end } = skipLines(units, this.#lineEnd, wanted - line);
      line += skipped;
      if (skipped > 0) position = chunkStart + end * this.unitBytes;
      chunkStart += chunk.length;
      if (line === wanted || chunkStart >= before) break;
    }
    return { line, position };
  }

  /** The byte position of line `wanted`. Throws if there is no such line. */
  async startOf(wanted: number, call: Cancellable): Promise<number> {
    const { line, position } = await this.seek(wanted, this.source.size - 1, call);
    const last = position < this.source.size ? line : line - 1;
    if (wanted <= Math.max(1, last)) return position;
    const lines = count(last, 'line');
    throw new ToolError('invalid_arguments', `"offset" is past the end: ${quote(this.source.shown)} has ${lines}.`);
  }

  /** `where` names the line in an error. */
  decoder(where: () => string): Decode {
    return decoderFor(this.encoding, () => `${where()} of ${quote(this.source.shown)}`, this.#strict);
  }

  /** Decodes whole lines. The last line of a file that is being written may end mid-character, and then gets a note. */
  lineDecoder(where: () => string): (line: Buffer) => string {
    const decode = this.decoder(where);
    return (line) => {
      try {
        return decode(line);
      } catch {
        const note = `The file ends in the middle of a character: it is still being written, or its "encoding" is not ${this.encoding.name}.`;
        // Streaming mode tolerates only an unfinished last character. Other invalid bytes throw again.
        return `${this.decoder(where)(line, true)}\n[${note}]`;
      }
    };
  }

  #codeUnits(bytes: Buffer): Buffer | Uint16Array {
    // Copied, as a Uint16Array needs an even byte offset and a Buffer may have an odd one.
    return this.unitBytes === 1 ? bytes : new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1);
  }
}

/** Counts up to `maxLines` line endings. `end` is the index after the last of them. */
function skipLines(units: Buffer | Uint16Array, lineEnd: number, maxLines: number): { skipped: number; end: number } {
  let skipped = 0;
  let end = 0;
  for (let next; skipped < maxLines && (next = units.indexOf(lineEnd, end)) !== -1; skipped++) end = next + 1;
  return { skipped, end };
}
