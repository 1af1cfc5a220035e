import { ToolError } from '../../core/errors.js';
import { count, quote } from '../../core/text.js';
import { chunksOf, type ByteSource, type Cancellable } from '../byte-source.js';
import { decoderFor, encodingOf, type Decode, type Encoding } from './decode.js';

const SCAN_BYTES = 512 * 1024;

/**
 * A text's lines, found in its bytes so that those passed over are never decoded. A line ends after a line feed or,
 * in a text whose start has none, a carriage return. Each is a byte of its own in every encoding but UTF-16.
 */
export class LineReader {
  readonly source: ByteSource;
  readonly encoding: Encoding;
  readonly unitBytes: 1 | 2;
  /** As a typed array on a little-endian machine reads it. */
  readonly #lineEnd: number;
  readonly #strict: boolean;

  /** Unless `strict`, bad bytes become U+FFFD, and the caller has to say so. */
  constructor(source: ByteSource, encoding?: string, { strict = true } = {}) {
    this.#strict = strict;
    this.source = source;
    this.encoding = encodingOf(source.start, encoding);
    this.unitBytes = this.encoding.name.startsWith('utf-16') ? 2 : 1;
    const [feed, carriageReturn] = this.encoding.name === 'utf-16be' ? [0x0a00, 0x0d00] : [0x0a, 0x0d];
    const start = this.#unitsOf(source.start);
    // The last unit may be the first half of a CRLF.
    this.#lineEnd = !start.includes(feed) && start.subarray(0, -1).includes(carriageReturn) ? carriageReturn : feed;
  }

  /** Where each line that ends within `bytes` does so, up to `most` of them. */
  endsIn(bytes: Buffer, most = Infinity): number[] {
    const units = this.#unitsOf(bytes);
    const ends: number[] = [];
    for (let end = 0; ends.length < most && (end = units.indexOf(this.#lineEnd, end) + 1) > 0;) {
      ends.push(end * this.unitBytes);
    }
    return ends;
  }

  /** The number and the start of the last line that begins at or before both line `wanted` and byte `before`. */
  async seek(wanted: number, before: number, call: Cancellable): Promise<{ line: number; position: number }> {
    let line = 1;
    let position = this.encoding.bomBytes;
    let chunkStart = position;
    if (wanted === 1) return { line, position };
    for await (const chunk of chunksOf(this.source, position, SCAN_BYTES, call)) {
      const { passed, end } = skipLines(
        this.#unitsOf(chunk.subarray(0, before - chunkStart)),
        this.#lineEnd,
        wanted - line,
      );
      line += passed;
      if (passed > 0) position = chunkStart + end * this.unitBytes;
      chunkStart += chunk.length;
      if (line === wanted || chunkStart >= before) break;
    }
    return { line, position };
  }

  /** Where line `wanted` begins. */
  async startOf(wanted: number, call: Cancellable): Promise<number> {
    const { line, position } = await this.seek(wanted, this.source.size - 1, call);
    if (line === wanted) return position;
    const lines = count(position < this.source.size ? line : 0, 'line');
    throw new ToolError('invalid_arguments', `"offset" is past the end: ${quote(this.source.shown)} has ${lines}.`);
  }

  /** `where` names the line in an error. */
  decoder(where: () => string): Decode {
    return decoderFor(this.encoding, () => `${where()} of ${quote(this.source.shown)}`, this.#strict);
  }

  /** For whole lines. That of a live log may so far end in the middle of a character, which a note then says. */
  lineDecoder(where: () => string): (line: Buffer) => string {
    const decode = this.decoder(where);
    return (line) => {
      try {
        return decode(line);
      } catch {
        const note = `The file ends in the middle of a character: it is still being written, or its "encoding" is not ${this.encoding.name}.`;
        // Any other fault throws again.
        return `${this.decoder(where)(line, true)}\n[${note}]`;
      }
    };
  }

  #unitsOf(bytes: Buffer): Buffer | Uint16Array {
    // The copy is aligned, which a slice of a buffer need not be.
    return this.unitBytes === 1 ? bytes : new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1);
  }
}

function skipLines(units: Buffer | Uint16Array, lineEnd: number, most: number): { passed: number; end: number } {
  let passed = 0;
  let end = 0;
  for (let next; passed < most && (next = units.indexOf(lineEnd, end)) !== -1; passed++) end = next + 1;
  return { passed, end };
}
