import type { RunFormat } from '../text-builder.js';
import { elementsIn, type Element } from './elements.js';

export type TextFormat = RunFormat & { font?: string };

const MAX_INHERITANCE = 16;
/** A percentage of the line's height. A smaller shift only adjusts the line. */
const MIN_SHIFT = 15;

export class Styles {
  readonly #styles = new Map<string, Element>();

  /** Where two roots have a style of one name, the later counts. */
  constructor(roots: (Element | undefined)[]) {
    for (const style of roots.flatMap((root) => elementsIn(root)).flatMap((group) => elementsIn(group))) {
      const { 'style:family': family = style.name, 'style:name': name } = style.attribs;
      this.#styles.set(family === 'text:outline-style' ? family : `${family} ${name}`, style);
    }
  }

  /** The style's own value of an attribute, or the one that it inherits. */
  property(family: string, name: string | undefined, attribute: string): string | undefined {
    for (let left = MAX_INHERITANCE; name && left > 0; left--) {
      const style = this.#styles.get(`${family} ${name}`);
      const value = [style, ...elementsIn(style)].find((holder) => holder?.attribs[attribute] !== undefined);
      if (value) return value.attribs[attribute];
      name = style?.attribs['style:parent-style-name'];
    }
    return undefined;
  }

  format(family: 'text' | 'paragraph', name: string | undefined, inherited: TextFormat): TextFormat {
    const format = { ...inherited };
    const property = (attribute: string): string | undefined => this.property(family, name, attribute);
    const position = property('style:text-position');
    const line = property('style:text-line-through-style');
    const display = property('text:display');
    const font = property('style:font-name');
    if (position) {
      const shift = parseFloat(position.replace('super', '33').replace('sub', '-33'));
      format.script = shift >= MIN_SHIFT ? 'raised' : shift < 0 ? 'lowered' : undefined;
    }
    if (line) format.struck = line !== 'none';
    if (display) format.hidden = display === 'none';
    // LibreOffice numbers the fonts that it declares twice.
    if (font) format.font = font.replace(/^(Symbol|Webdings|Wingdings)\d$/, '$1');
    return format;
  }

  /** The levels of a list style, or with no name those of the headings. */
  levels(name?: string): Element[] {
    const style = this.#styles.get(name === undefined ? 'text:outline-style' : `text:list-style ${name}`);
    const levels: Element[] = [];
    for (const level of elementsIn(style)) levels[Number(level.attribs['text:level']) - 1] = level;
    return levels;
  }
}
