import { Parser } from 'saxen';
import { decodeEntities, localName } from './xml.js';

/** Far deeper than any program writes, and shallow enough for a recursive reader. */
const MAX_DEPTH = 500;

/** A node of an XML tree. Names come without their prefix, which writers choose freely. */
export class XmlElement {
  readonly children: this[] = [];
  /** The text directly inside it. */
  text = '';

  constructor(
    readonly name: string,
    readonly attributes: Record<string, string | undefined> = {},
    /** How many elements open before it in its part. */
    readonly index = -1,
  ) {}

  /** The first element at the end of this path of children. */
  child(...path: string[]): this | undefined {
    return follow(this, path);
  }

  /** The `val` attribute of a child, in which Office keeps most properties. */
  value(...path: string[]): string | undefined {
    return follow(this, path)?.attributes.val;
  }

  /** An on/off property. One that is present with no value is on. */
  flag(...path: string[]): boolean | undefined {
    const property = follow(this, path);
    return property && isOn(property.attributes.val ?? 'on');
  }

  all(name: string): this[] {
    return this.children.filter((child) => child.name === name);
  }

  /** The outermost elements of this name, at any depth. */
  descendants(name: string): this[] {
    return this.children.flatMap((child) => (child.name === name ? child : child.descendants(name)));
  }
}

function follow<T extends XmlElement>(start: T, path: string[]): T | undefined {
  let element: T | undefined = start;
  for (let step = 0; element && step < path.length; step++) element = childNamed(element, path[step]!);
  return element;
}

/** A plain loop, since every property of every run is looked up here. */
function childNamed<T extends XmlElement>({ children }: T, name: string): T | undefined {
  for (const child of children) if (child.name === name) return child;
  return undefined;
}

/** Attributes as they are stored, without their prefixes and with their entities decoded. */
export function readAttributes(stored: Record<string, string>): Record<string, string> {
  const attributes: Record<string, string> = {};
  for (const key in stored) {
    const name = localName(key);
    // A slide has both `id` and `r:id`, and the second is the one that leads somewhere.
    if (name !== key || !(name in attributes)) attributes[name] = decodeEntities(stored[key]!);
  }
  return attributes;
}

export function isOn(value: string | undefined): boolean {
  return value === '1' || value === 'true' || value === 'on';
}

/**
 * The root of the tree. Of the alternatives in an `mc:AlternateContent`, only the first is kept, in its place.
 * `consume` sees each element as it closes, and returns true to keep it out of the tree, which bounds memory.
 * Elements whose tag, with its prefix, is `ignored` are passed over with all that they hold, which saves time.
 */
export function parseXml(
  xml: string,
  consume?: (element: XmlElement, parents: XmlElement[]) => boolean,
  ignored?: ReadonlySet<string>,
): XmlElement {
  const top = new XmlElement('');
  const open = [top];
  const keep = (element: XmlElement): void => {
    if (!consume?.(element, open)) open.at(-1)!.children.push(element);
  };
  let [skipping, index] = [0, -1];
  const parser = new Parser();
  parser.on('openTag', (tag, stored) => {
    index++;
    if (skipping > 0 || ignored?.has(tag)) return void skipping++;
    if (open.length > MAX_DEPTH) throw new Error(`its XML is nested more than ${MAX_DEPTH} deep`);
    open.push(new XmlElement(localName(tag), readAttributes(stored()), index));
  });
  parser.on('closeTag', () => {
    if (skipping > 0) return void skipping--;
    const element = open.pop()!;
    if (element.name === 'AlternateContent') element.children[0]?.children.forEach(keep);
    else keep(element);
  });
  parser.on('text', (text) => skipping === 0 && (open.at(-1)!.text += decodeEntities(text)));
  parser.on('cdata', (text) => skipping === 0 && (open.at(-1)!.text += text));
  parser.parse(xml);
  return top.children[0] ?? top;
}
