import { isOn, type XmlElement } from '../office/element.js';
import { bracket, byAuthor, oneLine } from '../office/marks.js';
import { formatNumeral } from '../office/numerals.js';

const MAX_QUOTE_LENGTH = 80;

export type NoteKind = 'footnote' | 'endnote';

/** Numbers footnotes or endnotes in the order of their references. Their ids are not what Word shows. */
export class NoteLabels {
  readonly #labels = new Map<string | undefined, string>();
  readonly #kind: NoteKind;
  /** The `sectPr` of each section, from the current one on, last first. */
  readonly #sections: XmlElement[];
  #next: number;

  constructor(kind: NoteKind, sections: XmlElement[] = []) {
    this.#kind = kind;
    this.#sections = sections.toReversed();
    this.#next = Number(this.#setting('numStart') ?? 1);
  }

  endSection(): void {
    this.#sections.pop();
    if (this.#setting('numRestart') === 'eachSect') this.#next = Number(this.#setting('numStart') ?? 1);
  }

  #setting(name: string): string | undefined {
    return this.#sections.at(-1)?.value(`${this.#kind}Pr`, name);
  }

  /** By id, in the order of the text. */
  get labels(): ReadonlyMap<string | undefined, string> {
    return this.#labels;
  }

  /** A note with a sign of the author's own takes no number. */
  refer(id: string | undefined, sign?: string): string {
    const format = this.#setting('numFmt') ?? (this.#kind === 'footnote' ? 'decimal' : 'lowerRoman');
    if (!this.#labels.has(id)) this.#labels.set(id, `[^${this.#kind} ${sign || formatNumeral(this.#next++, format)}]`);
    return this.#labels.get(id)!;
  }
}

interface Comment {
  label: string;
  text: string;
  /** The start of the text that it is about. A reply has none. */
  quote?: string;
}

/** The comments that have not been placed in the text yet. */
export class Comments {
  readonly #comments = new Map<string | undefined, Comment>();
  readonly #quoting = new Set<Comment>();

  /** `threads` is the part that says which comments are replies, and which are resolved. */
  load(root: XmlElement, threads: XmlElement | undefined, textOf: (comment: XmlElement) => string): void {
    const states = new Map(threads?.children.map(({ attributes }) => [attributes.paraId, attributes]));
    for (const comment of root.all('comment')) {
      const { done, paraIdParent } = states.get(comment.all('p').at(-1)?.attributes.paraId) ?? {};
      const label = byAuthor(
        paraIdParent ? 'reply' : isOn(done) ? 'resolved comment' : 'comment',
        comment.attributes.author,
      );
      this.#comments.set(comment.attributes.id, {
        label,
        text: oneLine(textOf(comment)),
        quote: paraIdParent ? undefined : '',
      });
    }
  }

  startRange(id: string | undefined): void {
    const comment = this.#comments.get(id);
    if (comment?.quote !== undefined) this.#quoting.add(comment);
  }

  endRange(id: string | undefined): void {
    this.#quoting.delete(this.#comments.get(id)!);
  }

  /** Adds the document's text to the quotes of the comments whose range it is in. */
  quote(text: string): void {
    for (const comment of this.#quoting) {
      comment.quote += text;
      if (comment.quote!.length <= MAX_QUOTE_LENGTH) continue;
      // Cut between words, so that no number is shortened.
      comment.quote = `${comment
        .quote!.slice(0, MAX_QUOTE_LENGTH)
        .replace(/\s\S*$/, '')
        .toWellFormed()}…`;
      this.#quoting.delete(comment);
    }
  }

  /** A comment's mark, once. */
  take(id: string | undefined): string {
    this.endRange(id);
    const comment = this.#comments.get(id);
    if (!comment) return '';
    this.#comments.delete(id);
    const quote = oneLine(comment.quote ?? '');
    return bracket(quote ? `${comment.label} on "${quote}"` : comment.label, comment.text);
  }

  takeRest(): string[] {
    return [...this.#comments.keys()].map((id) => this.take(id));
  }
}
