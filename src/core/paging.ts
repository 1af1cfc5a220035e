/**
 * As many whole lines as fit in `maxBytes`. When some are left out, or `more` says that others follow,
 * the text ends with `note(shown)`, which should hold the context's `nextPart`.
 */
export function pageOfLines(
  lines: readonly string[],
  maxBytes: number,
  note: (shown: number) => string,
  more = false,
): string {
  const whole = lines.join('\n');
  if (!more && Buffer.byteLength(whole) <= maxBytes) return whole;
  // At least one line, so that following the note always makes headway.
  const fewest = Math.min(1, lines.length);
  // A note may hold a name, so a shorter page can have a longer note.
  for (let shown = Math.max(fewest, fittingLines(lines, maxBytes)); ;) {
    const ending = `\n[${note(shown)}]`;
    const fitting = Math.max(fewest, fittingLines(lines, maxBytes - Buffer.byteLength(ending)));
    if (fitting >= shown) return lines.slice(0, shown).join('\n') + ending;
    shown = fitting;
  }
}

function fittingLines(lines: readonly string[], maxBytes: number): number {
  let bytes = -1;
  const firstOver = lines.findIndex((line) => (bytes += Buffer.byteLength(line) + 1) > maxBytes);
  return firstOver === -1 ? lines.length : firstOver;
}
