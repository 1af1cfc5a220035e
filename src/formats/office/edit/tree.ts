import { Parser } from 'htmlparser2';
import { readAttributes, XmlElement } from '../element.js';
import { decodeEntities, localName } from '../xml.js';

/** Replaces the characters from `start` up to `end`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** An element that knows where it lies in its part's XML, so that a change can leave every other character alone. */
export class LocatedElement extends XmlElement {
  /** The names of its attributes, with their prefixes. */
  readonly attributeNames: string[];
  contentEnd: number;
  end: number;

  constructor(
    readonly source: string,
    /** Its name, with its prefix. */
    readonly tag: string,
    storedAttributes: Record<string, string>,
    readonly start: number,
    readonly contentStart: number,
    readonly parent: LocatedElement | undefined,
  ) {
    super(localName(tag), readAttributes(storedAttributes));
    this.attributeNames = Object.keys(storedAttributes);
    this.contentEnd = this.end = contentStart;
  }

  /** With its colon. */
  get prefix(): string {
    return this.tag.slice(0, -this.name.length);
  }

  get xml(): string {
    return this.source.slice(this.start, this.end);
  }

  /** An opening tag, even if the element is written as an empty one. */
  get openTag(): string {
    return this.source.slice(this.start, this.contentStart).replace(/\/>$/, '>');
  }

  /** From the parent outwards. */
  ancestors(): LocatedElement[] {
    return this.parent ? [this.parent, ...this.parent.ancestors()] : [];
  }

  closest(name: string): LocatedElement | undefined {
    return this.name === name ? this : this.parent?.closest(name);
  }

  /** All elements inside it, in document order. */
  allDescendants(): LocatedElement[] {
    return this.children.flatMap((child) => [child, ...child.allDescendants()]);
  }

  /** The siblings after it, or with a `step` of -1 those before it, nearest first. */
  *siblings(step: 1 | -1): Generator<LocatedElement> {
    const all = this.parent?.children ?? [];
    for (let at = all.indexOf(this) + step; all[at]; at += step) yield all[at]!;
  }

  /** Its XML with these attributes set, or removed if `undefined`. Names have prefixes, and values need no escaping. */
  with(attributes: Record<string, string | undefined>, content = this.contentWith([])): string {
    const kept = this.openTag.slice(0, -1).replace(/\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')/g, (whole, name: string) => {
      if (!Object.hasOwn(attributes, name)) return whole;
      return attributes[name] === undefined ? '' : ` ${name}="${attributes[name]}"`;
    });
    const added = Object.entries(attributes).filter(
      ([name, value]) => value !== undefined && !this.attributeNames.includes(name),
    );
    const opening = kept + added.map(([name, value]) => ` ${name}="${value}"`).join('');
    return content ? `${opening}>${content}</${this.tag}>` : `${opening}/>`;
  }

  /** Its XML without the descendants whose names match. */
  without(names: RegExp): string {
    const splices = this.children.map((child) => child.replacedBy(names.test(child.name) ? '' : child.without(names)));
    return applySplices(this.source, splices, this.start, this.end);
  }

  /** Its content after splices whose positions are those of the source. */
  contentWith(splices: Splice[]): string {
    return applySplices(this.source, splices, this.contentStart, this.contentEnd);
  }

  replacedBy(text: string): Splice {
    return { start: this.start, end: this.end, text };
  }
}

/**
 * The root element. Unlike a reader's tree, this one has positions and leaves nothing out. `consume` sees each
 * element as it closes, and returns true to keep it out of the tree.
 */
export function parseTree(xml: string, consume?: (node: LocatedElement) => boolean): LocatedElement {
  let root: LocatedElement | undefined;
  let open: LocatedElement | undefined;
  let inCdata = false;
  const parser: Parser = new Parser(
    {
      onopentag(tag, attributes) {
        // The parser's `startIndex` is off after an end tag with a space in it.
        open = new LocatedElement(
          xml,
          tag,
          attributes,
          xml.lastIndexOf('<', parser.endIndex),
          parser.endIndex + 1,
          open,
        );
        root ??= open;
      },
      oncdatastart: () => (inCdata = true),
      oncdataend: () => (inCdata = false),
      ontext: (text) => open && (open.text += inCdata ? text : decodeEntities(text)),
      onclosetag(tag, isImplied) {
        const node = open!;
        if (!isImplied) {
          node.contentEnd = xml.lastIndexOf('<', parser.endIndex);
          node.end = xml.indexOf('>', parser.endIndex) + 1;
        } else if (xml[node.contentStart - 2] !== '/') throw new Error(`its XML does not close <${tag}>`);
        open = node.parent;
        if (!consume?.(node)) open?.children.push(node);
      },
    },
    // The parser's own decoding follows HTML, in which `&#150;` is a dash.
    { xmlMode: true, decodeEntities: false },
  );
  parser.end(xml);
  if (!root) throw new Error('one of its parts is not XML');
  return root;
}

/** The splices must not overlap. Insertions at one place keep their order, and come before a replacement there. */
export function applySplices(source: string, splices: Splice[], from = 0, to = source.length): string {
  const pieces: string[] = [];
  for (const { start, end, text } of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    pieces.push(source.slice(from, start), text);
    from = end;
  }
  return pieces.join('') + source.slice(from, to);
}

export function escapeXml(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('\r', '&#13;');
}
