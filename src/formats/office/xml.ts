import { decode, Parser } from 'saxen';

/** Names come without their prefix, which writers choose freely. */
export interface XmlListener {
  open?: (name: string, attribute: (name: string) => string | undefined) => void;
  close?: (name: string) => void;
  /** `parent` is the element that holds the text. */
  text?: (text: string, parent: string) => void;
}

/** Passes over the elements named in `skipped`, with all that they hold. */
export function walkXml(xml: string, { open, close, text }: XmlListener, skipped: string[] = []): void {
  let parent = '';
  let skipping = 0;
  const parser = new Parser();
  parser.on('openTag', (tag, attributes) => {
    parent = localName(tag);
    if (skipping > 0 || skipped.includes(parent)) skipping++;
    else open?.(parent, (name) => attributeOf(attributes(), name));
  });
  parser.on('closeTag', (tag) => {
    parent = '';
    if (skipping > 0) skipping--;
    else close?.(localName(tag));
  });
  parser.on('text', (value) => skipping === 0 && text?.(decodeEntities(value), parent));
  parser.on('cdata', (value) => skipping === 0 && text?.(value, parent));
  parser.parse(xml);
}

export function localName(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}

function attributeOf(attributes: Record<string, string>, name: string): string | undefined {
  for (const key in attributes) if (localName(key) === name) return decodeEntities(attributes[key]!);
  return undefined;
}

/** saxen's own `decode` garbles a numbered character above U+FFFF, such as an emoji. */
export function decodeEntities(text: string): string {
  if (!text.includes('&')) return text;
  return text.replace(/&(?:#(x?[\da-f]+)|\w+);/gi, (entity, code?: string) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : decode(entity),
  );
}
