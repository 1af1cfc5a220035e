/** More than a diff can show. The last takes in all the changes that follow. */
const MAX_SPANS = 20_000;

/** A changed stretch of the new text, and how much longer it is than what it replaced. */
export interface Span {
  start: number;
  end: number;
  growth: number;
}

/** Merges the earlier edits' spans with the changes of one more, so that the diff need not search for them. */
export class Spans {
  readonly #waiting: Span[];
  readonly #spans: Span[] = [];
  /** How far this edit has moved the text so far. */
  #shift = 0;

  constructor(earlier: Span[]) {
    this.#waiting = earlier.toReversed();
  }

  /** In rising order, and with offsets into the text as the earlier edits left it. */
  addChange(start: number, end: number, growth: number): void {
    this.#addEarlier(start);
    this.#add({ start, end, growth }).end += growth;
    this.#shift += growth;
  }

  finish(): Span[] {
    this.#addEarlier(Infinity);
    return this.#spans;
  }

  #addEarlier(upTo: number): void {
    while (this.#waiting.length > 0 && this.#waiting.at(-1)!.start <= upTo) this.#add(this.#waiting.pop()!);
  }

  #add({ start, end, growth }: Span): Span {
    let span = this.#spans.at(-1);
    if (!span || (start + this.#shift > span.end && this.#spans.length < MAX_SPANS)) {
      this.#spans.push((span = { start: start + this.#shift, end: 0, growth: 0 }));
    }
    span.end = Math.max(span.end, end + this.#shift);
    span.growth += growth;
    return span;
  }
}
