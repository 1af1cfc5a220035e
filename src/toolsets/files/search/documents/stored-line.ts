// A line is stored as copies of itself, with a CR between them. No pattern matches across a CR, so each copy is searched
// by itself without any change to the pattern, and `^` and `$` still work. The copies come in the groups of `GROUP`, and
// the group in which ripgrep's first match lies tells what kind of match it is.
import { excerpt } from '../line-parser.js';

const GROUP = {
  /** The line in the document's own words. */
  own: 0,
  /** A soft-wrapped line joined to the next. */
  pair: 1,
  /** The same, joined to several. */
  passage: 2,
  /** The line as read_file shows it, if that is not the first copy. */
  shown: 3,
};
/** Stands in the place of a copy. */
export const GROUP_END = '\x02';
/** How much of a match is looked for in the line as it is shown. */
const SNIPPET_LENGTH = 24;

/** The parameters are the groups of `GROUP`. */
export function storeLine(own: string[], pair: string[], passage: string[], shown: string): string {
  if (own.length === 1 && own[0] === shown && pair.length === 0) return `${shown}\n`;
  const copies = own.filter(Boolean).concat(GROUP_END, pair, GROUP_END, passage);
  if (own[0] !== shown) copies.push(GROUP_END, shown);
  return `${copies.join('\r')}\n`;
}

/** A line's running text, with single spaces, as it stands in a `pair` or a `passage`. */
export function wordsOf(line: string): string {
  return line.replace(/\s{2,}|[^\S ]/g, ' ').trimStart();
}

/** A line of searchable text that ripgrep printed. */
export class StoredLine {
  /** Whether the match is in the line by itself, begins in it and goes on in one or more others, or is not its own. */
  readonly match: 'own' | 'pair' | 'passage' | 'none' = 'none';
  readonly #groups: string[][] = [[]];
  /** The copy that holds the match, and the byte in it. */
  readonly #found: { group: number; copy: string; offset: number } | undefined;

  /** `column` is the byte at which the first match begins, from 1, or 0 for a context line. */
  constructor(stored: string, column: number, marksCount: boolean) {
    let offset = column - 1;
    for (const copy of stored.split('\r')) {
      const bytes = Buffer.byteLength(copy);
      if (copy === GROUP_END) this.#groups.push([]);
      else {
        this.#groups.at(-1)!.push(copy);
        if (offset >= 0 && offset <= bytes) this.#found = { group: this.#groups.length - 1, copy, offset };
      }
      offset -= bytes + '\r'.length;
    }
    const group = this.#found?.group;
    if (group === GROUP.own || (group === GROUP.shown && marksCount)) this.match = 'own';
    else if ((group === GROUP.pair || group === GROUP.passage) && this.#found!.offset <= Buffer.byteLength(this.#words))
      this.match = group === GROUP.pair ? 'pair' : 'passage';
  }

  get #words(): string {
    return wordsOf(this.#groups[GROUP.own]!.at(-1) ?? '');
  }

  /** A wrapped match is shown with the text that it goes on in. */
  text(matches: boolean): string {
    const shown = this.#groups[GROUP.shown]?.[0] ?? this.#groups[GROUP.own]![0] ?? '';
    if (!matches || !this.#found) return excerpt(shown, 0);
    const { group, copy, offset } = this.#found;
    if (this.match === 'own') return excerpt(shown, 1 + (copy === shown ? offset : offsetIn(shown, copy, offset)));
    const next = this.#groups[group]![0]!.slice(this.#words.length + 1);
    return excerpt(next ? `${shown} ↵ ${next}` : shown, Buffer.byteLength(shown));
  }
}

/** The byte of a line that a byte of one of its readings came from. A reading only leaves text out. */
function offsetIn(shown: string, reading: string, offset: number): number {
  const start = Buffer.from(reading).toString('utf8', 0, offset).length;
  for (let length = SNIPPET_LENGTH; length > 0; length--) {
    const index = shown.indexOf(reading.slice(start, start + length), start);
    if (index >= 0) return Buffer.byteLength(shown.slice(0, index));
  }
  return offset;
}
