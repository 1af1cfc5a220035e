import { DomUtils } from 'htmlparser2';
import { NUMBER_FORMATS } from '../html.js';
import { formatNumeral } from '../office/numerals.js';
import { bulletOf } from '../office/symbols.js';
import type { RunFormat } from '../text-builder.js';

/** OpenDocument mixes text and elements, and needs its prefixes, so it takes a fuller tree than Office's XML does. */
export type Element = ReturnType<typeof DomUtils.findAll>[number];

export type TextFormat = RunFormat & { font?: string };

const MAX_INHERITANCE = 16;
/** A percentage of the line's height. A smaller shift only adjusts the line. */
const MIN_SHIFT = 15;

export function elementsIn(parent: Element | undefined, name?: string): Element[] {
  return (parent?.children ?? []).filter((child) => 'attribs' in child && (!name || child.name === name)) as Element[];
}

export function descendants(parent: Element | undefined, name: string): Element[] {
  return DomUtils.findAll((element) => element.name === name, parent?.children ?? []);
}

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
    const [position, line, display, font] = [
      'style:text-position',
      'style:text-line-through-style',
      'text:display',
      'style:font-name',
    ].map((attribute) => this.property(family, name, attribute));
    if (position) {
      const shift = parseFloat(position.replace('super', '33').replace('sub', '-33'));
      format.script = shift >= MIN_SHIFT ? 'raised' : shift < 0 ? 'lowered' : undefined;
    }
    if (line) format.struck = line !== 'none';
    if (display) format.hidden = display === 'none';
    if (font) format.font = font.replace(/^(Symbol|Webdings|Wingdings)\d$/, '$1');
    return format;
  }

  /** The levels of a list style, or with no name those of the headings. */
  levels(name?: string): Element[] {
    const levels: Element[] = [];
    for (const level of elementsIn(
      this.#styles.get(name === undefined ? 'text:outline-style' : `text:list-style ${name}`),
    )) {
      levels[Number(level.attribs['text:level']) - 1] = level;
    }
    return levels;
  }
}

/** Counts an item at `depth` in `counts`, and gives its label. */
export function nextLabel(levels: Element[], counts: number[], depth: number, restart?: string): string {
  const startOf = (index: number): number => Number(levels[index]?.attribs['text:start-value'] ?? 1);
  for (let index = 0; index < depth; index++) counts[index] ??= startOf(index);
  counts[depth] = Number(restart ?? (counts[depth] ?? startOf(depth) - 1) + 1);
  counts.length = depth + 1;

  const level = levels[depth]?.attribs;
  if (level?.['style:num-format'] === undefined)
    return `${'  '.repeat(depth)}${bulletOf(level?.['text:bullet-char'] ?? '', '')} `;
  const numeral = (index: number): string => {
    const style = levels[index]?.attribs['style:num-format'];
    const format = level['loext:is-legal'] === 'true' ? '1' : (style ?? '');
    return style
      ? formatNumeral(
          counts[index] ?? startOf(index),
          format.startsWith('01') ? 'decimalZero' : (NUMBER_FORMATS.get(format) ?? 'decimal'),
        )
      : '';
  };
  const shown = counts.map((_, index) => numeral(index)).slice(-Number(level['text:display-levels'] ?? 1));
  const label =
    level['loext:num-list-format']?.replace(/%(\d+)%/g, (_, place: string) => numeral(Number(place) - 1)) ??
    (level['style:num-prefix'] ?? '') + shown.filter(Boolean).join('.') + (level['style:num-suffix'] ?? '');
  return label.trim() && `${label.trim()} `;
}
