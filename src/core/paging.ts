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
  let shown = fittingLines(lines, maxBytes);
  if (shown === lines.length && !more) return lines.join('\n');
  const noteBytes = Buffer.byteLength(note(shown)) + '\n[]'.length;
  // At least one line, so that following the note always makes headway.
  shown = Math.max(Math.min(1, lines.length), fittingLines(lines, maxBytes - noteBytes));
  return `${lines.slice(0, shown).join('\n')}\n[${note(shown)}]`;
}

function fittingLines(lines: readonly string[], maxBytes: number): number {
  let bytes = -1;
  const firstOver = lines.findIndex((line) => (bytes += Buffer.byteLength(line) + 1) > maxBytes);
  return firstOver === -1 ? lines.length : firstOver;
}
