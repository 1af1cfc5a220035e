import { closest, distance } from 'fastest-levenshtein';

/** The longest start of `text` within `maxBytes` of UTF-8, never half a character. */
export function clipBytes(text: string, maxBytes: number): string {
  if (text.length * 3 <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, maxBytes))).read);
}

/** A caller's value, short enough to stand in a message. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? String(value);
  const start = clipBytes(text, 200);
  return start.length < text.length ? `${start}…` : text;
}

/** `1 file`, `2,000 files`. */
export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${String(amount).replace(/\B(?=(\d{3})+$)/g, ',')} ${amount === 1 ? singular : plural}`;
}

/** `a, b and 3 others`, given the first few of `total` names. */
export function listOfFirst(names: string[], total: number): string {
  return names.join(', ') + (total > names.length ? ` and ${count(total - names.length, 'other')}` : '');
}

/** The same, given all the names. */
export function listOfAtMost(names: string[], most: number): string {
  return listOfFirst(names.slice(0, most), names.length);
}

/** For JavaScript's regular expressions, and for ripgrep's. */
export function escapeRegExp(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}

/** `1203` for `-0.012030e5`. */
export function significantDigits(decimal: string): string {
  return /[1-9](\d*[1-9])?/.exec(decimal.replace(/e.*|\./gi, ''))?.[0] ?? '';
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'KB', 'MB', 'GB', 'TB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** The known name that `typed` most likely meant, if any is close. */
export function nearest(typed: string, known: Iterable<string>): string | undefined {
  const fold = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');
  const names = new Map([...known].map((name) => [fold(name), name]));
  const wanted = fold(typed.slice(0, 300));
  if (names.size === 0) return undefined;
  const best = closest(wanted, [...names.keys()]);
  if (distance(wanted, best) <= Math.max(2, wanted.length / 3)) return names.get(best);
  const overlapping = [...names.keys()].find(
    (name) => Math.min(name.length, wanted.length) >= 3 && (name.includes(wanted) || wanted.includes(name)),
  );
  return overlapping === undefined ? undefined : names.get(overlapping);
}

export function didYouMean(typed: string, known: Iterable<string>): string | undefined {
  const name = nearest(typed, known);
  return name === undefined ? undefined : `Did you mean ${quote(name)}?`;
}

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
