import type { XmlElement } from '../office/element.js';
import { MIN_RAISED_POSITION, type Script } from '../office/marks.js';

/** Also ends a circle of styles that are based on each other. */
const MAX_INHERITANCE = 32;

/** White, or too near it to be seen on paper. */
const WHITE = /^(f[a-f]){3}$/i;

/** The formatting that changes what a run means. */
interface EffectiveFormat {
  hidden: boolean;
  struck: boolean;
  /** White, with no shading or highlight of its own or of its paragraph's style. */
  white: boolean;
  script?: Script;
  font?: string;
}

/** A document's styles, each with what it inherits. */
export class Styles {
  readonly #styles: Map<string | undefined, XmlElement>;
  readonly #lineages = new Map<string | undefined, XmlElement[]>();
  readonly #shadingStyles = new Map<string | undefined, boolean>();
  readonly #defaultParagraph: string | undefined;

  constructor(root: XmlElement | undefined) {
    const styles = root?.all('style') ?? [];
    this.#styles = new Map(styles.map((style) => [style.attributes.styleId ?? '', style]));
    this.#defaultParagraph = styles.find(
      ({ attributes }) => attributes.type === 'paragraph' && attributes.default === '1',
    )?.attributes.styleId;
  }

  /** The style, then those that it is based on. */
  lineage(id: string | undefined): XmlElement[] {
    let lineage = this.#lineages.get(id);
    if (lineage) return lineage;
    this.#lineages.set(id, (lineage = []));
    for (
      let style = this.#styles.get(id);
      style && lineage.length < MAX_INHERITANCE;
      style = this.#styles.get(style.value('basedOn'))
    ) {
      lineage.push(style);
    }
    return lineage;
  }

  ofParagraph(paragraph: XmlElement): XmlElement[] {
    return this.lineage(paragraph.value('pPr', 'pStyle') ?? this.#defaultParagraph);
  }

  /** Whether the table or its style shades any cell, such as those of the heading. */
  shadesTable(table: XmlElement): boolean {
    const id = table.value('tblPr', 'tblStyle');
    if (!this.#shadingStyles.has(id))
      this.#shadingStyles.set(
        id,
        this.lineage(id).some((style) => style.descendants('shd').some(isShading)),
      );
    return this.#shadingStyles.get(id)! || isShading(table.child('tblPr', 'shd'));
  }

  runFormat(run: XmlElement, paragraphStyles: XmlElement[]): EffectiveFormat {
    const runStyles = this.lineage(run.value('rPr', 'rStyle'));
    const sources = [run, ...runStyles, ...paragraphStyles];
    // Set in both the character style and the paragraph style, such a property is off.
    const toggle = (name: string): boolean => {
      const read = (source: XmlElement): boolean | undefined => source.flag('rPr', name);
      return read(run) ?? !inherited(runStyles, read) !== !inherited(paragraphStyles, read);
    };
    const alignment = inherited(sources, (source) => source.value('rPr', 'vertAlign'));
    const isRaised = alignment === 'superscript' || Number(run.value('rPr', 'position')) >= MIN_RAISED_POSITION;
    const isBacked = (source: XmlElement): boolean =>
      isShading(source.child('rPr', 'shd')) ||
      isShading(source.child('pPr', 'shd')) ||
      !/^(none|white)$/.test(source.value('rPr', 'highlight') ?? 'none');
    const colour = inherited(sources, (source) => source.value('rPr', 'color'));
    return {
      white: WHITE.test(colour ?? '') && !sources.some(isBacked),
      hidden: toggle('vanish'),
      struck: toggle('strike') || toggle('dstrike'),
      script: isRaised ? 'raised' : alignment === 'subscript' ? 'lowered' : undefined,
      font: inherited(sources, fontOf),
    };
  }
}

/** Whether a `shd` element paints anything but white. */
export function isShading(shading: XmlElement | undefined): boolean {
  if (!shading) return false;
  const { val: pattern = 'clear', fill = 'auto' } = shading.attributes;
  return pattern !== 'nil' && (pattern !== 'clear' || (fill !== 'auto' && !WHITE.test(fill)));
}

export function hasPageColour(document: XmlElement): boolean {
  return !WHITE.test(document.child('background')?.attributes.color ?? 'FFFFFF');
}

/** The first value that one of the `sources` sets. */
export function inherited<Value>(
  sources: XmlElement[],
  read: (source: XmlElement) => Value | undefined,
): Value | undefined {
  for (const source of sources) {
    const value = read(source);
    if (value !== undefined) return value;
  }
  return undefined;
}

export function fontOf(source: XmlElement): string | undefined {
  const { asciiTheme, ascii, hAnsi } = source.child('rPr', 'rFonts')?.attributes ?? {};
  return asciiTheme ?? ascii ?? hAnsi;
}

/** From 1, or 0 for body text. The names of built-in styles are English in every language's Word. */
export function headingLevel(paragraph: XmlElement, styles: XmlElement[]): number {
  const level = inherited([paragraph, ...styles], (source) => {
    const name = source.value('name') ?? '';
    const named = /^title$/i.test(name) ? '1' : /^heading (\d)$/i.exec(name)?.[1];
    const outline = source.value('pPr', 'outlineLvl');
    return named ? Number(named) : outline === undefined ? undefined : Number(outline) + 1;
  });
  return level && level >= 1 && level <= 9 ? level : 0;
}
