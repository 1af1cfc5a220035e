export const LF = 10;
export const CR = 13;

/** How many lines end from `start` up to `end`. */
export function lineEnds(text: Buffer, start: number, end: number): number {
  const part = text.subarray(start, end);
  let ends = 0;
  for (let at = part.indexOf(LF); at !== -1; at = part.indexOf(LF, at + 1)) ends++;
  return ends;
}

/** The start of the line `lines` above the one that holds `at`, or of a character, if that is over `reach` away. */
export function linesBack(text: Buffer, at: number, lines: number, reach: number): number {
  let start = at;
  for (let ends = 0; start > 0; start--) {
    if (text[start - 1] === LF && ends++ === lines) break;
    if (at - start >= reach && startsCharacter(text, start)) break;
  }
  return start;
}

/** The end of the line `lines` below the one that holds `at`, or of a character, if that is over `reach` away. */
export function linesOn(text: Buffer, at: number, lines: number, reach: number): number {
  let end = at;
  for (let ends = 0; end < text.length;) {
    if (text[end++] === LF && ends++ === lines) break;
    if (end - at >= reach && startsCharacter(text, end)) break;
  }
  return end;
}

function startsCharacter(text: Buffer, at: number): boolean {
  return ((text[at] ?? 0) & 0xc0) !== 0x80;
}
