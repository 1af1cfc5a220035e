import { partitionPoint } from '../../binary-search.js';
import type { Piece, PlacedPiece, SourceMap } from '../source-map.js';
import { refusal, type Markup } from './markup.js';
import { parseTree, type LocatedElement } from './tree.js';

/** A paragraph's own text, without that of the text boxes and equations in it. */
export interface LocatedParagraph {
  node: LocatedElement;
  text: string;
  /** Its text elements, each with its range in `text`. */
  leaves: Map<LocatedElement, { from: number; to: number }>;
}

/** Where a character is stored. */
export interface Origin {
  paragraph: LocatedParagraph;
  leaf: LocatedElement;
  /** In the paragraph's text. */
  offset: number;
  lock?: string;
}

/** A stretch of the reader's text. */
export interface Passage {
  at: number;
  text: string;
  /** For each UTF-16 unit. What the reader added, such as a list number or a table's pipes, has none. */
  origins: (Origin | undefined)[];
}

export function slicePassage({ at, text, origins }: Passage, from: number, to = text.length): Passage {
  return { at: at + from, text: text.slice(from, to), origins: origins.slice(from, to) };
}

/** A document's text as `read_file` gives it, and where each character is stored. Parts are parsed on first use. */
export class LocatedText {
  readonly text: string;
  readonly #pieces: PlacedPiece[];
  readonly #copies: SourceMap['copies'];
  readonly #xml: Map<string, string>;
  readonly #markup: Markup;
  /** Each part's elements, in the order that `XmlElement.index` counts. */
  readonly #elements = new Map<string, LocatedElement[]>();
  readonly #paragraphs = new Map<LocatedElement, LocatedParagraph>();

  /** `xml` has each part of the source map. */
  constructor(tagged: string, map: SourceMap, xml: Map<string, string>, markup: Markup) {
    ({ text: this.text, pieces: this.#pieces } = map.resolve(tagged));
    this.#copies = map.copies;
    this.#xml = xml;
    this.#markup = markup;
  }

  /** The XML of all parts with text. */
  get parts(): string[] {
    return [...this.#xml.values()];
  }

  /** The name and root element of each part that has been parsed. */
  get roots(): [string, LocatedElement][] {
    return [...this.#elements].map(([part, [root]]) => [part, root!]);
  }

  /** The line that holds this offset, without its line break. */
  lineAt(offset: number): Passage {
    const end = this.text.indexOf('\n', offset);
    const start = offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1;
    return this.passage(start, end === -1 ? this.text.length : end);
  }

  passage(from: number, to: number): Passage {
    const origins = Array<Origin | undefined>(to - from).fill(undefined);
    for (const piece of this.#piecesIn(from, to)) {
      const leaf = this.#nodeOf(piece);
      const paragraph = this.#paragraphOf(leaf);
      const range = paragraph?.leaves.get(leaf);
      if (!range) continue;
      for (let at = Math.max(from, piece.at); at < Math.min(to, piece.at + piece.length); at++) {
        const offset = range.from + piece.offset + at - piece.at;
        origins[at - from] = { paragraph: paragraph!, leaf, offset, lock: piece.lock };
      }
    }
    return { at: from, text: this.text.slice(from, to), origins };
  }

  originAt(offset: number): Origin | undefined {
    return offset < 0 ? undefined : this.passage(offset, offset + 1).origins[0];
  }

  /** The paragraph of the empty table cell that this passage shows. */
  emptyCellIn({ at, text }: Passage): LocatedParagraph | undefined {
    const piece = this.#piecesIn(at, at + text.length + 1).find(({ length }) => length === 0);
    return piece && this.#paragraphOf(this.#nodeOf(piece));
  }

  /** The paragraph and its copies: in a header that reads the same, and in the fallback for older programs. */
  withCopies(paragraph: LocatedParagraph): LocatedParagraph[] {
    const paragraphsOf = (pieces: Piece[]): LocatedElement[] => [
      ...new Set(pieces.flatMap((piece) => this.#nodeOf(piece).closest('p') ?? [])),
    ];
    const twinIn = (node: LocatedElement, own: LocatedElement[], others: LocatedElement[]): LocatedElement[] => {
      if (!own.includes(node) || others.length === 0) return [];
      const twin = others[own.indexOf(node)];
      if (twin && this.#paragraphOf(twin)!.text === paragraph.text) return [twin];
      throw refusal(paragraph.text, 'is stored twice, and the two copies differ');
    };
    let nodes = [paragraph.node];
    for (const [shown, copy] of this.#copies) {
      if (shown[0] && this.#xml.get(shown[0].part) === paragraph.node.source)
        nodes.push(...twinIn(paragraph.node, paragraphsOf(shown), paragraphsOf(copy)));
    }
    const within = (branch: LocatedElement): LocatedElement[] =>
      branch.allDescendants().filter(({ name }) => name === 'p');
    const withFallbacks = (node: LocatedElement, from: LocatedElement | undefined): LocatedElement[] => {
      const [first, ...others] = from?.closest('AlternateContent')?.children ?? [];
      if (!first) return [node];
      const twins = others.flatMap((other) => twinIn(node, within(first), within(other)));
      return [node, ...twins].flatMap((one) => withFallbacks(one, first.parent!.parent));
    };
    nodes = nodes.flatMap((node) => withFallbacks(node, node));
    return [...new Set(nodes)].map((node) => this.#paragraphOf(node)!);
  }

  #piecesIn(from: number, to: number): PlacedPiece[] {
    const pieces = this.#pieces;
    const first = partitionPoint(pieces, ({ at, length }) => at + length < from);
    return pieces.slice(
      first,
      partitionPoint(pieces, ({ at }) => at < to),
    );
  }

  #nodeOf({ part, element }: Piece): LocatedElement {
    if (!this.#elements.has(part)) {
      const root = parseTree(this.#xml.get(part)!);
      this.#elements.set(part, [root, ...root.allDescendants()]);
    }
    return this.#elements.get(part)![element]!;
  }

  #paragraphOf(inner: LocatedElement): LocatedParagraph | undefined {
    const node = inner.closest('p');
    if (!node || this.#paragraphs.has(node)) return node && this.#paragraphs.get(node);
    const paragraph: LocatedParagraph = { node, text: '', leaves: new Map() };
    const visit = (child: LocatedElement): void => {
      const text = this.#markup.textOf(child);
      if (text !== undefined) {
        paragraph.leaves.set(child, { from: paragraph.text.length, to: paragraph.text.length + text.length });
        paragraph.text += text;
      } else if (!/^(p|oMath|AlternateContent)$|Pr$/.test(child.name)) child.children.forEach(visit);
    };
    node.children.forEach(visit);
    this.#paragraphs.set(node, paragraph);
    return paragraph;
  }
}
