import { ToolError } from '../../core/errors.js';
import { formatBytes, quote } from '../../core/text.js';
import { chunksOf, type ByteSource, type Cancellable } from '../byte-source.js';
import { decoderFor, encodingOf } from '../text/decode.js';
import { dialectOf, parseRows, type Dialect } from './dialect.js';

/** A few milliseconds of work. */
const CHUNK_BYTES = 64 * 1024;
const LONGEST_ROW = 1024 * 1024;

/** The rows of delimited text, empty ones too, a batch at a time. Without `dialect`, the text's start decides it. */
export async function* rowsOf(
  source: ByteSource,
  { encoding: asked, dialect }: { encoding?: string; dialect?: Dialect },
  call: Cancellable,
): AsyncGenerator<{ rows: string[][]; dialect: Dialect }> {
  let rowsBefore = 0;
  let waiting = '';
  const refuse = (row: number, fault: string): never => {
    throw new ToolError('unsupported', `Row ${rowsBefore + row + 1} of ${quote(source.shown)} ${fault}.`);
  };

  for await (const { text, more } of textOf(source, asked, call)) {
    waiting += text;
    // Whole lines only, as a quote at the very end could be taken for a closing one.
    const lines = more ? waiting.slice(0, waiting.lastIndexOf('\n') + 1) : waiting;
    if (lines) {
      dialect ??= dialectOf(lines);
      const { data: rows, errors, meta } = parseRows(lines, dialect, more);
      // Going on would run rows together.
      if (errors[0])
        refuse(errors[0].row ?? 0, 'has a quoted value that is not closed, or a quote inside one that is not doubled');
      waiting = waiting.slice(meta.cursor);
      rowsBefore += rows.length;
      yield { rows, dialect };
    }
    if (more && waiting.length > LONGEST_ROW) {
      refuse(0, `is over the limit of ${formatBytes(LONGEST_ROW)} for a row, or has a quoted value that is not closed`);
    }
  }
}

/** The text in pieces, with every line end made a line feed. */
async function* textOf(
  source: ByteSource,
  asked: string | undefined,
  call: Cancellable,
): AsyncGenerator<{ text: string; more: boolean }> {
  const encoding = encodingOf(source.start, asked);
  const decode = decoderFor(encoding, () => quote(source.shown));
  let endedInReturn = false;
  const unified = (text: string): string => {
    const rest = endedInReturn && text.startsWith('\n') ? text.slice(1) : text;
    endedInReturn = text.endsWith('\r');
    return rest.replace(/\r\n?/g, '\n');
  };
  let position = encoding.bomBytes;
  for await (const chunk of chunksOf(source, position, CHUNK_BYTES, call)) {
    const more = (position += chunk.length) < source.size;
    yield { text: unified(decode(chunk, more)), more };
  }
  if (position < source.size)
    throw new ToolError('conflict', `${quote(source.shown)} shrank while it was read.`, 'Try again.');
}
