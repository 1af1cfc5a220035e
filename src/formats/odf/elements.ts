import { DomUtils, parseDocument } from 'htmlparser2';
import { oneLine } from '../office/marks.js';

/** OpenDocument mixes text and elements, and needs its prefixes, so it takes a fuller tree than Office's XML does. */
export type Element = ReturnType<typeof DomUtils.findAll>[number];

export function parseRoot(xml: string): Element | undefined {
  return parseDocument(xml, { xmlMode: true }).children.find((node) => 'attribs' in node);
}

export function elementsIn(parent: Element | undefined, name?: string): Element[] {
  return (parent?.children ?? []).filter((child) => 'attribs' in child && (!name || child.name === name)) as Element[];
}

export function descendants(parent: Element | undefined, name: string): Element[] {
  return DomUtils.findAll((element) => element.name === name, parent?.children ?? []);
}

/** The text of the first of these elements, on one line. */
export function plainText(elements: Element[]): string {
  return oneLine(DomUtils.textContent(elements.slice(0, 1)));
}
