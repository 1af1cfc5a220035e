const LF = 10;
const QUOTE = 34;
const COMMA = 44;
const NULL_MARK = 78;
const MAX_ASCII = 127;

/** The lines of a `rows` part: CSV in which every value is quoted, so that only an unquoted `N` is null. */
export function stagedLines(rows: (string | null)[][]): Buffer {
  // A code unit takes at most three bytes, and so do a cell's quotes and separator.
  let maxBytes = 0;
  for (const row of rows) for (const cell of row) maxBytes += 3 * ((cell?.length ?? 0) + 1);
  const bytes = Buffer.allocUnsafe(maxBytes);
  let at = 0;
  for (const row of rows) {
    for (const cell of row) {
      if (cell === null) bytes[at++] = NULL_MARK;
      else at = writeQuoted(cell, bytes, at);
      bytes[at++] = COMMA;
    }
    bytes[at - 1] = LF;
  }
  return bytes.subarray(0, at);
}

/** Returns where it ends. Copying short ASCII text here is quicker than joining strings or calling `Buffer.write`. */
function writeQuoted(text: string, bytes: Buffer, start: number): number {
  let at = start;
  bytes[at++] = QUOTE;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > MAX_ASCII || code === QUOTE) return start + bytes.write(`"${text.replaceAll('"', '""')}"`, start);
    bytes[at++] = code;
  }
  bytes[at++] = QUOTE;
  return at;
}
